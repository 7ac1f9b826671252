import * as z from "zod";
import { AssayError, describeError } from "../protocol/errors.ts";
import { readDurationMs } from "../protocol/settings.ts";

export const text = z.string().trim().min(1, "It cannot be empty.");

export function inAnyCase<const Words extends [string, ...string[]]>(words: Words) {
  return z.string().toLowerCase().pipe(z.enum(words));
}

/** A list, or a single item on its own. The transform comes last so that an item's own problem is reported. */
export function listOf<Item>(item: z.ZodType<Item>, description: string) {
  return z
    .union([item, z.array(item)])
    .transform((items): Item[] => (Array.isArray(items) ? items : [items]))
    .nullish()
    .describe(description);
}

export function quantity<Value>(parse: (text: string) => Value) {
  return z.union([z.string(), z.number()]).transform((value, context) => {
    try {
      return parse(String(value));
    } catch (error) {
      context.addIssue({ code: "custom", message: describeError(error) });
      return z.NEVER;
    }
  });
}

export function parseDurationMs(text: string): number {
  const durationMs = readDurationMs(text);
  if (durationMs !== null) return durationMs;
  throw new AssayError(
    "bad_duration",
    `${JSON.stringify(text)} is not a length of time.`,
    "Write a positive number with a unit, such as 90s, 5m or 1h.",
  );
}
