import { execa } from "execa";
import { expect, test } from "vitest";
import { finish, milestoneScene, packet } from "../milestone/scene.ts";
import { call, todos } from "../support/model-server.ts";
import { testRepository } from "../support/repository.ts";
import { openWindow } from "./support/driver.ts";
import { heldBack } from "./support/scenario.ts";

const listed = (id: string) => [todos("completed"), ...finish(id)];

test("a milestone from the CLI shows its tasks, and is paused, resumed and answered in the sidebar", async () => {
  const working = heldBack(todos("in_progress"));
  const asks = call("ask_owner", { question: "Which word?", choices: ["Write done", "Write finished"] });
  const { owner, choices } = await milestoneScene([packet("a"), packet("b", { depends_on: ["a"] })], {
    a: [todos("in_progress"), working.step, ...listed("a")],
    b: [asks, ...listed("b")],
  });
  const window = await openWindow(owner.root);
  const flags = ["--model", choices.model, "--base-url", choices.baseUrl, "--sandbox", "off"];
  const cli = execa(process.execPath, ["dist/cli.js", "-C", owner.root, "milestone", "run", ...flags], {
    reject: false,
  });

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
  await window.click("Write done");
  await window.expectStatusBar("Assay milestone: complete");
  await expect
    .poll(() => window.section("Tasks"))
    .toMatch(/Verified · attempt 1 of 2[\s\S]*Verified · attempt 1 of 2 · after a/);

  await window.command("Show Review Bundle");
  await window.page.locator(".tab.active", { hasText: "Review Bundle" }).waitFor();
  await window.photographWindow("milestone-complete");
  await window.command("Publish Milestone");
  await window.answerDialog("Cancel");
});

test("a misspelt key in an unsaved packet is a diagnostic on its line", async () => {
  const { root } = testRepository(packet("a"));
  const window = await openWindow(root);
  await window.openFile(".assay/tasks/a.yaml");
  await window.append("depend_on: []");
  await expect.poll(() => window.problems()).toMatch(/Did you mean `depends_on`\?[\s\S]*Ln 9,/);
  await expect.poll(() => window.offeredCommands()).toContain("Run Milestone");
});
