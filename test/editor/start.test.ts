import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { todos } from "../support/model-server.ts";
import { openWindow } from "./support/driver.ts";
import {
  acceptMissingSandbox,
  brokenProject,
  fixes,
  heldBack,
  objective,
  selectServer,
} from "./support/scenario.ts";
import { Workbench } from "./support/workbench.ts";

test("a run starts from a selection, in a worktree of only that file, and its checks reach the Testing view", async () => {
  const working = heldBack(todos("in_progress"));
  const project = await brokenProject([working.step, ...fixes], { "files.autoSave": "off" });
  const window = new Workbench((await openWindow(project.root)).page);
  await selectServer(window, project.server.baseUrl);
  await window.openFile("sum.js");
  expect(await window.offeredCommands()).not.toContain("Start Objective from Selection");
  await window.append("// unsaved");
  await window.page.keyboard.press("Control+A");

  await window.command("Start Objective from Selection");
  await window.answerDialog("Save");
  await window.type("About sum.js:1-2", objective);
  await window.pick("Only the chosen files");
  await window.choices("the worktree has only these");
  await window.pick("Start");
  await acceptMissingSandbox(window);

  await working.reached;
  const run = await project.status();
  expect(run.objective).toBe(`${objective}\nSee sum.js:1-2`);
  expect(["sum.js", "test"].map((path) => existsSync(join(run.worktree, path)))).toEqual([true, false]);
  working.release();
  await window.expectState("complete");

  await window.run("Testing: Focus on Test Explorer View");
  await expect
    .poll(() => window.unfoldTests())
    .toMatch(/Make sum.*: pass, proven[\s\S]*adds two numbers failed before, passes now \(Passed\)/);
});

test("a run starts from the Problems view, and the Explorer's menu offers its files", async () => {
  const working = heldBack(todos("in_progress"));
  const project = await brokenProject([working.step]);
  project.commit({ "prices.json": '{\n  "tea": 2\n  "coffee": 3\n}\n' });
  const window = new Workbench((await openWindow(project.root)).page);
  await selectServer(window, project.server.baseUrl);

  await window.run("View: Show Explorer");
  await window.chooseFromMenu('.explorer-folders-view [aria-label="test"]', "Start Objective from Files");
  await window.type("About test.", "Cover negative numbers");
  expect(await window.choices("Only the chosen files")).toMatch(/Only the chosen files\s*test/);
  await window.page.keyboard.press("Escape");

  await window.openFile("prices.json");
  await expect.poll(() => window.problems()).toContain("Expected comma");
  await window.fixProblem("Expected comma", "Fix with Assay");
  await window.type("About prices.json:3", "Make prices.json valid");
  await window.pick("Start");
  await acceptMissingSandbox(window);

  await working.reached;
  expect((await project.status()).objective).toBe(
    'Make prices.json valid\nSee prices.json:3, where the editor reports "Expected comma"',
  );
  await window.command("Stop");
  await expect.poll(project.status).toMatchObject({ status: "paused", driven: false });
});
