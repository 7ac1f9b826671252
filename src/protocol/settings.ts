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
});
export type Settings = z.infer<typeof settingsSchema>;

/** An invalid value falls back to its default, with a warning. Other keys are ignored. */
export function readSettings(values: Record<string, unknown>): { settings: Settings; warnings: string[] } {
  const warnings: string[] = [];
  const usable = Object.entries(settingsSchema.shape).flatMap(([name, schema]) => {
    if (schema.safeParse(values[name]).success) return [[name, values[name]]];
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
