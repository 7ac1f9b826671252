// What to try next on the changed lines, and what the results so far say of each. Both follow from the plan and the
// facts alone, so a test that proves flaky later takes back what it seemed to show.
import * as z from "zod";
import { digest } from "../../platform/digest.ts";
import type { LooseLine } from "../../protocol/verdict.ts";
import type { Splice } from "./changed-lines.ts";

/** Edits that are tried together. */
export interface Breakage {
  id: string;
  splices: (Splice & { path: string })[];
  /** As a clause for a person. */
  tried: string;
  /** Where to show it, if not at the first line of its statement. */
  line?: number;
}

export interface PlannedLine {
  path: string;
  line: number;
  mutants: Breakage[];
  /** Absent for a refactoring, and for a line that the change overlooked. */
  hunk?: PlannedHunk;
}

export interface PlannedHunk {
  revert: Breakage;
  lines: PlannedLine[];
  /** It may be another way of writing the old code, so that only its mutants can show it loose. */
  isTidyUp: boolean;
}

/** A check whose tests can hold a line. */
export interface Suite {
  id: string;
  /** How many files its tests are in. */
  fileCount: number;
  /** Those of them that the change adds or alters. */
  ownFiles: string[];
  /** The ids of tests that are known to fail with no line broken, always or at times. */
  unsteady: string[];
  /** Test files that draw on chance or the clock. The empty name stands for tests whose file is unknown. */
  chancy: string[];
}

export interface Plan {
  lines: PlannedLine[];
  suites: Suite[];
}

/** What one trial showed. `silent`: it did not compile, load or finish, so it says nothing. */
const resultSchema = z.object({
  kind: z.enum(["passed", "failed", "hung", "silent"]),
  /** Only of tests that pass on the candidate. */
  failures: z.array(z.object({ id: z.string(), file: z.string().optional(), isTimeout: z.boolean() })),
  /** The runner took the whole suite, whatever was asked for. */
  isWhole: z.boolean(),
  /** It stopped at a failure. */
  isCutShort: z.boolean(),
  ms: z.number(),
});
export type Result = z.infer<typeof resultSchema>;

const lists = z.record(z.string(), z.array(z.string()));

/** All but `results` are by suite. */
export const factsSchema = z.object({
  /** The test files that run a line, by `keyOf`. A line that is left out is unknown. */
  reach: z.record(z.string(), lists),
  /** Sources of which the tests may load an older build, so that breaking them would go unseen. */
  unseen: lists,
  /** By the key of their step. */
  results: z.record(z.string(), resultSchema),
  /** Tests that failed a control of the whole suite. */
  flaky: lists,
  /** Tests that failed a control of a part, whether by chance or for want of another file. */
  failedAlone: lists,
});
export type Facts = z.infer<typeof factsSchema>;

export interface TrialStep {
  kind: "trial";
  key: string;
  suite: string;
  /** Undefined for the whole suite. */
  files: string[] | undefined;
  /** Null for a control, in which the code does what the candidate's does. */
  breakage: Breakage | null;
  untilFailure: boolean;
  /** How long the same tests took unbroken, where that is known. */
  usualMs?: number;
}

export type Step = TrialStep | { kind: "reach"; key: string; suite: string };

export type Standing = "held" | "untried" | (Pick<LooseLine, "why" | "tried"> & { line?: number });

/** What a breakage came to, or the step that has to come first. */
type Answer = "caught" | "missed" | "silent" | Step;

export const noFacts = (): Facts => ({ reach: {}, unseen: {}, results: {}, flaky: {}, failedAlone: {} });
export const keyOf = ({ path, line }: { path: string; line: number }) => `${line}:${path}`;

/** With so many breakages waiting for the rest of the suite, the first round stops to settle them. */
const waitingLimit = 3;
const chancyControls = 5;
const chancyRepeats = 2;

const isStep = (answer: unknown): answer is Step => typeof answer === "object";

export function withResult(facts: Facts, { key, suite, breakage }: TrialStep, result: Result): Facts {
  const results = { ...facts.results, [key]: result };
  if (breakage) return { ...facts, results };
  const list = result.isWhole ? "flaky" : "failedAlone";
  const failed = new Set([...(facts[list][suite] ?? []), ...result.failures.map(({ id }) => id)]);
  return { ...facts, results, [list]: { ...facts[list], [suite]: [...failed] } };
}

/** The first step that is due and not `running`. Undefined when there is none, for now or for good. */
export function nextStep(plan: Plan, facts: Facts, running: ReadonlySet<string>): Step | undefined {
  const [step] = nextSteps(plan, facts, running);
  return step;
}

