import { isDeepStrictEqual } from "node:util";
import { type Check, namedChecks } from "../contract/contract.ts";
import { patch } from "../platform/commits.ts";
import { tryGit } from "../platform/git.ts";
import type { Witness } from "../protocol/verdict.ts";
import { blobReader, readEdit } from "./change/blobs.ts";
import { onlyAsserts } from "./change/effects.ts";
import { isSourcePath, nameOf } from "./change/paths.ts";
import { callsSharedState } from "./change/shared-state.ts";
import { withBaseGuards, withNewTests } from "./change/trees.ts";
import {
  accountsForNewTests,
  type Change,
  type ChangedTests,
  type Comparison,
  clearsOldTests,
  compareRuns,
  failsAgain,
  failsAlike,
  failuresOf,
  filesOf,
  filesToRepeat,
  isBrokenByChange,
  isGreen,
  isRed,
  mayBeFlaky,
  newTestFiles,
  oldTestFiles,
  settleBase,
  testsOf,
  withOtherResults,
} from "./compare/comparison.ts";
import { carriedToBase, guardsOf, judgesStyle, lacksOldTests } from "./compare/guards.ts";
import { mustBeGreen } from "./compare/outcome.ts";
import { broughtSince, changeWitnesses, fixedSince, mayHoldChangeWitness } from "./compare/proof.ts";
import type { CheckRun, Trial } from "./running/check-run.ts";
import { quickestFirst } from "./running/pace.ts";
import type { TrialRunner } from "./running/trial.ts";
import { forgetRun, replaceRun } from "./running/trial.ts";
import { loadGrammars } from "./syntax.ts";
import type { Workbench } from "./workbench.ts";

/** The runs behind a verdict. Each step adds to the comparisons, and runs nothing where none calls for it. */
interface Hearing extends Workbench {
  trials: TrialRunner;
  base: string;
  commit: string;
}

export async function runBothSides(
  hearing: Hearing,
  checks: Check[],
  detectedLate: Check[],
  known?: Runs,
): Promise<Comparison[]> {
  const baseRuns = known ?? (await runOnBase(hearing, checks, detectedLate));
  const onCandidate = (some: Check[]) =>
    hearing.trials.runEach(some.map((check) => ({ check, commit: hearing.commit, label: "the change" })));

  const comparisons: Comparison[] = [];
  for (let [check, candidate] of await onCandidate(checks)) {
    let base = baseRuns.get(check) ?? null;
    if (base && passedBeforeItFailed(base, candidate)) {
      forgetRun(hearing.repository, candidate);
      candidate = (await onCandidate([check])).get(check) ?? candidate;
    }
    if (base && base.trouble === null && candidate.trouble === "tool_missing") {
      // The tool may have left the machine since the base's result was stored.
      forgetRun(hearing.repository, base);
      base = (await runOnBase(hearing, [check], [])).get(check) ?? null;
    }
    comparisons.push({ check, base, candidate });
  }
  return comparisons;
}

/** Checks that were found only on the candidate have nothing to run on the base. */
function runOnBase({ trials, base }: Hearing, checks: Check[], detectedLate: Check[]): Promise<Runs> {
  const known = checks.filter((check) => !detectedLate.includes(check));
  return trials.runEach(known.map((check) => ({ check, commit: base, label: "the base", isBase: true })));
}

/** One check after another, the quickest first, up to the first that the change has broken. */
export async function runUntilFailure(
  hearing: Hearing,
  checks: Check[],
  detectedLate: Check[],
): Promise<{ comparisons: Comparison[]; broken?: Comparison }> {
  const comparisons: Comparison[] = [];
  const ordered = quickestFirst(hearing.repository, checks);
  const suites = ordered.filter((check) => !judgesStyle({ check, base: null }));
  const baseRuns: Runs = new Map();
  for (const check of ordered) {
    // The base's suites may still be running for the Executor's turn, and may need the same port or database.
    const due = check === suites[0] ? suites : baseRuns.has(check) ? [] : [check];
    for (const [each, run] of await runOnBase(hearing, due, detectedLate)) baseRuns.set(each, run);
    const both = await runBothSides(hearing, [check], detectedLate, baseRuns);
    const broken = (await rerunRegressions(hearing, both.filter(isBrokenByChange))).find(isBrokenByChange);
    if (broken) return { comparisons, broken };
    comparisons.push(...both);
  }
  return { comparisons: comparisons.sort((a, b) => checks.indexOf(a.check) - checks.indexOf(b.check)) };
}

/** A stored pass from before the base's failure says nothing of it: a service may have gone down since. */
function passedBeforeItFailed(base: CheckRun, candidate: CheckRun): boolean {
  if (!isRed(base) || (candidate.endedAt ?? 0) >= (base.endedAt ?? 0)) return false;
  return isGreen(candidate) || compareRuns(base, candidate).fixed.length > 0;
}

