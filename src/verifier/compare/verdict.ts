import { type Check, type Contract, type Criterion, contractHash } from "../../contract/contract.ts";
import { clip } from "../../platform/text.ts";
import type { Outcome, Verdict } from "../../protocol/verdict.ts";
import { checkResult, notDueResult } from "./check-result.ts";
import { type Change, type Comparison, testsOf } from "./comparison.ts";
import { criterionState } from "./criteria.ts";
import { changeFindings, isOpen, withAccepted } from "./findings.ts";
import { checkGaps, verdictGaps } from "./gaps.ts";
import { ruleOn } from "./outcome.ts";
import { compareTests } from "./tests.ts";
import { baseWitnesses } from "./witnesses.ts";

const witnessesPerCheck = 20;
const worstFirst: Outcome[] = ["fail", "inconclusive", "review"];

export interface Evidence {
  contract: Contract;
  /** The contract's checks or, when it has none, those detected on the candidate. */
  checks: Check[];
  /** One for each check that was due. */
  comparisons: Comparison[];
  change: Change;
  accepted: string[];
  inRun: boolean;
  sandboxed: boolean;
}

export type Decision = Omit<Verdict, "version" | "base" | "commit" | "sandboxed" | "timing">;

/** Everything in a verdict that follows from the runs. */
export function decide(evidence: Evidence): Decision {
  const { contract, comparisons, change, accepted, inRun, sandboxed } = evidence;
  const compared = comparisons.map((comparison) => {
    const { base, candidate } = comparison;
    const finished =
      candidate.report.state === "whole" && candidate.trouble === null && testsOf(candidate).length > 0;
    return { comparison, tests: compareTests(testsOf(base), testsOf(candidate), finished) };
  });
  const witnesses = compared
    .flatMap(({ comparison, tests }) => baseWitnesses(comparison, tests, change).slice(0, witnessesPerCheck))
    .map((witness) => ({ ...witness, test: clip(witness.test, 300) }));
  const ruled = compared.map(({ comparison, tests }) => {
    const ruling = ruleOn(comparison, tests, { witnessed: witnesses.length > 0, accepted });
    const result = checkResult(comparison, tests, ruling);
    return { result, findings: ruling.findings ?? [], gaps: checkGaps(comparison, ruling) };
  });

  const checks = evidence.checks.map(
    (check) => ruled.find(({ result }) => result.id === check.id)?.result ?? notDueResult(check),
  );
  const findings = [
    ...withAccepted(changeFindings(contract, change), accepted),
    ...ruled.flatMap(({ findings }) => findings),
  ];
  const criteria = tiedCriteria(evidence).map((criterion) => ({
    id: criterion.id,
    text: criterion.text,
    state: criterionState(criterion, checks, witnesses),
  }));

  const outcomes = new Set(checks.map(({ outcome }) => outcome));
  if (findings.some(isOpen)) outcomes.add("review");
  // Checks that the Owner's own `when` left out are no reason to doubt.
  const noneDue = checks.length > 0 && ruled.length === 0;
  if (!inRun && !noneDue && checks.every(({ outcome }) => outcome === "skipped"))
    outcomes.add("inconclusive");
  const outcome = worstFirst.find((worst) => outcomes.has(worst)) ?? "pass";

  const states = criteria.map(({ state }) => state).filter((state) => state !== "human");
  const proven = outcome === "pass" && states.length > 0 && states.every((state) => state === "proven");
  const gaps = [
    ...ruled.flatMap(({ gaps }) => gaps),
    ...verdictGaps({ checks, criteria }, { detectedLate: contract.checks.length === 0, sandboxed }),
  ];
  return { outcome, proven, contract: contractHash(contract), criteria, checks, witnesses, findings, gaps };
}

/** A sole criterion is tied to every check, also to those that were detected after the contract was made. */
function tiedCriteria({ contract, checks }: Evidence): Criterion[] {
  const isSole = contract.criteria.filter(({ human }) => !human).length === 1;
  if (contract.checks.length > 0 || !isSole) return contract.criteria;
  return contract.criteria.map((criterion) => ({ ...criterion, checks: checks.map(({ id }) => id) }));
}