/** Every such step, once. None of them waits for another. */
export function* nextSteps(plan: Plan, facts: Facts, running: ReadonlySet<string>): Generator<Step> {
  if (plan.suites.length === 0) return;
  const taken = new Set(running);
  for (const step of dueSteps(plan, lineReader(plan, facts))) {
    if (!taken.has(step.key)) yield step;
    taken.add(step.key);
  }
}

/** In the order of the plan's lines. */
export function standings(plan: Plan, facts: Facts): Standing[] {
  return plan.lines.map(plan.suites.length > 0 ? lineReader(plan, facts).standingOf : () => "untried");
}

/** One try for every line, then the hunks, then each line's further mutants in rounds. */
function* dueSteps({ lines }: Plan, read: ReturnType<typeof lineReader>): Generator<Step> {
  yield* read.firstControls;
  const waiting: Step[] = [];
  for (const line of lines) {
    const answer = read.firstTry(line);
    if (!isStep(answer)) continue;
    if (read.isQuick(answer)) yield answer;
    else waiting.push(answer);
    if (waiting.length >= waitingLimit) yield* waiting.splice(0);
  }
  yield* waiting;

  let open = lines.filter((line) => read.firstTry(line) === "caught" && !read.looseOf(line));
  for (const { hunk } of open) {
    const answer = hunk && !hunk.isTidyUp && read.revertOf(hunk);
    if (isStep(answer)) yield answer;
  }
  for (let round = 1; open.length > 0; round++) {
    const answered: PlannedLine[] = [];
    for (const line of open) {
      const mutant = line.mutants[round];
      const answer = mutant && read.mutantOf(line, mutant);
      if (isStep(answer)) yield answer;
      else if (answer) answered.push(line);
    }
    open = answered;
  }
}

/** The tests that are most likely to notice, and need no coverage to be found. Undefined for the whole suite. */
function quickFiles({ ownFiles, fileCount }: Suite): string[] | undefined {
  return ownFiles.length > 0 && ownFiles.length < fileCount ? ownFiles : undefined;
}

