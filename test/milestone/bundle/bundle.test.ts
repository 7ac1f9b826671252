import { expect, test } from "vitest";
import { goalOf } from "../../../src/milestone/bundle/goal.ts";
import { markdownSections } from "../../../src/protocol/markdown.ts";
import { ask, doSum, twoTasks } from "./two-tasks.ts";

test("a complete milestone's bundle tells what changed, how that is known, and what is left to a person", async () => {
  const { milestone, repository } = await twoTasks();
  const { branch, tasks } = (await milestone("run", "--json")).json;

  const { stdout } = await milestone("bundle");

  for (const expected of [
    "Ready for review: 2 of 2 tasks verified, with 1 human check",
    "Make sum add, for `@team` `<img` `src=x>.` Fixes `#12`",
    "`sum.js` (modified)",
    `pass at commit \`${tasks[0].verdict.commit.slice(0, 10)}\``,
    "C1 proven: sum gives the right number",
    "`adds two numbers` failed before and passes now",
    "](.assay/verdicts/sum.json)",
    "`R1` (requirement) is version 1, verified (was version 1, approved)",
    "- [ ] The name reads well (`sum`)",
    "No task ran the project's detected check `test`",
    `\`git merge ${branch}\``,
  ])
    expect(stdout).toContain(expected);
  expect(stdout).toMatch(
    /`double`: [1-9]\d+ tokens; peak context [\d,]+ measured, [\d,]+ estimated; cost not reported/,
  );
  expect(JSON.parse(repository.git("show", `${branch}:.assay/verdicts/sum.json`)).outcome).toBe("pass");
  expect((await milestone("bundle", "--json")).json).toEqual({ version: 1, markdown: stdout });

  await milestone("reject", "double", "It is wrong below zero");

  expect((await milestone("bundle")).stdout).toContain(
    "Changed on the branch, but by no verified task: `double.js`",
  );
});

test("an unfinished milestone's bundle starts with what blocks it, and links to no missing verdict", async () => {
  const { milestone } = await twoTasks([...doSum, ask]);
  await milestone("run");

  const { stdout } = await milestone("bundle");

  expect(stdout).toMatch(/Not finished \(blocked\): 1 of 2[\s\S]*Round the result[\s\S]*### What changed/);
  expect(stdout).toContain("Do not merge it yet");
  expect(stdout).not.toContain("verdicts/double.json");
});

test("a huge section is cut to fit a pull request, and the sections after it stay whole", () => {
  const huge = Array.from({ length: 200 }, () => ({ text: "*x* ".repeat(100), depth: 1 }));
  const checks = [{ text: "Human checks" }, { text: "Look at it", depth: 1, checkbox: true }];

  const text = markdownSections([huge, huge, checks], "see the branch");

  expect(text.length).toBeLessThan(65_536);
  expect(text.match(/more entries are left out; see the branch/g)).toHaveLength(2);
  expect(text).toMatch(/### Human checks\n\n- \[ \] Look at it\n$/);
});

test.each([
  ["---\r\ntokens: 5k\r\n---\r\n# Dates\r\nIntro.\r\n## GOAL\r\nParse **weeks**.\r\n", "Parse weeks."],
  ["# Dates\nParse weeks.\n## Acceptance criteria\n- It parses\n", "Parse weeks."],
  ["# Dates\n## Notes\nNot the goal.\n", null],
])("the goal of %j is %j", (plan, goal) => {
  expect(goalOf(plan)).toBe(goal);
});
