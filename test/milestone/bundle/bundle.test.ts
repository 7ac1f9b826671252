import { expect, test } from "vitest";
import { stringify } from "yaml";
import { goalOf } from "../../../src/milestone/bundle/bundle.ts";
import { markdownSections } from "../../../src/protocol/markdown.ts";
import { example } from "../../support/challenge.ts";
import { dismiss, handIn, say, write } from "../../support/model-server.ts";
import { brokenSum } from "../../support/repository.ts";
import { jargon } from "../../support/words.ts";
import { finish, milestoneScene, packet } from "../scene.ts";

test("its commands merge the branch, also when the packets were never committed", async () => {
  const { owner, milestones, run } = await milestoneScene([packet("a")], { a: finish("a") });
  await run();

  for (const [, words] of (await milestones.bundle()).matchAll(/`git ((?:stash|merge) [^`]+)`/g))
    owner.git(...words.split(" "));

  expect(owner.read("a.txt")).toBe("done\n");
  expect(await milestones.bundle()).not.toContain("git stash");
});

test("a project's check that was red from the start is a known gap, even if it shares its command with a task's", async () => {
  const command = "grep -q done a.txt";
  const checks = { same: command, green: "true", elsewhere: { run: command, cwd: "lib" } };
  const { owner, milestones, run } = await milestoneScene([packet("a")], { a: finish("a") });
  owner.commit({ ".assay/config.yaml": stringify({ checks }), "lib/a.txt": "" });
  await run();

  const notRun = (await milestones.bundle()).matchAll(/No task ran the project.*? check `(\w+)`/g);

  expect([...notRun].map(([, id]) => id)).toEqual(["elsewhere"]);
});

test("a task's loose lines and dismissed counter-examples are in the bundle, as text", async () => {
  const task = packet("a", {
    acceptance_criteria: ["sum adds (check: test)"],
    checks: { test: "node --test" },
  });
  const fitted = write("sum.js", "export const sum = (a, b) => (b > 2 ? a + b : a);\n");
  const done = say("Finished.");
  const { owner, milestones, run } = await milestoneScene(
    [task],
    { a: [fitted, done, done, done] },
    [dismiss()],
    [handIn(example)],
  );
  owner.commit(brokenSum);
  await run({ mutate: "5m", challenge: "on" });

  const bundle = await milestones.bundle();
  expect(bundle).toMatch(/0 of 1 changed line is held by tests[\s\S]*- `sum\.js:1`: .*`b > 2`/);
  expect(bundle).toMatch(/Dismissed: `adds other numbers`[\s\S]*```text[\s\S]*Ruling: The objective/);
});

test("a wordy task gets its agent's subject, and its criteria are quoted as they were written", async () => {
  const objective = `Finish job a, b and c of the list ${"and all that goes with them ".repeat(3)}today.`;
  const criterion = `It starts with #!/usr/bin/env node and prints "<category>: <total>"`;
  const task = packet("a", { objective, acceptance_criteria: [`${criterion} (check: a)`] });
  const { owner, model, milestones, run } = await milestoneScene([task], {
    a: [write("a.txt", "done\n"), say("Finished.\n<commit-subject>Finish the first job</commit-subject>")],
  });
  const { branch } = await run();

  expect(model.requests.agent[0].text).toContain("<commit-subject>");
  expect(owner.git("log", "-1", "--format=%B", `${branch}^`).trim()).toBe(
    `Finish the first job\n\n${objective}\n\nTask: a`,
  );
  const bundle = await milestones.bundle();
  expect(bundle).toContain('It starts with #!/usr/bin/env node and prints "`<category>: <total>`"');
  expect(bundle).not.toMatch(jargon);
  expect(await milestones.apply({ commit: true })).toMatchObject({ subject: "Finish the first job" });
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
  ["# Tool\nIt starts with `#!/usr/bin/env node`.\n", "It starts with `#!/usr/bin/env node`."],
  ["# Dates\n## Notes\nNot the goal.\n", null],
])("the goal of %j is %j", (plan, goal) => {
  expect(goalOf(plan)).toBe(goal);
});