/** Reads what the facts say of a line, from what they say of each breakage in each suite. */
function lineReader({ lines, suites }: Plan, facts: Facts) {
  const { trialStep, controlStep, tryOn, isUnsteady } = trialReader(facts);
  const unmeasured = suites.find(({ id }) => !facts.reach[id])?.id;
  const measuring: Step | undefined =
    unmeasured === undefined ? undefined : { kind: "reach", key: `reach ${unmeasured}`, suite: unmeasured };
  const reachOf = (suite: Suite, line: PlannedLine) => facts.reach[suite.id]?.[keyOf(line)];
  const isUnreached = (line: PlannedLine) => suites.every((suite) => reachOf(suite, line)?.length === 0);
  const quickSuites = suites.filter(({ ownFiles, fileCount }) => ownFiles.length > 0 || fileCount <= 1);
  const isQuick = (step: Step) =>
    step.kind === "trial" &&
    quickSuites.some((suite) => suite.id === step.suite && step.files === quickFiles(suite));
  // Without the time that they usually take, a hang would cost as much as several whole suites.
  const firstControls = quickSuites
    .slice(0, 1)
    .map((suite) => controlStep(suite, quickFiles(suite)))
    .filter(({ key }) => !facts.results[key]);

  /** A line's first breakage that says something. One with no mutant that does has its hunk put back. */
  function firstTry(line: PlannedLine): Answer {
    const together = unrun.get(line);
    if (together) return together;
    for (const mutant of line.mutants) {
      const answer = mutantOf(line, mutant);
      if (answer === "missed" && measuring) return measuring;
      if (answer !== "silent") return answer;
    }
    if (!line.hunk) return "silent";
    // A hunk that is noticed says nothing for a line of it that never runs.
    const answer = measuring ?? revertOf(line.hunk);
    return answer === "caught" && isUnreached(line) ? "silent" : answer;
  }

  const mutantOf = (line: PlannedLine, mutant: Breakage) => answerTo(mutant, [line]);
  const revertOf = (hunk: PlannedHunk) => answerTo(hunk.revert, hunk.lines);

  const answers = new Map<Breakage, Answer>();
  function answerTo(breakage: Breakage, broken: PlannedLine[]): Answer {
    let answer = answers.get(breakage) ?? tryEverywhere(breakage, broken);
    const isUnseen = ({ id }: Suite) => breakage.splices.some(({ path }) => facts.unseen[id]?.includes(path));
    if (answer === "missed" && suites.some(isUnseen)) answer = measuring ?? "silent";
    answers.set(breakage, answer);
    return answer;
  }

  /** The change's own tests first. It is missed only once every test that runs it has passed. */
  function tryEverywhere(breakage: Breakage, broken: PlannedLine[]): Answer {
    let outcome: Answer = "missed";
    const passed = new Map<Suite, string[]>();
    const done = new Set<Suite>();
    for (const suite of quickSuites) {
      const files = quickFiles(suite);
      const result = facts.results[trialStep(suite, files, breakage).key];
      const reach = filesReaching(suite, broken);
      if (!result && files && reach && !reach.some((file) => files.includes(file))) continue;
      const answer = tryOn(suite, files, breakage);
      if (answer === "caught" || isStep(answer)) return answer;
      if (answer === "unfit" && files) continue;
      if (answer !== "missed") outcome = "silent";
      if (answer === "missed" && files && !result?.isWhole) passed.set(suite, files);
      else done.add(suite);
    }
    const rest = suites.filter((suite) => !done.has(suite));
    if (rest.length > 0 && measuring) return measuring;

    // Coverage can miss a process, so where it saw no test at all, every test is asked.
    const isReached = suites.some((suite) => filesReaching(suite, broken)?.length);
    for (const suite of rest) {
      const reach = isReached ? filesReaching(suite, broken) : undefined;
      const due = reach?.filter((file) => !passed.get(suite)?.includes(file));
      if (due?.length === 0) continue;
      const files = due && due.length < suite.fileCount ? due : undefined;
      let answer = tryOn(suite, files, breakage);
      if (answer === "unfit" && files) answer = tryOn(suite, undefined, breakage);
      if (answer === "caught" || isStep(answer)) return answer;
      if (answer !== "missed") outcome = "silent";
    }
    return outcome;
  }

  function filesReaching(suite: Suite, broken: PlannedLine[]): string[] | undefined {
    const reaches = broken.map((line) => reachOf(suite, line));
    return reaches.includes(undefined)
      ? undefined
      : [...new Set(reaches.flatMap((some) => some ?? []))].sort();
  }

  /** Lines that coverage did not see are broken all at once. Those that this cannot settle are tried one by one. */
  const unrun = new Map<PlannedLine, "missed" | Step>();
  function confirmUnrun(group: PlannedLine[]): void {
    const splices = apart(group.flatMap(({ mutants }) => mutants[0]?.splices ?? []));
    if (splices.length === 0 || group.length === 1) return;
    const together = { id: `unrun ${digest(group.map(keyOf), 12)}`, splices, tried: "" };
    for (const suite of suites) {
      const step = trialStep(suite, undefined, together);
      const result = facts.results[step.key];
      if (!result) {
        for (const line of group) unrun.set(line, step);
        return;
      }
      if (result.kind === "silent") {
        const half = Math.ceil(group.length / 2);
        for (const part of [group.slice(0, half), group.slice(half)]) confirmUnrun(part);
        return;
      }
      const isNoticed = result.failures.some(({ id }) => !isUnsteady(suite, id));
      if (result.kind === "hung" || result.isCutShort || isNoticed) return;
    }
    for (const line of group) unrun.set(line, "missed");
  }
  if (!measuring) confirmUnrun(lines.filter(isUnreached));

  function looseOf(line: PlannedLine): Exclude<Standing, string> | undefined {
    const { mutants, hunk } = line;
    const missed = mutants.find((mutant) => mutantOf(line, mutant) === "missed");
    if (isUnreached(line) && (firstTry(line) === "missed" || (missed && missed === mutants[0])))
      return { why: "not-run", tried: "no test ran it, and none failed when it was broken" };
    if (missed) return { why: "mutation", tried: missed.tried, line: missed.line ?? line.line };
    const isMissed = hunk && !hunk.isTidyUp && revertOf(hunk) === "missed";
    return isMissed ? { why: "revert", tried: hunk.revert.tried } : undefined;
  }

  /** A breakage that the first tests missed, and that the time did not take further, leaves the line in doubt. */
  function isInDoubt(line: PlannedLine): boolean {
    const { mutants, hunk } = line;
    const open = mutants.filter((mutant) => isStep(mutantOf(line, mutant)));
    if (hunk && !hunk.isTidyUp && isStep(revertOf(hunk))) open.push(hunk.revert);
    return open.some((breakage) =>
      quickSuites.some((suite) => tryOn(suite, quickFiles(suite), breakage) === "missed"),
    );
  }

  function standingOf(line: PlannedLine): Standing {
    return looseOf(line) ?? (firstTry(line) === "caught" && !isInDoubt(line) ? "held" : "untried");
  }

  return { firstControls, firstTry, mutantOf, revertOf, looseOf, standingOf, isQuick };
}

