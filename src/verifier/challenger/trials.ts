import type { Check } from "../../contract/contract.ts";
import { clip, clipMiddle } from "../../platform/text.ts";
import type { CounterExample, TestFile, Witness } from "../../protocol/verdict.ts";
import { isGreen, isRed, testsOf } from "../compare/comparison.ts";
import { keptOut } from "../compare/proof.ts";
import { separator, type TestResult } from "../reports/report.ts";
import type { CheckRun } from "../running/check-run.ts";
import { paceOf } from "../running/pace.ts";
import type { TrialRunner } from "../running/trial.ts";
import type { Workbench } from "../workbench.ts";

/** Where the Challenger's files are tried. They are laid over a clean checkout, and are in no commit. */
export interface Range extends Workbench {
  trials: TrialRunner;
  base: string;
  commit: string;
}

/** What one run says of one file. The results of all other files count for nothing. */
export type Reading =
  | { state: "ran"; tests: TestResult[] }
  /** `unloaded`: it did not load or compile. `unseen`: the check passed it by. `cut`: the run did not end. */
  | { state: "unloaded" | "unseen" | "cut"; output: string };

type Readings = Map<TestFile, Reading>;

interface Side {
  check: Check;
  on: "base" | "commit";
  repeat?: number;
  /** In place of a deadline that follows from the suite's time. */
  timeoutMs?: number;
  /** The commit may have copies of the files. */
  isKept?: boolean;
}

/**
 * One file can keep the others from compiling or running, or hang. So those that fail to load are then run by
 * themselves, or where the report blames none, each that has no results.
 */
export async function read(range: Range, files: TestFile[], side: Side): Promise<Readings> {
  const readings: Readings = new Map();
  if (files.length === 0) return readings;
  const run = await runWith(range, files, side);
  const isUnplaced = testsOf(run).some(({ file }) => file === undefined);
  if (files.length > 1 && isUnplaced) return readApart(range, files, side);

  const known = isUnplaced ? testsOf(await runWithout(range, files, side)).map(({ id }) => id) : [];
  for (const file of files) readings.set(file, readingOf(run, file.path, known));
  if (files.length === 1) return readings;
  const doubted = files.filter((file) => readings.get(file)?.state !== "ran");
  const isPassedBy = [...readings.values()].every(({ state }) => state === "unseen") && isGreen(run);
  if (isPassedBy) return readings;
  const blamed = doubted.filter(({ path }) =>
    testsOf(run).some((test) => test.loadFailure && test.file === path),
  );
  return new Map([
    ...readings,
    ...(await readAround(range, doubted, blamed.length > 0 ? blamed : doubted, side)),
  ]);
}

/** Each of `suspects` by itself, and the other files together. */
async function readAround(
  range: Range,
  files: TestFile[],
  suspects: TestFile[],
  side: Side,
): Promise<Readings> {
  const others = files.filter((file) => !suspects.includes(file));
  return new Map([...(await read(range, others, side)), ...(await readApart(range, suspects, side))]);
}

async function readApart(range: Range, files: TestFile[], side: Side): Promise<Readings> {
  const readings: Readings = new Map();
  for (const file of files)
    for (const [each, reading] of await read(range, [file], side)) readings.set(each, reading);
  return readings;
}

const labels = { base: "the base", commit: "the change" };

function runWith(range: Range, files: TestFile[], { check, on, repeat, timeoutMs }: Side): Promise<CheckRun> {
  // In whole minutes, because the deadline is part of what a run is cached by.
  const minutes = Math.ceil((3 * (paceOf(range.repository, check)?.ms ?? check.timeoutMs)) / 60_000 + 0.5);
  return range.trials.run({
    check,
    commit: range[on],
    label: `${labels[on]} with the Challenger's tests${repeat ? ", once more" : ""}`,
    overlay: files.map(({ path, text }) => ({ path, bytes: Buffer.from(text), mode: 0o644 })),
    files: files.map(({ path }) => path),
    repeat,
    timeoutMs: timeoutMs ?? Math.min(check.timeoutMs, minutes * 60_000),
  });
}

