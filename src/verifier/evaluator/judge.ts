import { type Contract, type Criterion, tiedCriteria } from "../../contract/contract.ts";
import { clip, oneLine } from "../../platform/text.ts";
import { placeOf, untriedClause } from "../../protocol/beyond-tests.ts";
import { gapFields } from "../../protocol/gaps.ts";
import {
  type CriterionState,
  type Evaluation,
  eachRequirement,
  looseCount,
  type Requirements,
  type Verdict,
} from "../../protocol/verdict.ts";
import { withRulings } from "../challenger/counter-examples.ts";
import { gapsWith } from "../compare/gaps.ts";
import { isProven } from "../compare/proof.ts";

/** The verdict with each criterion's state, and each counter-example's, after the evaluator. No outcome changes. */
export function judgeVerdict(verdict: Verdict, contract: Contract, evaluation: Evaluation): Verdict {
  if (evaluation.verdict !== "met" && evaluation.verdict !== "continue")
    return withRulings(verdict, evaluation);
  const tied = tiedCriteria(contract, verdict.checks);
  const criteria = verdict.criteria.map((shown) => {
    const criterion = tied.find(({ id }) => id === shown.id);
    return criterion ? { ...shown, state: judgedState(shown.state, criterion, verdict, evaluation) } : shown;
  });
  // A criterion that is now proven no longer lacks a witness. One that is only judged still does.
  const open = verdict.criteria.filter((_, index) => criteria[index]?.state !== "proven");
  const proven = isProven(verdict.outcome, criteria);
  return withRulings({ ...verdict, criteria, proven, ...gapFields(gapsWith(verdict, open)) }, evaluation);
}

function judgedState(
  state: CriterionState,
  criterion: Criterion,
  verdict: Verdict,
  evaluation: Evaluation,
): CriterionState {
  const entries = evaluation.checks.filter((entry) => entry.criterion === criterion.id);
  if (entries.some(({ met }) => !met)) return state === "proven" ? "unproven" : state;
  if (entries.length === 0 || (state !== "unproven" && state !== "self-tested")) return state;

  const outcomeOf = (check: string) => verdict.checks.find(({ id }) => id === check)?.outcome;
  const isGreen = (check: string) => outcomeOf(check) === "pass";
  // Only a check that the criterion does not name may be left out.
  const holds = (check: string) => isGreen(check) || (criterion.implicit && outcomeOf(check) === "skipped");
  if (!criterion.checks.every(holds) || !criterion.preserves.every(isGreen)) return state;
  const isTied = criterion.checks.length + criterion.preserves.length > 0;

  const cited = entries.flatMap(({ evidence }) => evidence).filter(({ kind }) => kind === "witness");
  const citesWitness = verdict.witnesses
    .filter(({ since }) => since === criterion.since)
    .filter(({ check }) => isGreen(check) && (!isTied || criterion.checks.includes(check)))
    .some(({ check, test }) => cited.some((item) => item.check === check && item.test === test));
  if (citesWitness) return "proven";
  return state === "unproven" ? "judged" : state;
}

const acceptedStates: Record<"proven" | "self-tested", CriterionState[]> = {
  proven: ["proven", "human"],
  "self-tested": ["proven", "self-tested", "human"],
};

/** What the Owner's requirement still asks of work that nothing else has turned down. */
export function belowRequirement(
  verdict: Verdict,
  evaluation: Evaluation | null,
  require: Requirements | null | undefined,
): string[] {
  const stands = evaluation
    ? evaluation.verdict === "met"
    : verdict.outcome === "pass" || verdict.outcome === "review";
  return require && stands ? shortfall(verdict, require) : [];
}

/** A sentence for each thing that is below what the Owner requires. */
export function shortfall(verdict: Verdict, require: Requirements | null): string[] {
  return [...criteriaShortfall(verdict, require), ...linesShortfall(verdict, require)];
}

export function criteriaShortfall({ criteria }: Verdict, require: Requirements | null): string[] {
  const least = (["proven", "self-tested"] as const).find((each) => eachRequirement(require).includes(each));
  if (!least) return [];
  return criteria
    .filter(({ state }) => !acceptedStates[least].includes(state))
    .map(
      ({ id, text, state }) =>
        `${id} (${clip(oneLine(text), 200)}) is ${state} and must be ${least}: it needs a test of exactly this that fails before the change and passes after it.`,
    );
}

const namedLines = 3;

export function linesShortfall({ outcome, lines, change }: Verdict, require: Requirements | null): string[] {
  if (!eachRequirement(require).includes("held")) return [];
  const rule = "Every changed line must be held by a test";
  // Lines are measured only once the checks pass, so a verdict that waits for review has yet to get there.
  if (!lines)
    return outcome === "pass" && change?.sourceFiles !== 0 ? [`${rule}, and none was measured.`] : [];
  const loose = looseCount(lines);
  const places = lines.loose.slice(0, namedLines).map(placeOf);
  const more = loose > places.length ? [`${loose - places.length} more`] : [];
  const named = new Intl.ListFormat("en-GB").format([...places, ...more]);
  const faults = [
    ...(loose > 0 ? [`${named} ${loose > 1 ? "are" : "is"} loose`] : []),
    ...(lines.untried > 0 ? [untriedClause(lines)] : []),
  ];
  return faults.length > 0 ? [`${rule}, but ${faults.join(", and ")}.`] : [];
}

export function unavailable(failure: string, reason: string): Evaluation {
  return { verdict: "unavailable", reason, checks: [], unmet: [], failure };
}
