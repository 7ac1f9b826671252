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

const tokenCount = /^(\d{1,3}(?:[,_ ]\d{3})+|\d+)(?:(\.\d+)?\s*([km]))?(?:\s*tokens)?$/i;
const tokenExponents: Record<string, number> = { k: 3, m: 6 };

/** `50k`, `1.5M`, `50,000`. A spelling that reads differently by country, such as `50.000`, is refused. */
export function parseTokens(text: string): number {
  const [, whole = "0", fraction = "", unit = ""] = tokenCount.exec(text.trim()) ?? [];
  const tokens = Number(`${whole.replace(/\D/g, "")}${fraction}e${tokenExponents[unit.toLowerCase()] ?? 0}`);
  if (Number.isSafeInteger(tokens) && tokens > 0) return tokens;
  throw new AssayError(
    "bad_tokens",
    `${JSON.stringify(text)} is not a number of tokens.`,
    "Write a positive whole number, such as 50000, 50k or 1.5M.",
  );
}

const dollarAmount = /^\$?\s*(\d+(?:\.\d+)?|\.\d+)(?:\s*(?:usd|\$))?$/i;

/** `5`, `0.50`, `$2`, or `none` for no budget. A comma is refused, since it reads differently by country. */
export function parseCostUsd(text: string): number | null {
  if (text.trim().toLowerCase() === "none") return null;
  const amount = Number(dollarAmount.exec(text.trim())?.[1]);
  if (Number.isFinite(amount) && amount > 0) return amount;
  throw new AssayError(
    "bad_cost",
    `${JSON.stringify(text)} is not a cost in US dollars.`,
    "Write a number above zero, such as 5 or 0.50.",
  );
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
