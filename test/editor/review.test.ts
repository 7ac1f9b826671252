import { expect, test } from "vitest";
import { type ChatRequest, say, todos, write } from "../support/model-server.ts";
import { brokenSum } from "../support/repository.ts";
import { coupons } from "./support/coupons.ts";
import { openWindow } from "./support/driver.ts";
import { brokenProject, heldBack } from "./support/scenario.ts";
import { Workbench } from "./support/workbench.ts";

/** Opens the box for a comment on the line, and types in it. */
async function startComment(window: Workbench, line: RegExp, text: string) {
  const entry = window.page.locator(".multiDiffEntry:visible", { hasText: line });
  const glyph = entry.locator(".comment-range-glyph.line-hover");
  await window.hoverUntil(window.line(line), glyph, { x: 5, y: 5 });
  await glyph.click({ force: true });
  const box = window.page.locator(".review-widget", { has: window.page.locator(".monaco-editor.focused") });
  await box.waitFor();
  await window.page.keyboard.insertText(text);
  return (button: string) => box.getByRole("button", { name: button }).click();
}

test("the diff follows a turn, marks its lines, and takes comments to the agent as one message", async () => {
  const step = "Take the coupon off the total";
  const first = heldBack(write("total.js", coupons.base["total.js"].replace("(items)", "(items, draft)")));
  const second = heldBack(write("total.js", coupons.change["total.js"]));
  const third = heldBack(write("usage.md", "Pass a coupon to `total`.\n"));
  const edited = write("total.js", coupons.change["total.js"].replace("What an", "Edited: what an"));
  const restored = heldBack(write("total.js", coupons.change["total.js"]));
  const done = todos("completed", step);
  const mending = heldBack(say("Done."));
  const heard: string[] = [];
  const rest = ({ text }: ChatRequest) => {
    if (!text.includes("Address these")) return say("`total` now takes a coupon off.");
    if (heard.push(text) > 1) return mending.step();
    const edit = write(coupons.testPath, `${coupons.base[coupons.testPath]}// More to come.\n`);
    return { calls: [todos("in_progress", "Address the comments"), edit].flatMap(({ calls = [] }) => calls) };
  };
  const agent = [
    todos("in_progress", step),
    first.step,
    second.step,
    third.step,
    edited,
    restored.step,
    done,
    rest,
  ];
  const project = await brokenProject(agent, {
    "diffEditor.renderSideBySide": false,
    "comments.openView": "never",
  });
  project.commit({ "sum.js": null, "test/sum.test.js": null, ...coupons.base });
  const window = new Workbench((await openWindow(project.root)).page);
  const { page } = window;
  const cli = project.runFromCli("Take coupons off the total", "--mutate", "5m");
  const diffTabs = () => page.locator(".tab", { hasText: "Assay: Take coupons" }).allInnerTexts();

  await first.reached;
  await window.command("Show Changes");
  await expect.poll(diffTabs).toHaveLength(1);
  first.release();
  await window.line(/items,\sdraft/).waitFor();
  await expect.poll(diffTabs).toEqual([expect.stringContaining("1 file")]);

  // A new file waits while you type, since its tab would take the focus.
  const box = window.sidebar.getByRole("textbox", { name: "Message the agent" });
  await box.fill("Mind the");
  second.release();
  await window.line(/coupon\.percent/).waitFor();
  third.release();
  await window.line(/Edited/).waitFor();
  await page.keyboard.insertText(" rounding");
  expect([await box.inputValue(), await diffTabs()]).toEqual([
    "Mind the rounding",
    [expect.stringContaining("1 file")],
  ]);
  await box.fill("");
  await window.line(/Pass\sa\scoupon/).waitFor();
  await expect.poll(diffTabs).toEqual([expect.stringContaining("2 files")]);
  expect(await window.marks()).toEqual([]);
  restored.release();
  expect((await cli).exitCode).toBe(0);
  await expect.poll(() => window.marks()).toEqual(coupons.marks);

  const tried = "`Math.max(cents, 0)` became `cents`, and no test failed.";
  await window.hoverUntil(
    window.line(/Math\.max/).getByText("max"),
    page.locator(".monaco-hover:visible", { hasText: tried }),
  );

  await (await startComment(window, /Math\.max/, "Add a test."))("Add Comment");
  const threads = page.locator(".review-widget:visible", { hasText: "Not sent yet" });
  const editComment = threads.getByRole("button", { name: "Edit Comment" });
  await window.hoverUntil(threads.locator(".comment-body"), editComment);
  await editComment.click();
  await threads.locator(".edit-container .monaco-editor.focused").waitFor();
  await page.keyboard.press("Control+A");
  await page.keyboard.insertText("Add a test for a coupon above 100%.");
  await window.pressAbove("Send Comments");
  await window.expectNotification("You are editing a comment");
  await window.run("Notifications: Clear All Notifications");
  await threads.getByRole("button", { name: "Save Comment" }).click();
  await threads.locator(".comment-body:visible", { hasText: "above 100%" }).waitFor();
  await page.setViewportSize({ width: 1280, height: 660 });
  await page.mouse.move(0, 0);
  await window.photographWindow("reviewed-diff");
  await page.setViewportSize({ width: 1280, height: 1000 });
  await window.reload();
  await threads.waitFor();
  await (await startComment(window, /coupon\.percent/, "Round to whole cents."))("Send Comments");

  await mending.reached;
  expect(heard[0]).toContain(
    [
      "`total.js:6`\n> const discount = (cents * coupon.percent) / 100;\nRound to whole cents.",
      "`total.js:8`\n> cents = Math.max(cents, 0);\nAdd a test for a coupon above 100%.",
    ].join("\n\n"),
  );
  await expect.poll(() => threads.count()).toBe(0);
  await window.line(/More\sto\scome/).waitFor();
  await expect.poll(diffTabs).toEqual([expect.stringContaining("3 files")]);
  await window.line(/Math\.max/).waitFor();
  await expect.poll(() => window.marks()).toEqual([]);
  await window.sidebar.getByText(/^stale, at/).waitFor();

  // What cannot be sent stays, until it is deleted.
  await (await startComment(window, /Math\.max/, "One more thing."))("Add Comment");
  await window.command("Stop");
  await expect.poll(project.status).toMatchObject({ status: "paused", driven: false });
  expect((await project.cli("clear")).exitCode).toBe(0);
  await window.pressAbove("Send Comments");
  await window.expectNotification("Your comments are kept");
  expect(await threads.innerText()).toContain("One more thing.");
  await threads.getByRole("button", { name: "Delete Comment" }).click();
  await threads.waitFor({ state: "detached" });
});

