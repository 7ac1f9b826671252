import type { Contract } from "../../contract/contract.ts";
import { withCriterion } from "../../contract/revise.ts";
import { clip, clipMiddle } from "../../platform/text.ts";
import { replyNotice } from "../../protocol/run.ts";
import { shortfall } from "../../verifier/evaluator/judge.ts";
import { freshGuards } from "./state.ts";
import { complete, emit, move, show, type Transition } from "./transition.ts";

// A message to a complete run may be a question or a request. What the Executor does with it tells which.

const followUpLength = 60_000;
const answerToLength = 1000;

/** Reopens a complete run, paused, or adds to the follow-up that is open. The verdict stands meanwhile. */
export function takeFollowUp(transition: Transition, text: string): void {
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
  show(transition, { kind: "step", text: replyNotice });
  show(transition, { kind: "prose", text: reply });
  run.reopened.followUp = null;
  // A rewind to this turn, too, goes on with the checks.
  move(run, "executor_finished");
  const { options } = run;
  const { verdict, evaluation } = run.evidence;
  const fallsShort = !verdict || (options.require !== null && shortfall(verdict, options.require).length > 0);
  if (fallsShort || evaluation?.verdict !== "met") return;
  run.answer = { text: reply, to: clip(followUp, answerToLength) };
  complete(transition);
}

/** Forgets what held only for the contract before. */
export function beginRevision({ run }: Transition, contract: Contract): void {
  run.revision += 1;
  run.contract = contract;
  run.conversation = { ...run.conversation, prompted: [], justification: null, confidence: null };
  run.answer = null;
  run.reopened.followUp = null;
}
