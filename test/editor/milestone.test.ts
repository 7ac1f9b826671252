import { execa } from "execa";
import { expect, test } from "vitest";
import { botch, finish, milestoneScene, packet } from "../milestone/scene.ts";
import { call, say, todos } from "../support/model-server.ts";
import { testRepository } from "../support/repository.ts";
import { openWindow } from "./support/driver.ts";
import { heldBack } from "./support/scenario.ts";

const listed = (id: string) => [todos("completed"), ...finish(id)];

function runMilestone(
  root: string,
  { model, baseUrl }: { model: string; baseUrl: string },
  ...more: string[]
) {
  const flags = ["--model", model, "--base-url", baseUrl, "--sandbox", "off", ...more];
  return execa(process.execPath, ["dist/cli.js", "-C", root, "milestone", "run", ...flags], {
    reject: false,
  });
}

test("a milestone from the CLI shows its tasks, and is paused, resumed and answered in the sidebar", async () => {
  const working = heldBack(todos("in_progress"));
  const asks = call("ask_owner", { question: "Which word?", choices: ["Write done", "Write finished"] });
  const { owner, choices } = await milestoneScene([packet("a"), packet("b", { depends_on: ["a"] })], {
    a: [todos("in_progress"), working.step, ...listed("a")],
    b: [asks, ...listed("b")],
  });
  const window = await openWindow(owner.root);
  const cli = runMilestone(owner.root, choices);

  await working.reached;
  await window.expectStatusBar("Assay milestone: running · a, b");
  await expect
    .poll(() => window.section("Tasks"))
    .toMatch(/Running · attempt 1 of 2[\s\S]*Pending · after a/);
  await expect.poll(() => window.section("Task at work")).toContain("Do the work");
  await window.photograph("milestone-running");

  await window.click("Pause");
  await window.expectStatusBar("Assay milestone: paused");
  working.release();
  expect((await cli).exitCode).toBe(4);

  await window.click("Resume");
  await expect.poll(() => window.section("Question of b")).toContain("Which word?");
  await window.expectStatusBar("Assay milestone: blocked");
  expect(await window.violations()).toEqual([]);
  await window.photograph("milestone-question");
  await window.command("Show Review Bundle");
  const bundle = () => window.page.locator(".part.editor .view-lines").innerText();
  await expect.poll(bundle).toMatch(/Not\sfinished/);
  await window.click("Write done");
  await window.expectStatusBar("Assay milestone: complete");
  await expect
    .poll(() => window.section("Tasks"))
    .toMatch(/Verified · attempt 1 of 2[\s\S]*Verified · attempt 1 of 2 · after a/);

  await expect.poll(bundle).toMatch(/Ready\sfor\sreview/);
  await window.photographWindow("milestone-complete");
  await window.command("Publish Milestone");
  await window.answerDialog("Cancel");
});

test("tasks side by side each open, a retry says why, and a blocked task's failing test opens at its line", async () => {
  const steps = [heldBack(todos("completed", "Work on a")), heldBack(botch("b")[0]), heldBack(botch("b")[0])];
  const [a, b, retry] = steps;
  const checked = { checks: { b: "node --test b.test.mjs" }, inputs: ["b.txt", "b.test.mjs"] };
  const { owner, choices } = await milestoneScene([], {
    a: [todos("in_progress", "Work on a"), a.step, ...finish("a")],
    b: [
      todos("completed", "Work on b"),
      b.step,
      say("Finished."),
      todos("completed"),
      retry.step,
      say("Finished."),
    ],
  });
  owner.commit({
    "b.test.mjs": `import assert from "node:assert";
import { readFileSync } from "node:fs";
import test from "node:test";
test("b is done", () => assert.match(readFileSync("b.txt", "utf8"), /done/));
`,
  });
  owner.write({ ...packet("a"), ...packet("b", checked) });
  const cli = runMilestone(owner.root, choices, "--parallel", "2");
  const window = await openWindow(owner.root);

  await Promise.all([a.reached, b.reached]);
  await expect.poll(() => window.section("Task at work")).toContain("Work on a");
  await window.press("Running b");
  await expect.poll(() => window.section("Task at work")).toContain("Work on b");

  b.release();
  await retry.reached;
  await expect
    .poll(() => window.section("Tasks"))
    .toMatch(/attempt 2 of 2\s+Attempt 1: .* Failing: “b is done”/);
  await window.photograph("milestone-parallel");

  for (const step of steps) step.release();
  expect((await cli).exitCode).toBe(3);
  await window.expectStatusBar("Assay milestone: blocked");
  await expect.poll(() => window.section("Question of b")).toContain("b is done");
  await window.photograph("milestone-blocked");
  await window.press("b.test.mjs:4");
  await window.page.locator(".tab.active", { hasText: "b.test.mjs" }).waitFor();
  await window.expectStatusBar("Ln 4,");
});

test("a misspelt key in an unsaved packet is a diagnostic on its line", async () => {
  const { root } = testRepository(packet("a"));
  const window = await openWindow(root);
  await window.openFile(".assay/tasks/a.yaml");
  await window.append("depend_on: []");
  await expect.poll(() => window.problems()).toMatch(/Did you mean `depends_on`\?[\s\S]*Ln 9,/);
  await expect.poll(() => window.offeredCommands()).toContain("Run Milestone");
});
