import type { Refusal } from "../model/account.ts";
import type { Failure } from "../model/model.ts";
import { withheldNotices } from "../platform/snapshot.ts";
import type { Evaluation } from "../protocol/evaluation.ts";
import { gapFields, gapsOf, noteGap } from "../protocol/gaps.ts";
import type { Gap, Outcome, Requirement, Verdict } from "../protocol/verdict.ts";
import type { Judge } from "./evaluator/call.ts";
import { evaluate } from "./evaluator/evaluate.ts";
import type { EvaluationInput } from "./evaluator/input.ts";
import { changeToJudge } from "./evaluator/input.ts";
import { belowRequirement, judgeVerdict, unavailable } from "./evaluator/judge.ts";
import { verifyWithFollowUps } from "./follow-ups.ts";
import type { VerifyInput } from "./verify.ts";

/** The commit to verify, and all that any stage needs. */
export interface Candidate extends VerifyInput {
  /** Their uncommitted work is not in the commit. */
  dirtySubmodules?: string[];
  /** Called only when a model is about to be asked. Null when there is none to ask. */
  hearing: (() => Promise<Hearing>) | null;
}

/** The model that judges, and what it is told besides the contract, the verdict and the change. */
export interface Hearing extends Omit<EvaluationInput, "contract" | "verdict" | "diff" | "reached"> {
  judge: Judge;
}

type Answer = Evaluation | Refusal | Failure;

export type StageResult = { kind: "verdict"; verdict: Verdict } | { kind: "evaluation"; answer: Answer };

export type JudgedVerdict = Verdict & { evaluation: Evaluation | null };

interface Stage {
  /** The operation of a run that performs it. A run keeps a verdict from `check`, and an answer from `evaluate`. */
  operation: "check" | "evaluate";
  /** `soFar` is the verdict of the stages before it. Null comes back when the stage has nothing to do. */
  perform(candidate: Candidate, soFar: Verdict | null): Promise<StageResult | null>;
}

/** The way from a commit to its verdict, in a run and outside one. A stage is reached only while the verdict passes. */
const stages: Stage[] = [
  { operation: "check", perform: compareChecks },
  { operation: "evaluate", perform: askEvaluator },
];

async function compareChecks(candidate: Candidate): Promise<StageResult> {
  const verdict = await verifyWithFollowUps(candidate);
  return {
    kind: "verdict",
    verdict: { ...verdict, ...gapFields([...snapshotGaps(candidate), ...gapsOf(verdict)]) },
  };
}

/** What the commit lacks of the working tree that it was made from. */
function snapshotGaps({ withheld = [], dirtySubmodules = [] }: Candidate): Gap[] {
  const submodules = dirtySubmodules.toReversed().map((path): Gap => ({ kind: "dirty-submodule", path }));
  return [...withheldNotices(withheld).map(noteGap), ...submodules];
}

async function askEvaluator(candidate: Candidate, verdict: Verdict | null): Promise<StageResult | null> {
  if (!candidate.hearing) return null;
  const { repository, contract, base, commit } = candidate;
  const { judge, purpose, profile, ownerWords, ...told } = await candidate.hearing();
  const change = await changeToJudge(repository, { base, commit }, verdict);
  const input = { purpose, contract, profile, ownerWords, verdict, ...change, ...told };
  return { kind: "evaluation", answer: await evaluate(input, judge) };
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
export async function verifyThrough(candidate: Candidate, require?: Requirement): Promise<JudgedVerdict> {
  const { verdict, answer } = await performInTurn(stages, candidate, null);
  if (!answer) return heldTo(require, { ...given(verdict), evaluation: null });
  candidate.signal.throwIfAborted();
  const evaluation =
    "kind" in answer
      ? unavailable(answer.kind === "failure" ? answer.code : answer.kind, answer.message)
      : answer;
  const judged = judgeVerdict(given(verdict), candidate.contract, evaluation);
  return heldTo(require, { ...judged, outcome: outcomeAfter[evaluation.verdict], evaluation });
}

async function performInTurn(
  due: Stage[],
  candidate: Candidate,
  soFar: Verdict | null,
): Promise<{ verdict: Verdict | null; answer?: Answer }> {
  let verdict = soFar;
  for (const stage of due) {
    const result = await stage.perform(candidate, verdict);
    if (!result) continue;
    if (result.kind === "evaluation") return { verdict, answer: result.answer };
    verdict = result.verdict;
    if (verdict.outcome !== "pass") break;
  }
  return { verdict };
}

function given(verdict: Verdict | null): Verdict {
  if (!verdict) throw new Error("No stage gave a verdict.");
  return verdict;
}

/** Proof below what the Owner required is a failure, and a finding says why. */
function heldTo(require: Requirement | undefined, verdict: JudgedVerdict): JudgedVerdict {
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
