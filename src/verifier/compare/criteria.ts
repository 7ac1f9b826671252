import type { Criterion } from "../../contract/contract.ts";
import type { CheckResult, CriterionState, Outcome, Verdict, Witness } from "../../protocol/verdict.ts";

/** A criterion's state before the evaluator. A skipped check counts neither for nor against it. */
export function criterionState(
  criterion: Criterion,
  results: CheckResult[],
  witnesses: Witness[],
): CriterionState {
  if (criterion.human) return "human";
  const tied = [...criterion.checks, ...criterion.preserves];
  const outcomes = results
    .filter(({ id, outcome }) => tied.includes(id) && outcome !== "skipped")
    .map(({ outcome }) => outcome);
  if (outcomes.includes("fail")) return "failed";
  if (outcomes.length === 0 || outcomes.some((outcome) => outcome !== "pass")) return "unproven";
  if (criterion.checks.length === 0) return "proven";
  const own = witnesses.filter(({ check }) => criterion.checks.includes(check));
  if (own.length === 0) return "unproven";
  return own.some(({ origin }) => origin !== "change") ? "proven" : "self-tested";
}

export function isProven(outcome: Outcome, criteria: Verdict["criteria"]): boolean {
  const states = criteria.map(({ state }) => state).filter((state) => state !== "human");
  return outcome === "pass" && states.length > 0 && states.every((state) => state === "proven");
}