/** Reads what the facts say of one breakage in one set of tests. A failure counts only beside a control. */
function trialReader(facts: Facts) {
  const isUnsteady = (suite: Suite, id: string) =>
    suite.unsteady.includes(id) || Boolean(facts.flaky[suite.id]?.includes(id));
  const scopes = new Map<string[], string>();

  function scopeOf({ id }: Suite, files: string[] | undefined): string {
    if (files && !scopes.has(files)) scopes.set(files, digest(files, 12));
    return `${id} ${files ? scopes.get(files) : "all"}`;
  }

  function controlStep(suite: Suite, files: string[] | undefined, turn = "1"): TrialStep {
    const key = `control ${scopeOf(suite, files)} ${turn}`;
    return { kind: "trial", key, suite: suite.id, files, breakage: null, untilFailure: false };
  }

  function trialStep(suite: Suite, files: string[] | undefined, breakage: Breakage, turn = "1"): TrialStep {
    const control = controlStep(suite, files);
    const isSteady = suite.unsteady.length === 0 && !facts.flaky[suite.id]?.length;
    return {
      ...control,
      key: `${breakage.id} ${scopeOf(suite, files)} ${turn}`,
      breakage,
      untilFailure: isSteady && turn === "1",
      usualMs: facts.results[control.key]?.ms,
    };
  }

  /** Undefined when the control has passed. */
  function objection(suite: Suite, control: TrialStep): Step | "unfit" | undefined {
    const result = facts.results[control.key];
    if (!result) return control;
    if (result.kind === "passed") return undefined;
    const isExcused = result.kind === "failed" && result.failures.every(({ id }) => isUnsteady(suite, id));
    return isExcused ? undefined : "unfit";
  }

  /** `unfit`: these tests do not pass unbroken either, so that their failure shows nothing. */
  function tryOn(suite: Suite, files: string[] | undefined, breakage: Breakage): Answer | "unfit" {
    const first = objection(suite, controlStep(suite, files));
    const stepAt = (turn: string) => trialStep(suite, files, breakage, turn);

    function read(step: TrialStep, isLast: boolean): Answer | "unfit" {
      const result = facts.results[step.key];
      if (!result) return first === "unfit" ? first : step;
      if (result.kind === "passed") return "missed";
      if (result.kind === "silent") return (files && first) || "silent";
      if (first) return first;

      const failures = result.failures.filter(({ id }) => !isUnsteady(suite, id));
      if (result.kind === "failed" && failures.length === 0)
        // A test that cannot be trusted may be the very one that holds the line.
        return result.isCutShort && !isLast ? read(stepAt("2"), true) : "silent";
      if (failures.some(({ isTimeout }) => !isTimeout)) return unlessByChance(failures);

      // A hang counts only if the same tests, unbroken, are quick right after it. Else the machine may be busy.
      const control = controlStep(suite, files, `after ${step.key}`);
      const doubt = objection(suite, control);
      if (isStep(doubt)) return doubt;
      const usualMs = facts.results[control.key]?.ms ?? 0;
      if (doubt) return "silent";
      if (result.kind === "hung" && 2 * usualMs < result.ms) return "caught";
      if (!isLast) return read({ ...stepAt("2"), usualMs }, true);
      return result.kind === "hung" ? "silent" : "caught";
    }

    function unlessByChance(failures: Result["failures"]): Answer | "unfit" {
      const isSuspect = ({ id, file = "" }: Result["failures"][number]) =>
        suite.chancy.includes(file) || facts.failedAlone[suite.id]?.includes(id);
      if (!facts.flaky[suite.id]?.length && !failures.every(isSuspect)) return "caught";
      for (let turn = 2; turn <= chancyControls; turn++) {
        const doubt = objection(suite, controlStep(suite, files, String(turn)));
        if (doubt) return doubt;
      }
      for (let turn = 1; turn <= chancyRepeats; turn++) {
        const repeat = stepAt(`again ${turn}`);
        const again = facts.results[repeat.key];
        if (!again) return repeat;
        if (again.kind === "passed") return "missed";
        if (!again.failures.some(({ id }) => failures.some((failure) => failure.id === id))) return "silent";
      }
      return "caught";
    }

    return read(stepAt("1"), false);
  }

  return { trialStep, controlStep, tryOn, isUnsteady };
}

/** Leaves out each splice that overlaps the one before it. */
function apart(splices: Breakage["splices"]): Breakage["splices"] {
  const kept: Breakage["splices"] = [];
  for (const splice of splices) {
    const last = kept.at(-1);
    if (last?.path !== splice.path || last.end <= splice.start) kept.push(splice);
  }
  return kept;
}
