import * as z from "zod";
import type { Headroom, Refusal } from "../../model/account.ts";
import { countText } from "../../model/tokens.ts";
import { type ModelCall, noTokens, type TokenBuckets } from "../../protocol/usage.ts";

const count = z.number().int().nonnegative();
const reportSchema = z.object({
  inputTokens: count,
  outputTokens: count,
  cachedReadTokens: count.catch(0),
  cachedWriteTokens: count.catch(0),
  totalTokens: count.catch(0),
});

/** Why an agent that Assay cannot meter may not start another turn, or null. */
export function spentBudget(headroom: Headroom): Refusal | null {
  const limit = (["tokens", "requests"] as const).find((name) => (headroom[name] ?? 1) <= 0);
  if (!limit) return null;
  return { kind: "refusal", limit, message: `The budget of ${limit} is spent, by the agent's own report.` };
}

/** The usage that came with the end of a turn, or null when it is missing or makes no sense. */
function reportedTokens(usage: unknown): TokenBuckets | null {
  const report = reportSchema.safeParse(usage).data;
  if (!report) return null;
  const { inputTokens: input, cachedReadTokens: cacheRead, cachedWriteTokens: cacheWrite } = report;
  // Only some agents count reasoning as output, and all count it in the total.
  const output = Math.max(report.outputTokens, report.totalTokens - input - cacheRead - cacheWrite);
  return input + output > 0 ? { input, cacheRead, cacheWrite, output } : null;
}

/** A whole turn as one call. Without a report, only the words that passed through Assay can be counted. */
export async function turnAsCall(
  agent: string,
  turn: { usage: unknown; prompt: string; reply: string; durationMs: number },
): Promise<ModelCall> {
  const reported = reportedTokens(turn.usage);
  return {
    role: "executor",
    provider: agent,
    model: "subscription",
    tokens: reported ?? {
      ...noTokens,
      input: await countText(turn.prompt),
      output: await countText(turn.reply),
    },
    estimated: !reported,
    selfReported: true,
    costUsd: null,
    context: 0,
    durationMs: turn.durationMs,
    failure: null,
    httpStatus: null,
  };
}
