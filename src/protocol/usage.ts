import * as z from "zod";

export const roleSchema = z.enum(["executor", "evaluator", "planner", "challenger"]);
export type Role = z.infer<typeof roleSchema>;

/** The buckets do not overlap: `input` is the uncached part of the prompt, `output` includes reasoning. */
export const tokenBucketsSchema = z.object({
  input: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  output: z.number(),
});
export type TokenBuckets = z.infer<typeof tokenBucketsSchema>;

export const noTokens: TokenBuckets = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };

export function addTokens(a: TokenBuckets, b: TokenBuckets): TokenBuckets {
  return {
    input: a.input + b.input,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    output: a.output + b.output,
  };
}

/** What a budget counts: everything but prompt tokens read from a cache. */
export function budgetedTokens(tokens: TokenBuckets): number {
  return tokens.input + tokens.cacheWrite + tokens.output;
}

/** One request that was sent to a model, answered or not. */
export const modelCallSchema = z.object({
  role: roleSchema,
  provider: z.string(),
  model: z.string(),
  tokens: tokenBucketsSchema,
  /** The provider reported no usage, so `tokens` is Assay's own count. */
  estimated: z.boolean(),
  /** A whole turn of an agent on its own login, by that agent's word. */
  selfReported: z.boolean().optional(),
  costUsd: z.number().nullable(),
  /** The prompt plus its output allowance. */
  context: z.number(),
  /** What Assay takes the model's context to be. Unknown for an outside agent's request. */
  contextWindow: z.number().optional(),
  durationMs: z.number(),
  failure: z.string().nullable(),
  httpStatus: z.number().nullable(),
});
export type ModelCall = z.infer<typeof modelCallSchema>;

export interface UsageView extends Pick<UsageTotals, "requests" | "estimated" | "selfReported" | "unpriced"> {
  /** What the budget counts, for all roles. */
  tokens: number;
  peakContext: number;
  executorTokens: number;
  evaluatorTokens: number;
  challengerTokens: number;
  /** As providers reported it, or else by list price. Null until a call has either. */
  costUsd: number | null;
}

/** How large the Executor's requests are, and how large they may be. */
export interface ContextView {
  /** The latest few, oldest first: each prompt plus its output allowance. */
  requests: number[];
  /** The run's ceiling or, without one, the model's window. Null when neither is known. */
  limit: { kind: "ceiling" | "window"; tokens: number } | null;
}

/** Totals in the terms that benchmark harnesses use. */
export interface UsageTotals {
  /** The whole prompts: cache reads and writes are included. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  /** Null when no call had a known price. */
  costUsd: number | null;
  requests: number;
  /** Some of it is Assay's own count, because a provider reported none. */
  estimated: boolean;
  /** Some of it is the word of an agent on its own login. */
  selfReported: boolean;
  /** `costUsd` leaves out tokens whose price is not known. */
  unpriced?: boolean;
}

/** Each call is counted once: a fork's line holds only what was spent after it was made. */
export interface UsageReport extends UsageTotals {
  version: 1;
  byRole: Record<Role, TokenBuckets>;
  runs: (UsageTotals & { id: string; lane: string; name: string })[];
}
