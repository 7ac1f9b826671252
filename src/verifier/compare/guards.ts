import type { ChangedFile } from "../../protocol/engine.ts";
import type { GuardedChange } from "../change/guarded.ts";
import { isSourcePath, nameOf } from "../change/paths.ts";
import type { TestResult } from "../reports/report.ts";
import type { CheckRun } from "../running/check-run.ts";
import {
  type Change,
  type Comparison,
  compareRuns,
  idsWith,
  isGreen,
  isRed,
  isWhole,
  namesFile,
  ranToEnd,
  type TestChanges,
  testsOf,
  wholeCheck,
} from "./comparison.ts";

const styleCheckId = /^(lint|format|fmt|types|typecheck)\b/i;
const typeTest = /\.(test-d|tst)\.[cm]?tsx?$|(^|\/)test-d\//;
const lockfile = /(^|\/)([^/]*[.-]lock(\.json|\.yaml)?|npm-shrinkwrap\.json|go\.sum)$/;

/** As opposed to what decides how tests are run. */
export function isTestContent({ role }: GuardedChange): boolean {
  return role === "test" || role === "support" || role === "inline";
}

/** To a lint, types or build check a test is just more code. A declared one is known by the Owner's name for it. */
export function judgesStyle({ check, base }: Pick<Comparison, "check" | "base">): boolean {
  return check.kind !== "test" || (styleCheckId.test(check.id) && testsOf(base).length === 0);
}

/** The changed files to put back for a check. Tests of types are run by the types check alone. */
export function guardsOf(
  { guarded }: Change,
  comparison: Pick<Comparison, "check" | "base">,
): GuardedChange[] {
  if (!judgesStyle(comparison)) return guarded;
  const isItsTest = ({ path, change }: GuardedChange) =>
    comparison.check.kind === "types" && change !== "added" && typeTest.test(path);
  return guarded.filter((file) => !isTestContent(file) || isItsTest(file));
}

/** Whether the check has yet to run with the base's guarded files. */
export function lacksOldTests(comparison: Comparison, change: Change): boolean {
  const { check, base, candidate, oldTests } = comparison;
  const guards = guardsOf(change, comparison);
  // No page is drawn from a test file.
  const matters = guards.some(({ role }) => !check.render || role !== "test");
  return matters && !oldTests && base !== null && ranToEnd(candidate);
}

/** Changed files that a runner reported tests in, though their names do not give them away. */
export function reportedTestFiles(
  comparisons: Comparison[],
  files: ChangedFile[],
  known: GuardedChange[],
): GuardedChange[] {
  const tests = comparisons.flatMap(({ base, candidate }) => [...testsOf(base), ...testsOf(candidate)]);
  const reported = new Set(
    tests.filter((test) => !test.loadFailure && !mayBeInSource(test)).map(({ file }) => file),
  );
  for (const { path } of known) reported.delete(path);
  return files.filter(({ path }) => reported.has(path)).map((file) => ({ ...file, role: "test" }));
}

/** The files whose tests were reported. Undefined unless some test check counts by its exit code alone. */
export function reportedFiles(comparisons: Comparison[]): string[] | undefined {
  if (!comparisons.some((each) => each.candidate.report.state === "none" && !judgesStyle(each)))
    return undefined;
  return [...new Set(comparisons.flatMap(({ base }) => testsOf(base).flatMap(({ file }) => file ?? [])))];
}

/** Putting such a test's file back would undo the work too. A Python doctest goes by its dotted name. */
function mayBeInSource({ file = "", name }: TestResult): boolean {
  return /\.rs$|(^|\/)(src|lib)\//.test(file) || (file.endsWith(".py") && /^\w+(\.\w+)+$/.test(name));
}

/**
 * What goes to the base with the new tests, and the new files that are then `missing`. Configuration goes
 * along, so that a test which passes only thanks to it passes on the base too. A base with no tests gets
 * everything but the code, since it cannot run any without.
 */
