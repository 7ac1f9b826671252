// The stage that finds loose lines. `schedule.ts` decides; this runs the trials, within the time.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import * as z from "zod";
import { changedFiles } from "../../platform/commits.ts";
import { digest } from "../../platform/digest.ts";
import { counted } from "../../platform/text.ts";
import { describeError } from "../../protocol/errors.ts";
import { gapFields, gapsOf, noteGap } from "../../protocol/gaps.ts";
import { duration, grouped } from "../../protocol/numbers.ts";
import { type Lines, type LooseLine, linesSchema, type Verdict } from "../../protocol/verdict.ts";
import { readCached, writeCached } from "../checkout/slot.ts";
import type { Comparison } from "../compare/comparison.ts";
import { withoutOwnWitnesses } from "../compare/verdict.ts";
import { paceOf } from "../running/pace.ts";
import { forgetRun, mutantsAtOnce, type TrialRunner, withTrials } from "../running/trial.ts";
import { type Grounds, timed, type VerifyInput } from "../verify.ts";
import { overlayFor, readSources, type Source, suiteOf } from "./plan.ts";
import { measureReach } from "./reach.ts";
import { canHoldLines, resultOf } from "./results.ts";
import {
  type Facts,
  factsSchema,
  keyOf,
  nextStep,
  nextSteps,
  noFacts,
  type Plan,
  type Result,
  type Standing,
  standings,
  type TrialStep,
  withResult,
} from "./schedule.ts";
import { canSweep, openSweeps } from "./sweeps.ts";
import { openSwitches, type Switched } from "./switches.ts";

const leastLimitMs = 20_000;
/** A trial that takes this many times as long as it should, and then some, may have hung. */
const hangFactor = 3;
const startUpMs = 1000;
const listedLoose = 50;
const listedRanges = 200;

/** `verdict` with its lines. Nothing that goes wrong here changes its outcome. */
export async function findLooseLines(
  input: VerifyInput & { mutate?: number },
  verdict: Verdict,
  grounds: Grounds,
): Promise<Verdict> {
  const startedAt = performance.now();
  const { shell, commandMs } = timed(input.shell);
  const bench = { ...input, shell, contract: { ...input.contract, checks: grounds.chosen } };
  let measured: Verdict;
  try {
    const { lines, unrun, isAllUnrun, unseen } = await measure(bench, verdict, grounds);
    const periods = isAllUnrun
      ? [undefined, ...followUpsOf(bench)]
      : await unrunFollowUps(bench, grounds, unrun);
    measured = { ...withoutOwnWitnesses(verdict, { ...grounds, contract: input.contract }, periods), lines };
    if (unseen.length > 0) measured = { ...measured, ...gapFields([...gapsOf(measured), unseenGap(unseen)]) };
  } catch (error) {
    input.signal.throwIfAborted();
    const gap = noteGap(`Loose lines were not measured. ${describeError(error)}`);
    measured = { ...verdict, ...gapFields([...gapsOf(verdict), gap]) };
  }
  const ms = Math.round(performance.now() - startedAt);
  const { timing } = verdict;
  // Trials that run at once share their time.
  const sums = { totalMs: timing.totalMs + ms, commandMs: timing.commandMs + Math.min(commandMs(), ms) };
  return { ...measured, timing: sums };
}

function unseenGap([first, ...others]: string[]) {
  const paths = others.length > 0 ? `${first} and ${counted(others.length, "other file")}` : first;
  return noteGap(
    `The tests may load a built copy of ${paths}, so some changed lines could not be tried. Name the command that builds it in \`build\`.`,
  );
}

function followUpsOf({ contract }: VerifyInput): string[] {
  return [...new Set(contract.criteria.flatMap(({ since }) => since ?? []))];
}

