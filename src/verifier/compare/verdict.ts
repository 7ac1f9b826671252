import {
  type Check,
  type Contract,
  contractHash,
  namedChecks,
  tiedCriteria,
} from "../../contract/contract.ts";
import type { LeftOut } from "../../contract/left-out.ts";
import { clip } from "../../platform/text.ts";
import { gapFields, noteGap, verdictGaps } from "../../protocol/gaps.ts";
import type { CheckResult, Finding, Outcome, Verdict, Witness } from "../../protocol/verdict.ts";
import { isSourcePath } from "../change/paths.ts";
import type { Change, Comparison } from "./comparison.ts";
import { changeFindings, isOpen, withAccepted } from "./findings.ts";
import { choiceGaps, idleCheckGaps, interfaceGaps, unrunTestGaps, witnessGaps } from "./gaps.ts";
import { judgesStyle } from "./guards.ts";
import { criterionState, isProven, sharedChecks, sharersOf, witnessesOf } from "./proof.ts";
import { notRunResult, weighCheck } from "./weigh.ts";

const listedWitnesses = 20;
const worstFirst: Outcome[] = ["fail", "inconclusive", "review"];

export interface Evidence {
  contract: Contract;
  /** The contract's checks or, when it has none, those detected on the candidate. */
  checks: Check[];
  /** One for each check that was due. */
  comparisons: Comparison[];
  change: Change;
  leftOut?: Pick<LeftOut, "gaps" | "untested">;
  /** What was read off the diff. */
  inspected: Finding[];
  accepted: string[];
  /** The candidate holds files that are named like tests. */
  hasTestFiles: boolean;
  inRun: boolean;
  sandboxed: boolean;
}

export type Decision = Omit<
  Verdict,
  "version" | "base" | "commit" | "unreportedTests" | "sandboxed" | "timing"
>;

/** Everything in a verdict that follows from the runs. */
export function decide(evidence: Evidence): Decision {
  const { contract, comparisons, change, inspected, accepted, hasTestFiles, inRun, sandboxed } = evidence;
  const groups = comparisons.flatMap((comparison) => witnessesOf(comparison, change));
  const named = new Set(namedChecks(contract));
  const styleChecks = comparisons.filter(judgesStyle).map(({ check }) => check.id);
  const isIncidental = ({ check }: Witness) => styleChecks.includes(check) && !named.has(check);
  const all = groups.flatMap(listed);
  const telling = all.filter((witness) => !isIncidental(witness));
  const witnesses = [
    ...telling,
    ...all.filter(isIncidental).map((witness) => ({ ...witness, incidental: true })),
  ];
  const changed = new Set(change.files.map(({ path }) => path));
  const circumstances = { witnessed: telling.length > 0, accepted, named, changed, hasTestFiles };
  const ruled = comparisons.map((comparison) => weighCheck(comparison, change, circumstances));

  const checks = evidence.checks.map(
    (check) =>
      ruled.find(({ result }) => result.id === check.id)?.result ?? notRunResult(check, named.has(check.id)),
  );
  const findings = [
    ...ruled.flatMap(({ findings }) => findings),
    ...withAccepted([...changeFindings(contract, change), ...inspected], accepted),
  ];
  const bent = ruled.filter(({ isBent }) => isBent).map(({ result }) => result.id);
  const tied = tiedCriteria(contract, evidence.checks);
  const criteria = tied.map((criterion) => {
    const fitting = witnesses.filter(({ check }) => !criterion.implicit || !styleChecks.includes(check));
    return {
      id: criterion.id,
      text: criterion.text,
      state: criterionState(criterion, checks, fitting, {
        bent,
        needed: Math.min(sharersOf(criterion, tied), listedWitnesses),
        shared: sharedChecks(criterion, tied),
      }),
    };
  });

  const outcomes = new Set(checks.map(({ outcome }) => outcome));
  if (findings.some(isOpen)) outcomes.add("review");
  // Checks that the Owner's own `when` left out are no reason to doubt.
  const noneDue = checks.length > 0 && ruled.length === 0;
  if (!inRun && !noneDue && checks.every(({ outcome }) => outcome === "skipped"))
    outcomes.add("inconclusive");
  if (!inRun && evidence.leftOut?.untested) outcomes.add("inconclusive");
  const outcome = worstOf([...outcomes]);
  const gaps = [
    ...(evidence.leftOut?.gaps ?? []).map(noteGap),
    ...ruled.flatMap(({ gaps }) => gaps),
    ...witnessGaps(witnesses),
    ...idleCheckGaps(tied, witnesses),
    ...unrunTestGaps(change, comparisons),
    ...(inRun ? interfaceGaps(change, comparisons) : []),
    ...choiceGaps(contract, evidence.checks),
    ...verdictGaps({ checks, criteria }, { sandboxed }),
  ];

  return {
    outcome,
    proven: isProven(outcome, criteria),
    contract: contractHash(contract),
    criteria,
    checks,
    witnesses,
    witnessCount: groups.flat().length,
    change: sizeOf(change),
    findings,
    ...gapFields(gaps),
  };
}

export function worstOf(outcomes: CheckResult["outcome"][]): Outcome {
  return worstFirst.find((worst) => outcomes.includes(worst)) ?? "pass";
}

function listed(witnesses: Witness[]): Witness[] {
  return witnesses
    .slice(0, listedWitnesses)
    .map((witness) => ({ ...witness, test: clip(witness.test, 300) }));
}

function sizeOf({ files, guarded }: Change): Verdict["change"] {
  const sourceFiles = files.filter(({ path }) => isSourcePath(path)).length;
  return { files: files.length, sourceFiles, guardedFiles: guarded.length };
}
