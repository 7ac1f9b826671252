import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { finish, milestoneScene, packet } from "../milestone/scene.ts";
import { githubMock } from "../support/github.ts";
import { testWith } from "../support/installed.ts";
import { call, say, todos, write } from "../support/model-server.ts";
import { fixedSum } from "../support/repository.ts";
import { scratchFolder } from "../support/scratch.ts";
import { startEditor } from "./support/code-server.ts";
import { browserPage, openWindow } from "./support/driver.ts";
import {
  acceptMissingSandbox,
  brokenProject,
  fixes,
  heldBack,
  objective,
  selectServer,
  startObjective,
  typeObjective,
} from "./support/scenario.ts";
import { Workbench } from "./support/workbench.ts";

const withGh = testWith("gh", "--version");

const asks = call("ask_owner", { question: "Which way?", choices: ["The short way", "The long way"] });

test("two runs keep their own buttons, drafts and questions, and a past one is asked and committed", async () => {
  const withNotes = [asks, write("notes.txt", "It adds.\n"), ...fixes];
  const project = await brokenProject([...fixes, ...withNotes, say("Because you asked for notes.")]);
  const window = new Workbench((await openWindow(project.root)).page);
  const box = window.sidebar.getByRole("textbox", { name: "Message the agent" });
  await selectServer(window, project.server.baseUrl);
  await startObjective(window);
  await window.expectNotification("is complete and proven");
  const first = await project.status();

  await typeObjective(window, "Write notes too");
  await window.pick("Start");
  await window.expectStatusBar("Assay: blocked · Write notes too");
  expect(await project.status()).toMatchObject({ id: first.id, status: "complete" });
  await expect
    .poll(() => window.section("Runs"))
    .toMatch(/Write notes too.*needs your answer.*Make sum.*ready to apply/s);
  await box.fill("Only for the notes");
  await window.press(/^Make sum add/);
  await window.expectStatusBar(`Assay: complete · ${objective} · proven · 1 question elsewhere`);
  await expect.poll(() => box.inputValue()).toBe("");
  await expect.poll(() => window.badge()).toBe("1");
  expect(await window.violations()).toEqual([]);
  await window.photograph("runs");

  const link = window.page.locator(".monaco-hover a", { hasText: "Show Status" });
  await window.hoverUntil(window.page.locator(".statusbar-item", { hasText: "Assay: " }), link);
  await link.click();
  await expect.poll(() => box.inputValue()).toBe("Only for the notes");
  // The page lets only a double click's first press through, so the keyboard makes the second.
  await window.sidebar.getByRole("button", { name: "The short way" }).press("Enter");
  await window.page.keyboard.press("Enter");
  await window.expectStatusBar("Assay: complete · Write notes too");
  await expect.poll(() => window.badge()).toBe("");
  await expect.poll(async () => (await window.section("Activity")).match(/The short way/g)).toHaveLength(1);

  await window.pressInNotificationOf(`"${objective}" is complete`, "Apply Changes");
  await window.pressInNotificationOf(`Applied 1 file of "${objective}"`, "Commit");
  await expect.poll(() => project.git("show", "--format=%s", "--name-only")).toBe(`${objective}\n\nsum.js`);
  expect(existsSync(join(project.root, "notes.txt"))).toBe(false);
  await window.press(/^Make sum add/);
  await window.expectStatusBar(`Assay: complete · ${objective}`);
  await window.pressInNotificationOf('"Write notes too" is complete', "Show Changes");
  await window.page.locator(".multiDiffEntry", { hasText: "notes.txt" }).waitFor();
  expect(await window.errors()).toEqual([]);

  await window.press(/^Write notes too/);
  await window.expectStatusBar("Assay: complete · Write notes too");
  await window.command("Clear");
  await window.answerDialog("Clear");
  await expect.poll(() => window.section("Past runs")).toMatch(/Write notes too.*proven · not applied/s);
  await window.press(/^Write notes too/);
  await expect.poll(() => window.sidebar.locator("header").innerText()).toContain("past run");
  await window.run("View: Close All Editors");
  await window.click("Show Changes");
  await window.page.locator(".multiDiffEntry", { hasText: "notes.txt" }).waitFor();
  await window.press("Ask…");
  await window.type("nothing changes", "Why the notes?");
  await window.page.locator(".tab.active", { hasText: "Answer" }).waitFor();
  await expect.poll(() => window.documentText()).toMatch(/Because\syou\sasked/);
  await window.press("Commit…");
  await window.pressAgainAndType("Commit…", "  docs: say what sum does ");
  await expect.poll(() => project.git("log", "-1", "--format=%B").trim()).toBe("docs: say what sum does");
  expect(project.git("show", "HEAD:notes.txt")).toContain("It adds.");
  expect(await window.page.locator(".quick-input-widget").isVisible()).toBe(false);
});

