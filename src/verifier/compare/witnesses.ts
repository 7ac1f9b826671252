import { posix } from "node:path";
import type { Witness } from "../../protocol/verdict.ts";
import type { TestResult } from "../reports/report.ts";
import type { CheckRun } from "../running/check-run.ts";
import {
  type Change,
  type Comparison,
  idsWith,
  isGreen,
  isRed,
  ranToEnd,
  testsOf,
  wholeCheck,
} from "./comparison.ts";
import { isTestContent, judgesStyle } from "./guards.ts";
import { compareRuns } from "./tests.ts";

/** A check's witnesses, in one list for each origin. */
export function witnessesOf(comparison: Comparison, change: Change): Witness[][] {
  const { check, again, newTests = [] } = comparison;
  const as = (origin: Witness["origin"], tests: TestResult[]) =>
    tests.map(({ name }) => ({ check: check.id, test: name, origin }));
  const confirmed = again !== undefined && newTests.length === 2;
  return [
    as(check.hidden === null ? "base" : "owner", baseWitnesses(comparison, change)),
    as("change", confirmed ? changeWitnesses(comparison, change) : []),
  ];
}

/** The base's tests whose own version goes from red to green, or the whole check if it never gives a report. */
function baseWitnesses({ check, base, candidate, oldTests }: Comparison, change: Change): TestResult[] {
  if (!base || !ranToEnd(candidate)) return [];
  const own = oldTests?.run ?? candidate;
  if ([base, own, candidate].every(({ report }) => report.state === "none")) {
    return !check.report && isRed(base) && isGreen(own) && isGreen(candidate) ? [wholeCheck(check)] : [];
  }
  // A test inside a changed file that was not put back may have been rewritten. Rust's are told apart.
  const rewritable = new Set(change.files.map(({ path }) => path).filter((path) => !path.endsWith(".rs")));
  for (const { path } of oldTests ? change.guarded : []) rewritable.delete(path);
  const notGreen = new Set([...idsWith("failed", candidate), ...idsWith("skipped", candidate)]);
  const { fixed, newlyPassing } = compareRuns(base, own);
  const wasRed = didNotCompile(base) ? [...fixed, ...newlyPassing] : fixed;
  return wasRed.filter(({ id, file = "" }) => !notGreen.has(id) && !rewritable.has(file));
}

/** Whether running the change's tests on the base could show anything. */
export function mayHoldChangeWitness(comparison: Comparison, { files, guarded }: Change): boolean {
  const { check, base, candidate } = comparison;
  if (check.hidden !== null || check.render || judgesStyle(comparison) || !ranToEnd(candidate)) return false;
  const bringsTests = guarded.some(
    (file) => file.change !== "deleted" && (isTestContent(file) || file.role === "script"),
  );
  const bringsCode = files.length > guarded.length || guarded.some(({ role }) => role === "inline");
  if (!bringsTests || !bringsCode) return false;
  if (candidate.report.state === "none") return !check.report && isGreen(candidate);
  const { regressed, newlyFailing } = compareRuns(base, candidate);
  return candidate.report.state === "whole" && regressed.length + newlyFailing.length === 0;
}

/** The change's tests that failed in every run so far on the base, and passed in every one on the candidate. */
export function changeWitnesses(comparison: Comparison, change: Change): TestResult[] {
  const { check, base, candidate, again = candidate, newTests = [] } = comparison;
  if (newTests.length === 0) return [];
  const fromBase = new Set(baseWitnesses(comparison, change).map(({ id }) => id));
  if (candidate.report.state === "none") {
    return fromBase.size === 0 && newTests.every(isRed) && isGreen(again) ? [wholeCheck(check)] : [];
  }
  const passedAgain = idsWith("passed", again);
  const failsOnBase = newTests.map((run) => failureIn(run, base));
  return testsOf(candidate).filter(
    (test) =>
      test.status === "passed" &&
      passedAgain.has(test.id) &&
      !fromBase.has(test.id) &&
      failsOnBase.every((fails) => fails(test)),
  );
}

/**
 * A test fails in a run by its own result, or because it could not load or compile there. The second holds only
 * for a new test: an old one that shares its file or package shows nothing.
 */
function failureIn(run: CheckRun, base: CheckRun | null): (test: TestResult) => boolean {
  const results = new Map(testsOf(run).map(({ id, status }) => [id, status]));
  const old = new Set(testsOf(base).map(({ id }) => id));
  const unloaded = testsOf(run).filter(({ loadFailure }) => loadFailure);
  const nothingBuilt = results.size === 0 && isRed(run) && run.trouble === null && testsOf(base).length > 0;
  return (test) => {
    if (results.has(test.id)) return results.get(test.id) === "failed";
    return !old.has(test.id) && (nothingBuilt || unloaded.some((failure) => keptOut(failure, test)));
  };
}

/** Compilers fail a package at a time, and name its folder, one of its files or nothing. */
function keptOut({ file: failed }: TestResult, { file }: TestResult): boolean {
  if (failed === undefined || file === undefined || failed === file) return true;
  return (
    file.startsWith(`${failed}/`) ||
    /\.(go|rs|java|kt)$/.test(file) ||
    posix.basename(failed) === "conftest.py"
  );
}

function didNotCompile(run: CheckRun): boolean {
  const tests = testsOf(run);
  return tests.length === 0
    ? run.stage === "build" && isRed(run)
    : tests.every(({ loadFailure }) => loadFailure);
}
