import { counted } from "../../platform/text.ts";
import type { CheckResult, Finding } from "../../protocol/verdict.ts";
import type { TestResult } from "../reports/report.ts";
import { type Comparison, isGreen, isRed, testsOf, wholeCheck } from "./comparison.ts";
import { isOpen, named, stillFailingFindings, withAccepted } from "./findings.ts";
import { obstacleOf } from "./obstacles.ts";
import type { TestChanges } from "./tests.ts";

export interface Ruling {
  outcome: CheckResult["outcome"];
  summary: string;
  findings?: Finding[];
  /** Failing tests that do not count against the change. */
  forgiven?: TestResult[];
}

export interface Circumstances {
  /** Some check of the verdict holds a witness. */
  witnessed: boolean;
  accepted: string[];
}

const fail = (summary: string): Ruling => ({ outcome: "fail", summary });

/** One check's outcome by the candidate's own run. Other findings can still hold a pass back. */
export function ruleOn(comparison: Comparison, tests: TestChanges, circumstances: Circumstances): Ruling {
  const { check, base, candidate } = comparison;
  const obstacle = obstacleOf(comparison);
  const undecided = check.origin === "detected" && check.kind !== "test";
  if (undecided && obstacle?.outcome === "inconclusive" && candidate.stage === "check") {
    return { outcome: "skipped", summary: obstacle.summary };
  }
  if (obstacle) return obstacle;
  if (undecided && isRed(base) && isRed(candidate)) {
    return { outcome: "skipped", summary: "It fails on the base too, so it decides nothing." };
  }

  const { report } = candidate;
  if (report.state === "broken")
    return fail(`Its report is not whole: ${report.problem.replace(/\.$/, "")}.`);
  if (report.state === "whole") return byTests(comparison, tests, circumstances);
  if (check.report) return fail(`It did not write its ${check.report.format} report.`);
  if (testsOf(base).length > 0) return fail("It reported no tests, though it did on the base.");
  return byExitCode(comparison, circumstances);
}

function byExitCode(comparison: Comparison, circumstances: Circumstances): Ruling {
  const { check, base, candidate } = comparison;
  if (isGreen(candidate)) return { outcome: "pass", summary: "It exited with 0." };
  const exited = `It ${howItEnded(comparison)}`;
  if (!isRed(base) || base?.stage !== "check") return fail(`${exited}.`);
  if (check.expect === "no-new-failures") {
    return {
      outcome: "skipped",
      summary: `${exited} and failed on the base too; with no report, new failures cannot be told from old.`,
    };
  }
  if (check.origin === "declared") return fail(`${exited}, and failed on the base too.`);
  return byOldFailures(comparison, [wholeCheck(check)], circumstances);
}

function byTests(comparison: Comparison, tests: TestChanges, circumstances: Circumstances): Ruling {
  const { check, base, candidate } = comparison;
  const { regressed, newlyFailing, stillFailing, gone, notRun } = tests;
  const reported = testsOf(candidate);
  const failing = [...regressed, ...newlyFailing, ...stillFailing];
  const passed = reported.filter(({ status }) => status === "passed").length;

  if (reported.length === 0 && testsOf(base).length > 0)
    return fail("No tests ran, though some did on the base.");
  if (passed + failing.length + gone.length === 0) {
    const idle = check.origin === "detected" && (isGreen(candidate) || base?.exitCode === candidate.exitCode);
    return { outcome: idle ? "skipped" : "fail", summary: "No tests ran." };
  }
  if (failing.length === 0 && !isGreen(candidate))
    return fail(`It ${howItEnded(comparison)}, though no test failed.`);
  if (failing.length > 0 && isGreen(candidate))
    return fail(`It exited with 0, though ${named(failing)} failed.`);

  // Forgiving a page that does not load would pass it unseen.
  const isBlocked = failing.some(({ blocks }) => blocks !== undefined);
  const mustBeGreen = isBlocked || (check.origin === "declared" && check.expect === "pass");
  if (failing.length > (mustBeGreen ? 0 : stillFailing.length))
    return fail(`${counted(failing.length, "test")} failed: ${named(failing)}.`);
  if (notRun.length > 0) return fail(`${counted(notRun.length, "test")} did not run: ${named(notRun)}.`);
  return stillFailing.length > 0
    ? byOldFailures(comparison, stillFailing, circumstances)
    : { outcome: "pass", summary: `${counted(passed, "test")} passed.` };
}

/** For a check whose only failures were there on the base. */
function byOldFailures(
  { check }: Comparison,
  failing: TestResult[],
  { witnessed, accepted }: Circumstances,
): Ruling {
  const findings =
    check.expect === "pass" ? withAccepted(stillFailingFindings(check, failing), accepted) : [];
  if (!findings.some(isOpen)) {
    const summary = `Nothing fails but ${counted(failing.length, "test")} that failed on the base too.`;
    return { outcome: "pass", summary, findings, forgiven: failing };
  }
  const summary = `${counted(failing.length, "test")} failed, as on the base: ${named(failing)}.`;
  return { outcome: witnessed ? "review" : "fail", summary, findings };
}

function howItEnded({ candidate: { exitCode } }: Comparison): string {
  return exitCode === null ? "was ended by a signal" : `exited with ${exitCode}`;
}
