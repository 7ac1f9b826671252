import type { Refusal } from "../../model/account.ts";
import type { Failure } from "../../model/model.ts";
import type { Evaluation } from "../../protocol/evaluation.ts";
import { belowRequirement, judgeVerdict, unavailable } from "../../verifier/evaluator/judge.ts";
import { onRefusal } from "./budget.ts";
import { onFailure, waitOut } from "./guards.ts";
import { endsAtSetback, turnDown } from "./policy.ts";
import { prompts } from "./prompts.ts";
import type { Run } from "./state.ts";
import { ask, complete, emit, halt, move, remember, type Transition } from "./transition.ts";

export function onEvaluation(transition: Transition, answer: Evaluation | Refusal | Failure): void {
  const { run } = transition;
  if ("kind" in answer) {
    if (answer.kind === "refusal") return onRefusal(transition, answer);
    const { code, message } = answer;
    if (code === "cancelled") {
      emit(transition, { type: "evaluated", result: "cancelled", failure: code });
      return onFailure(transition, answer);
    }
    if (!waitOut(transition, answer, "evaluator"))
      return onEvaluation(transition, unavailable(code, message));
    return emit(transition, { type: "evaluated", result: "unavailable", failure: code });
  }
  run.spending.evaluations += 1;
  run.guards.outage = null;
  if (run.phase === "diagnose" && answer.verdict !== "impossible") {
    emit(transition, { type: "evaluated", result: answer.verdict, failure: answer.failure });
    return pauseStalled(transition);
  }

  if (run.evidence.verdict && run.phase === "evaluate")
    run.evidence.verdict = judgeVerdict(run.evidence.verdict, run.contract, answer);
  const evaluation = heldToRequirement(run, answer);
  run.evidence.evaluation = evaluation;
  run.evidence.vetoed = answer.verdict === "continue" ? run.head : null;
  emit(transition, { type: "evaluated", result: evaluation.verdict, failure: evaluation.failure });
  remember(transition, { source: "evaluator", result: evaluation.verdict, reason: evaluation.reason });
  switch (evaluation.verdict) {
    case "met":
      move(run, "accepted");
      if (!run.policy.writesAnswer) complete(transition);
      return;
    case "continue":
      return turnDown(transition, prompts.unmet(evaluation), evaluation.unmet);
    case "impossible":
      move(run, "more_to_do");
      return ask(transition, "impossible", {
        category: "contradiction",
        message: `The evaluator finds the objective impossible: ${evaluation.reason}`,
        evidence: evaluation.unmet,
      });
    case "unavailable":
      return halt(transition, "paused", {
        code: "evaluator_unavailable",
        message: `The checks pass, but there is no evaluation. ${evaluation.reason} Resume retries only that.`,
      });
    default:
      evaluation.verdict satisfies never;
  }
}

/** A `met` on weaker proof than the Owner required counts as `continue`. */
function heldToRequirement({ evidence: { verdict }, options }: Run, evaluation: Evaluation): Evaluation {
  const unmet = verdict ? belowRequirement(verdict, evaluation, options.require) : [];
  if (unmet.length === 0) return evaluation;
  return { ...evaluation, verdict: "continue", reason: prompts.belowRequirement, unmet };
}

function pauseStalled(transition: Transition): void {
  const { run } = transition;
  move(run, "more_to_do");
  if (endsAtSetback(transition, `It made no progress in ${run.guards.stalls} tries.`)) return;
  const obstacle = run.evidence.history.at(-1)?.reason;
  const message = `No progress in ${run.guards.stalls} tries. ${obstacle ? `${obstacle} ` : ""}Give a hint with \`say\` or edit the objective, then resume.`;
  halt(transition, "paused", { code: "stalled", message });
}
