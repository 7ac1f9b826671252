// What to try next on the changed lines, and what the results so far say of each. Both follow from the plan and the
// facts alone, so a test that proves flaky later takes back what it seemed to show.
import * as z from "zod";
import { digest } from "../../platform/digest.ts";
import type { LooseLine } from "../../protocol/verdict.ts";
import type { Splice } from "./changed-lines.ts";

/** One or more breakages, made together. */
export interface Breakage {
  id: string;
  splices: (Splice & { path: string })[];
}

export interface PlannedLine {
  path: string;
  line: number;
  mutants: (Breakage & { tried: string })[];
  /** Absent for a refactoring. */
  hunk?: PlannedHunk;
}

export interface PlannedHunk {
  revert: Breakage;
  lines: PlannedLine[];
  /** It reads like another way of writing the old code, which no test could tell apart. */
  isTidyUp: boolean;
  /** It only adds code, or only removes some. */
  shape: "added" | "removed" | "altered";
}

/** A check whose tests can hold a line. */
export interface Suite {
  id: string;
  /** How many files its tests are in. */
  fileCount: number;
  /** Those of them that the change adds or alters. */
  ownFiles: string[];
  /** The ids of tests that failed on the candidate, or did so once. */
  unsteady: string[];
  /** Test files that draw on chance or the clock. */
  chancy: string[];
}

export interface Plan {
  lines: PlannedLine[];
  suites: Suite[];
}

const failureSchema = z.object({ id: z.string(), file: z.string().optional(), isTimeout: z.boolean() });

/** What one trial showed. `silent`: it did not compile, load or finish, so it says nothing. */
const resultSchema = z.object({
  kind: z.enum(["passed", "failed", "hung", "silent"]),
  failures: z.array(failureSchema),
  /** Every test of the suite was run, whatever was asked for. */
  isWhole: z.boolean(),
  /** It stopped at its first failure. */
  isCutShort: z.boolean(),
  ms: z.number(),
});
export type Result = z.infer<typeof resultSchema>;

export const factsSchema = z.object({
  /** For each suite, the test files that run a line, by `placeOf`. A line that is left out is unknown. */
  reach: z.record(z.string(), z.record(z.string(), z.array(z.string()))),
  /** By the key of their step. */
  results: z.record(z.string(), resultSchema),
  /** For each suite, the tests that failed a control of all of it. */
  flaky: z.record(z.string(), z.array(z.string())),
});
export type Facts = z.infer<typeof factsSchema>;

export interface TrialStep {
  kind: "trial";
  key: string;
  suite: string;
  /** Undefined for the whole suite. */
  files: string[] | undefined;
  /** Null for a control, which runs the candidate as it is. */
  breakage: Breakage | null;
  /** A control of a hang, which has to compile these files again as the breakage did. */
  touches?: string[];
  untilFailure: boolean;
  /** How long the same tests took unbroken, where that is known. */
  usualMs?: number;
}

export type Step = TrialStep | { kind: "reach"; key: string; suite: string };

export type Standing = "held" | "untried" | Pick<LooseLine, "why" | "tried">;

/** What a breakage came to, or the step that has to come first. */
type Answer = "caught" | "missed" | "silent" | Step;

export const noFacts = (): Facts => ({ reach: {}, results: {}, flaky: {} });
export const placeOf = ({ path, line }: { path: string; line: number }) => `${line}:${path}`;

/** A trial that takes this many times as long as it should has hung. */
export const hangFactor = 3;
/** With so many breakages waiting for the rest of the suite, the first round stops to settle them. */
const waitingLimit = 3;
const chancyControls = 4;

const isStep = (answer: unknown): answer is Step => typeof answer === "object";

export function withResult(facts: Facts, step: TrialStep, result: Result): Facts {
  const failed = !step.breakage && !step.touches && !step.files ? result.failures.map(({ id }) => id) : [];
  return {
    ...facts,
    results: { ...facts.results, [step.key]: result },
    flaky: { ...facts.flaky, [step.suite]: [...(facts.flaky[step.suite] ?? []), ...failed] },
  };
}

