import type { Contract } from "../../contract/contract.ts";
import { runName } from "../../contract/name.ts";
import { askedAnew, withCriterion, withObjective } from "../../contract/revise.ts";
import { clip, clipMiddle } from "../../platform/text.ts";
import { type OwnerWord, replyNotice, type StopReason, type Todo } from "../../protocol/run.ts";
import { criteriaShortfall, linesShortfall, shortfall } from "../../verifier/evaluator/judge.ts";
import {
  hostsCode,
  needsCode,
  onHostsApproved,
  onHostsRefused,
  onNeedsApproved,
  onReviewApproved,
  withdrawAccess,
} from "./approvals.ts";
import { onAsked } from "./budget.ts";
import { disputeCode, onDisputeApproved } from "./challenge.ts";
import { endsAtSetback } from "./guards.ts";
import { prompts } from "./prompts.ts";
import { freshGuards, type Operation, type RunOptions, unchallenged, withWord } from "./state.ts";
import { takeOwnerTodos } from "./todos.ts";
import {
  type Command,
  complete,
  type EditedPlan,
  emit,
  type Frame,
  halt,
  move,
  type Note,
  outdateVerdict,
  show,
  type Transition,
  tell,
} from "./transition.ts";
import { rebuffOf, resumeRebuff } from "./validity.ts";
import { withdrawForgiveness } from "./verdict.ts";

const acknowledgementLimit = 16;

export function onCommand(transition: Transition, id: string, command: Command): void {
  const { run } = transition;
  if (run.owner.acknowledgements.some((known) => known.id === id)) return;
  const rebuff = rebuffOf(run, command);
  run.owner.acknowledgements = [...run.owner.acknowledgements, { id, rebuff }].slice(-acknowledgementLimit);
  if (rebuff) return;

  switch (command.type) {
    case "pause":
      return pause(transition, { code: "paused", message: "You paused the run. Resume to go on." });
    case "stop":
      return stop(transition, { code: "stopped", message: "You stopped the run. Resume to go on." });
    case "clear":
      return end(transition, null);
    case "replace":
      return end(transition, command.newRunId);
    case "edit":
      return edit(transition, command.objective.trim(), "plan" in command ? command.plan : null);
    case "say":
      return say(transition, command.text.trim());
    case "todos":
      return changeTodos(transition, command.todos, command.seen);
    case "approve":
      return approve(transition);
    case "reject":
      return reject(transition, command.why.trim());
    default:
      return onNote(transition, command);
  }
}

/** What happened beside the run. It steers nothing, so a run that has left its lane takes it too. */
export function onNote(transition: Transition, note: Note): void {
  if (note.type === "asked") return onAsked(transition, note.call);
  transition.run.delivery.applied = note.commit;
  if (note.committed) transition.run.delivery.committed = note.commit;
}

export function onResume(transition: Transition, options: RunOptions): void {
  const { run } = transition;
  if (run.operation || resumeRebuff(run, options)) return;
  // An active run lost its driver. Nobody has looked at it, so its guards keep counting.
  if (run.status !== "active") {
    run.guards = freshGuards();
    if (run.phase === "diagnose") move(run, "more_to_do");
  }
  if (run.owner.question && run.owner.awaiting.length === 0) {
    tell(transition, prompts.unanswered);
    move(run, "more_to_do");
  }
  if ((["model", "judgeModel", "baseUrl"] as const).some((key) => options[key] !== run.options[key])) {
    run.retry = null;
    run.guards.outage = null;
    run.answered = [];
    run.evidence.vetoed = null;
  }
  const { verdict } = run.evidence;
  if (verdict && run.phase === "answer" && criteriaShortfall(verdict, options.require).length > 0) {
    tell(transition, prompts.belowRequirement);
    move(run, "more_to_do");
  }
  if (verdict && linesShortfall(verdict, options.require).length > 0) outdateVerdict(run);
  Object.assign(run, { options, status: "active", reason: null });
  run.owner.question = null;
  run.worktree.prepared = false;
  emit(transition, { type: "resumed" });
}

/** A verdict holds for one commit and one contract, so whatever was accepted is checked again. */
export function onReframed(transition: Transition, { revised, conflict, ...frame }: Frame): void {
  const { run } = transition;
  if (run.operation) return;
  if (revised) {
    revise(transition, frame.contract);
    tell(transition, prompts.edited(frame.contract.objective));
  }
  if (frame.base !== run.base && run.carriedAt !== "answer") run.carriedAt = run.phase;
  outdateVerdict(run);
  if (conflict) {
    run.carriedAt = null;
    run.conflicts = [...new Set([...run.conflicts, ...conflict.files])];
    tell(transition, prompts.conflict(conflict));
    move(run, "more_to_do");
  }
  const reason = { code: "reframed", message: "The task goes on from the milestone's latest state." };
  Object.assign(run, frame, { status: "paused", reason, failure: null });
  run.worktree.setupPaths = null;
  run.owner.question = null;
}