export function carriedToBase(
  comparisons: Comparison[],
  { files, guarded }: Change,
): { carried: GuardedChange[]; missing: string[] } {
  const isBare = comparisons.every(({ base }) => !base) || guarded.some(isNewManifest);
  const hasManifest = guarded.some(({ role }) => role === "manifest");
  const known = new Set(guarded.map(({ path }) => path));
  const others = files.filter(({ path }) => !known.has(path));
  const goesAlong = ({ path }: ChangedFile) =>
    isBare ? !isSourcePath(path) : hasManifest && lockfile.test(path);
  const asSupport = (file: ChangedFile): GuardedChange => ({ ...file, role: "support" });
  const carried = [
    ...guarded.map((file) => (isTestContent(file) ? file : asSupport(file))),
    ...others.filter(goesAlong).map(asSupport),
  ];
  const missing = others.filter(
    (file) => file.change === "added" && !goesAlong(file) && !lockfile.test(file.path),
  );
  return { carried, missing: missing.map(({ path }) => path) };
}

function isNewManifest({ role, change }: GuardedChange): boolean {
  return role === "manifest" && change === "added";
}

const noTestScript = /no test specified|missing script/i;

/** What a change to guarded files did to one check. */
interface GuardEffect {
  /** Tests that hold only because guarded files changed. */
  dependent: TestResult[];
  /** Tests that no longer run, and were neither moved nor renamed. */
  gone: TestResult[];
  /** Tests that would be one or the other, but for the plan's `may_change`. */
  allowed: TestResult[];
}

export function guardEffect(comparison: Comparison, seen: TestChanges, change: Change): GuardEffect {
  const run = comparison.oldTests?.run;
  if (!run) return { dependent: [], gone: seen.gone, allowed: [] };
  const tests = withUnloadedTests(comparison, run, seen);
  const isAllowed = allowance(change);
  const held = dependentTests(comparison, run, change);
  const dependent = held.filter((test) => !isAllowed(test));
  const absent = tests.gone.filter((test) => !isAllowed(test));
  const gone = dependent.length === 0 ? notMoved(absent, tests, comparison.candidate, run) : absent;
  const allowed = new Map([...held, ...tests.gone].filter(isAllowed).map((test) => [test.id, test]));
  return { dependent, gone, allowed: [...allowed.values()] };
}

/** Something that failed on the base still fails in the base's own version, and the candidate's run hides it. */
export function hidesOldFailure({ base, candidate, oldTests }: Comparison): boolean {
  if (!oldTests) return false;
  if (testsOf(base).length === 0) return isRed(base) && isRed(oldTests.run) && isGreen(candidate);
  const shown = idsWith("failed", candidate);
  return compareRuns(base, oldTests.run).stillFailing.some(({ id }) => !shown.has(id));
}

/** The base cannot name tests that it failed to load or to reach. They show once its tests run on the new code. */
function withUnloadedTests({ base, candidate }: Comparison, run: CheckRun, seen: TestChanges): TestChanges {
  const namedAll = base && isWhole(base) && !testsOf(base).some(({ loadFailure }) => loadFailure);
  if (!isWhole(run) || namedAll) return seen;
  const later = compareRuns(run, candidate);
  const loaded = new Set(testsOf(run).map(({ file }) => file));
  const known = seen.gone.filter(({ loadFailure, file }) => !loadFailure || !loaded.has(file));
  const gone = new Map([...known, ...later.gone].map((test) => [test.id, test]));
  return { ...later, gone: [...gone.values()] };
}

