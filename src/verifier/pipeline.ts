import { type Contract, tiedCriteria } from "../contract/contract.ts";
import type { Refusal } from "../model/account.ts";
import type { Failure } from "../model/model.ts";
import { git } from "../platform/git.ts";
import { withheldNotices } from "../platform/snapshot.ts";
import { gapFields, gapsOf, noteGap } from "../protocol/gaps.ts";
import type {
  CheckResult,
  CriterionState,
  Evaluation,
  Finding,
  Gap,
  Outcome,
  Requirements,
  Verdict,
  Witness,
} from "../protocol/verdict.ts";
import type { Challenger } from "./challenger/challenger.ts";
import type { Challenges } from "./challenger/counter-examples.ts";
import { isOpen, mayHaveLost } from "./compare/findings.ts";
import { gapsWith } from "./compare/gaps.ts";
import { isProven } from "./compare/proof.ts";
import { worstOf } from "./compare/verdict.ts";
import type { Judge } from "./evaluator/call.ts";
import { evaluate } from "./evaluator/evaluate.ts";
import { changeToJudge, type EvaluationInput } from "./evaluator/input.ts";
import { belowRequirement, judgeVerdict, unavailable } from "./evaluator/judge.ts";
import { examine, type Grounds, type VerifyInput, verify } from "./verify.ts";

/** The commit to verify, and all that any stage needs. */
export interface Candidate extends VerifyInput {
  /** Their uncommitted work is not in the commit. */
  dirtySubmodules?: string[];
  /** The time for finding loose lines. Left out, it follows from the time of the suite. */
  mutate?: number | "off";
  /** The search for them is given up at this time, since whoever waits for the verdict will not wait for ever. */
  mutateUntil?: number;
  /** Whether the Challenger tries the change. It needs a `hearing`. */
  challenge?: boolean;
  /** In a run: what the Challenger has found in this revision. */
  challenges?: Challenges | null;
  /** Called only when a model is about to be asked. Null when there is none to ask. */
  hearing: (() => Promise<Hearing>) | null;
}

/** The model that judges, and what it is told besides the contract, the verdict and the change. */
export interface Hearing extends Omit<EvaluationInput, "contract" | "verdict" | "diff" | "reached"> {
  judge: Judge;
  challenger: Challenger;
}

type Answer = Evaluation | Refusal | Failure;

type StageResult =
  { kind: "verdict"; verdict: Verdict; grounds?: Grounds } | { kind: "evaluation"; answer: Answer };

export type JudgedVerdict = Verdict & { evaluation: Evaluation | null };

interface Stage {
  /** The operation of a run that performs it. A run keeps an answer from `evaluate`, and a verdict from the others. */
  operation: "check" | "challenge" | "evaluate";
  /** `soFar` is the verdict of the stages before it. Null comes back when the stage has nothing to do. */
  perform(candidate: Candidate, soFar: Verdict | null, grounds?: Grounds): Promise<StageResult | null>;
}

/** The way from a commit to its verdict, in a run and outside one. A stage is reached only while the verdict passes. */
const stages: Stage[] = [
  { operation: "check", perform: compareChecks },
  { operation: "check", perform: holdToCounterExamples },
  { operation: "check", perform: breakLines },
  { operation: "challenge", perform: askChallenger },
  { operation: "evaluate", perform: askEvaluator },
];

async function compareChecks(candidate: Candidate): Promise<StageResult> {
  const { verdict: whole, grounds } = await examine(candidate);
  const verdict = await withFollowUps(candidate, whole);
  return {
    kind: "verdict",
    verdict: { ...verdict, ...gapFields([...snapshotGaps(candidate), ...gapsOf(verdict)]) },
    grounds,
  };
}