function pause(transition: Transition, reason: StopReason): void {
  halt(transition, "paused", reason);
  // The editor would resume this one by itself, against the Owner's word.
  if (transition.run.reason?.code === "window_closed") transition.run.reason = reason;
}

export function stop(transition: Transition, reason: StopReason): void {
  pause(transition, reason);
  if (transition.run.operation) transition.effects.push({ type: "abort" });
}

function end(transition: Transition, newRunId: string | null): void {
  const { run } = transition;
  const code = newRunId ? "replaced" : "cleared";
  run.ending = { newRunId };
  run.owner.question = null;
  run.status = "paused";
  run.reason = { code, message: `The run was ${code}. Its branch stays.` };
  if (run.operation && (newRunId || run.operation.kind !== "work"))
    transition.effects.push({ type: "abort" });
}

function edit(transition: Transition, objective: string, plan: EditedPlan | null): void {
  const { run } = transition;
  if (run.status === "complete") run.reopened.commit = run.head;
  const edited = plan?.contract ?? withObjective(run.contract, objective);
  const hasWorked = run.head !== (run.reopened.commit ?? run.base) || run.operation?.kind === "work";
  const limits = { since: run.reopened.commit ?? undefined, reworded: hasWorked || undefined };
  revise(transition, askedAnew(edited, run.contract, limits));
  run.name = plan?.name ?? runName(objective);
  run.planPath = plan?.path ?? null;
  run.evidence.evaluation = null;
  tell(transition, prompts.edited(objective));
  show(transition, { kind: "owner", text: `New objective: ${objective}` });
}

function say(transition: Transition, text: string): void {
  const { run } = transition;
  show(transition, { kind: "owner", text });
  keepWord(transition, "say", text);
  const followsUp = run.status === "complete" || (run.reopened.followUp !== null && !run.owner.question);
  if (followsUp) takeFollowUp(transition, text);
  interject(transition, followsUp ? prompts.followUp(text) : prompts.said(text));
}

function keepWord({ run }: Transition, kind: OwnerWord["kind"], text: string): void {
  run.conversation.ownerWords = withWord(run.conversation.ownerWords, {
    kind,
    question: run.owner.question?.message ?? null,
    text,
  });
}

function changeTodos(transition: Transition, todos: Todo[], seen: Todo[] | undefined): void {
  takeOwnerTodos(transition, todos, seen);
  // The evaluation that a mere reply would leave standing has not seen this list.
  if (transition.run.reopened.followUp !== null) transition.run.evidence.evaluation = null;
  interject(transition, prompts.todosChanged);
}

function approve(transition: Transition): void {
  const { run } = transition;
  show(transition, { kind: "owner", text: "Approved." });
  if (run.owner.awaiting.length === 0) {
    keepWord(transition, "approve", "");
    return interject(transition, prompts.approved(run.owner.question?.message ?? ""));
  }
  run.owner.approvals.push(...run.owner.awaiting);
  if (run.reason?.code === "review") onReviewApproved(run);
  if (run.reason?.code === hostsCode) onHostsApproved(transition);
  if (run.reason?.code === needsCode) onNeedsApproved(transition);
  if (run.reason?.code === disputeCode) {
    keepWord(transition, "approve", "");
    onDisputeApproved(transition);
    return closeQuestion(transition);
  }
  // An approved finding changes the verdict, so the same commit is checked again before any more work.
  if (run.evidence.verdict?.findings.some(({ id }) => run.owner.awaiting.includes(id))) {
    move(run, "verdict_outdated");
    run.conversation.queue = run.conversation.queue.filter(({ from }) => from === "owner");
  }
  closeQuestion(transition);
}

function reject(transition: Transition, why: string): void {
  show(transition, { kind: "owner", text: `Rejected: ${why}` });
  keepWord(transition, "reject", why);
  if (transition.run.reason?.code === "requests") {
    withdrawAccess(transition);
    return closeQuestion(transition);
  }
  if (transition.run.reason?.code === needsCode)
    transition.run.owner.declined.push(...transition.run.owner.awaiting);
  if (transition.run.reason?.code === hostsCode) onHostsRefused(transition);
  const { policy, reason } = transition.run;
  if (policy.endsAtRejection && reason?.code === "review")
    endsAtSetback(transition, `It was rejected in review: ${why}`);
  interject(transition, prompts.rejected(transition.run.owner.question?.message ?? "", why));
}

