import { type Check, lateChecks, namedChecks } from "../contract/contract.ts";
import { checksOn } from "../contract/detect.ts";
import { findLeftOut, mendWhen } from "../contract/left-out.ts";
import { changedFiles, findCommit, listFiles, treeOf } from "../platform/commits.ts";
import { pathMatcher } from "../platform/paths.ts";
import type { Shell } from "../platform/shell.ts";
import type { Withheld } from "../platform/snapshot.ts";
import { testChangeKinds } from "../protocol/causes.ts";
import type { Need, Verdict, Witness } from "../protocol/verdict.ts";
import { gainsOnlyTests } from "./change/added-tests.ts";
import { changesOnlyComments } from "./change/comments.ts";
import { guardedChanges } from "./change/guarded.ts";
import { inspectChange } from "./change/inspect.ts";
import { isTestPath } from "./change/paths.ts";
import { readRewrites } from "./change/rewrites.ts";
import { type Change, type Comparison, isGreen, runsOf, testsGained, testsOf } from "./compare/comparison.ts";
import { type ApprovedTests, gistOf, isOpen } from "./compare/findings.ts";
import { judgesStyle, lacksOldTests, reportedFiles, reportedTestFiles } from "./compare/guards.ts";
import { type Decision, decide, type Evidence } from "./compare/verdict.ts";
import { needsOfBase, withShortage } from "./needs.ts";
import { quickestFirst } from "./running/pace.ts";
import { forgetRun, withTrials } from "./running/trial.ts";
import {
  readChangedTests,
  repeatBaseFailures,
  rerunRegressions,
  runBothSides,
  runNewTests,
  runOldTests,
  runUntilFailure,
} from "./trials.ts";
import { withUnseenParts } from "./unseen.ts";
import type { Workbench } from "./workbench.ts";

export interface VerifyInput extends Workbench {
  base: string;
  commit: string;
  /** Ids of the findings that the Owner has accepted. */
  accepted: string[];
  /** These stay accepted for as long as the check files have only gained tests since. */
  approvedTests?: ApprovedTests | null;
  /** In a run the evaluator follows, so a change that no check covers may pass on to it. */
  inRun: boolean;
  /** Ends at the first check that the change has broken, and leaves the others undecided. */
  untilFailure?: boolean;
  /** Only the checks' outcomes will be read, so a check that passes is not tried again to confirm its witnesses. */
  outcomesOnly?: boolean;
  /** Those of the same work on an earlier base, where each failed twice. One failure on this base confirms them. */
  witnessed?: Witness[];
  /** Hidden checks are neither run nor named. The contract keeps them, so that the others' results are reused. */
  withoutHidden?: boolean;
  /** What the snapshot of a working tree left out. */
  withheld?: Withheld[];
}

/** Runs the checks on the base and on the commit, and compares. What goes wrong with a check is in the verdict. */
export async function verify(input: VerifyInput): Promise<Verdict> {
  return (await examine(input)).verdict;
}

/** What a verdict rests on, for the stages that follow it. */
export interface Grounds extends Pick<Evidence, "comparisons" | "change"> {
  /** The contract's checks as they were run. */
  chosen: Check[];
}

/** As `verify`, with the verdict's grounds. */
export async function examine(input: VerifyInput): Promise<{ verdict: Verdict; grounds: Grounds }> {
  const startedAt = performance.now();
  const { repository, contract, base, commit, accepted, inRun } = input;
  const { shell, commandMs } = timed(input.shell);
  const [files, baseTree, tree, found] = await Promise.all([
    changedFiles(repository, base, commit),
    treeOf(repository, base),
    treeOf(repository, commit),
    checksOn(repository, commit, contract),
  ]);
  const paths = files.map(({ path }) => path);
  const { checks: chosen, gaps } = await mendWhen(repository, { commit, paths, contract, checks: found });
  const bench = { ...input, shell, contract: { ...contract, checks: chosen } };
  const admitted = chosen.filter(({ hidden }) => hidden === null || !input.withoutHidden);

  const { leftOut, change, runs, stoppedBy } = await withTrials(bench, async (trials) => {
    const hearing = { ...bench, trials };
    const due = await dueChecks(admitted, paths, namedChecks(contract));
    const late = lateChecks(contract, chosen);
    let { comparisons, broken } = input.untilFailure
      ? await runUntilFailure(hearing, due, late)
      : { comparisons: await runBothSides(hearing, due, late), broken: undefined };
    const changeFor = async (checks: Check[], heard: Comparison[]): Promise<Change> => {
      const known = await guardedChanges(repository, { base, commit, files, checks });
      const guarded = [...known, ...reportedTestFiles(heard, files, known)];
      return { files, guarded, allowed: await matching(contract.mayChange, paths), baseTree, tree };
    };
    if (broken) {
      const change = await changeFor(chosen, [...comparisons, broken]);
      const settled = comparisons.filter((each) => isGreen(each.candidate) && !lacksOldTests(each, change));
      const leftOut = { checks: [], gaps: [], untested: false };
      return { leftOut, change, runs: [...settled, broken], stoppedBy: broken.check.id };
    }
    const ran = comparisons.flatMap(({ candidate }) => testsOf(candidate).flatMap(({ file }) => file ?? []));
    const leftOut = await findLeftOut(repository, { base, commit, paths, contract, checks: chosen }, ran);
    comparisons.push(...(await runBothSides(hearing, leftOut.checks, leftOut.late)));
    const change = await changeFor([...chosen, ...leftOut.checks], comparisons);
    const changedTests = await readChangedTests(hearing, change);
    comparisons = await runOldTests(hearing, comparisons, change, changedTests);
    comparisons = await repeatBaseFailures(hearing, comparisons, change, input);
    comparisons = await rerunRegressions(hearing, comparisons);
    const runs: Comparison[] = [];
    for (const comparison of await runNewTests(hearing, comparisons, change, changedTests))
      runs.push(await withShortage(hearing, comparison));
    return { leftOut, change, runs };
  });
  const comparisons = await Promise.all(runs.map((each) => withUnseenParts(input, each, runs, change)));
  const hasTestFiles = await holdsTestFiles(input, comparisons);
  const unreportedTests = hasTestFiles && comparisons.some(countsByExitCode);
  const inspected = await inspectChange(repository, {
    base,
    commit,
    files,
    guarded: change.guarded,
    contract,
    inRun,
    withheld: input.withheld,
    testsGained: testsGained(comparisons),
    reportedFiles: reportedFiles(comparisons),
  });
  input.signal.throwIfAborted();

  const { sandboxed } = shell;
  const decision = await decideAsApproved(input, {
    leftOut: { gaps: [...gaps, ...leftOut.gaps], untested: leftOut.untested },
    contract,
    checks: [...admitted, ...leftOut.checks],
    comparisons,
    change,
    // Some of these are cleared by test results, so they wait for those.
    inspected: stoppedBy && comparisons.every(judgesStyle) ? [] : inspected,
    stoppedBy,
    accepted,
    hasTestFiles,
    inRun,
    sandboxed,
  });
  forgetInconclusive(input, comparisons, decision);
  const rewrites = await readRewrites(repository, { base, commit }, change.guarded, decision.findings);
  const isSameCode =
    decision.outcome !== "fail" && (await changesOnlyComments(repository, { base, commit }, files));
  const timing = { totalMs: Math.round(performance.now() - startedAt), commandMs: commandMs() };
  const verdict: Verdict = {
    version: 1,
    base,
    commit,
    ...decision,
    ...(stoppedBy && { stoppedBy }),
    ...(isSameCode && { sameCodeAs: "base" }),
    lines: null,
    challenge: null,
    rewrites,
    unreportedTests,
    sandboxed,
    timing,
  };
  return { verdict, grounds: { comparisons, change, chosen } };
}