test("a changed test opens in the editor's diff, whose Approve answers only the question that it was opened for", async () => {
  const path = "test/sum.test.js";
  const bend = write(path, brokenSum[path].replace("5));", "-1));"));
  const project = await brokenProject([todos("completed"), bend, say("The test was wrong.")]);
  expect((await project.runFromCli()).exitCode).toBe(3);
  const window = new Workbench((await openWindow(project.root)).page);
  const { page } = window;
  const tab = page.locator(".tab", { hasText: "sum.test.js (needs your review)" });

  await expect.poll(() => window.problems()).toMatch(/The change edits[\s\S]*Ln 5,/);
  await window.click("Review in the Diff");
  await page.locator(".monaco-diff-editor .char-insert").first().waitFor({ state: "attached" });
  await window.line(/sum\(2,\s3\),\s-1/).waitFor();
  await expect
    .poll(() => page.locator(".review-widget").innerText())
    .toMatch(/needs your decision[\s\S]*unverified[\s\S]*The test was wrong/);
  await window.photographWindow("changed-test");

  const asked = (await project.status()).question.id;
  expect((await project.cli("reject", "Fix the code.", "--resume")).exitCode).toBe(3);
  expect((await project.status()).question.id).not.toBe(asked);
  await tab.waitFor({ state: "detached" });

  await window.click("Review in the Diff");
  await page.locator(".editor-actions").getByRole("button", { name: "Reject…" }).waitFor();
  await window.pressAbove("Approve");
  await window.expectState("complete");
  await tab.waitFor({ state: "detached" });

  // Once the user's own worktree shows, the editor has long since found the run's.
  project.git("worktree", "add", "-q", "-b", "mine", `${project.root}-zz`);
  await window.run("Source Control: Focus on Changes View");
  await window.run("Git: Refresh");
  const repositories = () => page.locator(".part.sidebar .scm-view").first().innerText();
  await expect.poll(repositories).toContain("mine");
  await expect.poll(repositories).not.toContain("assay/run");
  await expect.poll(() => page.locator(".part.statusbar").innerText()).not.toContain("assay/run");
});