/** The first step that is due and not `running`. Undefined when there is none, for now or for good. */
export function nextStep(plan: Plan, facts: Facts, running: ReadonlySet<string>): Step | undefined {
  for (const step of dueSteps(plan, reader(plan, facts))) if (!running.has(step.key)) return step;
  return undefined;
}

/** In the order of the plan's lines. */
export function standings(plan: Plan, facts: Facts): Standing[] {
  return plan.lines.map(reader(plan, facts).standingOf);
}

function* dueSteps({ lines, suites }: Plan, read: Reader): Generator<Step> {
  if (suites.length === 0) return;
  const waiting: Step[] = [];
  for (const line of lines) {
    const answer = read.firstTry(line);
    if (!isStep(answer)) continue;
    if (read.isQuick(answer)) yield answer;
    else waiting.push(answer);
    if (waiting.length >= waitingLimit) yield* waiting.splice(0);
  }
  yield* waiting;

  const isOpen = (line: PlannedLine) => !isStep(read.firstTry(line)) && !read.looseOf(line);
  for (const line of lines) {
    const answer = line.hunk && !line.hunk.isTidyUp && isOpen(line) && read.revertOf(line.hunk);
    if (isStep(answer)) yield answer;
  }
  const most = lines.reduce((count, { mutants }) => Math.max(count, mutants.length), 0);
  for (let round = 1; round < most; round++) {
    for (const line of lines) {
      const [mutant, earlier] = [line.mutants[round], line.mutants.slice(0, round)];
      if (!mutant || !isOpen(line) || earlier.some((each) => isStep(read.mutantOf(line, each)))) continue;
      const answer = read.mutantOf(line, mutant);
      if (isStep(answer)) yield answer;
    }
  }
}

type Reader = ReturnType<typeof reader>;

