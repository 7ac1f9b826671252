import type { Check } from "../../contract/contract.ts";
import { clip, clipMiddle } from "../../platform/text.ts";
import type { CounterExample, TestFile, Witness } from "../../protocol/verdict.ts";
import { isRed, testsOf } from "../compare/comparison.ts";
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
}

/** One file can keep the others from compiling, or hang, so each that has no results is then run by itself. */
export async function read(range: Range, files: TestFile[], side: Side): Promise<Readings> {
  const readings: Readings = new Map();
  if (files.length === 0) return readings;
  const run = await runWith(range, files, side);
  const isUnplaced = testsOf(run).some(({ file }) => file === undefined);
  if (files.length > 1 && isUnplaced) return readApart(range, files, side);

  const plain = { check: side.check, commit: range[side.on], label: labels[side.on] };
  const known = isUnplaced ? testsOf(await range.trials.run(plain)).map(({ id }) => id) : [];
  for (const file of files) readings.set(file, readingOf(run, file.path, known));
  if (files.length === 1) return readings;
  const doubted = files.filter((file) => readings.get(file)?.state !== "ran");
  const isSound = run.report.state === "whole" && !testsOf(run).some(({ loadFailure }) => loadFailure);
  return isSound ? readings : new Map([...readings, ...(await readApart(range, doubted, side))]);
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

/** Where a report names no files, a file's tests are those that are not `known` from a run without it. */
export function readingOf(run: CheckRun, path: string, known: string[]): Reading {
  const own = testsOf(run).filter(({ id, file }) =>
    file === undefined ? !known.includes(id) : file === path,
  );
  const unloaded = own.find(({ loadFailure }) => loadFailure);
  const output = clipMiddle(unloaded?.message || run.output, 1500);
  if (run.trouble !== null) return { state: "cut", output };
  if (unloaded || (own.length === 0 && isRed(run))) return { state: "unloaded", output };
  // A suite fails with its test, and says nothing more.
  const isSuite = ({ id, status }: TestResult) =>
    own.some(
      (other) => other.status === status && ["/", separator].some((mark) => other.id.startsWith(id + mark)),
    );
  const tests = own.filter((test) => test.status !== "skipped" && !isSuite(test));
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
  dropped: { path: string; why: Exclude<Reading["state"], "ran"> | "flaky" }[];
}

const maxListed = 5;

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
    const baseAgain = await read(range, [...failing, ...hopeful], { check, on: "base", repeat: 1 });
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
export interface Runs {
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

/** What the tests are, by their results on both sides. */
export function weigh(runs: Runs[]): Tried {
  const tried: Tried = { tests: 0, counterExamples: [], files: [], witnesses: [], dropped: [] };
  for (const { file, check, change, base } of runs) {
    const listedBefore = tried.counterExamples.length;
    let failsOtherwise = false;
    let isFlaky = false;
    for (const result of change[0]?.state === "ran" ? change[0].tests : []) {
      const [before, after] = [steadyResult(base, result), steadyResult(change, result)];
      if (before === null || after === null) {
        isFlaky = true;
        continue;
      }
      const test = clip(result.name, 300);
      tried.tests += 1;
      if (after === "failed") {
        const isListed = tried.counterExamples.some((each) => each.file === file.path && each.test === test);
        const kind = before === "passed" ? "regression" : "unmet";
        const failure = clipMiddle(withoutFrames(result.message ?? ""), 800);
        if (isListed || tried.counterExamples.length === maxListed) failsOtherwise = true;
        else tried.counterExamples.push({ test, file: file.path, check, kind, upheld: true, failure });
      } else if ((before === "failed" || before === "unloaded") && tried.witnesses.length < maxListed) {
        const unloaded = before === "unloaded";
        tried.witnesses.push({ check, test, origin: "challenger", ...(unloaded && { unloaded }) });
      }
    }
    if (isFlaky) tried.dropped.push({ path: file.path, why: "flaky" });
    if (tried.counterExamples.length > listedBefore)
      tried.files.push({ ...file, ...((failsOtherwise || isFlaky) && { failsOtherwise: true }) });
  }
  return tried;
}

/** The runner's own frames cost tokens, and tell nobody anything. */
export function withoutFrames(message: string): string {
  return message.replace(/\n\s+at .*(node:|node_modules|org\.junit|java\.base|<anonymous>\)).*/g, "");
}