async function decideAsApproved(input: VerifyInput, evidence: Evidence): Promise<Decision> {
  const { repository, commit, approvedTests } = input;
  const decision = decide(evidence);
  const again = decision.findings.filter(
    (found) => isOpen(found) && approvedTests?.gists.includes(gistOf(found)),
  );
  if (!approvedTests || again.length === 0 || !(await findCommit(repository, approvedTests.commit)))
    return decision;
  const since = { base: approvedTests.commit, commit };
  if (!(await gainsOnlyTests(repository, since, evidence.checks, evidence.change.guarded))) return decision;
  // A new test can still switch an approved one off or prop it up, so those are guarded as the base's are.
  const { outcome, findings } = await verify({ ...input, ...since, approvedTests: null, onProgress() {} });
  const isWeakened = findings.some((found) => isOpen(found) && testChangeKinds.includes(found.kind));
  if (isWeakened || outcome === "inconclusive") return decision;
  return decide({ ...evidence, accepted: [...evidence.accepted, ...again.map(({ id }) => id)] });
}

/** A check that a criterion names is due whatever its `when`. */
async function dueChecks(checks: Check[], changedPaths: string[], named: string[]): Promise<Check[]> {
  const matches = await Promise.all(checks.map(({ when }) => matching(when, changedPaths)));
  return checks.filter(
    ({ id, when }, index) => when.length === 0 || named.includes(id) || matches[index]?.length,
  );
}

async function matching(globs: string[], paths: string[]): Promise<string[]> {
  return paths.filter(await pathMatcher(globs));
}

function countsByExitCode(comparison: Comparison): boolean {
  return comparison.candidate.report.state === "none" && !judgesStyle(comparison);
}

/** The commit's test files are looked for only where a check reported no test. */
async function holdsTestFiles(
  { repository, commit }: VerifyInput,
  comparisons: Comparison[],
): Promise<boolean> {
  if (!comparisons.some((each) => testsOf(each.candidate).length === 0 && !judgesStyle(each))) return false;
  return (await listFiles(repository, commit)).some(isTestPath);
}

function forgetInconclusive(
  { repository }: Workbench,
  comparisons: Comparison[],
  { checks }: Decision,
): void {
  const undecided = checks.filter(({ outcome }) => outcome === "inconclusive").map(({ id }) => id);
  const runs = comparisons.filter(({ check }) => undecided.includes(check.id)).flatMap(runsOf);
  for (const run of runs) forgetRun(repository, run);
}

export function timed(shell: Shell): { shell: Shell; commandMs(): number } {
  let totalMs = 0;
  const run: Shell["run"] = async (command) => {
    const result = await shell.run(command);
    totalMs += result.durationMs;
    return result;
  };
  const start: Shell["start"] = async (program) => {
    const startedAt = performance.now();
    const running = await shell.start(program);
    const count = () => {
      totalMs += Math.round(performance.now() - startedAt);
    };
    running.exited.then(count, count);
    return running;
  };
  return { shell: { ...shell, run, start }, commandMs: () => totalMs };
}

/** Fills the cache with the base's results, and gives what its failures need. A `verify` that starts meanwhile waits. */
export function runBaseline(bench: Workbench, base: string, checks = bench.contract.checks): Promise<Need[]> {
  return withTrials(bench, async (trials) => {
    const whole = quickestFirst(bench.repository, checks).map((check) => ({
      check,
      commit: base,
      label: "the base",
      isBase: true,
    }));
    const needs: Need[] = [];
    for (const [check, run] of await trials.runEach(whole))
      needs.push(...(await needsOfBase({ ...bench, trials, base }, check, run)));
    return needs;
  });
}
