import type { CheckResult, Finding } from "../../protocol/verdict.ts";
import type { CheckRun } from "../running/check-run.ts";
import { checkResult } from "./check-result.ts";
import type { Change, Comparison } from "./comparison.ts";
import {
  allowedFindings,
  disarmedFindings,
  flakyFindings,
  goneFindings,
  guardedFindings,
  isOpen,
  withAccepted,
} from "./findings.ts";
import { settleFlaky } from "./flaky.ts";
import { checkGaps } from "./gaps.ts";
import { guardEffect } from "./old-tests.ts";
import { type Circumstances, type Ruling, ruleOn } from "./outcome.ts";
import { compareRuns, type TestChanges } from "./tests.ts";

/** All that the runs of one check come to. */
export function weighCheck(
  runs: Comparison,
  change: Change,
  circumstances: Circumstances,
): { result: CheckResult; findings: Finding[]; gaps: string[] } {
  const { check } = runs;
  const { candidate, flaky } = settleFlaky(runs);
  const comparison = { ...runs, candidate: check.hidden === null ? candidate : silenced(candidate) };
  const tests = compareRuns(comparison.base, comparison.candidate);
  const own = ruleOn(comparison, tests, circumstances);
  const hindrance = own.outcome === "fail" || own.outcome === "skipped" ? null : oldTestsHindrance(runs);
  const doubts = withAccepted(
    [
      ...disarmedFindings(runs, change),
      ...(hindrance ? [] : guardFindings(runs, tests, change)),
      ...flakyFindings(check, flaky, change),
    ],
    circumstances.accepted,
  );
  const ruling = hindrance ?? heldBack(own, doubts);
  return {
    result: checkResult(comparison, tests, ruling),
    findings: [...doubts, ...(own.findings ?? [])],
    gaps: checkGaps(comparison, ruling),
  };
}

function guardFindings(comparison: Comparison, tests: TestChanges, change: Change): Finding[] {
  const { dependent, gone, allowed } = guardEffect(comparison, tests, change);
  return [
    ...goneFindings(comparison, gone, change),
    ...guardedFindings(comparison, dependent, change),
    ...allowedFindings(comparison.check, allowed),
  ];
}

function heldBack(ruling: Ruling, doubts: Finding[]): Ruling {
  const doubt = doubts.find(isOpen);
  if (!doubt || ruling.outcome !== "pass") return ruling;
  return {
    ...ruling,
    outcome: "review",
    summary: `${ruling.summary} A ${doubt.kind} finding holds it back.`,
  };
}

/** The machine kept the old tests from running, which says nothing about the change. */
function oldTestsHindrance({ oldTests }: Comparison): Ruling | null {
  const { stage, trouble } = oldTests?.run ?? {};
  const hindered = (why: string): Ruling => ({
    outcome: "inconclusive",
    summary: `It could not run with the base's guarded files: ${why}, and try again.`,
  });
  if (trouble === "disk_full") return hindered("free some disk space");
  if (trouble === "network") return hindered("wait until the registry answers");
  return stage === "checkout" ? hindered("see that the base can be checked out") : null;
}

/** A hidden check's run without any text that could quote its files. */
function silenced(run: CheckRun): CheckRun {
  if (run.stage !== "check") return run;
  const { report } = run;
  const problem = "it was cut short or cannot be read";
  return { ...run, output: "", report: report.state === "broken" ? { ...report, problem } : report };
}