/** The commits at which the Owner asked for more, and since which no changed line is run by a test. */
async function unrunFollowUps(bench: VerifyInput, { change }: Grounds, unrun: string[]): Promise<string[]> {
  const known = new Set(unrun);
  const found: string[] = [];
  for (const since of known.size > 0 ? followUpsOf(bench) : []) {
    const files = await changedFiles(bench.repository, since, bench.commit);
    const { sources, unread } = await readSources(
      { ...bench, base: since },
      { ...change, files },
      { isRefactoring: true },
    );
    const lines = sources.flatMap((source) => source.lines);
    if (unread === 0 && lines.length > 0 && lines.every((line) => known.has(keyOf(line)))) found.push(since);
  }
  return found;
}

const answerSchema = z.object({
  lines: linesSchema,
  /** Every changed line that no test runs, by `keyOf`. */
  unrun: z.array(z.string()),
  isAllUnrun: z.boolean(),
  /** The files whose mutants may not reach the tests. */
  unseen: z.array(z.string()),
});
type Answer = z.infer<typeof answerSchema>;

/** Saved as the trials go, so that a killed search carries on, and one with more time goes further. */
const progressSchema = z.object({
  startedAt: z.number(),
  spentMs: z.number(),
  facts: factsSchema,
  /** By the limit that each was found within. */
  answers: z.record(z.string(), answerSchema),
});
type Progress = z.infer<typeof progressSchema>;

interface Search {
  bench: VerifyInput;
  plan: Plan;
  sources: Source[];
  comparisons: Comparison[];
  progress: Progress;
  save(): void;
}

async function measure(
  bench: VerifyInput & { mutate?: number },
  verdict: Verdict,
  { change, comparisons: all }: Grounds,
): Promise<Answer> {
  const { repository, contract, freshSince = 0, mutate } = bench;
  const comparisons = all.filter((each) => canHoldLines(each, verdict.checks));
  const isRefactoring =
    contract.criteria.some(({ preserves }) => preserves.length > 0) &&
    contract.criteria.every(({ checks }) => checks.length === 0);
  const { sources, unread } = await readSources(bench, change, { isRefactoring });
  const suites = await Promise.all(comparisons.map((each) => suiteOf(bench, each, change)));
  const plan = { lines: sources.flatMap(({ lines }) => lines), suites };
  if (plan.lines.length === 0 || suites.length === 0) return answerFrom(plan, { sources, unread }, noFacts());

  const tries = plan.lines.map(({ mutants, hunk }) => [mutants, hunk?.lines[0]?.line, hunk?.isTidyUp]);
  const key = digest([change.baseTree, comparisons.map(({ candidate }) => candidate.key), suites, tries]);
  const file = join(repository.cacheDir, "results", `lines-${key}.json`);
  const stored = readCached(file, progressSchema);
  const progress =
    stored && stored.startedAt >= freshSince
      ? stored
      : { startedAt: Date.now(), spentMs: 0, facts: noFacts(), answers: {} };
  const known = progress.answers[mutate ?? "default"];
  if (known) return known;

  const suitesMs = comparisons.reduce((sum, { check }) => sum + (paceOf(repository, check)?.ms ?? 0), 0);
  const save = () => writeCached(file, progress);
  await search(
    { bench, plan, sources, comparisons, progress, save },
    mutate ?? Math.max(leastLimitMs, 2 * suitesMs),
  );
  const answer = answerFrom(plan, { sources, unread }, progress.facts);
  progress.answers[mutate ?? "default"] = answer;
  save();
  return answer;
}