function runWithout(range: Range, files: TestFile[], side: Side): Promise<CheckRun> {
  const emptied = files.map((file) => ({ ...file, text: "" }));
  return side.isKept
    ? runWith(range, emptied, side)
    : range.trials.run({ check: side.check, commit: range[side.on], label: labels[side.on] });
}

/** Where a report names no files, a file's tests are those that are not `known` from a run without it. */
function readingOf(run: CheckRun, path: string, known: string[]): Reading {
  const own = testsOf(run).filter(({ id, file }) =>
    file === undefined ? !known.includes(id) : file === path,
  );
  const unloaded = own.find(({ loadFailure }) => loadFailure);
  const output = clipMiddle(unloaded?.message || run.output, 1500);
  if (run.trouble !== null) return { state: "cut", output };
  // A suite that is red for its other tests, and stops there, says nothing of this file.
  const isKeptOut =
    testsOf(run).length === 0 ||
    testsOf(run).some((test) => test.loadFailure && keptOut(test, { file: path }));
  if (unloaded || (own.length === 0 && isRed(run) && isKeptOut)) return { state: "unloaded", output };
  const tests = own.filter(({ status }) => status !== "skipped");
  return tests.length > 0 ? { state: "ran", tests } : { state: "unseen", output };
}

/** Each file's first run on the change, in the first of `checks` that picks it up. */
export async function runOnChange(
  range: Range,
  checks: Check[],
  files: TestFile[],
): Promise<{ file: TestFile; check: Check; reading: Reading }[]> {
  const found = new Map<TestFile, { check: Check; reading: Reading }>();
  for (const check of checks) {
    const open = files.filter((file) => found.get(file)?.reading.state !== "ran");
    for (const [file, reading] of await read(range, open, { check, on: "commit" }))
      if (reading.state !== "unseen" || !found.has(file)) found.set(file, { check, reading });
  }
  return [...found].map(([file, result]) => ({ file, ...result }));
}

export interface Tried {
  /** How many gave a result that counts. */
  tests: number;
  counterExamples: CounterExample[];
  /** Those that hold a counter-example. */
  files: TestFile[];
  witnesses: Witness[];
  /** How many more fail on the change than there is room for among the counter-examples. */
  unlisted: number;
  dropped: { path: string; why: Exclude<Reading["state"], "ran"> | "flaky" }[];
}

export const maxListed = 5;

/** Runs the files on both sides, and once more where that would decide anything. */
export async function tryTests(range: Range, checks: Check[], files: TestFile[]): Promise<Tried> {
  const firsts = await runOnChange(range, checks, files);
  const runs: Runs[] = [];
  for (const check of checks) {
    const loaded = firsts.filter((each) => each.check === check && each.reading.state === "ran");
    const failing = loaded.filter(({ reading }) => hasFailure(reading)).map(({ file }) => file);
    const passing = loaded.map(({ file }) => file).filter((file) => !failing.includes(file));
    const base = await read(range, [...failing, ...passing], { check, on: "base" });
    const hopeful = passing.filter((file) => hasFailure(base.get(file)));
    const deciding = [...failing, ...hopeful];
    const unloaded = deciding.filter((file) => base.get(file)?.state === "unloaded");
    const baseAgain = await readAround(range, deciding, unloaded, { check, on: "base", repeat: 1 });
    // A counter-example must fail with no other file of the Challenger's there, as it will for whoever runs it.
    const again = new Map([
      ...(await read(range, hopeful, { check, on: "commit", repeat: 1 })),
      ...(await readApart(range, failing, { check, on: "commit", repeat: 1 })),
    ]);
    for (const { file, reading } of loaded) {
      const change = [reading, again.get(file)].filter((each) => each !== undefined);
      runs.push({
        file,
        check: check.id,
        change,
        base: [base.get(file), baseAgain.get(file)].filter((each) => each !== undefined),
      });
    }
  }
  const tried = weigh(runs);
  const unrun = firsts.flatMap(({ file, reading: { state } }) =>
    state === "ran" ? [] : { path: file.path, why: state },
  );
  return { ...tried, dropped: [...unrun, ...tried.dropped] };
}

