import type { TestResult } from "../reports/report.ts";
import type { CheckRun } from "../running/check-run.ts";
import { type Comparison, idsWith, isGreen, ranToEnd, testsOf, wholeCheck } from "./comparison.ts";
import { compareRuns } from "./tests.ts";

/** The check regressed, and nothing else in it would fail the change anyway. */
export function mayBeFlaky({ check, base, candidate }: Comparison): boolean {
  if (!base || check.kind !== "test" || !ranToEnd(candidate) || isGreen(candidate)) return false;
  if (candidate.report.state === "none") return base.report.state === "none" && isGreen(base);
  const { regressed, newlyFailing } = compareRuns(base, candidate);
  return candidate.report.state === "whole" && regressed.length > 0 && newlyFailing.length === 0;
}

/** The regressions that passed when run once more, and the candidate's run with those counted as passed. */
export function settleFlaky(comparison: Comparison): { candidate: CheckRun; flaky: TestResult[] } {
  const { check, base, candidate, again } = comparison;
  const { report } = candidate;
  const unchanged = { candidate, flaky: [] };
  if (!again || !mayBeFlaky(comparison) || !ranToEnd(again) || again.report.state !== report.state)
    return unchanged;
  if (report.state === "none")
    return isGreen(again) ? { candidate: again, flaky: [wholeCheck(check)] } : unchanged;

  const passedAgain = idsWith("passed", again);
  const flaky = new Set(compareRuns(base, candidate).regressed.filter(({ id }) => passedAgain.has(id)));
  if (flaky.size === 0) return unchanged;
  const tests = report.tests.map(
    (test): TestResult => (flaky.has(test) ? { ...test, status: "passed" } : test),
  );
  const hasFailure = (some: TestResult[]) => some.some(({ status }) => status === "failed");
  // An exit code that no failing test explains must still count against the change.
  const unexplained = hasFailure(testsOf(again)) ? 0 : again.exitCode;
  const exitCode = hasFailure(tests) ? candidate.exitCode : unexplained;
  return { candidate: { ...candidate, exitCode, report: { ...report, tests } }, flaky: [...flaky] };
}
