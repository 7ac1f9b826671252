import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openProject } from "../../src/assay.ts";
import { openLaneStore } from "../../src/objective/store/lane-store.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { call, say, todos, write } from "../support/model-server.ts";
import { fixedSum } from "../support/repository.ts";
import { scratchFolder } from "../support/scratch.ts";
import { openWindow } from "./support/driver.ts";
import { attempt, brokenProject, heldBack } from "./support/scenario.ts";

test("a run from the CLI appears, its question stays text, and a choice carries it on", async () => {
  const markup = '<img src="x"> and [this](command:workbench.action.closeWindow)';
  const question = `Keep ${markup} as they are?`;
  const choices = ["Keep both", "Remove the image, and turn the link into plain text"];
  const project = await brokenProject([
    { ...todos("in_progress", markup), text: markup },
    call("ask_owner", { question, choices }),
    ...attempt(fixedSum["sum.js"]),
    say(markup),
  ]);
  const window = await openWindow(project.root);

  expect((await project.runFromCli()).exitCode).toBe(3);
  await window.expectState("blocked");
  await expect.poll(() => window.section("Question")).toContain(question);
  expect(await window.section("Todos")).toContain(markup);
  expect(await window.section("Activity")).toContain(markup);
  expect(await window.violations()).toEqual([]);
  await window.photograph("question");

  await window.click("Remove the image");
  await window.expectState("complete");
  const afterAnswer = project.server.requests.agent[2]?.messages.filter(({ role }) => role === "user");
  expect(JSON.stringify(afterAnswer)).toContain(choices[1]);
  await expect.poll(() => window.section("Answer")).toContain(markup);
  expect(await window.sidebar.locator("main :is(img, a)").count()).toBe(0);
});

test("Todos and the message box work by keyboard, and a draft survives hiding and reload", async () => {
  const working = heldBack(todos("completed", "Fix the operator"));
  const next = heldBack(say("Never sent."));
  const project = await brokenProject([todos("in_progress", "Fix the operator"), working.step, next.step]);
  const window = await openWindow(project.root);
  const { keyboard } = window.page;
  const cli = project.runFromCli();
  onTestFinished(async () => {
    cli.kill("SIGINT");
    await cli;
  });
  await working.reached;

  const box = window.sidebar.getByRole("textbox", { name: "Message the agent" });
  await box.fill("Mind negative");
  const shownAgain = await window.hideAndShow();
  await expect.poll(() => shownAgain.getByRole("textbox").inputValue()).toBe("Mind negative");
  await window.reload();
  await box.waitFor();
  await expect.poll(() => box.inputValue()).toBe("Mind negative");
  await box.press("Control+End");
  await keyboard.press("Shift+Enter");
  await keyboard.type("numbers");
  await keyboard.press("Enter");
  await expect.poll(() => box.inputValue()).toBe("");

  const listed = async () =>
    (await project.status()).todos.map(({ content, status }) => `${content}: ${status}`);
  const enter = async (text: string) => {
    await keyboard.press("Enter");
    await window.sidebar.locator("input:focus").waitFor();
    await keyboard.type(text);
    await keyboard.press("Enter");
    await window.sidebar.locator(".add-todo:focus").waitFor();
  };
  await window.sidebar.getByRole("button", { name: "Add a Todo" }).focus();
  await enter("Update the docs");
  await enter("A mistake");
  await keyboard.press("Shift+Tab");
  await keyboard.press("Enter");
  await expect.poll(() => window.section("Todos")).not.toContain("A mistake");
  await keyboard.press("Shift+Tab");
  await keyboard.press("Shift+Tab");
  await enter(" too");
  expect(await listed()).toEqual(["Fix the operator: in_progress", "Update the docs too: pending"]);

  working.release();
  await next.reached;
  const request = project.server.requests.agent.at(-1)?.text;
  expect(request).toContain("Mind negative\nnumbers");
  expect(request).toContain("(pending) Update the docs too");
});