/** The base once more, where its failures would make a witness or be forgiven. */
export async function repeatBaseFailures(
  hearing: Hearing,
  comparisons: Comparison[],
  change: Change,
  { outcomesOnly = false, witnessed = [] }: { outcomesOnly?: boolean; witnessed?: Witness[] },
): Promise<Comparison[]> {
  const named = new Set(namedChecks(hearing.contract));
  const wanted = (comparison: Comparison) => {
    const { base, candidate } = comparison;
    if (!base || (outcomesOnly && isGreen(candidate))) return false;
    const mayBeForgiven = isRed(base) && isRed(candidate) && !mustBeGreen(comparison, { named });
    return (mayBeForgiven && candidate.trouble === null) || fixedSince(base, comparison, change).length > 0;
  };
  const isKnown = (comparison: Comparison) => {
    const { check, base, candidate } = comparison;
    const tests = witnessed.flatMap((each) =>
      each.check === check.id && each.origin !== "change" ? each.test : [],
    );
    const fixed = base && isGreen(candidate) ? fixedSince(base, comparison, change) : [];
    // A witness has only a name, which tests in several files may share.
    return fixed.length > 0 && isDeepStrictEqual(fixed.map(({ name }) => name).sort(), tests.sort());
  };
  const known = comparisons.filter(isKnown);
  const unknown = comparisons.filter((comparison) => !known.includes(comparison) && wanted(comparison));
  const runs = await runParts(hearing, unknown, ({ base, candidate }) => {
    const failures = base ? failuresOf(base) : [];
    return {
      commit: hearing.base,
      label: "the base, once more",
      repeat: beside(candidate),
      files: base ? filesToRepeat(base, failures) : undefined,
      suffices: (part) => failsAgain(part, failures),
    };
  });
  return comparisons.map((comparison) => {
    const { check, base } = comparison;
    const baseAgain = known.includes(comparison) ? base : runs.get(check);
    if (!base || !baseAgain) return comparison;
    if (failsAlike(base, baseAgain)) return { ...comparison, baseAgain };
    // A failure that did not repeat must not meet the next change.
    if (isGreen(baseAgain)) replaceRun(hearing.repository, base, { ...baseAgain, endedAt: base.endedAt });
    else forgetRun(hearing.repository, base);
    return { ...comparison, base: settleBase(base, baseAgain), baseAgain };
  });
}

export async function rerunRegressions(hearing: Hearing, comparisons: Comparison[]): Promise<Comparison[]> {
  const runs = await runParts(hearing, comparisons.filter(mayBeFlaky), ({ base, candidate }) => {
    const { regressed } = compareRuns(base, candidate);
    const files = filesToRepeat(candidate, regressed);
    return { ...onceMore(hearing), files, suffices: (part) => failsAgain(part, regressed) };
  });
  return withRuns(comparisons, runs, (again) => ({ again }));
}