function reader({ lines, suites }: Plan, facts: Facts) {
  const unmeasured = suites.find(({ id }) => !facts.reach[id]);
  const measuring: Step | undefined = unmeasured && {
    kind: "reach",
    key: `reach ${unmeasured.id}`,
    suite: unmeasured.id,
  };
  const reachOf = (suite: Suite, line: PlannedLine) => facts.reach[suite.id]?.[placeOf(line)];
  const isUnreached = (line: PlannedLine) =>
    suites.length > 0 && suites.every((suite) => reachOf(suite, line)?.length === 0);
  /** The tests that are most likely to notice, and need no coverage to be found. */
  const quickFiles = ({ ownFiles, fileCount }: Suite) =>
    ownFiles.length > 0 && ownFiles.length < fileCount ? ownFiles : undefined;
  const quickSuites = suites.filter(({ ownFiles, fileCount }) => ownFiles.length > 0 || fileCount <= 1);
  const isQuick = (step: Step) =>
    step.kind === "trial" &&
    quickSuites.some((suite) => suite.id === step.suite && step.files === quickFiles(suite));

  /** A line's first breakage that says something. One with no mutant that does has its hunk put back. */
  function firstTry(line: PlannedLine): Answer {
    if (unrun.has(line)) return unrun.get(line) ?? "missed";
    for (const mutant of line.mutants) {
      const answer = mutantOf(line, mutant);
      if (answer === "missed" && measuring) return measuring;
      if (answer !== "silent") return answer;
    }
    if (!line.hunk) return "silent";
    // A hunk that is noticed says nothing for a line of it that never runs.
    const answer = measuring ?? revertOf(line.hunk);
    return answer === "caught" && isUnreached(line) && line.hunk.lines.length > 1 ? "silent" : answer;
  }

  const mutantOf = (line: PlannedLine, mutant: Breakage) => answerTo(mutant, [line]);
  const revertOf = (hunk: PlannedHunk) => answerTo(hunk.revert, hunk.lines);

  const answers = new Map<Breakage, Answer>();
  function answerTo(breakage: Breakage, broken: PlannedLine[]): Answer {
    const answer = answers.get(breakage) ?? tryEverywhere(breakage, broken);
    answers.set(breakage, answer);
    return answer;
  }

  /** The change's own tests first. It is missed only once every test that runs it has passed. */
  function tryEverywhere(breakage: Breakage, broken: PlannedLine[]): Answer {
    const passed = new Map<Suite, string[] | undefined>();
    for (const suite of quickSuites) {
      const files = quickFiles(suite);
      const reach = broken.length === 1 && broken[0] ? reachOf(suite, broken[0]) : undefined;
      const isInVain = files && reach?.length && !reach.some((file) => files.includes(file));
      if (isInVain && !facts.results[trialStep(suite, files, breakage).key]) continue;
      const answer = tryOn(suite, files, breakage);
      if (answer === "missed") passed.set(suite, ranWhole(suite, files, breakage) ? undefined : files);
      else if (answer !== "unfit" && (answer !== "silent" || suites.length === 1)) return answer;
    }
    const rest = suites.filter((suite) => !passed.has(suite) || passed.get(suite));
    if (rest.length > 0 && measuring) return measuring;

    const isReached = broken.some((line) => suites.some((suite) => reachOf(suite, line)?.length));
    let outcome: Answer = "missed";
    for (const suite of rest) {
      const reaches = broken.map((line) => reachOf(suite, line));
      const known =
        isReached && !reaches.includes(undefined) ? new Set(reaches.flatMap((each) => each ?? [])) : null;
      if (known && [...known].every((file) => passed.get(suite)?.includes(file))) continue;
      const files = known && known.size < suite.fileCount ? [...known].sort() : undefined;
      let answer = tryOn(suite, files, breakage);
      if (answer === "unfit" && files) answer = tryOn(suite, undefined, breakage);
      if (answer === "unfit" || answer === "silent") outcome = "silent";
      else if (answer !== "missed") return answer;
    }
    return outcome;
  }

  const ranWhole = (suite: Suite, files: string[] | undefined, breakage: Breakage) =>
    facts.results[trialStep(suite, files, breakage).key]?.isWhole;
  const isUnsteady = (suite: Suite, id: string) =>
    suite.unsteady.includes(id) || facts.flaky[suite.id]?.includes(id);

  function trialStep(
    suite: Suite,
    files: string[] | undefined,
    breakage: Breakage | null,
    turn = "1",
  ): TrialStep {
    const scope = `${suite.id} ${files ? digest(files, 12) : "all"}`;
    const isSteady = suite.unsteady.length === 0 && !facts.flaky[suite.id]?.length;
    return {
      kind: "trial",
      key: `${breakage?.id ?? "control"} ${scope} ${turn}`,
      suite: suite.id,
      files,
      breakage,
      untilFailure: breakage !== null && isSteady && turn === "1",
      usualMs: facts.results[`control ${scope} 1`]?.ms,
    };
  }

  /** `unfit`: these tests do not pass unbroken either, so that their failure shows nothing. */
  function tryOn(
    suite: Suite,
    files: string[] | undefined,
    breakage: Breakage,
    turn = "1",
  ): Answer | "unfit" {
    const doubt = (count: number): Step | "unfit" | undefined => {
      for (let number = 1; number <= count; number++) {
        const step = trialStep(suite, files, null, String(number));
        const control = facts.results[step.key];
        if (!control) return step;
        if (control.kind === "hung" || control.kind === "silent") return "unfit";
        if (control.failures.some(({ id }) => !isUnsteady(suite, id))) return "unfit";
      }
      return undefined;
    };
    const step = trialStep(suite, files, breakage, turn);
    const result = facts.results[step.key];
    if (!result) {
      // Without the time that a part usually takes, a hang would cost as much as several whole suites.
      const early = files && files === quickFiles(suite) && doubt(1);
      return early || step;
    }
    if (result.kind === "passed") return "missed";
    if (result.kind === "silent") return files ? (doubt(1) ?? "silent") : "silent";

    const failures = result.failures.filter(({ id }) => !isUnsteady(suite, id));
    const isChancy =
      Boolean(facts.flaky[suite.id]?.length) ||
      (failures.length > 0 && failures.every(({ file = "" }) => suite.chancy.includes(file)));
    const doubted = doubt(isChancy ? chancyControls : 1);
    if (doubted) return doubted;
    if (result.kind === "failed" && failures.length === 0) {
      if (result.isCutShort) return turn === "1" ? tryOn(suite, files, breakage, "2") : "silent";
      // A test that cannot be trusted may be the very one that holds the line.
      return result.failures.every(({ id }) => suite.unsteady.includes(id)) ? "missed" : "silent";
    }
    if (failures.every(({ isTimeout }) => isTimeout)) return afterHang(step, result);
    if (!isChancy) return "caught";

    const repeat = trialStep(suite, files, breakage, `${turn} again`);
    const again = facts.results[repeat.key];
    if (!again) return repeat;
    if (again.kind === "passed") return "missed";
    return again.failures.some(({ id }) => failures.some((first) => first.id === id)) ? "caught" : "silent";
  }

  /** A hang counts only if the same tests, unbroken, are quick right after it. Else the machine may have been busy. */
  function afterHang(hung: TrialStep, { kind, ms }: Result): Answer {
    const touches = [...new Set(hung.breakage?.splices.map(({ path }) => path))];
    const step = { ...hung, key: `after ${hung.key}`, breakage: null, touches, untilFailure: false };
    const control = facts.results[step.key];
    if (!control) return step;
    const suite = suites.find(({ id }) => id === hung.suite);
    const isSound =
      control.kind === "passed" ||
      (control.kind === "failed" && control.failures.every(({ id }) => suite && isUnsteady(suite, id)));
    return isSound && (kind === "failed" || 2 * control.ms < ms) ? "caught" : "silent";
  }

  /** Lines that coverage did not see: undefined once one try has confirmed that, or the step that would. */
  const unrun = new Map<PlannedLine, Step | undefined>();
  function confirmUnrun(group: PlannedLine[]): void {
    const splices = apart(group.flatMap(({ mutants }) => mutants[0]?.splices ?? []));
    if (splices.length === 0 || group.length === 1) return;
    const together = { id: `unrun ${digest(group.map(placeOf), 12)}`, splices };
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
      // Coverage missed something, so each line is tried by itself.
      if (result.kind === "hung" || result.isCutShort || isNoticed) return;
    }
    for (const line of group) unrun.set(line, undefined);
  }
  if (!measuring) confirmUnrun(lines.filter(isUnreached));

  function looseOf(line: PlannedLine): Exclude<Standing, string> | undefined {
    const first = firstTry(line);
    if (first === "missed" && isUnreached(line)) return { why: "not-run", tried: "No test runs this line." };
    if (unrun.has(line)) return undefined;
    const missed = line.mutants.find((mutant) => mutantOf(line, mutant) === "missed");
    if (missed) return { why: "mutation", tried: missed.tried };
    const { hunk } = line;
    if (!hunk || hunk.isTidyUp || revertOf(hunk) !== "missed") return undefined;
    return { why: "revert", tried: revertWords[hunk.shape] };
  }

  function standingOf(line: PlannedLine): Standing {
    if (suites.length === 0) return "untried";
    return looseOf(line) ?? (firstTry(line) === "caught" ? "held" : "untried");
  }

  return { firstTry, mutantOf, revertOf, looseOf, standingOf, isQuick };
}

const revertWords: Record<PlannedHunk["shape"], string> = {
  added: "The new code was taken out.",
  removed: "The code that was removed here was put back.",
  altered: "The old code was put back.",
};

/** Leaves out each splice that overlaps the one before it. */
function apart(splices: Breakage["splices"]): Breakage["splices"] {
  const kept: Breakage["splices"] = [];
  for (const splice of splices) {
    const last = kept.at(-1);
    if (last?.path !== splice.path || last.end <= splice.start) kept.push(splice);
  }
  return kept;
}
