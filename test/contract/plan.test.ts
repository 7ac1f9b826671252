import { expect, test } from "vitest";
import { parsePlan } from "../../src/contract/plan.ts";

const plan = (text: string) => parsePlan(text, "plan.md");
const criteria = (text: string) =>
  plan(text).criteria.map(({ text, human }) => (human ? `human ${text}` : text));

test.each([
  "# ACCEPTANCE CRITERIA",
  "###### 3. ✅ Acceptance criteria (must hold):",
  "Acceptance Criteria\n---",
  "**Acceptance criteria**",
  "Some prose.\n**Acceptance criteria:**",
  "Acceptance criteria:\nAll of these hold:",
  "## Definition of Done",
  "## 受け入れ基準",
])("%j heads the criteria", (heading) => {
  expect(criteria(`- [ ] step\n\n${heading}\n1. a\n2. [x] é\n\n# Design\n- other`)).toEqual(["a", "é"]);
});

test.each([
  ["several sections", "## Criteria\n- a\n### More\n- b\n## X\n- no\n## Criteria\n- c", ["a", "b", "c"]],
  ["nested detail", "## Criteria\n- a:\n  - `b`\n  - c\n- d\n  e", ["a: `b`; c", "d e"]],
  ["labels with no blank line", "Criteria:\n- a\nHuman checks:\n- b\nLater:\n- c", ["a", "human b"]],
  ["a title as an item", "- Acceptance criteria:\n  - a\n  - b\n- other", ["a", "b"]],
  ["what is out of scope", "## Criteria\n- a\n\n**Out of scope**\n- b", ["a"]],
  [
    "code and comments",
    "## Criteria\n- a <!-- (check: x) -->\n\n```\nHuman checks:\n- no\n```\n<!--\n- no\n-->\n- b",
    ["a", "b"],
  ],
  ["tasks", "- [ ] a\n  - how\n  - [ ] b\n- [x] done\n  - [ ] c\n- note", ["a: how", "b", "c"]],
  ["human tasks", "## Human checks\n- [ ] look\n## Work\n- [ ] a", ["a", "human look"]],
  ["prose", "# Title\nDo it.\n", ["# Title\nDo it."]],
  ["an opening rule", "---\n- [ ] a\n\n---\n", ["a"]],
])("reads %s", (_, text, expected) => expect(criteria(text)).toEqual(expected));

test("ties leave the text, unless they are quoted as code", () => {
  const text = "## Criteria\n- a (Check: x, `y`; preserves: z).\n- prints `(check: no)`";
  expect(plan(text).criteria).toMatchObject([
    { text: "a.", checks: ["x", "y"], preserves: ["z"] },
    { text: "prints `(check: no)`", checks: [] },
  ]);
});

test("front matter may hold other tools' keys", () => {
  const { frontMatter, text, title } = plan(
    "---\ntitle: T\nproject: P\nbranch: b\ntokens: 50k\n---\n# Go `now`",
  );
  expect({ frontMatter, text, title }).toEqual({
    frontMatter: { tokens: 50_000 },
    text: "# Go `now`",
    title: "Go now",
  });
});

test.each([
  [
    "\n---\ntitle: T\nmay-change: a\n---\nx",
    'plan.md:4: Unknown key "may-change". Did you mean `may_change`?',
  ],
  [`a\n${">".repeat(100)}`, "plan.md:2: This is nested too deeply"],
  ["---\nmodel: a/b\n---\nx", "plan.md:2: `model` cannot be set"],
  ["---\nchecks:\n  a: b\n# Title", "no closing"],
  ["---\ntokens: 5k\n---\n", "is empty"],
])("%j is refused with %j", (text, message) => expect(() => plan(text)).toThrow(message));