async function search(job: Search, limitMs: number): Promise<void> {
  const { bench, plan, progress } = job;
  const begunAt = performance.now() - progress.spentMs;
  const spentMs = () => performance.now() - begunAt;
  const leftMs = () => Math.max(0, Math.ceil(limitMs - spentMs()));
  if (leftMs() === 0) return;
  bench.onProgress(`Breaking ${counted(plan.lines.length, "changed line")}, to see whether the tests notice`);

  const deadline = AbortSignal.timeout(Math.min(leftMs(), 2 ** 31 - 1));
  const over = new AbortController();
  const signal = AbortSignal.any([bench.signal, deadline, over.signal]);
  const quiet = { ...bench, signal, onProgress() {}, onStatus: undefined };
  const ticker = setInterval(() => {
    if (!bench.onStatus) return;
    const tried = standings(plan, progress.facts).filter((standing) => standing !== "untried").length;
    bench.onStatus(
      `Breaking changed lines: ${grouped(tried)} of ${grouped(plan.lines.length)}, ${duration(spentMs())}`,
    );
  }, 1000);
  try {
    await withTrials(quiet, (trials) =>
      takeSteps({ ...job, bench: quiet }, trials, leftMs, () => {
        progress.spentMs = spentMs();
        job.save();
      }).finally(() => over.abort()),
    );
  } catch (error) {
    bench.signal.throwIfAborted();
    if (!deadline.aborted) throw error;
  } finally {
    clearInterval(ticker);
  }
  progress.spentMs = spentMs();
}

/** Keeps as many steps going as the suites allow, until none is left. */
async function takeSteps(
  job: Search,
  trials: TrialRunner,
  leftMs: () => number,
  onLearnt: () => void,
): Promise<void> {
  const { bench, plan, sources, comparisons, progress } = job;
  for (const { check } of comparisons) {
    const isStale = await trials.keepsOldBuild({ check, commit: bench.commit, label: "the change" });
    progress.facts.unseen[check.id] ??= isStale ? sources.map(({ path }) => path) : [];
  }
  const atOnce = Math.min(...comparisons.map(({ candidate }) => mutantsAtOnce(bench, candidate)));
  const switched = openSwitches(bench, trials, sources);
  const sweeps = openSweeps(bench, trials, sources);
  /** With the keys of the steps that each is taking. */
  const running = new Map<Promise<void>, string[]>();
  for (;;) {
    bench.signal.throwIfAborted();
    const taken = new Set([...running.values()].flat());
    const step = running.size < atOnce && nextStep(plan, progress.facts, taken);
    if (!step && running.size === 0) return;
    if (!step) {
      await Promise.race(running.keys());
      continue;
    }
    const comparison = comparisons.find(({ check }) => check.id === step.suite);
    if (!comparison) throw new Error(`No check is called ${step.suite}.`);
    const together = canSweep(bench, comparison)
      ? sweeps.choose([...nextSteps(plan, progress.facts, taken)], atOnce - running.size)
      : [];
    let work: Promise<Lesson>;
    if (together.length > 0) work = sweeps.run(comparison, together, leftMs()).then(lessonOf);
    else if (step.kind === "trial") work = runTrial(job, trials, switched, comparison, step);
    else work = findReach(job, trials, comparison);
    const learning: Promise<void> = work.then((learn) => {
      // What an abort cut short says nothing.
      bench.signal.throwIfAborted();
      progress.facts = learn(progress.facts);
      running.delete(learning);
      onLearnt();
    });
    // Its failure comes out of the race.
    learning.catch(() => {});
    running.set(
      learning,
      [step, ...together].map(({ key }) => key),
    );
  }
}

type Lesson = (facts: Facts) => Facts;

function lessonOf(results: [TrialStep, Result][]): Lesson {
  return (facts) => results.reduce((known, [step, result]) => withResult(known, step, result), facts);
}

async function findReach(
  { bench, plan, sources }: Search,
  trials: TrialRunner,
  { check }: Comparison,
): Promise<Lesson> {
  const reach = await measureReach(bench, trials, {
    check,
    commit: bench.commit,
    sources: sources.map((source) => ({ ...source, lines: source.lines.map(({ line }) => line) })),
    timeoutMs: check.timeoutMs,
  });
  const found = plan.lines.flatMap((line) => {
    const files = reach(line.path, line.line);
    return files ? [[keyOf(line), files] as const] : [];
  });
  const unseen = sources.flatMap(({ path }) => (reach.isSeen(path) ? [] : path));
  return (facts) => ({
    ...facts,
    reach: { ...facts.reach, [check.id]: Object.fromEntries(found) },
    unseen: { ...facts.unseen, [check.id]: unseen },
  });
}

