// The words for loose lines and counter-examples, wherever they are shown.
import { code, fitted } from "./columns.ts";
import { grouped } from "./numbers.ts";
import type { Challenge, CounterExample, Lines, LooseLine } from "./verdict.ts";

export const looseMeaning = "A loose line could break, and no test would notice.";

/** Null when there is nothing to count. */
export function heldSentence(lines: Lines | null): string | null {
  if (!lines?.changed) return null;
  const { held, changed, untried } = lines;
  if (untried === changed) return "It is not known whether tests hold the changed lines.";
  const noun = changed === 1 ? "line is" : held === 1 ? "lines is" : "lines are";
  return `${grouped(held)} of ${grouped(changed)} changed ${noun} held by tests.`;
}

export function placeOf({ file, line }: LooseLine): string {
  return code(`${fitted(file, 70)}:${line}`);
}

/** What shows that the line is loose, in a sentence. */
export function looseReason({ why, tried }: LooseLine): string {
  return why === "not-run" ? "No test runs it." : `${tried.replace(/\.$/, "")}, and no test failed.`;
}

/** For a note on the line itself. */
export function looseNote(line: LooseLine): string {
  return `This changed line could break with no test noticing. ${looseReason(line)}`;
}

export function untriedClause({ untried, isExhausted }: Lines): string {
  if (isExhausted)
    return `${grouped(untried)} changed ${untried === 1 ? "line" : "lines"} could not be tried`;
  return `${grouped(untried)} changed ${untried === 1 ? "line was" : "lines were"} not tried`;
}

export function challengeSentence({ tests, counterExamples, mended = [] }: Challenge): string {
  if (tests === 0) return "The Challenger wrote no test that ran.";
  const wrote = `The Challenger wrote ${grouped(tests)} ${tests === 1 ? "test" : "tests"} against the change`;
  const failing = counterExamples.length;
  const caught = mended.length > 0 ? ` The work was mended to pass ${grouped(mended.length)} of them.` : "";
  return `${wrote}, and ${failing > 0 ? grouped(failing) : "none"} ${failing > 1 ? "fail" : "fails"}.${caught}`;
}

export const counterWords: Record<CounterExample["kind"], string> = {
  regression: "passed before and fails now",
  unmet: "fails before and after the change",
};