async function breakLines(
  { mutate, mutateUntil, ...input }: Candidate,
  soFar: Verdict | null,
  grounds?: Grounds,
): Promise<StageResult | null> {
  if (mutate === "off" || !grounds) return null;
  const { findLooseLines } = await import("./lines/stage.ts");
  const verdict = given(soFar);
  const overdue =
    mutateUntil === undefined ? [] : [AbortSignal.timeout(Math.max(mutateUntil - Date.now(), 0))];
  const signal = AbortSignal.any([input.signal, ...overdue]);
  try {
    return { kind: "verdict", verdict: await findLooseLines({ ...input, mutate, signal }, verdict, grounds) };
  } catch (error) {
    if (!overdue[0]?.aborted || input.signal.aborted) throw error;
    const gap = noteGap("No time was left to find loose lines. `assay verify` goes on from there.");
    return { kind: "verdict", verdict: { ...verdict, ...gapFields([...gapsOf(verdict), gap]) } };
  }
}

/** What the commit lacks of the working tree that it was made from. */
function snapshotGaps({ withheld = [], dirtySubmodules = [] }: Candidate): Gap[] {
  const submodules = dirtySubmodules.toReversed().map((path): Gap => ({ kind: "dirty-submodule", path }));
  return [...withheldNotices(withheld).map(noteGap), ...submodules];
}

async function holdToCounterExamples(
  candidate: Candidate,
  soFar: Verdict | null,
): Promise<StageResult | null> {
  if (!candidate.challenges) return null;
  const { holdToEarlier } = await import("./challenger/stage.ts");
  return { kind: "verdict", verdict: await holdToEarlier(candidate, candidate.challenges, given(soFar)) };
}

async function askChallenger(candidate: Candidate, soFar: Verdict | null): Promise<StageResult | null> {
  if (!candidate.challenge || !candidate.hearing) return null;
  const { challenge } = await import("./challenger/stage.ts");
  const result = await challenge(candidate, given(soFar), await hear(candidate, candidate.hearing, soFar));
  // A pause holds up the judge model here as it would in the evaluation.
  return "kind" in result ? { kind: "evaluation", answer: result } : { kind: "verdict", verdict: result };
}

async function askEvaluator(candidate: Candidate, verdict: Verdict | null): Promise<StageResult | null> {
  if (!candidate.hearing) return null;
  if (!candidate.inRun) candidate.onProgress("Asking the evaluator");
  const { input, judge } = await hear(candidate, candidate.hearing, verdict);
  return { kind: "evaluation", answer: await evaluate(input, judge) };
}

async function hear(candidate: Candidate, hearing: () => Promise<Hearing>, verdict: Verdict | null) {
  const { repository, contract, base, commit } = candidate;
  const { judge, challenger, ...told } = await hearing();
  const change = await changeToJudge(repository, { base, commit }, verdict);
  return { input: { contract, verdict, ...change, ...told }, judge, challenger };
}

/** The stages of one operation of a run, which journals the result before it goes on. */
export async function performStages(
  operation: Stage["operation"],
  candidate: Candidate,
  soFar: Verdict | null,
): Promise<StageResult> {
  const due = stages.filter((stage) => stage.operation === operation);
  const { verdict, answer } = await performInTurn(due, candidate, soFar);
  return answer ? { kind: "evaluation", answer } : { kind: "verdict", verdict: given(verdict) };
}

const outcomeAfter: Record<Evaluation["verdict"], Outcome> = {
  met: "pass",
  continue: "fail",
  impossible: "fail",
  unavailable: "inconclusive",
};

/** Every stage, straight through. With nobody to send the work back to, whatever falls short is in the outcome. */
export async function verifyThrough(candidate: Candidate, require?: Requirements): Promise<JudgedVerdict> {
  const { verdict, answer } = await performInTurn(stages, candidate, null);
  if (!answer) return heldTo(require, { ...given(verdict), evaluation: null });
  candidate.signal.throwIfAborted();
  const evaluation =
    "kind" in answer
      ? unavailable(answer.kind === "failure" ? answer.code : answer.kind, answer.message)
      : answer;
  const judged = judgeVerdict(given(verdict), candidate.contract, evaluation);
  // A counter-example may be the test's fault, so the last word is the Owner's.
  const isContested = evaluation.verdict === "continue" && judged.findings.some(isOpen);
  const outcome = isContested ? "review" : outcomeAfter[evaluation.verdict];
  return heldTo(require, { ...judged, outcome, evaluation });
}