async function runTrial(
  { bench, sources }: Search,
  trials: TrialRunner,
  switched: Switched,
  comparison: Comparison,
  step: TrialStep,
): Promise<Lesson> {
  const { check } = comparison;
  const { files, untilFailure, breakage } = step;
  const overlay = overlayFor(sources, breakage);
  const usualMs = step.usualMs ?? paceOf(bench.repository, check)?.ms ?? check.timeoutMs;
  const { buildMs = 0, ...shared } = (await switched(comparison, step)) ?? {};
  const timeoutMs = Math.min(
    check.timeoutMs,
    breakage ? hangFactor * usualMs + startUpMs + buildMs : Infinity,
  );
  // The search keeps its own results, and their times count, so no stored run may answer.
  const trial = { check, commit: bench.commit, label: "a broken line", repeat: randomUUID(), isMutant: true };
  const startedAt = performance.now();
  const run = await trials.run({ ...trial, overlay, files, untilFailure, timeoutMs, ...shared });
  const ms = Math.min(timeoutMs, Math.round(performance.now() - startedAt));
  forgetRun(bench.repository, run);
  return lessonOf([[step, { ...resultOf(run, comparison, files), ms }]]);
}

const worstFirst: LooseLine["why"][] = ["not-run", "mutation", "revert"];

function answerFrom(
  plan: Plan,
  { sources, unread }: { sources: Source[]; unread: number },
  facts: Facts,
): Answer {
  const overlooked = new Set(
    sources.flatMap(({ path, overlooked }) => overlooked.map((line) => keyOf({ path, line }))),
  );
  const all = standings(plan, facts);
  // A line that did not change counts only when it is loose.
  const found = plan.lines.map((line, index): Standing | undefined => {
    const standing = all[index];
    if (!overlooked.has(keyOf(line))) return standing;
    return typeof standing === "object"
      ? { why: "mutation", tried: line.mutants[0]?.tried ?? "" }
      : undefined;
  });
  const count = (wanted: Standing) => found.filter((standing) => standing === wanted).length;
  const loose: LooseLine[] = [];
  const heldRanges: NonNullable<Lines["heldRanges"]> = [];
  let rangeCount = 0;
  for (const [index, { path: file, line }] of plan.lines.entries()) {
    const standing = found[index];
    if (typeof standing === "object") loose.push({ file, line, ...standing });
    if (standing !== "held") continue;
    const ranges = heldRanges.at(-1)?.file === file ? heldRanges.at(-1)?.ranges : undefined;
    const last = ranges?.at(-1);
    if (last?.[1] === line - 1) last[1] = line;
    else if (++rangeCount > listedRanges) continue;
    else if (ranges) ranges.push([line, line]);
    else heldRanges.push({ file, ranges: [[line, line]] });
  }
  const unseen = new Set(Object.values(facts.unseen).flat());
  const blind = plan.lines.filter(({ path }, index) => found[index] === "untried" && unseen.has(path));
  const worst = loose.toSorted((a, b) => worstFirst.indexOf(a.why) - worstFirst.indexOf(b.why));
  const unrun = loose.flatMap(({ file, line, why }) =>
    why === "not-run" ? keyOf({ path: file, line }) : [],
  );
  return {
    lines: {
      changed: found.filter(Boolean).length + unread,
      held: count("held"),
      untried: count("untried") + unread,
      loose: worst.slice(0, listedLoose),
      heldRanges,
      ...(count("untried") > 0 && unread === 0 && !nextStep(plan, facts, new Set()) && { isExhausted: true }),
    },
    unrun,
    isAllUnrun: unrun.length > 0 && unrun.length === plan.lines.length - overlooked.size + unread,
    // Until reach is measured, every file is suspect.
    unseen: Object.keys(facts.reach).length > 0 ? [...new Set(blind.map(({ path }) => path))] : [],
  };
}
