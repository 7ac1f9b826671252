import { posix } from "node:path";
import type { Check } from "../../contract/contract.ts";
import type { ChangedFile } from "../../protocol/engine.ts";
import type { Need } from "../../protocol/verdict.ts";
import type { GuardedChange } from "../change/guarded.ts";
import type { Fault, TestResult } from "../reports/report.ts";
import type { CheckRun } from "../running/check-run.ts";

/** Every run of one check. */
export interface Comparison {
  check: Check;
  /** Null for a check that only the candidate has. */
  base: CheckRun | null;
  candidate: CheckRun;
  /** The base once more, right after the candidate, where something rests on its failures. */
  baseAgain?: CheckRun;
  /** The candidate once more, to confirm a regression or a witness. */
  again?: CheckRun;
  /** The candidate's code with the base's guarded files, and the diff that this undoes. `known`: nothing had to run. */
  oldTests?: { run: CheckRun; diff: string; known?: boolean };
  /** The base's code with the candidate's tests: as it is, then with the new files present but empty. */
  newTests?: CheckRun[];
  /** Where every test was skipped: the variables that their files read, and that the check was not given. */
  lacking?: string[];
  /** Where it is red on both sides: what its command goes on to after the first tests. */
  laterSteps?: string[];
  /** Where it is red on both sides: changed source that only tests which cannot load would have run. */
  unexercised?: string[];
  /** The change's tests, where it is the only suite and builds none of them. */
  unbuilt?: string[];
  /** Where it is red on both sides, and the change may not be the cause. */
  shortage?: Shortage;
}

export interface Shortage {
  /** What failures are shown to need. Where none is, what they may. */
  needs: Need[];
  /** How many of the candidate's failures that accounts for. */
  explains: "all" | "some" | "none";
}

export interface Change {
  files: ChangedFile[];
  guarded: GuardedChange[];
  /** The changed paths that the plan's `may_change` covers. */
  allowed: string[];
  baseTree: string;
  tree: string;
}

export function runsOf({
  base,
  baseAgain,
  candidate,
  again,
  oldTests,
  newTests = [],
}: Comparison): CheckRun[] {
  return [base, baseAgain, candidate, again, oldTests?.run, ...newTests].flatMap((run) => run ?? []);
}

/** Stands for a check that counts by its exit code. */
export function wholeCheck({ run }: Check): TestResult {
  return { id: run, name: run, status: "failed" };
}