async function performInTurn(
  due: Stage[],
  candidate: Candidate,
  soFar: Verdict | null,
): Promise<{ verdict: Verdict | null; answer?: Answer }> {
  let verdict = soFar;
  let grounds: Grounds | undefined;
  for (const stage of due) {
    const result = await stage.perform(candidate, verdict, grounds);
    if (!result) continue;
    if (result.kind === "evaluation") return { verdict, answer: result.answer };
    verdict = result.verdict;
    grounds ??= result.grounds;
    if (verdict.outcome !== "pass") break;
  }
  return { verdict };
}

function given(verdict: Verdict | null): Verdict {
  if (!verdict) throw new Error("No stage gave a verdict.");
  return verdict;
}

/** Proof below what the Owner required is a failure, and a finding says why. */
function heldTo(require: Requirements | undefined, verdict: JudgedVerdict): JudgedVerdict {
  const missing = belowRequirement(verdict, verdict.evaluation, require);
  if (missing.length === 0) return { ...verdict, proven: verdict.proven && verdict.outcome === "pass" };
  return {
    ...verdict,
    outcome: "fail",
    proven: false,
    findings: [
      ...verdict.findings,
      { id: "require", kind: "below_requirement", severity: "info", message: missing.join(" ") },
    ],
  };
}

/** The work from one request of the Owner's to the next. */
interface Period {
  /** Where it began. Undefined for the run's base. */
  since: string | undefined;
  /** The candidate, compared with where the period began. */
  toCandidate: Verdict;
  /** The witnesses that it had when the next period began. */
  earned: Witness[];
}

const listedWitnesses = 200;

/** Work that was complete is guarded like the base. Each criterion keeps only the witnesses of its own period. */
export async function withFollowUps(input: VerifyInput, verdict: Verdict): Promise<Verdict> {
  const { contract, repository, base, commit } = input;
  const asked = contract.criteria.flatMap(({ since }) => since ?? []);
  if (asked.length === 0 || verdict.stoppedBy) return verdict;

  input.onProgress("Comparing with the work as it was when you asked for more");
  const history = await git(repository, ["rev-list", "--reverse", `${base}..${commit}`]);
  const starts = [...new Set(asked)].sort((a, b) => history.indexOf(a) - history.indexOf(b));
  const compare = (from: string, to: string) =>
    verify({ ...input, base: from, commit: to, untilFailure: false, onProgress() {} });
  const periods: Period[] = [];
  for (const [index, since] of [undefined, ...starts].entries()) {
    const next = starts[index];
    const isAskedOf = contract.criteria.some((criterion) => criterion.since === since);
    periods.push({
      since,
      toCandidate: since ? await compare(since, commit) : verdict,
      earned: next && isAskedOf ? (await compare(since ?? base, next)).witnesses : [],
    });
  }
  return byPeriod(verdict, contract, periods);
}

/** `periods` are oldest first. No state rises here. */
export function byPeriod(whole: Verdict, contract: Contract, periods: Period[]): Verdict {
  const verdict = periods.slice(1).reduce((sum, { toCandidate }) => withLosses(sum, toCandidate), whole);
  const shared = periods
    .map((period) => witnessesOf(period, periods, verdict))
    .reverse()
    .flat()
    .filter(({ since }) => contract.criteria.some((criterion) => criterion.since === since));
  const witnesses = shared.slice(0, listedWitnesses);

  const tied = tiedCriteria(contract, verdict.checks);
  const criteria = verdict.criteria.map((shown) => {
    const criterion = tied.find(({ id }) => id === shown.id);
    if (!criterion || criterion.human) return shown;
    const outcomes = verdict.checks
      .filter(({ id }) => [...criterion.checks, ...criterion.preserves].includes(id))
      .map(({ outcome }) => outcome);
    if (outcomes.includes("fail")) return { ...shown, state: "failed" as const };
    if (!outcomes.every(standsBy)) return { ...shown, state: lowered(shown.state, []) };
    if (criterion.checks.length === 0) return shown;
    const own = shared.filter(
      ({ since, check, incidental }) =>
        !incidental && since === criterion.since && criterion.checks.includes(check),
    );
    return { ...shown, state: lowered(shown.state, own) };
  });
  const latest = periods.at(-1)?.toCandidate;
  const keptCode = latest?.sameCodeAs || latest?.change?.sourceFiles === 0;
  return {
    ...(keptCode && { sameCodeAs: "completed" }),
    ...verdict,
    criteria,
    proven: isProven(verdict.outcome, criteria),
    witnesses,
    witnessCount: witnesses.length === 0 ? 0 : Math.max(shared.length, verdict.witnessCount ?? 0),
    ...gapFields(gapsWith(verdict, criteria)),
  };
}

