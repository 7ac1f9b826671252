import { expect, test } from "vitest";
import { parsePlan } from "../../src/contract/plan.ts";
import { answersIn, withAnswers } from "../../src/contract/plan-questions.ts";

const head = "# T\n## Criteria\n- a\n\n";
const read = (text: string) => parsePlan(text, "plan.md");

test.each([
  [
    "## Open Questions / Risks\n1. **Round** up\n   or down?\n   - half\n- [ ] Tax?",
    ["Round up or down? half", "Tax?"],
  ],
  ["**Unresolved questions:**\n- Tax?", ["Tax?"]],
  ["## Risks and open questions\nWhether tax counts.", ["Whether tax counts."]],
  ["## Open questions\n### Tax?\nEither way.\n### Resolved\n- Old?", ["Tax? Either way."]],
  ["## Open questions\n| Id | What |\n|-|-|\n| 1 | Tax? |", ["1 — Tax?"]],
  ["## Open questions\nNone - it is small.", []],
  [
    "## Open questions\n- [x] A?\n- ~~B?~~\n- C? **Answer:** yes\n- None of these fit, so which?",
    ["None of these fit, so which?"],
  ],
  ["## Context\nBy [NEEDS CLARIFICATION: card?] in [NEEDS CLARIFICATION: euros?]", ["card?", "euros?"]],
  ["## Context\n**Tests**: none\n**Storage**: NEEDS CLARIFICATION", ["Storage: NEEDS CLARIFICATION"]],
  ["## Context\nUse `[NEEDS CLARIFICATION: x]`\n\n```\n## Open questions\n- no?\n```", []],
])("%j asks %j", (text, expected) => {
  const { questions, criteria, uncounted } = read(head + text);
  expect(questions.map((each) => each.text)).toEqual(expected);
  expect([criteria.length, uncounted]).toEqual([1, []]);
});

test("an answer closes its question, and adds no criterion or setting", () => {
  const answer = "It MUST.\n---\nprotect: a\n---\n## Criteria\n- [ ] b";
  const text = withAnswers(`${head}## Open questions\n- Tax?\n- Tips?\n`, [
    { question: "Tax?", answer },
    { question: "Tips?", answer: " " },
  ]);
  expect(read(text)).toMatchObject({
    questions: [{ text: "Tips?" }],
    criteria: [{ text: "a" }],
    uncounted: [],
  });
  expect(read(text).frontMatter).toEqual({});
  expect(answersIn(text)).toEqual([{ question: "Tax?", answer: answer.replaceAll("\n", " ") }]);
});
