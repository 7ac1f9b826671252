import { oneLine } from "../platform/text.ts";
import type { PlanAnswer } from "../protocol/planning.ts";
import type { Passage } from "./plan-outline.ts";
import { withoutMarkup } from "./plan-words.ts";

const nothing = /^(?:none|n\/a|nothing|no (?:\w+ )?questions)\b(?![^?]*\?)/i;
const settled =
  /^~~|^\W*(?:resolved|answered|decided)\W*[:\]—-]|(?:\b(?:answer|resolved|decided)|→ A):\s*(?!tbd)\w/i;
/** Spec Kit's markers. A code span is matched too, so that one quoted there is left alone. */
const marker = /`[^`]*`|\[NEEDS CLARIFICATION(?::([^\]]+))?\]|: NEEDS CLARIFICATION\b/g;
const answersHeading = "## Answers from the Owner";

/** Those that neither the plan nor the Owner has answered. `listed` stand under a heading for questions. */
export function openQuestions(listed: Passage[], passages: Passage[], text: string): Passage[] {
  const answered = new Set(answersIn(text).map(({ question }) => question));
  const lines = new Set(listed.map(({ line }) => line));
  const others = passages.filter((each) => !lines.has(each.line) && !each.text.startsWith("Question: "));
  const questions = [...listed, ...others.flatMap(markedIn)]
    .map(({ text, line }) => ({ text: withoutMarkup(oneLine(text)), line }))
    .filter(({ text }) => text && !nothing.test(text) && !settled.test(text) && !answered.has(text))
    .sort((a, b) => a.line - b.line);
  return questions.filter(({ text }, index) => questions.findIndex((each) => each.text === text) === index);
}

function markedIn({ text, line }: Passage): Passage[] {
  return [...text.matchAll(marker)].flatMap(({ 0: match, 1: question, index }) => {
    if (match.startsWith("`")) return [];
    const row = text.slice(0, index).split("\n").length - 1;
    return { text: question ?? text.split("\n")[row] ?? "", line: line + row };
  });
}

/** The answers become part of the frozen text, so whoever reads the plan reads them. A blank one is left out. */
export function withAnswers(text: string, answers: PlanAnswer[]): string {
  const items = answers
    .filter(({ answer }) => answer.trim())
    .map(({ question, answer }) => `- Question: ${oneLine(question)}\n  Answer: ${oneLine(answer)}\n`);
  return items.length > 0 ? `${text.trimEnd()}\n\n${answersHeading}\n\n${items.join("")}` : text;
}

export function answersIn(text: string): PlanAnswer[] {
  const section = text.split(`\n${answersHeading}\n`).slice(1).join("\n");
  return [...section.matchAll(/^- Question: (.*)\n {2}Answer: (.*)/gm)].map(
    ([, question = "", answer = ""]) => ({ question, answer }),
  );
}