test("10,000 activity entries are read a page at a time, and another lane is a click away", async () => {
  const project = await brokenProject([call("ask_owner", { question: "Which way?" })]);
  await project.runFromCli();
  const lane = (await openProject(project.root)).lane();
  await lane.fork("other");
  const log = openLaneStore(await openRepository(project.root), "main", () => {}).activity(lane.status().id);
  const add = (text: string) => log.append({ at: 0, turn: 1, kind: "step", text });
  for (let number = 1; number <= 10_000; number++) add(`Entry ${number}.`);
  const window = await openWindow(project.root);
  const entries = window.sidebar.getByRole("list", { name: "Entries" });
  const last = () => entries.locator("li").last().innerText();
  const toEndPx = () => entries.evaluate((list) => list.scrollHeight - list.scrollTop - list.clientHeight);

  await expect.poll(last).toBe("Entry 10000.");
  expect(await entries.locator("li").count()).toBe(100);
  await expect.poll(toEndPx).toBeLessThan(8);
  await entries.evaluate((list) => list.scrollTo({ top: 500 }));
  await window.sidebar.getByRole("button", { name: "Jump to Latest" }).waitFor();
  add("While reading.");
  await expect.poll(last).toBe("While reading.");
  expect(await toEndPx()).toBeGreaterThan(500);
  await window.press("Earlier");
  await expect.poll(last).toBe("Entry 9901.");
  await window.press("Jump to Latest");
  await expect.poll(last).toBe("While reading.");

  await window.press(/^Make sum add.* Paused/);
  await window.expectState("paused");
  await expect.poll(() => window.section("Runs")).toContain("1 needs you");
});

test("a rendered check's screenshots open side by side in one tab and zoom, and one that is gone says so", async () => {
  const page = (leftPx: number) => `<!doctype html><html lang="en"><title>Shop</title>
<body style="margin: 0; font: 16px sans-serif"><main style="padding: 16px"><h1>Your order</h1><p>Two items, 24.00</p>
<button id="pay" style="width: 140px; height: 48px; margin-left: ${leftPx}px">Pay now</button></main>`;
  const render = {
    start: `node "${resolve("node_modules/vite/bin/vite.js")}" --port 5391`,
    url: "http://localhost:5391",
    viewports: ["375x300"],
    require: [{ selector: "#pay" }],
  };
  const project = await brokenProject([
    todos("completed", "Move the button back"),
    write("index.html", page(0)),
    say("The button is back on the screen."),
  ]);
  project.commit({
    "index.html": page(290),
    ".assay/config.yaml": JSON.stringify({ checks: { page: { render } } }),
  });
  expect((await project.runFromCli("Keep the Pay button on a phone's screen")).exitCode).toBe(0);
  const window = await openWindow(project.root);
  const widths = () =>
    window.review.locator("img").evaluateAll((images) => images.map((image) => image.naturalWidth));

  await window.press("Screenshots");
  await expect.poll(widths).toEqual([375, 375]);
  const [before, after] = await Promise.all(
    ["before", "after"].map((side) => window.review.getByAltText(side).boundingBox()),
  );
  expect(after.y).toBe(before.y);
  expect(after.x).toBeGreaterThan(before.x + before.width);
  expect(await window.violations(window.review)).toEqual([]);
  await window.photographWindow("screenshots");

  const image = window.review.getByAltText("after");
  await image.click();
  await window.page.keyboard.press("+");
  await expect.poll(async () => (await image.boundingBox()).width).toBe(375 * 3);

  rmSync((await project.status()).verdict.checks[0].screenshots[0].base);
  await window.press("Screenshots");
  await window.review.getByText("file is missing").waitFor();
  await expect.poll(widths).toEqual([375]);
  const tabs = window.page.locator(".tab", { hasText: "Screenshots" });
  expect(await tabs.count()).toBe(1);

  await tabs.locator(".codicon-close").click();
  await window.page
    .locator('iframe.webview:not([src*="purpose=webviewView"])')
    .waitFor({ state: "detached" });
  await window.press("Screenshots");
  await expect.poll(widths).toEqual([375]);
});

test.each([
  ["no folder", () => null, "No folder is open", "Open Folder"],
  ["no repository", scratchFolder, "is not in a git repository", "Initialize Repository"],
])("a window with %s gets the cause and a next step", async (_, folder, cause, button) => {
  const window = await openWindow(folder());
  await expect.poll(() => window.sidebar.locator("main").innerText()).toContain(cause);
  expect(await window.sidebar.locator("vscode-button").innerText()).toBe(button);
  await window.photograph(`unavailable-${button}`);
  await window.command("Start Objective");
  await window.expectNotification(cause);
});
