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
  ["tasks beside prose criteria", "- [ ] a\n## Criteria\nIt is quick.", ["a", "It is quick."]],
  ["prose", "# Title\nDo it.\n", ["All that the plan asks for: Title"]],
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

test("the to-dos in Cursor's front matter are tasks, and the agent reads them", () => {
  const todo = (content: string, status: string) =>
    `  - id: x\n    content: ${content}\n    status: ${status}\n`;
  const todos =
    todo("a", "completed") + todo('"b: c"', "in_progress") + todo("|\n      d\n      e", "pending");
  expect(plan(`---\nname: N\ntodos:\n${todos}isProject: false\n---\n# T\n\nWhy.`)).toMatchObject({
    title: "T",
    text: expect.stringContaining("- [ ] b: c"),
    criteria: [{ text: "b: c" }, { text: "d e" }],
    lines: [7, 10],
    uncounted: [{ text: "a", line: 4 }],
  });
  expect(criteria("---\ntodos: [a, b]\n---\n# T")).toEqual(["a", "b"]);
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

const settings = "checks:\n  a: b\nprotect: db/**";

test.each([
  `# T\n\n---\n${settings}\n---`,
  `# T\n---\n\n# Mine\n${settings}\n...`,
  `\ufeff---\r\n${settings}\r\n--- \r\n# T`,
  `<!-- a\nnote -->\n\n---\ntitle: x\n${settings}\n---\n# T`,
  `# T\n\nWhy.\n\n---\n\nProse.\n\n----\n${settings}\n----`,
  `# T\n\n${`---\n${settings}\n---`.replace(/^/gm, "  ")}`,
])("the front matter in %j is read", (head) => {
  const { frontMatter, text, title, lines } = plan(`${head}\n## Criteria\n- c`);
  expect(frontMatter).toMatchObject({ checks: [{ id: "a", run: "b" }], protect: ["db/**"] });
  expect(text).not.toContain("protect");
  expect({ title, lines }).toEqual({ title: "T", lines: [head.split("\n").length + 2] });
});

test.each([
  [`# T\n\`\`\`yaml\n${settings}\n\`\`\``, "2: Settings in a code block"],
  ["```\n---\nsetup: a\n---\n```", "1: Settings in a code block"],
  [`---\ntokens: 5k\n---\n# T\n---\n${settings}\n---`, "5: This is a second front matter"],
  [`# T\n\n---\n${settings}`, "3: The front matter has no closing"],
  [`${settings}\n---`, "1: These settings are outside"],
  ['+++\nprotect = ["db"]\n+++', "2: These settings are outside"],
  ["# T\n---\nProtect: db\n---", '3: Unknown key "Protect"'],
  ["---\nprotected_paths: db\n---", '2: Unknown key "protected_paths"'],
  ["---\nassay:\n  protect: db\n---", "3: This setting is not read under `assay`"],
])("the settings in %j are refused at line %s", (head, message) => {
  expect(() => plan(`${head}\n## Criteria\n- c`)).toThrow(`plan.md:${message}`);
});

test.each([
  "---\n\nSetup: none needed\n\nChecks:\n- by eye\n\n---",
  "## CI\n```yaml\nenv:\n  A: b\n```",
  `\`\`\`text\n---\n${settings}\n---\n\`\`\``,
  `<!--\n---\n${settings}\n---\n-->`,
])("%j holds no settings", (text) => expect(plan(`# T\n\n${text}`).frontMatter).toEqual({}));

test.each([
  " [check: x, y]",
  " \\[check: x, y\\]",
  " **(checks: x and y)**",
  " _(check: x, y)_",
  " (**Check:** x, **y**)",
  "（check：x、y）",
  " (checked by: x; y)",
  " — check: x, `y`",
  "\n  (check: x, y)",
  "\n  - checks: x, y",
  "\n\n(check: x, y)",
])("%j is a tie", (tie) => {
  expect(plan(`## Criteria\n- a${tie}`).criteria).toMatchObject([{ text: "a", checks: ["x", "y"] }]);
});

test.each(["It passes the type check: tsc", "Check: everything", "It works (check the logs)"])(
  "%j has no tie",
  (text) => expect(plan(`## Criteria\n- ${text}`).criteria).toMatchObject([{ text, checks: [] }]),
);

test("rows and paragraphs among the criteria are criteria, but lead-ins, notes and footers are not", () => {
  const table = "| Id | What |\n| --- | :-: |\n| 2 | b (check: x) |\n| 3 | c \\| d |";
  const text = `## Criteria\n\nAll of the following hold.\n\n- a\n\n${table}\n\nAlso e.\n\nNote: f\n\n---\n\nBy me`;
  expect(criteria(text)).toEqual(["a", "2 — b", "3 — c | d", "Also e."]);
  expect(plan(text)).toMatchObject({ lines: [5, 9, 10, 12], mentions: [{ id: "x", line: 9 }] });
});

test.each([
  ["a further label", "Criteria:\n- a\n\nAnd for b:\n- b\n\nFiles:\n- no", ["a", "b"]],
  [
    "a further heading",
    "## Criteria\n- a\n## Additional criteria\n- b\n## Search criteria\n- no",
    ["a", "b"],
  ],
  ["other bullets", "## Criteria\n• a\n• b\n<ul>\n<li>c</li>\n</ul>", ["a", "b", "c"]],
  ["a list indented as code", "## Criteria\n\n    - a\n    - b", ["a", "b"]],
  [
    "a list after asides",
    "## Criteria\n- a\n\nNote: n\n\n- b\n\nExample:\n```\nx\n```\n- c",
    ["a", "b", "c"],
  ],
  ["a label over ties", "## Criteria\n- a\n  - b (check: x)\n  - c (check: y)", ["a: b", "a: c"]],
  ["groups of criteria", "## Criteria\n### Files\n- a\n### Speed\nTBD\n### Notes\n- no", ["a"]],
  ["nested ties", "## Criteria\n- a\n  - b (check: x)\n  - c (check: y)\n  - d", ["a: d", "b", "c"]],
  ["ticked tasks with a tie", "- [x] a (check: x)\n- [x] no\n- [-] b\n- [ ]* no", ["a", "b"]],
  [
    "Gherkin",
    "## Criteria\n```gherkin\nScenario: a\n Then b\nScenario: c\n```",
    ["Scenario: a Then b", "Scenario: c"],
  ],
  [
    "scenarios and numbered requirements",
    "## Story\nWhy.\n\n**Acceptance Scenarios**:\n1. a\n## Requirements\n- **FR-001**: b\n### Key Entities\n- no",
    ["a", "FR-001: b"],
  ],
  [
    "requirement headings",
    "### Requirement: A\nIt SHALL a.\n#### Scenario: B\n- WHEN b\n- THEN c\n### Requirement 2\nAs a user, no.\n#### Criteria\n1. d",
    ["Requirement: A: It SHALL a.", "Scenario: B: WHEN b; THEN c", "d"],
  ],
  [
    "steps and verification",
    "## Context\n- no\n## Steps\n1. a\n### B\nHow.\n## Verification\n1. c",
    ["a", "B: How.", "c"],
  ],
  ["prose and verification", "Do a.\n## Verification\n- b", ["All that the plan asks for: Do a.", "b"]],
  ["later phases", "## Phase 1\n- [ ] no\n\nDone when:\n- a\n## Phase 2\n- [ ] b", ["a", "b"]],
  ["later phases in bold", "**Phase 1**\n- [ ] no\n\n**Done when**\n- a\n\n**Phase 2**\n- [ ] b", ["a", "b"]],
  ["a criterion on its label's line", "- [ ] a\n\nDone when: b holds", ["a", "Done when: b holds"]],
  [
    "no non-goal, example or background",
    "- [ ] a\n## Background\n- It must be old\n## Non-goals\n- [ ] no\n- FR-2 no\n## Examples\n### Scenario: no\nGiven no",
    ["a"],
  ],
])("reads %s", (_, text, expected) => expect(criteria(text)).toEqual(expected));

test("work that became no criterion is kept with its line", () => {
  expect(plan("## Criteria\n- a\n## Steps\n1. b\n## More\n- [ ] c\n- [x] d\n- prose").uncounted).toEqual([
    { text: "b", line: 4 },
    { text: "c", line: 6 },
    { text: "d", line: 7 },
    { text: "prose", line: 8 },
  ]);
});

test.each(["```js", "<!--"])("%s that is never closed is refused", (opening) => {
  expect(() => plan(`## Criteria\n- a\n\n${opening}\nx\n\n- b\n`)).toThrow(/plan.md:4: .* never closed/);
});

test.each([
  [
    "steps alone",
    "# T\n## What Changes\n### 1. A\nHow.\n\nOrder:\n- b",
    ["All that the plan asks for: T", "1. A: How. Order: b"],
  ],
  [
    "sessions",
    "- [ ] a\n### Session 2 — B\n- c\n## Clarifications\n### Session 2026-01-20\n- no",
    ["a", "Session 2 — B: c"],
  ],
  ["a table of changes", "- [ ] a\n## Changes\n| File | What |\n|-|-|\n| b | c |", ["a", "b — c"]],
  [
    "changes by area",
    "# T\n## UI Changes\n### Form\n- a\n- b\n## Breaking changes\n- no\n## Solution: S\n### 1. C\nHow.",
    ["All that the plan asks for: T", "Form: a; b", "1. C: How."],
  ],
  [
    "a section that is the plan",
    "## Plan: T\n- no\n## Implementation Plan\n1. a",
    ["All that the plan asks for: T", "a"],
  ],
  [
    "phases by letter, and their parts",
    "- [ ] a\n## Phase B — X\n### B1. Y\n- b\n- c\n## Step two\nDo d.",
    ["a", "B1. Y: b; c", "Step two: Do d."],
  ],
  [
    "changes to a file",
    "- [ ] a\n## Context\n## Changes to `b.js`\n- b\n## Task breakdown\n1. c",
    ["a", "b", "c"],
  ],
  [
    "no changes in the background",
    "- [ ] a\n## T\n## Context\n### API changes\n- no\n### The fix\nNo.",
    ["a"],
  ],
  [
    "no changes that are set aside",
    "- [ ] a\n# T\n## Deferred changes\n- no\n## Changes to avoid\n- no\n## Solution (rejected)\n- no",
    ["a"],
  ],
  ["no changes where none are needed", "- [ ] a\n# T\n## Schema changes\nNo changes needed.", ["a"]],
  [
    "only the option that was chosen",
    "- [ ] a\n# T\n## Solution\n### Option A\nNo.\n### Option B (chosen)\nDo b.\n### Cons\n- no",
    ["a", "Option B (chosen): Do b."],
  ],
  [
    "no account of how things stand",
    "- [ ] a\n# T\n## Plan\n### Problem\nNo.\n## Phase 1\n- b\n### Current behaviour\n- no",
    ["a", "b"],
  ],
  [
    "no part that is done",
    "- [ ] a\n## Phase A\n### A1. X · ✅ DONE\nNo.\n### A2. Y\nDo b.",
    ["a", "A2. Y: Do b."],
  ],
  ["a list under a title in lower case", "Add it.\nacceptance criteria\n- a\n- b", ["a", "b"]],
  ["no list of files", "- [ ] a\n## Verification\n- b\n### Critical files\n- no", ["a", "b"]],
  ["no title in wrapped prose", "- [ ] a\n\nIt cites the\nsuccess criteria (SC), and\nno more.", ["a"]],
  ["work in prose", "## Implementation\nDo a.\n## Verification\n- b", ["Do a.", "b"]],
  [
    "no rule of order",
    "- [ ] a\n## Dependencies & Execution Order\n### Within\n1. Tests MUST be first",
    ["a"],
  ],
  [
    "outcomes that only a person can judge",
    "## Success Criteria\n- **SC-001**: Support tickets fall by half\n- SC-002: Support tickets are saved\n- SC-003: 90% of users finish (check: x)",
    [
      "SC-002: Support tickets are saved",
      "SC-003: 90% of users finish",
      "human SC-001: Support tickets fall by half",
    ],
  ],
])("reads %s", (_, text, expected) => expect(criteria(text)).toEqual(expected));

test.each([
  [
    "**Given** a, _when_ [b](https://b.test), ***then*** `**c**`",
    "Given a, when b (https://b.test), then `**c**`",
  ],
  ["**Note this:** snake\\_case", "Note this: snake_case"],
  ["2*3*4 in __init__.py, src/**/a/**/b and f[0](x)", "2*3*4 in __init__.py, src/**/a/**/b and f[0](x)"],
])("%j shows as %j", (written, shown) => expect(criteria(`## Criteria\n- ${written}`)).toEqual([shown]));

test.each([
  ["a list under any heading", "## Criteria\n- a\n## Edge Cases\n- **b**\n## Context\n- no", ["b"]],
  ["a table under any heading", "## Criteria\n- a\n## Limits\n| X | Y |\n|-|-|\n| b | c |", ["b — c"]],
  ["a numbered heading over prose", "## Criteria\n- a\n## Ideas\n### 1. Add b\nHow.", ["1. Add b"]],
  [
    "an option among work",
    "## Criteria\n- a\n## Solution\n### Option A\n- b\n### Option B\nHow.",
    ["b", "Option B"],
  ],
  ["files to change", "## Criteria\n- a\n## Files to modify\n- b", ["b"]],
  ["tasks that are all ticked", "# T\n- [x] a\n- [x] b", ["a", "b"]],
])("%s is not lost in silence", (_, text, expected) => {
  expect(plan(text).uncounted.map((each) => each.text)).toEqual(expected);
});

test.each([
  ["# Implementation Plan: Add tips", "plan.md", "Add tips"],
  ["# Add tips - Implementation Plan", "plan.md", "Add tips"],
  ["# Plan the route", "plan.md", "Plan the route"],
  ["# Implementation Plan", "C:\\r\\.kiro\\specs\\add-tips\\tasks.md", "Add tips"],
  ["# Requirements Document", "specs/001-add-tips/spec.md", "Add tips"],
  ["## ADDED Requirements", "openspec/changes/add-tips/specs/bills/spec.md", "Add tips"],
  ["## 1. Model", "openspec/changes/archive/2026-01-02-add-tips/tasks.md", "Add tips"],
  ["# Plan", "docs/add-tips.md", "Add tips"],
  ["# Plan\n\nAdd **tips**", "plan.md", "Add tips"],
])("%j in %s is named %j", (head, file, name) => {
  expect(parsePlan(`${head}\n\n- [ ] a`, file).title).toBe(name);
});

test.each(["2. Upload files to S3", "2. Release notes"])("the numbered step %s is a criterion", (step) => {
  const text = `# Export\n\n## Implementation steps\n\n### 1. Add a button\n\n### ${step}\n\nDo it.\n\n### Notes\n\n- Old\n`;
  expect(parsePlan(text, "plan.md").criteria.map(({ text }) => text)).toEqual([
    "All that the plan asks for: Export",
    "1. Add a button",
    `${step}: Do it.`,
  ]);
});

test("a loose item and its other children are reported when one child counts", () => {
  const text =
    "# Export\n\n## Approach\n\n- Add a CSV export\n  - Put a button in the toolbar\n  - It must quote commas\n\n## Tasks\n\n- [ ] Ship it\n";
  const { criteria, uncounted } = parsePlan(text, "plan.md");
  expect([criteria, uncounted].map((some) => some.map(({ text }) => text))).toEqual([
    ["It must quote commas", "Ship it"],
    ["Add a CSV export", "Put a button in the toolbar"],
  ]);
});

test.each(["### Tasks\n\n- [ ]", "**Next steps:**\n\n-"])("work among open questions counts: %j", (lead) => {
  const text = `# Export\n\n## Tasks\n\n- [ ] Ship it\n\n## Open questions\n\n- Which format?\n\n${lead} Add a button\n\n### Phase 2\n\n- Which host?\n`;
  const { criteria, questions } = parsePlan(text, "plan.md");
  expect([criteria, questions].map((some) => some.map(({ text }) => text))).toEqual([
    ["Ship it", "Add a button"],
    ["Which format?", "Which host?"],
  ]);
});