/** Tests that fail with the base's guarded files and not in the candidate's own run. Red on the base is no excuse. */
function dependentTests(comparison: Comparison, run: CheckRun, change: Change): TestResult[] {
  const { check, base, candidate } = comparison;
  const reported = testsOf(run);
  if (testsOf(base).length === 0 && reported.length === 0) {
    const alsoFails =
      candidate.report.state !== "whole" && testsOf(candidate).length === 0 && !isGreen(candidate);
    return isGreen(run) || alsoFails || bringsFirstTests(comparison, run, change) ? [] : [wholeCheck(check)];
  }
  const failsAnyway = idsWith("failed", candidate);
  const failing = reported.filter(({ status }) => status === "failed");
  const dependent = failing.filter(({ id }) => !failsAnyway.has(id));
  if (dependent.length > 0) return dependent;

  // A run that did not reach every test shows nothing about the rest. It matters only if the candidate's did.
  if (!isWhole(run)) return isWhole(candidate) || isGreen(candidate) ? [wholeCheck(check)] : [];
  const { gone, notRun } = compareRuns(base, run);
  const passing = idsWith("passed", candidate);
  const unreached = [...notRun, ...gone].filter(({ id }) => passing.has(id));
  if (unreached.length > 0) return unreached;
  const unexplained = failing.length === 0 && !isGreen(run) && !onlyReportedTestsChanged(comparison, change);
  return unexplained ? [wholeCheck(check)] : [];
}

/** The check had nothing to run on the base, and the change altered nothing that it could have run. */
function bringsFirstTests({ check, candidate }: Comparison, run: CheckRun, { guarded }: Change): boolean {
  const testFiles = new Set(testsOf(candidate).map(({ file }) => file));
  const lackedScript = noTestScript.test(run.output);
  const wasLacking = ({ role, change, path }: GuardedChange) =>
    role === "manifest" && change === "added" && run.output.includes(nameOf(path));
  const isNewProject = lackedScript || guarded.some(wasLacking);
  const isInnocent = (file: GuardedChange) => {
    if (file.role === "shadow" || file.role === "dependency") return false;
    if (file.change === "added")
      return (
        isTestContent(file) || isNewProject || run.report.state !== "none" || namesFile(check, file.path)
      );
    if (file.role === "manifest") return lackedScript;
    const isElsewhere = testFiles.size > 0 && !testFiles.has(file.path) && !namesFile(check, file.path);
    return file.role === "test" && isElsewhere;
  };
  const isAskedFor = guarded.some(({ path, change }) => change === "added" && namesFile(check, path));
  return (testFiles.size > 0 || isAskedFor || isNewProject) && guarded.every(isInnocent);
}

/** Then a bad exit code after green old tests is a coverage threshold or a linter that misses the new ones. */
function onlyReportedTestsChanged({ base, candidate }: Comparison, { guarded }: Change): boolean {
  const reported = new Set([...testsOf(base), ...testsOf(candidate)].map(({ file }) => file));
  return guarded.every((file) => isTestContent(file) && (file.change === "added" || reported.has(file.path)));
}

/** A test was moved or renamed if its old version still passes and as many are new. A skipped one stayed put. */
function notMoved(
  absent: TestResult[],
  tests: TestChanges,
  candidate: CheckRun,
  run: CheckRun,
): TestResult[] {
  const stillPasses = idsWith("passed", run);
  const skipped = idsWith("skipped", candidate);
  const stayed = absent.filter(
    ({ id, loadFailure }) => skipped.has(id) || !(stillPasses.has(id) || loadFailure),
  );
  const arrived = tests.newlyPassing.length + tests.newlyFailing.length;
  return arrived >= absent.length - stayed.length ? stayed : absent;
}

/** `may_change` covers a test whose file it names, and any test when it names all that could have weakened one. */
function allowance({ guarded, allowed }: Change): (test: TestResult) => boolean {
  const paths = new Set(allowed);
  const suspects = guarded.filter(({ role, change }) => role !== "test" || change !== "added");
  const coversAll = suspects.length > 0 && suspects.every(({ path }) => paths.has(path));
  const hasSharedFile = suspects.some(({ role }) => role !== "test" && role !== "inline");
  return ({ file }) =>
    (file !== undefined && paths.has(file)) || (coversAll && (file === undefined || hasSharedFile));
}