test("a whole run is started, answered, reviewed and applied by keyboard alone", async () => {
  const project = await brokenProject([asks, ...fixes]);
  const window = await openWindow(project.root, { by: "keyboard" });
  await selectServer(window, project.server.baseUrl);

  await window.enter("Start Objective");
  await window.type("What should be true", objective);
  await window.choices("Name a check");
  await window.pick("Start");
  await acceptMissingSandbox(window);
  await window.enter("The long way");
  await window.expectState("complete");
  await window.enter("Show Changes");
  const diff = window.page.locator(".multiDiffEntry", { hasText: "sum.js" });
  await expect.poll(() => diff.innerText()).toMatch(/a\s-\sb[\s\S]*a\s\+\sb/);
  await window.enter("Apply Changes");

  await window.expectNotification("Applied 1 file");
  expect(project.read("sum.js")).toBe(fixedSum["sum.js"]);
  expect(project.server.requests.agent[1]?.text).toContain("The long way");
});

withGh(
  "a milestone runs its tasks side by side and is applied, and a run on top of that is published",
  async () => {
    const [a, b] = [heldBack(todos("completed")), heldBack(todos("completed"))];
    const { owner, project, choices } = await milestoneScene([packet("a"), packet("b")], {
      a: [a.step, ...finish("a")],
      b: [b.step, ...finish("b")],
      c: [...finish("c"), say("It says done.")],
    });
    const github = await githubMock();
    const bare = scratchFolder();
    owner.git("init", "-q", "--bare", bare);
    owner.git("remote", "add", "origin", `${github.url}.git`);
    owner.git("config", "remote.origin.pushurl", bare);
    owner.git("push", "-q", "origin", "main");
    const editor = await startEditor({
      extensions: [],
      env: github.env,
      userSettings: {
        "assay.model": choices.model,
        "assay.baseUrl": choices.baseUrl,
        "assay.parallelTasks": 2,
        "assay.challenge": "off",
        "assay.mutate": "off",
        "git.enabled": false,
      },
    });
    onTestFinished(editor.stop);
    const window = new Workbench(await browserPage());
    await window.page.goto(`${editor.url}/?folder=${encodeURIComponent(owner.root)}`);
    await window.showAssay();

    await window.command("Run Milestone");
    await acceptMissingSandbox(window);
    await Promise.all([a.reached, b.reached]);
    a.release();
    b.release();
    await window.expectStatusBar("Assay milestone: complete");
    await window.press("Show Changes");
    await window.page.locator(".multiDiffEntry", { hasText: "a.txt" }).first().waitFor();
    await window.click("Apply Changes");

    await window.expectNotification("Applied ");
    expect([owner.read("a.txt"), owner.read("b.txt")]).toEqual(["done\n", "done\n"]);

    const checks = ["grep -q done c.txt"];
    await project
      .lane()
      .start({ objective: "Finish job c.", checks, ...choices, challenge: "off", mutate: "off" });
    await window.expectState("complete");
    owner.write({ ".git/hooks/pre-push": "#!/bin/sh\nexit 1\n" });
    chmodSync(join(owner.root, ".git/hooks/pre-push"), 0o755);
    await window.press("Publish…");
    await window.pressAgainAndType("Publish…", "feat: finish c");
    await window.answerDialog("Publish");
    await window.answerDialog("Publish Without It");
    await window.answerDialog("Publish Without Hooks");
    await window.expectNotification(`Opened ${github.url}/pull/1`);
    expect(github.pullRequests).toMatchObject([{ title: "feat: finish c", isDraft: true }]);
  },
);
