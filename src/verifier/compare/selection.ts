import { posix } from "node:path";
import type { TestResult } from "../reports/report.ts";
import type { CheckRun } from "../running/check-run.ts";
import { type Change, type Comparison, compareRuns, idsWith, isWhole, testsOf } from "./comparison.ts";

// Which test files a further trial is about, and whether a run of only those can stand for the whole suite's.
// Undefined, in place of the files, means the whole suite.

/** What the candidate's files tell of the changed tests. */
export interface ChangedTests {
  /** No guarded file changed but tests, and no other file names them. */
  standAlone: boolean;
  /** One may write files or start programs, and so reach other tests even from a process of its own. */
  reachOut: boolean;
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
 * the code for all the others, so it is a shared helper.
 */
export function oldTestFiles(
  comparison: Comparison,
  change: Change,
  changed: ChangedTests,
): string[] | undefined {
  const { base, candidate } = comparison;
  const files = changedTestFiles(comparison, change, changed);
  const isIsolated = (run: CheckRun) => isWhole(run) && run.report.state === "whole" && run.report.isolated;
  if (!files || changed.reachOut || !base || ![base, candidate].every(isIsolated)) return undefined;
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
