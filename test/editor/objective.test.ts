import { createReadStream } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { call, say, todos } from "../support/model-server.ts";
import { brokenSum, fixedSum } from "../support/repository.ts";
import { openWindow } from "./support/driver.ts";
import {
  acceptMissingSandbox,
  attempt,
  brokenProject,
  fixes,
  heldBack,
  objective,
  selectServer,
  startObjective,
  typeObjective,
} from "./support/scenario.ts";

test("a false claim does not complete, the fix completes as proven, and Apply Changes brings it over", async () => {
  const afterClaim = heldBack(todos("in_progress"));
  const wrong = attempt("export const sum = (a, b) => a * b;\n");
  const project = await brokenProject([...wrong, afterClaim.step, ...fixes]);
  const window = await openWindow(project.root);
  expect(await window.violations()).toEqual([]);
  await window.photograph("empty");
  expect(await window.offeredCommands()).not.toContain("Show Changes");

  await selectServer(window, project.server.baseUrl);
  expect(await typeObjective(window)).toMatch(/openai-compatible\/scripted[\s\S]*npm (run )?test\s*detected/);
  await window.pick("Start");
  await acceptMissingSandbox(window);

  await afterClaim.reached;
  await window.expectStatusBar(`Assay: running · ${objective} · last try failed`);
  await expect.poll(() => window.section("Verdicts")).toContain("Checks failed");
  expect(await window.section("Criteria")).toContain("0 of 1 proven");
  expect(await window.sidebar.locator("main").textContent()).not.toContain("All tests pass");
  expect(await window.offeredCommands()).not.toContain("Apply Changes");
  await window.sidebar.locator('[aria-label="Criteria"] .folded-row > summary').click();
  await expect.poll(() => window.section("Criteria")).toMatch(/npm (run )?test[\s\S]*adds two numbers/);
  expect(await window.violations()).toEqual([]);
  await window.photograph("caught");
  await window.press("Log");
  await window.page.locator(".tab.active", { hasText: "test.log" }).waitFor();
  await window.press("test/sum.test.js:5");
  await window.page.locator(".tab.active", { hasText: "sum.test.js" }).waitFor();
  await window.expectStatusBar("Ln 5,");

  afterClaim.release();
  await window.expectState("complete");
  await window.expectNotification("is complete and proven");
  await expect.poll(() => window.section("Answer")).toContain("now adds its two arguments");
  expect(await window.section("Criteria")).toContain("1 of 1 proven");
  expect(await window.section("Criteria")).toMatch(
    /Failed before, passes now[\s\S]*citing .*adds two numbers/,
  );
  expect(await window.section("Usage")).toMatch(/Peak context[\s\S]*Context per request\s+window/);
  expect(await window.section("Evidence")).toContain("adds two numbers");
  expect(project.git("status", "--porcelain")).toBe("");

  await window.command("Show Changes");
  const diff = window.page.locator(".multiDiffEntry", { hasText: "sum.js" });
  await expect.poll(() => diff.innerText()).toMatch(/a\s-\sb[\s\S]*a\s\+\sb/);
  await window.photograph("complete");

  await window.command("Apply Changes");
  await window.expectNotification("Applied 1 file");
  expect(project.read("sum.js")).toBe(fixedSum["sum.js"]);
  const shown = () => window.sidebar.locator("body").textContent();
  await expect.poll(shown).toContain("· applied");

  project.git("checkout", "sum.js");
  await expect.poll(shown).not.toContain("· applied");
});

test("a paused run resumes to completion, past a spent budget that a question goes beyond and its box raises", async () => {
  const working = heldBack(todos("in_progress"));
  const project = await brokenProject([working.step, todos("in_progress"), say("Not far."), ...fixes]);
  const window = await openWindow(project.root);
  await selectServer(window, project.server.baseUrl);
  await startObjective(window);
  await working.reached;

  await window.command("Pause");
  await window.expectState("paused");
  working.release();
  await expect.poll(() => window.offeredCommands()).toContain("Resume");
  await expect.poll(() => window.offeredCommands()).not.toContain("Pause");
  await window.photograph("paused");

  await project.cli("resume", "--requests", "2");
  await window.expectState("budget limited");
  await window.command("Ask About the Run");
  await window.type("nothing changes", "How far are you?");
  await window.answerDialog("Ask");
  await window.page.locator(".tab.active", { hasText: "Answer" }).waitFor();
  await window.command("Resume");
  await window.type("The new total of requests", "many");
  await window.expectRefused("many", "is not a number of requests");
  await window.expectRefused("2", "spent already");
  await window.pressAgainAndType("Resume", "50");
  await window.expectState("complete");
  expect(await project.status()).toMatchObject({ budget: { requests: 50 } });
});

test("closing the window ends the agent's processes and leaves the user's files alone", async () => {
  // A process id means nothing outside a sandbox, so the process holds a pipe open, which ends when it does.
  const linger = `require("fs").createWriteStream("pipe").write("alive"); setTimeout(process.exit, 240_000);`;
  const lingering = heldBack(call("shell", { command: "node linger.cjs", timeout_s: 240 }));
  const project = await brokenProject([
    todos("in_progress"),
    call("write", { path: "linger.cjs", content: linger }),
    lingering.step,
  ]);
  const window = await openWindow(project.root);
  await selectServer(window, project.server.baseUrl);
  await startObjective(window);
  await lingering.reached;
  const path = join((await project.status()).worktree, "pipe");
  await execa("mkfifo", [path]);
  const pipe = createReadStream(path).resume();
  lingering.release();
  await expect.poll(() => pipe.bytesRead).toBeGreaterThan(0);
  expect(await project.status()).toMatchObject({ status: "active" });
  expect(pipe.readableEnded).toBe(false);

  await window.page.goto("about:blank");
  await expect.poll(() => pipe.readableEnded).toBe(true);
  await expect.poll(project.status).toMatchObject({ status: "paused", reason: { code: "window_closed" } });
  expect(project.read("sum.js")).toBe(brokenSum["sum.js"]);
});
