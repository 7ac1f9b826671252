import { AssayError } from "../protocol/errors.ts";
import type { PlanAnswer } from "../protocol/planning.ts";
import type { Flags } from "./flags.ts";
import { chosenProject } from "./open.ts";
import { canAsk, dropTypeAhead, isInBackground, remark, typedLine } from "./terminal.ts";

/** From the flags, and then from the terminal. The start is refused for a question that gets no entry. */
export async function answersTo(path: string, flags: Flags, signal: AbortSignal): Promise<PlanAnswer[]> {
  const questions = await (await chosenProject(flags)).plans.questions(path);
  const { answer: given = [], leaveOpen, json } = flags;
  if (given.length > questions.length) {
    throw new AssayError(
      "usage",
      `There are more answers (${given.length}) than open questions in the plan (${questions.length}).`,
      "Give one --answer for each question that `assay plan --review` lists.",
    );
  }
  const answers: PlanAnswer[] = [];
  for (const [index, question] of questions.entries()) {
    let answer = given[index] ?? (leaveOpen ? "" : null);
    if (answer === null) {
      if (json || !process.stdout.isTTY || !canAsk() || (await isInBackground())) break;
      if (index === given.length) await dropTypeAhead();
      remark([
        { text: `Open question ${index + 1} of ${questions.length}: ${question}`, tone: "attention" },
        { text: "Type your answer, or press Enter to leave it open.", tone: "muted" },
      ]);
      answer = await typedLine("> ", signal);
      signal.throwIfAborted();
    }
    answers.push({ question, answer });
  }
  return answers;
}