function hasFailure(reading: Reading | undefined): boolean {
  if (reading?.state !== "ran") return reading?.state === "unloaded";
  return reading.tests.some(({ status }) => status === "failed");
}

/** All the readings of one file that loads on the change. */
interface Runs {
  file: TestFile;
  check: string;
  change: Reading[];
  base: Reading[];
}

/** Null when the readings differ. */
function steadyResult(readings: Reading[], { id }: TestResult) {
  const [first, ...others] = readings.map((reading) =>
    reading.state === "ran"
      ? (reading.tests.find((test) => test.id === id)?.status ?? "unseen")
      : reading.state,
  );
  return first && others.every((other) => other === first) ? first : null;
}

/** A test that ends as one of its subtests does says nothing more. */
function withoutParents(tests: TestResult[]): TestResult[] {
  const isPartOf = (parent: TestResult, { id, status }: TestResult) =>
    status === parent.status && ["/", separator].some((mark) => id.startsWith(parent.id + mark));
  return tests.filter((test) => !tests.some((other) => isPartOf(test, other)));
}

/** What one file's tests are, by their results on both sides. */
function weighFile({ file, check, change, base }: Runs) {
  const results = withoutParents(change[0]?.state === "ran" ? change[0].tests : []).map((result) => ({
    test: clip(result.name, 300),
    failure: failureText(result.message ?? ""),
    before: steadyResult(base, result),
    after: steadyResult(change, result),
  }));
  const steady = results.filter(({ before, after }) => before !== null && after !== null);
  const failing = steady.filter(({ after }) => after === "failed");
  const examples = failing
    .filter(({ test }, index) => failing.findIndex((other) => other.test === test) === index)
    .map(({ test, before, failure }): CounterExample => {
      const kind = before === "passed" ? "regression" : "unmet";
      return { test, file: file.path, check, kind, upheld: true, failure };
    });
  const witnesses = steady
    .filter(({ before, after }) => after === "passed" && (before === "failed" || before === "unloaded"))
    .map(
      ({ test, before }, index): Witness => ({
        check,
        test,
        origin: "challenger",
        ...(before === "unloaded" && { unloaded: true }),
        ...(index === 0 && { source: clip(file.text, maxSourceChars) }),
      }),
    );
  return { file, examples, witnesses, tests: steady.length, isFlaky: steady.length < results.length };
}

/** The files take turns at the list of counter-examples, so that one test's many cases crowd out no other. */
function weigh(runs: Runs[]): Tried {
  const weighed = runs.map(weighFile);
  const all = weighed.flatMap(({ examples }) => examples.map((example, rank) => ({ example, rank })));
  const chosen = all.toSorted((a, b) => a.rank - b.rank).slice(0, maxListed);
  const listed = all.filter((each) => chosen.includes(each)).map(({ example }) => example);
  return {
    tests: weighed.reduce((sum, { tests }) => sum + tests, 0),
    counterExamples: listed,
    unlisted: all.length - listed.length,
    files: weighed
      .filter(({ examples }) => examples.some((example) => listed.includes(example)))
      .map(({ file, examples, isFlaky }) =>
        isFlaky || examples.some((example) => !listed.includes(example))
          ? { ...file, failsOtherwise: true }
          : file,
      ),
    witnesses: weighed.flatMap(({ witnesses }) => witnesses).slice(0, maxListed),
    dropped: weighed.filter(({ isFlaky }) => isFlaky).map(({ file }) => ({ path: file.path, why: "flaky" })),
  };
}

const maxSourceChars = 2000;
export const maxFailureChars = 800;

/** The runner's own frames cost tokens, and tell nobody anything. */
export function failureText(message: string): string {
  const frames = /\n\s+at .*(node:|node_modules|org\.junit|java\.base|<anonymous>\)).*/g;
  return clipMiddle(message.replace(frames, ""), maxFailureChars);
}