/** The Owner's words reach the Executor next, and answer any pending question. */
function interject(transition: Transition, text: string): void {
  transition.run.conversation.queue.push({ from: "owner", text });
  // A request in flight may finish, so that its usage counts.
  supersede(transition, ["check"]);
  closeQuestion(transition);
}

function closeQuestion({ run }: Transition): void {
  if (!run.owner.question) return;
  run.owner.question = null;
  run.status = "paused";
  run.reason = { code: "answered", message: "Your answer is recorded. Resume to go on." };
}

function revise(transition: Transition, contract: Contract): void {
  const { run } = transition;
  beginRevision(transition, contract);
  withdrawForgiveness(run);
  run.conversation.queue = run.conversation.queue.filter(({ from }) => from === "owner");
  run.guards = freshGuards();
  run.owner.question = null;
  if (run.conversation.ownerWords.latest.length > 0) keepWord(transition, "edit", "");
  supersede(transition, ["check", "challenge", "evaluate", "diagnose"]);
  if (run.status === "complete") run.status = "paused";
  if (run.status === "paused" || run.status === "blocked") {
    run.reason = { code: "edited", message: "The objective has changed. Resume to go on." };
  }
  emit(transition, { type: "edited" });
}

/** Drops any verdict that is on its way or accepted, and aborts an operation of the kinds named. */
function supersede({ run, effects }: Transition, aborted: Operation["kind"][]): void {
  move(run, "owner_stepped_in");
  run.conversation.justifying = false;
  run.evidence.vetoed = null;
  if (!run.operation || run.operation.kind === "prepare") return;
  run.operation.superseded = true;
  if (aborted.includes(run.operation.kind)) effects.push({ type: "abort" });
}

// A message to a complete run may be a question or a request. What the Executor does with it tells which.

const followUpLength = 60_000;
const answerToLength = 1000;

/** Reopens a complete run, paused, or adds to the follow-up that is open. The verdict stands meanwhile. */
function takeFollowUp(transition: Transition, text: string): void {
  const { run } = transition;
  run.reopened.followUp = clipMiddle(
    run.reopened.followUp === null ? text : `${run.reopened.followUp}\n\n${text}`,
    followUpLength,
  );
  if (run.status !== "complete") return;
  run.reopened.commit = run.head;
  run.answer = null;
  run.guards = freshGuards();
  run.status = "paused";
  run.reason = { code: "follow_up", message: "Your message is recorded. Resume to go on." };
  emit(transition, { type: "paused", code: run.reason.code });
}

/** Once a file has changed, the follow-up is a criterion. The turn that changed it counts for the new revision. */
export function promoteFollowUp(transition: Transition): void {
  const { run } = transition;
  if (run.reopened.followUp === null || run.reopened.commit === null || run.head === run.reopened.commit)
    return;
  if (run.todos.revision === run.revision) run.todos.revision += 1;
  beginRevision(transition, withCriterion(run.contract, run.reopened.followUp, run.reopened.commit));
  const text = `Files changed, so your message is now criterion ${run.contract.criteria.at(-1)?.id}.`;
  show(transition, { kind: "step", text });
  emit(transition, { type: "edited" });
}

/** No file changed, so `reply` is an answer, and nothing is claimed for the follow-up. */
export function answerFollowUp(transition: Transition, followUp: string, reply: string): void {
  const { run } = transition;
  show(transition, { kind: "answer", heading: replyNotice, text: reply });
  run.reopened.followUp = null;
  // A rewind to this turn, too, goes on with the checks.
  move(run, "executor_finished");
  const { options } = run;
  const { verdict, evaluation } = run.evidence;
  const fallsShort = !verdict || shortfall(verdict, options.require).length > 0;
  if (fallsShort || evaluation?.verdict !== "met") return;
  run.answer = { text: reply, to: clip(followUp, answerToLength) };
  complete(transition);
}

/** Forgets what held only for the contract before. */
function beginRevision({ run }: Transition, contract: Contract): void {
  run.revision += 1;
  run.contract = contract;
  run.conversation = { ...run.conversation, prompted: [], justification: null, confidence: null };
  run.evidence.challenge = unchallenged();
  run.answer = null;
  run.reopened.followUp = null;
}
