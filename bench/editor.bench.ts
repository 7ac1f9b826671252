// The packed extension in code-server: its size, its activation beside an empty extension's, and how long it
// blocks the extension host during a run, beside the same window at rest. The model is scripted.

import { execSync } from "node:child_process";
import { statSync } from "node:fs";
import { loadavg } from "node:os";
import { chromium, type Page } from "playwright-core";
import { sandboxProblem } from "../src/platform/sandbox/open.ts";
import { findOnPath, startEditor } from "../test/editor/support/code-server.ts";
import { call, modelServer, say, todos, write } from "../test/support/model-server.ts";
import { brokenSum, fixedSum, testRepository } from "../test/support/repository.ts";
import { isolateEnvironment, removeScratch } from "../test/support/scratch.ts";
import { median } from "./support/figures.ts";

const windows = Number(process.argv[2] ?? 5);
const limitMs = 50;
const limitBytes = 8e6;
const sourceFiles = 2000;
const installedFiles = 5000;
const restMs = 10_000;

function judge(line: string, isMet: boolean): void {
  console.log(`${isMet ? "ok    " : "MISSED"} ${line}`);
  if (!isMet) process.exitCode = 1;
}

const install = `const { mkdirSync, writeFileSync } = require("node:fs");
for (let i = 0; i < ${installedFiles}; i++) {
  mkdirSync("node_modules/p" + (i % 100), { recursive: true });
  writeFileSync("node_modules/p" + (i % 100) + "/" + i + ".js", "// " + "x".repeat(2000));
}`;

const attempt = (code: string) => [
  todos("in_progress"),
  call("read", { path: "notes.md" }),
  call("search", { pattern: "value" }),
  write("sum.js", code),
  call("shell", { command: "npm test" }),
  todos("completed"),
  say("Done."),
];

/** Two turns, the first of them wrong. No reply reports its usage, so Assay has to count tokens. */
const agent = [...attempt("export const sum = (a, b) => a * b;\n"), ...attempt(fixedSum["sum.js"])].map(
  (reply) => ({ ...reply, usage: null }),
);

async function choose(page: Page, typed: string, row = typed): Promise<void> {
  await page.locator(".quick-input-box input").fill(typed);
  await page.locator(".quick-input-widget .monaco-list-row.focused", { hasText: row }).waitFor();
  await page.keyboard.press("Enter");
}

async function command(page: Page, title: string): Promise<void> {
  await page.locator(".part.statusbar").focus();
  await page.keyboard.press("F1");
  await choose(page, `>${title}`, title);
}

async function type(page: Page, prompt: string, text: string): Promise<void> {
  await page.locator(".quick-input-message", { hasText: prompt }).waitFor();
  await page.locator(".quick-input-box input").fill(text);
  await page.keyboard.press("Enter");
}

const statusBar = (page: Page, text: string) => page.locator(".part.statusbar", { hasText: text }).waitFor();

/** As the editor itself reports it: loading the code, and the call of `activate`. */
async function activationMs(page: Page, name: string): Promise<number> {
  const row = page.locator(".runtime-extensions-editor .extension", {
    has: page.locator(".name").getByText(name, { exact: true }),
  });
  return Number(/(\d+)ms/.exec(await row.locator(".activation-time").innerText())?.[1]);
}

async function longestBlocks(page: Page, during: () => Promise<void>) {
  await command(page, "Probe Begin");
  await statusBar(page, "Probing");
  await during();
  await command(page, "Probe End");
  await statusBar(page, "Probed");
  const gaps: { wallMs: number; cpuMs: number }[] = JSON.parse(project.read(".git/gaps.json"));
  const longest = (clock: "wallMs" | "cpuMs") =>
    Math.round(gaps.reduce((most, gap) => Math.max(most, gap[clock]), 0));
  const over = gaps.filter(({ wallMs }) => wallMs > limitMs).length;
  return {
    wallMs: longest("wallMs"),
    text: `${longest("wallMs")} ms, ${over} times over ${limitMs} ms (most processor time in one: ${longest("cpuMs")} ms)`,
  };
}

async function run(page: Page): Promise<void> {
  await command(page, "Assay: Start Objective");
  await type(page, "What should be true", "Make sum add its arguments");
  await page.locator(".quick-input-widget", { hasText: "Name a check" }).waitFor();
  await choose(page, "Start");
  if (await sandboxProblem()) await page.getByRole("button", { name: "Run Without Sandbox" }).click();
  await statusBar(page, "Assay: complete");
}

execSync("npm run package", { stdio: "ignore" });
const bytes = statSync("assay.vsix").size;
judge(`The .vsix: ${(bytes / 1e6).toFixed(2)} MB (limit ${limitBytes / 1e6} MB)`, bytes <= limitBytes);

isolateEnvironment();
const project = testRepository({
  ...brokenSum,
  ...Object.fromEntries(
    Array.from({ length: sourceFiles }, (_, i) => [`src/${i % 50}/${i}.js`, `export const value = ${i};\n`]),
  ),
  "notes.md": Array.from({ length: 800 }, (_, i) => `Note ${i} says what the sum of two numbers is.`).join(
    "\n",
  ),
  "install.cjs": install,
  ".gitignore": "node_modules\n",
  ".assay/config.yaml": "setup: [node install.cjs]\n",
});
const server = await modelServer({ agent });
const editor = await startEditor({ extensions: ["bench/editor/empty", "bench/editor/probe"] });
const browser = await chromium.launch({
  executablePath:
    process.env.ASSAY_TEST_CHROMIUM || findOnPath("chromium", "chromium-browser", "google-chrome"),
});
try {
  const openWindow = async () => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 1600 } });
    page.setDefaultTimeout(60_000);
    await page.goto(`${editor.url}/?folder=${encodeURIComponent(project.root)}`);
    // The branch shows once extensions have started.
    await statusBar(page, "main");
    return page;
  };

  const [assay, empty]: [number[], number[]] = [[], []];
  for (let opened = 0; opened < windows; opened++) {
    const page = await openWindow();
    await command(page, "Developer: Show Running Extensions");
    assay.push(await activationMs(page, "Assay"));
    empty.push(await activationMs(page, "Empty"));
    await page.goto("about:blank");
    await page.close();
  }
  judge(
    `Activation, median of ${windows}: ${median(assay)} ms (${assay}); an empty extension ${median(empty)} ms (${empty}); limit ${limitMs} ms`,
    median(assay) <= limitMs,
  );

  const page = await openWindow();
  await page.locator('.activitybar .action-item:has(a[aria-label^="Assay"])').click();
  // The view takes the focus as it loads, which would close the palette.
  await page
    .frameLocator("iframe.webview")
    .frameLocator("#active-frame")
    .getByText("Start Objective")
    .waitFor();
  await command(page, "Assay: Select Model");
  await choose(page, "OpenAI-compatible server");
  await type(page, "base URL", server.baseUrl);
  await type(page, "model's name", "scripted");
  await statusBar(page, "Assay uses");
  const atRest = await longestBlocks(page, () => page.waitForTimeout(restMs));
  const inRun = await longestBlocks(page, () => run(page));
  console.log(`       Longest block at rest: ${atRest.text}`);
  judge(
    `Longest block in a window's first run, on ${sourceFiles} files and ${installedFiles} installed ones: ${inRun.text}`,
    inRun.wallMs <= limitMs,
  );
  console.log(`The model is scripted. Load: ${loadavg()[0]?.toFixed(1)}`);
} finally {
  await browser.close();
  await editor.stop();
  server.close();
  removeScratch();
}
