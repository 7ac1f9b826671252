import parseDuration from "parse-duration";
import * as z from "zod";
import { AssayError } from "./errors.ts";

const count = z.number().int().positive();

export const settingsSchema = z.object({
  autoResume: z.boolean().default(true).describe("Resume an active run when the editor restarts."),
  maxUnchangedContinuations: count.default(3).describe("Stalled checkpoints in a row that pause a run."),
  maxConsecutiveErrors: count.default(3).describe("Failed turns in a row that pause a run."),
  defaultTokenBudget: count.nullable().default(null).describe("The token budget of a run that states none."),
  defaultCostBudget: z
    .number()
    .positive()
    .nullable()
    .default(null)
    .describe("The budget in US dollars of a run that states none."),
  evaluationTimeoutMs: count.default(600_000).describe("The deadline of one evaluator call."),
  maxTurns: count.default(50).describe("Turns after which a run pauses, whatever its progress."),
  contextWindow: count
    .min(2000)
    .nullable()
    .default(null)
    .describe("The model's context in tokens, in place of the size that is listed or assumed."),
  contextCeiling: count
    .nullable()
    .default(null)
    .describe(
      "The most tokens in one request, prompt and reply together. A run stops there and never compacts.",
    ),
  redact: z
    .boolean()
    .default(false)
    .describe("Remove secrets and personal data from what the evaluator sees."),
  mutate: z
    .string()
    .refine((text) => readMutate(text) !== null)
    .default("auto")
    .describe(
      "The time for finding changed lines that no test holds, such as 90s, or off. With auto it is 20 s or twice the suite's time.",
    ),
  challenge: z
    .enum(["on", "off"])
    .default("on")
    .describe("Whether the judge model writes tests against the change, in runs and milestones."),
});
export type Settings = z.infer<typeof settingsSchema>;

const wordsForBooleans: Record<string, [off: string, on: string]> = {
  mutate: ["off", "auto"],
  challenge: ["off", "on"],
};

/** An invalid value falls back to its default, with a warning. Other keys are ignored. */
export function readSettings(values: Record<string, unknown>): { settings: Settings; warnings: string[] } {
  const warnings: string[] = [];
  const usable = Object.entries(settingsSchema.shape).flatMap(([name, schema]) => {
    // Whoever writes `false` for `off` must not be given the default, which is on.
    const given = values[name];
    const value = typeof given === "boolean" ? (wordsForBooleans[name]?.[Number(given)] ?? given) : given;
    if (schema.safeParse(value).success) return [[name, value]];
    const fallback = schema.parse(undefined) ?? "none";
    warnings.push(`The setting ${name} cannot be ${JSON.stringify(values[name])}; using ${fallback}.`);
    return [];
  });
  return { settings: settingsSchema.parse(Object.fromEntries(usable)), warnings };
}

/** How hard a model is asked to think, least first. */
export const effortSchema = z.enum(["low", "medium", "high", "xhigh", "max"]);
export type Effort = z.infer<typeof effortSchema>;

/** `default` gives null, which leaves the matter to the model. */
export function parseEffort(text: string): Effort | null {
  const level = text.trim().toLowerCase();
  if (level === "default") return null;
  const effort = effortSchema.safeParse(level).data;
  if (effort) return effort;
  throw new AssayError(
    "bad_effort",
    `${JSON.stringify(text)} is not a level of effort.`,
    `Choose ${effortSchema.options.join(", ")}, or default for the model's own.`,
  );
}

/** The library skips whatever it cannot read, so the shape is checked first. */
const duration = /^(?:\d+(?:\.\d+)?\s*(?:ms|s|m|h|(?:millisecond|sec|second|min|minute|hr|hour)s?)\s*)+$/i;

/** `90s`, `5m`, `1h 30m`. A bare number gives null, since tools disagree on its unit. */
export function readDurationMs(text: string): number | null {
  return (duration.test(text.trim()) && Math.round(parseDuration(text) ?? 0)) || null;
}

/** The time for finding loose lines, in milliseconds. With `auto` it follows from the time of the suite. */
export const mutateSchema = z.union([z.number(), z.enum(["auto", "off"])]);
export type Mutate = z.infer<typeof mutateSchema>;

function readMutate(text: string): Mutate | null {
  return mutateSchema.safeParse(text.trim().toLowerCase()).data ?? readDurationMs(text);
}

export function parseMutate(text: string): Mutate {
  const mutate = readMutate(text);
  if (mutate !== null) return mutate;
  throw new AssayError(
    "bad_duration",
    `${JSON.stringify(text)} is not a time for finding loose lines.`,
    "Write a positive number with a unit, such as 90s or 5m, or else auto or off.",
  );
}