/** Adds what only a comparison with once complete work shows: its tests that were broken, dropped or rewritten. */
function withLosses(verdict: Verdict, sinceComplete: Verdict): Verdict {
  const checks = verdict.checks.map((check) => {
    const later = sinceComplete.checks.find(({ id }) => id === check.id);
    if (!later || check.outcome === "fail" || standsBy(later.outcome)) return check;
    return standsBy(check.outcome) || later.failures.some(({ change }) => change === "regressed")
      ? later
      : check;
  });
  const isKnown = (found: Finding) =>
    verdict.findings.some(({ id, message }) => id === found.id || message === found.message);
  const findings = [
    ...verdict.findings,
    ...sinceComplete.findings.filter((found) => found.kind !== "empty-change" && !isKnown(found)),
  ];
  const outcome = worstOf([
    verdict.outcome,
    ...checks.map(({ outcome }) => outcome),
    ...findings.filter(isOpen).map(() => "review" as const),
  ]);
  return { ...verdict, outcome, checks, findings };
}

function standsBy(outcome: CheckResult["outcome"]): boolean {
  return outcome === "pass" || outcome === "skipped";
}

/** Those that the period had earned, and those that are known not to owe their passing to a later one. */
function witnessesOf(period: Period, periods: Period[], whole: Verdict): Witness[] {
  const { since, toCandidate, earned } = period;
  const index = periods.indexOf(period);
  const later = periods.slice(index + 1).map((each) => each.toCandidate);
  const earnedBefore = periods.slice(0, index).flatMap((each) => each.earned);
  // Later tests can crowd an earned one off the list. It still passes if nothing was weakened since.
  const crowdedOut =
    isCutShort(toCandidate) && later[0]?.outcome === "pass"
      ? earned.filter((witness) => !toCandidate.witnesses.some(isSame(witness)))
      : [];
  const isOwn = (witness: Witness) =>
    earned.some(isSame(witness)) || !later.some((verdict) => mayHold(verdict, witness));
  // The copy of a test that passed fails too, in a file that cannot load.
  const isCopy = (witness: Witness) => witness.unloaded && earnedBefore.some(isSame(witness));
  // Even with the Owner's leave, a rewritten test no longer shows what it once did.
  const isRewritten = ({ origin, test }: Witness) =>
    origin === "change" && later.some(({ findings }) => findings.some((found) => mayHaveLost(found, test)));
  return [...crowdedOut, ...toCandidate.witnesses]
    .filter((witness) => isOwn(witness) && !isCopy(witness) && !isRewritten(witness))
    .map((witness) => {
      if (since === undefined) return witness;
      // A test that an earlier period wrote is not the project's own.
      return { ...witness, origin: whole.witnesses.find(isSame(witness))?.origin ?? "change", since };
    });
}

function isCutShort({ witnesses, witnessCount = 0 }: Verdict): boolean {
  return witnessCount > witnesses.length;
}

function mayHold(verdict: Verdict, witness: Witness): boolean {
  const { witnesses, checks } = verdict;
  const isUndecided = checks.some(({ id, outcome }) => id === witness.check && outcome === "inconclusive");
  return isUndecided || isCutShort(verdict) || witnesses.some(isSame(witness));
}

const isSame = (one: Witness) => (other: Witness) => one.check === other.check && one.test === other.test;

function lowered(state: CriterionState, own: Witness[]): CriterionState {
  if (state !== "proven" && state !== "self-tested") return state;
  if (own.length === 0) return "unproven";
  return own.some(({ origin }) => origin !== "change") ? state : "self-tested";
}
