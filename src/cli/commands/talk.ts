import type { Answered, Lane, RunChoices } from "../../protocol/engine.ts";
import { AssayError, describeError } from "../../protocol/errors.ts";
import { grouped } from "../../protocol/numbers.ts";
import type { Line } from "../../protocol/receipt.ts";
import type { Question, Steering } from "../../protocol/run.ts";
import { type Flags, runChoices } from "../flags.ts";
import { chosenLane } from "../open.ts";
import { follow, withProgress } from "../progress.ts";
import { done, interruptible, type Result } from "../result.ts";
import { costSuffix, quoted } from "../run-text.ts";
import { dropTypeAhead, isYes, remark, typedLine } from "../terminal.ts";

export function ask(flags: Flags, question: string): Promise<Result> {
  return interruptible(async (signal) => {
    const answered = await askShowing(await chosenLane(flags), question, runChoices(flags), signal);
    return done(answered, answeredLines(answered));
  });
}

function askShowing(
  lane: Lane,
  question: string,
  choices: RunChoices,
  signal: AbortSignal,
): Promise<Answered> {
  return withProgress((progress) => {
    progress.show("Asking");
    return lane.ask(question, choices, { signal, onActivity: follow(progress).onActivity });
  });
}

function answeredLines({ answer, notice, usage }: Answered): Line[] {
  const used = `Used: ${grouped(usage.tokens)} tokens · requests ${usage.requests}${costSuffix(usage)}`;
  return [{ text: quoted(answer) }, { text: notice, tone: "muted" }, { text: used, tone: "muted" }];
}

/** Takes the answer to a run's question at the terminal. Null when it is left for later, or given elsewhere. */
export async function offerToAnswer(
  lane: Lane,
  question: Question,
  signal: AbortSignal,
): Promise<Steering | null> {
  const gone = new AbortController();
  const isPending = () => {
    try {
      return lane.status()?.question?.id === question.id;
    } catch {
      // Whatever reads the lane next says what is wrong with it.
      return false;
    }
  };
  const stopWatching = lane.watch(() => isPending() || gone.abort());
  try {
    await dropTypeAhead();
    const answer = await takeAnswer(lane, question, AbortSignal.any([signal, gone.signal]));
    if (isPending()) return signal.aborted ? null : answer;
    remark([{ text: "\nThe question has been settled in another window or terminal." }]);
    return null;
  } finally {
    stopWatching();
  }
}

async function takeAnswer(lane: Lane, question: Question, signal: AbortSignal): Promise<Steering | null> {
  const { id: questionId, category, choices } = question;
  const isApproval = category === "approval";
  const offer = isApproval
    ? "Approve? Type y or n"
    : `Type your answer${choices.length > 0 ? " or a choice's number" : ""}`;
  remark([
    { text: `${offer}. Start with ? to ask the agent something first. Enter leaves it for later.` },
    ...(isApproval ? [] : choices.map((choice, index) => ({ text: `${index + 1}. ${choice}`, depth: 1 }))),
  ]);
  while (!signal.aborted) {
    const typed = await typedLine("> ", signal);
    if (!typed) return null;
    if (typed.startsWith("?")) remark(await asideLines(lane, typed.slice(1), signal));
    else if (!isApproval) return { type: "say", text: choiceIn(typed, choices) };
    else if (isYes(typed)) return { type: "approve", questionId };
    else if (/^no?$/i.test(typed)) {
      const why = await typedLine("Why not? The agent is told: ", signal);
      return { type: "reject", questionId, why: why || "No reason was given." };
    } else remark([{ text: "Type y or n." }]);
  }
  return null;
}

/** A number that is itself a choice means that choice, and not the one in that place. */
export function choiceIn(typed: string, choices: string[]): string {
  if (choices.includes(typed) || !/^\d+$/.test(typed)) return typed;
  return choices[Number(typed) - 1] ?? typed;
}

/** A question that fails leaves the offer open. */
async function asideLines(lane: Lane, question: string, signal: AbortSignal): Promise<Line[]> {
  try {
    return answeredLines(await askShowing(lane, question, {}, signal));
  } catch (error) {
    if (signal.aborted) return [];
    if (!(error instanceof AssayError)) throw error;
    return [{ text: describeError(error), tone: "bad" }];
  }
}
