import type { Check } from "../../contract/contract.ts";
import { clip, clipMiddle, counted } from "../../platform/text.ts";
import type { CheckResult, TestFailure } from "../../protocol/verdict.ts";
import type { TestResult } from "../reports/report.ts";
import { type Comparison, testsOf } from "./comparison.ts";
import type { Ruling } from "./outcome.ts";
import type { TestChanges } from "./tests.ts";

const listedFailures = 30;

export function checkResult(
  comparison: Comparison,
  changes: TestChanges,
  { outcome, summary }: Ruling,
): CheckResult {
  const { check, candidate } = comparison;
  const count = (status: TestResult["status"]) =>
    testsOf(candidate).filter((test) => test.status === status).length;
  const reported = candidate.report.state !== "none";
  return {
    id: check.id,
    command: check.run,
    outcome,
    summary,
    coverage: [check.covers, coverage(comparison), ...furtherRuns(comparison)].filter(Boolean).join("; "),
    tests: reported ? { passed: count("passed"), failed: count("failed"), skipped: count("skipped") } : null,
    stillPassing: changes.stillPassing.length,
    failures: check.hidden === null ? failures(changes) : failures(changes).map(nameOnly),
    output: outcome === "pass" ? "" : candidate.output,
    log: check.hidden === null ? candidate.log : null,
  };
}

/** For a check whose `when` matches no changed file. */
export function notDueResult({ id, run, when }: Check): CheckResult {
  const summary = `No changed file matches ${when.join(", ")}.`;
  const nothing = { tests: null, failures: [], output: "", log: null };
  return { id, command: run, outcome: "skipped", summary, coverage: "not run", ...nothing };
}

function coverage({ base, candidate }: Comparison): string {
  const { stage, report, unobserved } = candidate;
  if (stage !== "check") return `not run: ${stage} failed`;
  if (unobserved) return "exit code only: Assay's reporter broke the command, so it ran without";
  if (report.state === "none") return "exit code only: the command gave no report of its tests";
  const read = `${counted(report.tests.length, "test")} read from ${report.runners.join(", ")}`;
  return testsOf(base).length > 0
    ? `${read}, each compared with the base`
    : `${read}; the base reported none`;
}

function furtherRuns({ check, oldTests, newTests }: Comparison): string[] {
  return [
    ...(check.hidden === null ? [] : ["with the Owner's hidden files"]),
    ...(oldTests ? ["also run with the base's guarded files"] : []),
    ...(newTests ? ["the change's tests also run on the base"] : []),
  ];
}

function nameOnly({ test, change }: TestFailure): TestFailure {
  return { test, change, message: "" };
}

function failures({ regressed, newlyFailing, stillFailing, notRun }: TestChanges): TestFailure[] {
  const listed = (tests: TestResult[], change: TestFailure["change"]) =>
    tests.slice(0, listedFailures).map(({ name, message = "", file, line }) => ({
      test: clip(name, 300),
      change,
      message: change === "not_run" ? "" : clipMiddle(message, 800),
      file,
      line,
    }));
  return [
    ...listed(regressed, "regressed"),
    ...listed(newlyFailing, "new"),
    ...listed(stillFailing, "still_failing"),
    ...listed(notRun, "not_run"),
  ].slice(0, listedFailures);
}
