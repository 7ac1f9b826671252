import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { browserPage, editorUrl, openWindow } from "./support/driver.ts";
import { acceptMissingSandbox, brokenProject, fixes, objective, selectServer } from "./support/scenario.ts";
import { Workbench } from "./support/workbench.ts";

test("of several folders the user picks one, and a subfolder stands for its whole repository", async () => {
  const project = await brokenProject(fixes);
  const notes = scratchFolder("notes");
  const folders = [{ path: notes }, { path: join(project.root, "test"), name: "sum tests" }];
  writeFiles(notes, { "both.code-workspace": JSON.stringify({ folders }) });
  const window = new Workbench(await browserPage());
  await window.page.goto(editorUrl({ workspace: join(notes, "both.code-workspace") }));
  await window.showAssay();
  const sidebar = () => window.sidebar.locator("main").innerText();
  await expect.poll(sidebar).toContain("is not in a git repository");
  await selectServer(window, project.server.baseUrl);

  await window.command("Start Objective");
  await window.pick("sum tests");
  await window.type("What should be true", objective);
  await window.choices("Name a check");
  await window.pick("Start");
  await acceptMissingSandbox(window);
  await window.expectState("complete");
  expect(await project.status()).toMatchObject({ objective, verdict: { proven: true } });

  await window.command("Switch Folder");
  await window.pick("notes");
  await expect.poll(sidebar).toContain("is not in a git repository");
  await expect.poll(() => window.offeredCommands()).not.toContain("Apply Changes");
});

test("an empty folder is made a repository, and the objective waits for its first commit", async () => {
  const folder = scratchFolder("fresh");
  const window = new Workbench((await openWindow(folder)).page);
  expect(await window.offeredCommands()).not.toContain("Verify Working Tree");

  await window.click("Initialize Repository");
  await window.pick("fresh");
  await expect.poll(() => window.offeredCommands()).toContain("Verify Working Tree");
  expect(existsSync(join(folder, ".git"))).toBe(true);

  await window.command("Start Objective");
  await window.type("What should be true", objective);
  await window.expectNotification("has no commit yet");
  await window.command("Start Objective");
  await expect.poll(() => window.page.locator(".quick-input-box input").inputValue()).toBe(objective);
});
