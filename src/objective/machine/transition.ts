import * as z from "zod";
import { type Contract, contractSchema } from "../../contract/contract.ts";
import type { TurnEnd } from "../../executor/executor.ts";
import type { Refusal } from "../../model/account.ts";
import type { Failure } from "../../model/model.ts";
import { digest } from "../../platform/digest.ts";
import { clip } from "../../platform/text.ts";
import type { QuestionCode } from "../../protocol/codes.ts";
import type {
  Activity,
  ActivityNote,
  EvaluationCounts,
  EventDetail,
  RunEvent,
} from "../../protocol/events.ts";
import type { Question, StopReason, Todo, VerdictSummary } from "../../protocol/run.ts";
import { steeringSchema } from "../../protocol/run.ts";
import { type ModelCall, modelCallSchema } from "../../protocol/usage.ts";
import type { Evaluation, Need, Verdict } from "../../protocol/verdict.ts";
import type { Moment, Phase, Policy, Run, RunOptions } from "./state.ts";

/** The saved file and the contract of an edit to a plan's run. */
const editedPlanSchema = z.object({ path: z.string(), name: z.string(), contract: contractSchema });
export type EditedPlan = z.infer<typeof editedPlanSchema>;

/** What any process may send to a run through its lane's inbox. */
export const commandSchema = z.union([
  z.object({ type: z.literal("edit"), objective: z.string(), plan: editedPlanSchema }),
  steeringSchema,
  z.object({ type: z.literal("replace"), newRunId: z.string() }),
  z.object({ type: z.literal("applied"), commit: z.string(), committed: z.boolean() }),
  /** A request that was made to answer a question on the side. */
  z.object({ type: z.literal("asked"), call: modelCallSchema }),
]);
export type Command = z.infer<typeof commandSchema>;
export type Note = Extract<Command, { type: "applied" | "asked" }>;

/** Names one operation. What it reports counts only while that operation is the one in flight. */
export interface Fence {
  runId: string;
  revision: number;
  operationId: number;
}

/** How an operation ended. */
export type Result =
  | { kind: "prepared"; setupPaths: string[]; head: string }
  /** The config asks for something on this machine that the Owner has not approved. */
  | { kind: "unapproved"; access: string[] }
  /** `leftFailing`: the work is as it was when it failed an upheld test of the Challenger. `conflicts`: those that remain. */
  | { kind: "turn"; end: TurnEnd; head: string; worked: boolean; leftFailing?: boolean; conflicts?: string[] }
  | { kind: "verdict"; verdict: Verdict }
  | { kind: "evaluation"; answer: Evaluation | Refusal | Failure; counts?: EvaluationCounts }
  | { kind: "aborted" }
  /** Something outside the run is wrong, such as a lost tool or a full disk. */
  | { kind: "trouble"; reason: StopReason };

/** What a task's attempt goes on under, after its packet, its pins or the milestone's branch have changed. */
export interface Frame {
  contract: Contract;
  base: string;
  head: string;
  policy: Policy;
  /** What is asked for has changed, and not only where the work starts from. */
  revised: boolean;
  conflict?: Conflict;
}

/** Work that could not be laid cleanly on the branch's tip. The head holds both sides. */
export interface Conflict {
  files: string[];
  /** The ref of the work as it was. */
  keptAs: string;
}

/** Everything that can happen to a run. */
export type Input =
  | { type: "started" }
  /** The driver is free. Only this input starts an operation. */
  | { type: "advance" }
  | { type: "command"; id: string; command: Command }
  | { type: "resume"; options: RunOptions }
  /** The driver is going away, because of a signal, a closing window or trouble of its own. */
  | { type: "interrupted"; reason: StopReason }
  /** The last driver died. `head` holds whatever it left in the worktree. */
  | { type: "recovered"; head: string }
  /** `session` holds the conversation as it stood at that moment. */
  | { type: "rewound"; moment: Moment; session: number }
  /** The worktree has been removed, and is laid anew from the frame. */
  | { type: "reframed"; frame: Frame }
  | { type: "files_restored" }
  /** A command of the Executor failed after it was kept from these. */
  | { type: "hosts_denied"; hosts: string[] }
  /** The base fails for want of these. */
  | { type: "needs_found"; needs: Need[] }
  /** Stored before the worktree is laid anew, so that a half-made one is never taken for work. */
  | { type: "worktree_lost"; fence: Fence }
  | { type: "request_sent"; fence: Fence }
  | { type: "charged"; fence: Fence; call: ModelCall }
  | { type: "todos_written"; fence: Fence; todos: Todo[]; lastToolCall: number | null }
  | { type: "settled"; fence: Fence; result: Result };

