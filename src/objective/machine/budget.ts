import type { Headroom, Refusal } from "../../model/account.ts";
import { isFree } from "../../model/providers.ts";
import { addTokens, budgetedTokens, type ModelCall } from "../../protocol/usage.ts";
import type { Run, Usage } from "./state.ts";
import { emit, halt, type Transition } from "./transition.ts";

const chartedRequests = 40;

export function tokensSpent({ spending }: Run): number {
  return Object.values(spending.usage.byRole).reduce((sum, tokens) => sum + budgetedTokens(tokens), 0);
}

/** What the operation in flight may still spend. Only the final answer is exempt. */
export function headroom(run: Run): Headroom {
  const exempt = run.operation?.kind === "answer";
  const working = run.operation?.kind === "work";
  const { tokens, requests, costUsd, contextCeiling } = run.options;
  const { outputCap } = run.policy;
  const { usage } = run.spending;
  return {
    tokens: tokens === null || exempt ? null : tokens - tokensSpent(run),
    requests: requests === null || exempt ? null : requests - usage.requests,
    costUsd: costUsd === null || exempt ? null : costUsd - (usage.costUsd ?? 0),
    outputTokens: outputCap === null || !working ? null : outputCap - usage.byRole.executor.output,
    // The evaluator trims its own input, so these two bind only the Executor.
    contextCeiling: working || exempt ? contextCeiling : null,
  };
}

/** No request starts once the run has stopped or the Owner has stepped in. */
export function maySend({ status, operation }: Run): boolean {
  return status === "active" && operation !== null && !operation.superseded;
}

export function onCharged(transition: Transition, call: ModelCall): void {
  const { run } = transition;
  charge(run.spending.usage, call);
  // A self-reported call is a whole turn, and says nothing of any one request.
  if (call.role === "executor" && call.context > 0 && !call.selfReported) {
    const sizes = [...run.spending.context.sizes, call.context].slice(-chartedRequests);
    run.spending.context = { sizes, window: call.contextWindow ?? null };
  }
  emit(transition, { type: "model_call", ...call });
}

/** Once earlier sizes have been dropped, only the peak of every role is sure not to be too low. */
export function executorPeak({ spending: { context, usage } }: Run): number {
  const isWhole = context.sizes.length > 0 && context.sizes.length < chartedRequests;
  return isWhole ? Math.max(...context.sizes) : usage.peakContext;
}

/** A question on the side is paid for by the run, but counts for neither its context nor a task's cap on output. */
export function onAsked(transition: Transition, call: ModelCall): void {
  const { spending, policy } = transition.run;
  spending.usage.requests += 1;
  if (policy.outputCap !== null) policy.outputCap += call.tokens.output;
  onCharged(transition, { ...call, context: 0 });
}

export function charge(usage: Usage, call: ModelCall): void {
  usage.byRole[call.role] = addTokens(usage.byRole[call.role], call.tokens);
  usage.peakContext = Math.max(usage.peakContext, call.context);
  usage.estimated ||= call.estimated;
  usage.selfReported ||= call.selfReported ?? false;
  if (call.costUsd !== null) usage.costUsd = (usage.costUsd ?? 0) + call.costUsd;
  else if (budgetedTokens(call.tokens) > 0 && !isFree(call.provider)) usage.unpriced = true;
}

export function onRefusal(transition: Transition, { limit, message }: Refusal): void {
  if (limit !== "held") halt(transition, "budget_limited", { code: limit, message });
}