const reachesOut = /["'`](node:)?(fs|child_process|execa|os|io)\b/;

export async function readChangedTests(
  { repository, base, commit }: Hearing,
  { files, guarded }: Change,
): Promise<ChangedTests> {
  const unknown = { standAlone: false, reachOut: true, onlyAssert: false };
  if (guarded.length === 0 || guarded.length > 100 || guarded.some(({ role }) => role !== "test"))
    return unknown;
  const read = blobReader(repository);
  const stemOf = (path: string) => nameOf(path).replace(/\.\w+$/, "");
  const stems = guarded.flatMap(({ path }) => ["-e", stemOf(path)]);
  const elsewhere = [":(exclude)*.md", ...guarded.map(({ path }) => `:(exclude,literal)${path}`)];
  await loadGrammars(guarded.map(({ path }) => path));
  const [search, edits] = await Promise.all([
    tryGit(repository, ["grep", "-qwF", ...stems, commit, "--", ...elsewhere]),
    Promise.all(guarded.map((file) => readEdit(read, { base, commit }, file))),
  ]);
  const sources = files.filter(
    ({ path, change }) =>
      change !== "deleted" && isSourcePath(path) && !guarded.some((file) => file.path === path),
  );
  const touched = sources.map(({ path }) => path);
  const newModules = sources
    .filter(({ change }) => change === "added")
    .map(({ path }) => stemOf(path.replace(/\/(__init__|index|mod)\.\w+$/, "")));
  return {
    standAlone: search.exitCode === 1,
    reachOut: edits.some(({ unread, after }) => unread || reachesOut.test(after)),
    onlyAssert:
      edits.every((edit) => !edit.unread && onlyAsserts(edit, newModules)) &&
      !(await callsSharedState(repository, commit, touched, edits)),
  };
}

/** Old tests on new code. */
export async function runOldTests(
  hearing: Hearing,
  comparisons: Comparison[],
  change: Change,
  changed: ChangedTests,
): Promise<Comparison[]> {
  const { repository, commit } = hearing;
  const filesFor = (comparison: Comparison) => oldTestFiles(comparison, change, changed);
  // Taking away test files that reach no other leaves the other results as they are.
  const isKnown = (comparison: Comparison) =>
    change.guarded.every((file) => file.change === "added") &&
    filesFor(comparison)?.every((file) => !filesOf(testsOf(comparison.base)).has(file));
  let result = comparisons;
  for (const first of comparisons) {
    const guards = guardsOf(change, first);
    const wanted = result.filter(
      (each) => lacksOldTests(each, change) && isDeepStrictEqual(guardsOf(change, each), guards),
    );
    if (wanted.length === 0) continue;
    const restored = await withBaseGuards(repository, hearing, guards);
    const diff = await patch(repository, restored, commit);
    const unknown = wanted.filter((comparison) => !isKnown(comparison));
    const runs = await runParts(hearing, unknown, (comparison) => ({
      commit: restored,
      label: "the change with the base's tests",
      files: filesFor(comparison),
      suffices: (part) => clearsOldTests(part, comparison),
    }));
    result = result.map((comparison) => {
      if (!wanted.includes(comparison)) return comparison;
      const ran = runs.get(comparison.check);
      const run =
        ran && !ran.report.scope
          ? ran
          : withOtherResults(ran, filesFor(comparison) ?? [], comparison.candidate);
      return { ...comparison, oldTests: { run, diff, known: !ran } };
    });
  }
  return result;
}

/** New tests on old code. What looks like a witness must do so again, on both sides. */
export async function runNewTests(
  hearing: Hearing,
  comparisons: Comparison[],
  change: Change,
  changed: ChangedTests,
): Promise<Comparison[]> {
  const hopeful = comparisons.filter((comparison) => mayHoldChangeWitness(comparison, change));
  if (hopeful.length === 0) return comparisons;
  const { carried, missing } = carriedToBase(hopeful, change);
  const label = "the base with the change's tests";
  const commit = await withNewTests(hearing.repository, hearing, carried);
  const promising = (comparison: Comparison) =>
    comparison.newTests?.some((run) => broughtSince(run, comparison, change).length > 0);
  const witnesses = (comparison: Comparison) => changeWitnesses(comparison, change).length;
  const added = (run: CheckRun, { newTests = [] }: Comparison) => ({ newTests: [...newTests, run] });

  async function tryOn(some: Comparison[], filesFor: (each: Comparison) => string[] | undefined) {
    const onBase = (each: Comparison) => ({
      label,
      files: filesFor(each),
      suffices: (part: CheckRun) => accountsForNewTests(part, each.candidate),
    });
    const once = withRuns(
      some,
      await runParts(hearing, some, (each) => ({ ...onBase(each), commit })),
      added,
    );
    if (!once.some(promising)) return once;

    const filled =
      missing.length > 0 ? await withNewTests(hearing.repository, hearing, carried, missing) : commit;
    const second = (each: Comparison) => ({
      ...onBase(each),
      commit: filled,
      repeat: beside(each.candidate),
    });
    const twice = withRuns(once, await runParts(hearing, once.filter(promising), second), added);
    const repeats = twice
      .filter(witnesses)
      .map((each) => ({ ...onceMore(hearing), check: each.check, files: filesFor(each) }));
    return withRuns(twice, await hearing.trials.runEach(repeats), (again) => ({ again }));
  }

  const inPart = await tryOn(hopeful, (each) => newTestFiles(each, change, changed));
  // A test that fails by itself on the candidate too needs other files, so its failures on the base show nothing.
  // A whole run from the cache cannot tell whether it does.
  const needsOthers = (each: Comparison) =>
    each.again?.report.scope
      ? witnesses(each) < witnesses({ ...each, again: undefined })
      : each.again && each.newTests?.some(({ report }) => report.scope);
  const doubted = hopeful.filter(({ check }) =>
    inPart.some((each) => each.check === check && needsOthers(each)),
  );
  const tried = [...(await tryOn(doubted, () => undefined)), ...inPart];
  return comparisons.map((comparison) => tried.find(({ check }) => check === comparison.check) ?? comparison);
}

type Runs = Map<Check, CheckRun>;

/** Runs a trial for each comparison, and the whole suite after any part whose result does not suffice. */
async function runParts(
  { trials }: Hearing,
  comparisons: Comparison[],
  trialFor: (comparison: Comparison) => Omit<Trial, "check"> & { suffices(part: CheckRun): boolean },
): Promise<Runs> {
  const parts = comparisons.map((comparison) => ({ ...trialFor(comparison), check: comparison.check }));
  const runs = await trials.runEach(parts);
  const doubted = parts.filter(({ check, suffices }) => {
    const run = runs.get(check);
    return run?.report.scope && !suffices(run);
  });
  return new Map([
    ...runs,
    ...(await trials.runEach(doubted.map((part) => ({ ...part, files: undefined })))),
  ]);
}

/** A repeat is cached too, so a tree that is submitted again gets no further roll of the dice. */
function onceMore({ commit }: Hearing): Omit<Trial, "check"> {
  return { commit, label: "the change, once more", repeat: 1 };
}

/** Ties a run of old code to this very run of the candidate, so that no failure stored on another day stands in for it. */
function beside({ key, endedAt }: CheckRun): string {
  return `${key} ${endedAt}`;
}

function withRuns(
  comparisons: Comparison[],
  runs: Runs,
  addition: (run: CheckRun, comparison: Comparison) => Partial<Comparison>,
): Comparison[] {
  return comparisons.map((comparison) => {
    const run = runs.get(comparison.check);
    return run ? { ...comparison, ...addition(run, comparison) } : comparison;
  });
}