/** Whether the check's command names the file, or a folder that holds it. */
export function namesFile({ run, cwd }: Check, path: string): boolean {
  const words = run.split(/[\s"'=;&|()<>]+|::/).map((word) => posix.join(cwd, word).replace(/\/$/, ""));
  return words.some((word) => word !== cwd && (path === word || path.startsWith(`${word}/`)));
}

export function idsWith(status: TestResult["status"], run: CheckRun | null): Set<string> {
  return new Set(testsOf(run).flatMap((test) => (test.status === status ? test.id : [])));
}

/** Neither its preparation nor the machine stopped it. */
export function ranToEnd({ stage, trouble }: CheckRun): boolean {
  return stage === "check" && trouble === null;
}

export function testsOf(run: CheckRun | null): TestResult[] {
  return !run || run.report.state === "none" ? [] : run.report.tests;
}

/** It ran to its end and reported every test in its scope, so one that is not in its report does not exist. */
export function isWhole(run: CheckRun): boolean {
  return ranToEnd(run) && run.report.state === "whole" && run.report.tests.length > 0;
}

/** How many more tests ran than on the base, in the check that gained most. Undefined when none can tell. */
export function testsGained(comparisons: Comparison[]): number | undefined {
  const countRun = (run: CheckRun | null) =>
    run && isWhole(run) && !testsOf(run).some(({ loadFailure }) => loadFailure)
      ? testsOf(run).filter(({ status }) => status !== "skipped").length
      : Number.NaN;
  const gains = comparisons
    .filter(({ check }) => !check.render)
    .map(({ base, candidate }) => countRun(candidate) - countRun(base))
    .filter(Number.isFinite);
  return gains.length > 0 ? Math.max(...gains) : undefined;
}

export function isGreen(run: CheckRun): boolean {
  return ranToEnd(run) && run.exitCode === 0;
}

/** Red because of the code. A run that the machine kept from its work is neither red nor green. */
export function isRed(run: CheckRun | null): boolean {
  if (!run || run.stage === "checkout" || run.stage === "setup") return false;
  return run.trouble === "timed_out" || (run.trouble === null && run.exitCode !== 0);
}

/** Its exit code is all that it has to say: no test runner was at work whose report went missing. */
export function isExitCodeOnly({ report }: CheckRun): boolean {
  return report.state === "none" && report.unheard === undefined;
}

export function skippedAll(run: CheckRun): boolean {
  return isWhole(run) && testsOf(run).every(({ status }) => status === "skipped");
}

/** How tests changed. Those that are `gone` or `notRun` are the base's; the rest are the candidate's. */
export interface TestChanges {
  regressed: TestResult[];
  newlyFailing: TestResult[];
  stillFailing: TestResult[];
  fixed: TestResult[];
  newlyPassing: TestResult[];
  stillPassing: TestResult[];
  /** It used to run, and is now absent or skipped. */
  gone: TestResult[];
  /** It used to run, and the candidate's run never reached it. */
  notRun: TestResult[];
}

export function compareRuns(base: CheckRun | null, candidate: CheckRun): TestChanges {
  const changes = compareTests(testsOf(base), testsOf(candidate), isWhole(candidate));
  const { scope } = candidate.report;
  if (!scope) return changes;
  const reported = statusById(testsOf(candidate));
  const wasDue = ({ id, file = "" }: TestResult) =>
    reported.has(id) || (!scope.untilFailure && scope.files?.includes(file));
  return { ...changes, gone: changes.gone.filter(wasDue), notRun: changes.notRun.filter(wasDue) };
}

/** `finished`: the candidate's report is whole, so a test that is not in it no longer exists. */
export function compareTests(base: TestResult[], candidate: TestResult[], finished: boolean): TestChanges {
  const changes: TestChanges = {
    regressed: [],
    newlyFailing: [],
    stillFailing: [],
    fixed: [],
    newlyPassing: [],
    stillPassing: [],
    gone: [],
    notRun: [],
  };
  const before = statusById(base);
  const unloadedBefore = unloadedFiles(base);
  const faultsBefore = new Map(base.flatMap(({ id, faults }) => (faults ? [[id, faults]] : [])));
  for (const test of candidate) {
    const was = before.get(test.id) ?? (unloadedBefore.has(test.file) ? "failed" : undefined);
    const added =
      test.faults && was === "failed" ? addedFaults(faultsBefore.get(test.id) ?? [], test.faults) : [];
    if (added.length > 0) {
      changes.newlyFailing.push({ ...test, message: added.map(({ text }) => text).join("\n") });
    } else if (test.status === "failed") {
      changes[was === "passed" ? "regressed" : was === "failed" ? "stillFailing" : "newlyFailing"].push(test);
    } else if (test.status === "passed") {
      changes[was === "failed" ? "fixed" : was === "passed" ? "stillPassing" : "newlyPassing"].push(test);
    }
  }

  const after = statusById(candidate);
  const skippedParts = new Map(candidate.map((test) => [test.id, test.skippedParts]));
  const unloadedAfter = unloadedFiles(candidate);
  const blocked = candidate.flatMap(({ blocks }) => blocks ?? []);
  const reportedFiles = new Set(
    candidate.filter(({ status }) => status !== "skipped").map(({ file }) => file),
  );
  for (const test of base) {
    const now = after.get(test.id);
    if (now === "passed" && (skippedParts.get(test.id) ?? 0) > (test.skippedParts ?? 0))
      changes.gone.push(test);
    if (test.status === "skipped" || now === "passed" || now === "failed") continue;
    // A file that now loads is represented by its tests.
    if (test.loadFailure && (test.file === undefined || reportedFiles.has(test.file))) continue;
    const unreached =
      now === undefined &&
      (!finished || unloadedAfter.has(test.file) || blocked.some((start) => test.id.startsWith(start)));
    changes[unreached ? "notRun" : "gone"].push(test);
  }
  return changes;
}

/** Those of a kind that has grown, apart from any that the base has word for word. */
function addedFaults(before: Fault[], now: Fault[]): Fault[] {
  const count = (faults: Fault[], kind: string) => faults.filter((fault) => fault.kind === kind).length;
  const grown = now.filter(({ kind }) => count(now, kind) > count(before, kind));
  const unseen = grown.filter(({ text }) => !before.some((fault) => fault.text === text));
  return unseen.length > 0 ? unseen : grown;
}

function statusById(tests: TestResult[]): Map<string, TestResult["status"]> {
  return new Map(tests.map(({ id, status }) => [id, status]));
}

function unloadedFiles(tests: TestResult[]): Set<string | undefined> {
  return new Set(tests.filter(({ loadFailure, file }) => loadFailure && file).map(({ file }) => file));
}

declare const repeated: unique symbol;
/** The only kind of test that can be a witness or be forgiven. Nothing but `failedTwice` makes one. */
export type FailedTwice = TestResult & { readonly [repeated]: true };

/** The tests that `redIn` finds in both runs of the old code. A run that is missing found none. */
export function failedTwice(
  first: CheckRun | null | undefined,
  second: CheckRun | undefined,
  redIn: (run: CheckRun) => TestResult[],
): FailedTwice[] {
  if (!first || !second) return [];
  const again = new Set(redIn(second).map(({ id }) => id));
  return redIn(first).filter((test): test is FailedTwice => again.has(test.id));
}

/** The candidate's failures that the base has too. A check with no report is one test. */
export function oldFailures({ check, base, baseAgain, candidate }: Comparison): FailedTwice[] {
  return failedTwice(base, baseAgain, (run) => {
    if (candidate.report.state !== "none") return compareRuns(run, candidate).stillFailing;
    return isRed(run) && isRed(candidate) ? [wholeCheck(check)] : [];
  });
}

/** Whether a second run failed in every way that the first did. */
export function failsAlike(first: CheckRun, second: CheckRun): boolean {
  const again = idsWith("failed", second);
  const sameEnd = first.stage === second.stage && first.trouble === second.trouble;
  return (
    sameEnd && isRed(first) === isRed(second) && [...idsWith("failed", first)].every((id) => again.has(id))
  );
}

/** The base as its two runs show it: a test that passed in either can pass there. */
export function settleBase(base: CheckRun, again: CheckRun): CheckRun {
  if (isGreen(again)) return again;
  if (base.report.state === "none") return base;
  const passedAgain = testsOf(again).filter(({ status }) => status === "passed");
  const tests = new Map([...base.report.tests, ...passedAgain].map((test) => [test.id, test]));
  const loaded = new Set(passedAgain.map(({ file }) => file));
  const failedAgain = idsWith("failed", again);
  const stands = ({ id, file, loadFailure }: TestResult) =>
    !loadFailure || failedAgain.has(id) || !loaded.has(file);
  return { ...base, report: { ...base.report, tests: [...tests.values()].filter(stands) } };
}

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

/** The change made the check fail, and no further trial could excuse that. A regression must have been run once more. */
export function isBrokenByChange(comparison: Comparison): boolean {
  const { check, base } = comparison;
  const { candidate } = settleFlaky(comparison);
  if (!base || check.extra || !isRed(candidate)) return false;
  const { regressed, newlyFailing } = compareRuns(base, candidate);
  return (
    isGreen(base) ||
    (check.kind === "test" && ranToEnd(candidate) && regressed.length + newlyFailing.length > 0)
  );
}

// Which test files a further trial is about, and whether a run of only those can stand for the whole suite's.
// Undefined, in place of the files, means the whole suite.

/** What the candidate's files tell of the changed tests. */
export interface ChangedTests {
  /** No guarded file changed but tests, and no other file names them. */
  standAlone: boolean;
  /** One may write files or start programs, and so reach other tests even from a process of its own. */
  reachOut: boolean;
  /** What changed in them only asserts, on code that keeps no state, so it leaves nothing behind even in a shared process. */
  onlyAssert: boolean;
}

/** The files of `tests`, to run them once more on the tree of `run`. */
export function filesToRepeat(run: CheckRun, tests: TestResult[]): string[] | undefined {
  if (!isWhole(run) || tests.length === 0 || tests.some(({ file }) => !file)) return undefined;
  return unlessAll([...filesOf(tests)], run);
}

/** With another message, a test may have failed only for want of a file that runs before it. */
export function failsAgain(part: CheckRun, tests: TestResult[]): boolean {
  const words = ({ id, message = "" }: TestResult) => `${id}\n${message.replace(/\d+(\.\d+)? ?m?s\b/g, "")}`;
  const failed = new Set(failuresOf(part).map(words));
  return isWhole(part) && tests.every((test) => failed.has(words(test)));
}

export function failuresOf(run: CheckRun): TestResult[] {
  return testsOf(run).filter(({ status }) => status === "failed");
}

/** The changed test files, to run them on the base. */
export function newTestFiles(
  comparison: Comparison,
  change: Change,
  changed: ChangedTests,
): string[] | undefined {
  const files = changedTestFiles(comparison, change, changed);
  return files && unlessAll(files, comparison.candidate);
}

/** Whether a run of the change's tests on the base tells of each, if only that it could not load. */
export function accountsForNewTests(part: CheckRun, candidate: CheckRun): boolean {
  if (part.trouble === "timed_out" || testsOf(part).some(({ loadFailure }) => loadFailure)) return true;
  const { gone, notRun } = compareRuns(candidate, part);
  return isWhole(part) && gone.length + notRun.length === 0;
}

/**
 * The changed test files, and those with a witness to confirm. Where test files share a process, one can patch
 * the code for all the others, so one that does more than assert is a shared helper.
 */
export function oldTestFiles(
  comparison: Comparison,
  change: Change,
  changed: ChangedTests,
): string[] | undefined {
  const { base, candidate } = comparison;
  const files = changedTestFiles(comparison, change, changed);
  const keepsApart = (run: CheckRun) =>
    isWhole(run) &&
    run.report.state === "whole" &&
    (changed.onlyAssert || (run.report.isolated && !changed.reachOut));
  if (!files || !base || ![base, candidate].every(keepsApart)) return undefined;
  const { fixed, gone, notRun } = compareRuns(base, candidate);
  const affected = [...fixed, ...gone, ...notRun];
  if (affected.some(({ file }) => !file)) return undefined;
  return unlessAll([...new Set([...files, ...filesOf(affected)])], base);
}

/** Whether a run of the base's tests on the new code reached each, and found no failure that the candidate's hides. */
export function clearsOldTests(part: CheckRun, { base, candidate }: Comparison): boolean {
  const { gone, notRun } = compareRuns(base, part);
  const failsAnyway = idsWith("failed", candidate);
  return (
    isWhole(part) &&
    gone.length + notRun.length === 0 &&
    failuresOf(part).every(({ id }) => failsAnyway.has(id))
  );
}

/** The whole run of the old tests: outside `files`, it has the candidate's tests and code, and so its results. */
export function withOtherResults(part: CheckRun | undefined, files: string[], candidate: CheckRun): CheckRun {
  if (candidate.report.state === "none") return candidate;
  const own = testsOf(part ?? null);
  const ran = new Set(own.map(({ id }) => id));
  const others = testsOf(candidate).filter(({ id, file = "" }) => !ran.has(id) && !files.includes(file));
  const tests = [...own, ...others];
  const exitCode = tests.some(({ status }) => status === "failed") ? 1 : 0;
  return { ...(part ?? candidate), exitCode, report: { ...candidate.report, tests } };
}

/** Only where the check reported tests in each. Those of a Go package see each other, so they all go along. */
function changedTestFiles(
  { check, base, candidate }: Comparison,
  { guarded }: Change,
  { standAlone }: ChangedTests,
): string[] | undefined {
  const reported = filesOf([...testsOf(base), ...testsOf(candidate)]);
  const paths = guarded.map(({ path }) => path);
  const isNamed = (path: string) => check.run.includes(posix.basename(path));
  if (!standAlone || !isWhole(candidate) || paths.some((path) => !reported.has(path) || isNamed(path)))
    return undefined;
  const unitOf = (path: string) => (path.endsWith(".go") ? posix.dirname(path) : path);
  const units = new Set(paths.map(unitOf));
  return [...reported].filter((path) => units.has(unitOf(path)));
}

export function filesOf(tests: TestResult[]): Set<string> {
  return new Set(tests.flatMap(({ file }) => file ?? []));
}

function unlessAll(files: string[], run: CheckRun): string[] | undefined {
  return [...filesOf(testsOf(run))].every((file) => files.includes(file)) ? undefined : files;
}