/** Performed in order, after the new state is in the journal. */
export type Effect =
  /** Start `run.operation`. */
  | { type: "perform"; fence: Fence }
  | { type: "abort" }
  | { type: "show"; activity: Activity }
  | { type: "emit"; event: RunEvent }
  /** Keep this moment, so that the run can come back to it. */
  | { type: "keep_moment" }
  | { type: "tombstone" };

/** One step in the making. `run` is a private copy, so the verbs below change it in place. */
export interface Transition {
  readonly run: Run;
  readonly now: number;
  readonly effects: Effect[];
}

const historyLimit = 20;

export function show({ run, now, effects }: Transition, note: ActivityNote): void {
  effects.push({ type: "show", activity: { at: now, turn: run.turn, ...note } });
}

export function emit({ run, now, effects }: Transition, detail: EventDetail): void {
  const event = { version: 1, at: now, runId: run.id, revision: run.revision, status: run.status } as const;
  effects.push({ type: "emit", event: { ...event, ...detail } });
}

/** Everything that moves a run's phase, and where to. Going back in time restores the phase of that moment. */
const phaseAfter = {
  more_to_do: "work",
  owner_stepped_in: "work",
  executor_finished: "check",
  verdict_outdated: "check",
  checks_passed: "challenge",
  challenged: "evaluate",
  stalled: "diagnose",
  accepted: "answer",
  reply_owed: "answer",
} satisfies Record<string, Phase>;

export function move(run: { phase: Phase }, cause: keyof typeof phaseAfter): void {
  run.phase = phaseAfter[cause];
}

/** The commit or its base has changed, so checks that had passed are run again. */
export function outdateVerdict(run: Run): void {
  if (run.phase === "challenge" || run.phase === "evaluate" || run.phase === "answer")
    move(run, "verdict_outdated");
}

/** Puts `text` in the Executor's next prompt. */
export function tell({ run }: Transition, text: string): void {
  run.conversation.queue.push({ from: "assay", text });
}

/** Stops an active run. One that has stopped already keeps its first reason. */
export function halt(transition: Transition, status: "paused" | "budget_limited", reason: StopReason): void {
  const { run } = transition;
  if (run.status !== "active") return;
  run.status = status;
  run.reason = reason;
  emit(transition, { type: status, code: reason.code });
}

export function complete(transition: Transition): void {
  const { run } = transition;
  if (run.ending) return;
  run.status = "complete";
  run.reason = null;
  emit(transition, { type: "completed" });
}

/** Blocks the run on a question for the Owner. */
export function ask(
  transition: Transition,
  code: QuestionCode,
  question: Pick<Question, "category" | "message"> & Partial<Omit<Question, "id">>,
  awaiting: string[] = [],
): void {
  const { run } = transition;
  if (run.ending) return;
  const id = `q-${digest([run.id, run.operations, question.message], 6)}`;
  const message = clip(question.message, 4000);
  run.owner.question = { id, choices: [], evidence: [], unverified: null, ...question, message };
  run.owner.awaiting = awaiting;
  run.status = "blocked";
  run.reason = { code, message: "The run needs your answer. Give it, then resume." };
  show(transition, { kind: "question", text: message });
  emit(transition, { type: "blocked", code });
}

/** Asks the Owner to grant `awaiting`. No text from a model or a file can do that. */
export function askApproval(
  transition: Transition,
  code: QuestionCode,
  question: Pick<Question, "message"> & Partial<Pick<Question, "evidence" | "unverified">>,
  awaiting: string[],
): void {
  ask(transition, code, { ...question, category: "approval", choices: ["approve", "reject"] }, awaiting);
}

export function remember(
  transition: Transition,
  { source, result, reason }: Pick<VerdictSummary, "source" | "result" | "reason">,
): void {
  const { run, now } = transition;
  const entry = { at: now, turn: run.turn, revision: run.revision, commit: run.head, source, result };
  run.evidence.history = [...run.evidence.history, { ...entry, reason: clip(reason, 300) }].slice(
    -historyLimit,
  );
  const label = source === "checks" ? "Checks" : "Evaluator";
  show(transition, {
    kind: "verdict",
    text: `${label}: ${result}. ${reason}`,
    ok: result === "pass" || result === "met",
  });
}
