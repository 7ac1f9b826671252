import { digest } from "../../platform/digest.ts";
import { clip } from "../../platform/text.ts";
import type { Activity, ActivityNote } from "../../protocol/activity.ts";
import type { QuestionCode } from "../../protocol/codes.ts";
import type { EventDetail, RunEvent } from "../../protocol/events.ts";
import type { Question, StopReason, VerdictSummary } from "../../protocol/run.ts";
import type { Fence } from "./inputs.ts";
import type { Phase, Run } from "./state.ts";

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
  checks_passed: "evaluate",
  stalled: "diagnose",
  accepted: "answer",
  reply_owed: "answer",
} satisfies Record<string, Phase>;

export function move(run: { phase: Phase }, cause: keyof typeof phaseAfter): void {
  run.phase = phaseAfter[cause];
}

/** The commit or its base has changed, so checks that had passed are run again. */
export function outdateVerdict(run: Run): void {
  if (run.phase === "evaluate" || run.phase === "answer") move(run, "verdict_outdated");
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
