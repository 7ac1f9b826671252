import type { TurnEnd } from "../../executor/executor.ts";
import { clip } from "../../platform/text.ts";
import { answerLength } from "../../protocol/run.ts";
import { askAboutCommand, askPermission } from "./approvals.ts";
import { onRefusal } from "./budget.ts";
import { askAboutDispute, disputable, namedIn } from "./challenge.ts";
import { splitAnswer } from "./commit-message.ts";
import { countStall, onFailure, sendBack } from "./guards.ts";
import { prompts } from "./prompts.ts";
import { freshGuards, type Run } from "./state.ts";
import { answerFollowUp } from "./steering.ts";
import { askIfStuck, objectionToCompletion } from "./todos.ts";
import { ask, complete, halt, move, show, type Transition, tell } from "./transition.ts";

const justificationLength = 2000;

export function onTurnEnd(transition: Transition, end: TurnEnd, leftFailing = false): void {
  const { run } = transition;
  if (end.kind === "failure") return onFailure(transition, end);
  if (end.kind === "refusal") return onRefusal(transition, end);
  if (end.kind === "aborted") return onAborted(transition);
  if (end.kind === "broke") return halt(transition, "paused", end.reason);

  run.guards = { ...freshGuards(), stalls: run.guards.stalls, turns: run.guards.turns + 1 };
  switch (end.kind) {
    case "replied":
      return onClosing(transition, end.text, leftFailing);
    case "claimed":
      // A mere reply to a follow-up says nothing of the work.
      if (run.reopened.followUp === null) run.conversation.confidence = end.confidence;
      return onClosing(transition, end.text, leftFailing);
    case "asked": {
      const disputed = namedIn(end.question, disputable(run));
      if (disputed.length > 0) return askAboutDispute(transition, disputed, end.question);
      return ask(transition, "executor_asked", {
        category: end.category,
        message: end.question,
        choices: end.choices.slice(0, 10).map((choice) => clip(choice, 300)),
      });
    }
    case "needs_permission":
      return askPermission(transition, end.grants, end.call);
    case "needs_approval":
      return askAboutCommand(transition, end.command);
    case "looped":
      tell(transition, prompts.looped);
      return countStall(transition);
    case "exhausted":
      return sendBack(transition, prompts.exhausted, null);
    default:
      end satisfies never;
  }
}

/** The Executor believes that it has finished. Its words are shown only when they close nothing. */
function onClosing(transition: Transition, said: string, leftFailing: boolean): void {
  const { run } = transition;
  const prose = run.policy.writesAnswer ? said : takeSubject(run, said);
  if (run.conflicts.length > 0) return sendBack(transition, prompts.unresolved(run.conflicts), run.conflicts);
  const objection = objectionToCompletion(run);
  if (objection === null && run.reopened.followUp !== null) {
    if (prose.trim())
      return answerFollowUp(transition, run.reopened.followUp, clip(prose.trim(), answerLength));
    return move(run, "reply_owed");
  }
  if (objection === null) {
    if (run.conversation.justifying) keepJustification(run, prose.trim());
    run.conversation.justifying = false;
    move(run, "executor_finished");
    if (leftFailing && disputable(run).length > 0) return askAboutDispute(transition, disputable(run), prose);
    return show(transition, { kind: "step", text: "The agent says it has finished. Checking." });
  }
  if (prose.trim()) show(transition, { kind: "prose", text: prose.trim() });
  if (!askIfStuck(transition)) sendBack(transition, prompts.carryOn(objection), null);
}

/** Each finding is asked about once, so what was said of the earlier ones stays. */
function keepJustification({ conversation }: Run, text: string): void {
  const parts = [...new Set([conversation.justification, text])].flatMap((part) => part || []);
  conversation.justification =
    parts.map((part) => clip(part, justificationLength / parts.length)).join("\n\n") || null;
}

/** A proposal stands until the next, since a task's work is moved onto each new tip without a turn. */
function takeSubject(run: Run, said: string): string {
  const { answer, subjects } = splitAnswer(run, said);
  if (subjects.length > 0) run.subjects = subjects;
  return answer;
}

/** The verdict is accepted already, so whatever goes wrong here, only the answer is tried again. */
export function onAnswerEnd(transition: Transition, end: TurnEnd): void {
  const { run } = transition;
  if (end.kind === "failure") return onFailure(transition, end, { retry: false });
  if (end.kind === "refusal") return onRefusal(transition, end);
  if (end.kind === "aborted") return onAborted(transition);
  if (end.kind === "broke") return halt(transition, "paused", end.reason);

  const { answer, subjects } = splitAnswer(run, end.kind === "replied" ? end.text : "");
  if (!answer) {
    const message = "The work is accepted, but the model gave no final answer. Resume to ask again.";
    return halt(transition, "paused", { code: "no_answer", message });
  }
  if (run.reopened.followUp !== null)
    return answerFollowUp(transition, run.reopened.followUp, clip(answer, answerLength));
  run.subjects = subjects;
  run.answer = { text: clip(answer, answerLength), to: null };
  show(transition, { kind: "answer", heading: "Final answer:", text: run.answer.text });
  complete(transition);
}

function onAborted(transition: Transition): void {
  halt(transition, "paused", { code: "aborted", message: "The turn was aborted. Resume to go on." });
}
