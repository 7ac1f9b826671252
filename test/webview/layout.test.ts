import { readFileSync } from "node:fs";
import { glob } from "tinyglobby";
import { expect, test } from "vitest";
import { openPage, pageTest } from "./support/host.ts";
import variables from "./support/themes.json";
import * as views from "./support/views.ts";

const { runPage, sidebarOf } = views;

const pages = {
  empty: () => sidebarOf({ kind: "empty" }),
  running: () => runPage(views.running()),
  question: () => runPage(views.asking()),
  "changed-test": () => runPage(views.changedTest()),
  "counter-example": () => runPage(views.challenged()),
  complete: () => runPage(views.complete()),
  "blocked-milestone": views.blockedMilestone,
  "parallel-milestone": views.parallelMilestone,
};

for (const [name, snapshot] of Object.entries(pages)) {
  pageTest(`the ${name} sidebar cuts nothing off, and works by keyboard and screen reader`, async () => {
    const sidebar = await openPage("sidebar", snapshot());
    await sidebar.photograph(name);
    await sidebar.unfold();
    expect(await sidebar.clipped(400, 300, 220)).toEqual([]);
    expect(await sidebar.unreached()).toEqual([]);
    expect(await sidebar.violations()).toEqual([]);
    expect(await sidebar.page.locator("main").innerText()).not.toMatch(/Owner|Executor|witness|guarded/i);
  });
}

pageTest("in a short view, the focus is never under the header or the message box", async () => {
  const sidebar = await openPage("sidebar", pages.running());
  await sidebar.resize(220, 480);
  expect([await sidebar.unreached("Tab"), await sidebar.unreached("Shift+Tab")]).toEqual([[], []]);
});

test("the test themes have every variable that a style sheet uses", async () => {
  const sheets = await glob("webview/**/*.css");
  const used = sheets.flatMap((file) => readFileSync(file, "utf8").match(/(?<=--vscode-)[\w-]+/g) ?? []);
  expect(Object.keys(variables)).toEqual(expect.arrayContaining(used));
});

pageTest("text that is cut off and a control that Tab skips are both noticed", async () => {
  const sidebar = await openPage("sidebar", runPage(views.asking()));
  const message = sidebar.page.locator(".question > .prose");
  const text = await message.innerText();
  for (const style of ["white-space: nowrap; overflow: hidden", "height: 1em; overflow: hidden"]) {
    await message.evaluate((element, cssText) => Object.assign(element.style, { cssText }), style);
    expect(await sidebar.clipped(220)).toEqual([`220 px: ${text}`]);
  }
  await sidebar.page.locator("summary", { hasText: "Usage" }).evaluate((each) => (each.tabIndex = -1));
  expect(await sidebar.unreached()).toEqual([expect.stringContaining("Usage")]);
});

pageTest("markup from a model or a repository stays text, and a word of any length wraps", async () => {
  const markup = `<img src="x"><a href="command:x">[a](command:x)</a> ${"W".repeat(80)}`;
  const prose =
    /^(name|objective|text|content|message|test|file|command|summary|answer|why|before|after|reason)$/;
  const marked = (key: string, value: unknown) => {
    if (key === "choices") return [markup];
    return typeof value === "string" && prose.test(key) ? markup : value;
  };
  const sidebar = await openPage("sidebar", pages.empty());
  for (const snapshot of Object.values(pages).slice(1)) {
    await sidebar.show(pages.empty());
    await sidebar.show(JSON.parse(JSON.stringify(snapshot(), marked)));
    await sidebar.unfold();
    expect(await sidebar.page.locator("main").innerText()).toContain(markup);
    expect(await sidebar.page.locator("main :is(img, a)").count()).toBe(0);
    expect(await sidebar.clipped(220)).toEqual([]);
  }
});
