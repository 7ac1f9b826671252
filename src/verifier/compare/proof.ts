import { posix } from "node:path";
import type { Criterion } from "../../contract/contract.ts";
import type { CheckResult, CriterionState, Outcome, Verdict, Witness } from "../../protocol/verdict.ts";
import type { TestResult } from "../reports/report.ts";
import type { CheckRun } from "../running/check-run.ts";
import {
  type Change,
  type Comparison,
  compareRuns,
  type FailedTwice,
  failedTwice,
  idsWith,
  isExitCodeOnly,
  isGreen,
  isRed,
  ranToEnd,
  testsOf,
  wholeCheck,
} from "./comparison.ts";
import { isTestContent, judgesStyle, lacksOldTests } from "./guards.ts";

/** A check's witnesses, in one list for each origin. */
export function witnessesOf(comparison: Comparison, change: Change): Witness[][] {
  const { check, again } = comparison;
  const as = (origin: Witness["origin"], tests: FailedTwice[], before: CheckRun | null) => {
    const failedItself = idsWith("failed", before).add(wholeCheck(check).id);
    return tests.map(({ id, name }) => ({
      check: check.id,
      test: name,
      origin,
      ...(!failedItself.has(id) && { unloaded: true }),
    }));
  };
  return [
    as(check.hidden === null ? "base" : "owner", baseWitnesses(comparison, change), comparison.base),
    as("change", again ? changeWitnesses(comparison, change) : [], comparison.newTests?.at(-1) ?? null),
  ];
}

function baseWitnesses(comparison: Comparison, change: Change): FailedTwice[] {
  return failedTwice(comparison.base, comparison.baseAgain, (run) => fixedSince(run, comparison, change));
}

/** The base's tests whose own version goes from red in this run to green, or the whole check if it has no report. */
export function fixedSince(base: CheckRun, comparison: Comparison, change: Change): TestResult[] {
  const { check, candidate, oldTests } = comparison;
  if (!ranToEnd(candidate) || lacksOldTests(comparison, change)) return [];
  const own = oldTests?.run ?? candidate;
  if ([base, own, candidate].every(isExitCodeOnly)) {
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
  if (candidate.report.state === "none")
    return !check.report && isExitCodeOnly(candidate) && isGreen(candidate);
  const { regressed, newlyFailing } = compareRuns(base, candidate);
  return candidate.report.state === "whole" && regressed.length + newlyFailing.length === 0;
}

export function changeWitnesses(comparison: Comparison, change: Change): FailedTwice[] {
  const [first, second] = comparison.newTests ?? [];
  return failedTwice(first, second, (run) => broughtSince(run, comparison, change));
}

/** The change's tests that fail in this run on the base, and passed in every one so far on the candidate. */
export function broughtSince(run: CheckRun, comparison: Comparison, change: Change): TestResult[] {
  const { check, base, candidate, again = candidate } = comparison;
  const fromBase = new Set(baseWitnesses(comparison, change).map(({ id }) => id));
  if (candidate.report.state === "none") {
    const turned = [run, candidate, again].every(isExitCodeOnly) && isRed(run) && isGreen(again);
    return fromBase.size === 0 && turned ? [wholeCheck(check)] : [];
  }
  const passedAgain = idsWith("passed", again);
  const fails = failureIn(run, base);
  return testsOf(candidate).filter(
    (test) => test.status === "passed" && passedAgain.has(test.id) && !fromBase.has(test.id) && fails(test),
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
  const foundNothing = run.report.state === "whole" ? results.size === 0 : isExitCodeOnly(run);
  const nothingBuilt = foundNothing && isRed(run) && run.trouble === null && testsOf(base).length > 0;
  return (test) => {
    if (results.has(test.id)) return results.get(test.id) === "failed";
    return !old.has(test.id) && (nothingBuilt || unloaded.some((failure) => keptOut(failure, test)));
  };
}

/** Compilers fail a package at a time, and name its folder, one of its files or nothing. */
export function keptOut({ file: failed }: TestResult, { file }: Pick<TestResult, "file">): boolean {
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

interface Demands {
  /** Checks that are green only because a test that failed on the base was changed. */
  bent: string[];
  /** How many tests must be witnesses in the criterion's checks. */
  needed: number;
  /** Its checks that another criterion names too. Only the evaluator can tell whose their witnesses are. */
  shared: string[];
}

/** How many criteria, itself included, have no checks but its own. One test cannot be taken to show them all. */
export function sharersOf({ checks, since }: Criterion, criteria: Criterion[]): number {
  const shares = (other: Criterion) =>
    other.checks.length > 0 && other.checks.every((id) => checks.includes(id));
  return criteria.filter((other) => !other.human && other.since === since && shares(other)).length;
}

export function sharedChecks({ id, checks, since }: Criterion, criteria: Criterion[]): string[] {
  const rivals = criteria.filter((other) => other.id !== id && !other.human && other.since === since);
  return checks.filter((check) => rivals.some((rival) => rival.checks.includes(check)));
}

/** A criterion's state before the evaluator. Only a check that it does not name may be left out. */
export function criterionState(
  criterion: Criterion,
  results: CheckResult[],
  witnesses: Witness[],
  { bent, needed, shared }: Demands,
): CriterionState {
  if (criterion.human) return "human";
  const tied = [...criterion.checks, ...criterion.preserves];
  const outcomes = tied.flatMap((id) => {
    const outcome = results.find((result) => result.id === id)?.outcome ?? "skipped";
    return outcome === "skipped" && criterion.implicit ? [] : outcome;
  });
  if (outcomes.includes("fail")) return "failed";
  if (outcomes.length === 0 || outcomes.some((outcome) => outcome !== "pass")) return "unproven";
  if (criterion.checks.length === 0) return tied.some((id) => bent.includes(id)) ? "unproven" : "proven";
  if (criterion.reworded) return "unproven";
  const passed = results.filter(({ outcome }) => outcome === "pass").map(({ id }) => id);
  const own = witnesses.filter(({ check }) => criterion.checks.includes(check) && passed.includes(check));
  if (own.some(({ check, origin }) => origin !== "change" && !shared.includes(check))) return "proven";
  // A check with no report stands for any number of tests.
  const isWholeCheck = ({ check }: Witness) =>
    results.some(({ id, tests }) => id === check && tests === null);
  if (own.length < needed && !own.some(isWholeCheck)) return "unproven";
  return own.some(({ origin }) => origin === "change") ? "self-tested" : "unproven";
}

export function isProven(outcome: Outcome, criteria: Verdict["criteria"]): boolean {
  const states = criteria.map(({ state }) => state).filter((state) => state !== "human");
  return outcome === "pass" && states.length > 0 && states.every((state) => state === "proven");
}
