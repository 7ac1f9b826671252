import { basename, join } from "node:path";
import axe from "axe-core";
import { chromium, type Locator, type Page } from "playwright-core";
import { expect, inject, onTestFinished } from "vitest";
import { writeFiles } from "../../support/scratch.ts";
import { findOnPath } from "./code-server.ts";

const themes = ["dark", "high-contrast", "light"] as const;

/** For a step inside a poll, whose target may go away: the poll then begins again, and does not wait for it. */
export const orAgain = { timeout: 15_000 };

/** A blank browser page that closes with the test. Nothing is remembered from other tests' windows. */
export async function browserPage(): Promise<Page> {
  const executablePath =
    process.env.ASSAY_TEST_CHROMIUM || findOnPath("chromium", "chromium-browser", "google-chrome");
  if (!executablePath) {
    throw new Error(
      "The editor tests need Chromium. Put it on PATH, or set ASSAY_TEST_CHROMIUM to the program.",
    );
  }
  // The server keeps the model that an earlier test selected.
  writeFiles(inject("editorHome"), { "data/Machine/settings.json": "{}" });
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport: { width: 1280, height: 1000 } });
  page.setDefaultTimeout(90_000);
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail" && !page.isClosed()) {
      await page.screenshot({
        path: join(".cache", "editor-failures", `${task.name.replace(/\W+/g, "-")}.png`),
      });
    }
    // The server keeps the extension host of a window that vanishes for hours, and ends that of one that is left.
    if (!page.isClosed()) await page.goto("about:blank");
    await browser.close();
  });
  return page;
}

export function editorUrl(parameters: Record<string, string>): string {
  const query = Object.entries(parameters).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  return `${inject("editorUrl")}/?${query.join("&")}`;
}

/** Opens a window on a folder, or on none, with Assay's sidebar showing. */
export async function openWindow(folder: string | null, { by = "mouse" } = {}): Promise<EditorWindow> {
  const page = await browserPage();
  await page.goto(editorUrl(folder ? { folder } : { ew: "true" }));
  const window = new EditorWindow(page);
  await window.showAssay(by);
  return window;
}

/** Does what a person does with the keyboard and the mouse, and reads what they would see. */
export class EditorWindow {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
  }

  get sidebar() {
    return this.page.frameLocator('iframe.webview[src*="purpose=webviewView"]').frameLocator("#active-frame");
  }

  get review() {
    return this.page
      .frameLocator('iframe.webview:not([src*="purpose=webviewView"])')
      .frameLocator("#active-frame");
  }

  /** Assay's in the activity bar, with the badge that may cover it. */
  get #icon() {
    return this.page.locator('.activitybar .action-item:has(a[aria-label^="Assay"])');
  }

  get #quickInput() {
    return this.page.locator(".quick-input-widget");
  }

  get #field() {
    return this.#quickInput.locator(".quick-input-box input");
  }

  #row(text: string) {
    return this.#quickInput.locator(".monaco-list-row", { hasText: text }).first();
  }

  #focusedRow(text: string) {
    return this.#quickInput.locator(".monaco-list-row.focused", { hasText: text });
  }

  /** Types `query` in the palette, until `found` shows. What an earlier step opened may take the focus late, which closes it. */
  async #searchPalette(query: string, found: Locator) {
    let isTyped = false;
    const search = async () => {
      if (!isTyped || !(await this.#field.isVisible())) {
        isTyped = false;
        await this.page.locator(".part.statusbar").press("F1");
        await this.#field.fill(query, orAgain);
        isTyped = true;
      } else if (query.startsWith(">") && !(await found.isVisible())) {
        // It lists commands only when its text changes, and one may become valid a moment later.
        await this.#field.fill(">", orAgain);
        await this.#field.fill(query, orAgain);
      }
      return found.isVisible();
    };
    await expect.poll(search).toBe(true);
  }

  async #chooseInPalette(query: string, text: string) {
    await this.#searchPalette(query, this.#focusedRow(text).locator(".highlight").first());
    await this.page.keyboard.press("Enter");
  }

  async openFile(path: string) {
    await this.#chooseInPalette(path, basename(path));
    await this.page.locator(".tab.active", { hasText: basename(path) }).waitFor();
  }

  /** Adds text at the end of the open document, and does not save it. */
  async append(text: string) {
    await this.page.locator(".editor-instance .view-lines").first().click();
    await this.page.keyboard.press("Control+End");
    await this.page.keyboard.insertText(text);
  }

  /** The Problems view's text. */
  async problems() {
    const view = this.page.locator(".markers-panel");
    // The status bar's item is a toggle, so a click while the view is opening would close it.
    if (!(await view.isVisible())) await this.run("View: Focus Problems");
    await view.waitFor();
    return view.innerText();
  }

  async showAssay(by = "mouse") {
    if (by === "mouse") await this.#icon.click();
    else await this.command("Show Status");
    await this.sidebar.locator("main > *").first().waitFor();
  }

  /** Any command of the palette, by its whole title. */
  run(title: string) {
    return this.#chooseInPalette(`>${title}`, title);
  }

  command(title: string) {
    return this.run(`Assay: ${title}`);
  }

  /** By the editor's own command, which first stores the window's state. The browser's reload may lose the last seconds. */
  async reload() {
    await Promise.all([this.page.waitForEvent("load"), this.run("Developer: Reload Window")]);
  }

  /** The titles of Assay's commands that the palette offers now. */
  async offeredCommands() {
    await this.#searchPalette(">Assay: ", this.#row("Assay: ").locator(".highlight").first());
    const labels = await this.#quickInput.locator(".monaco-list-row .label-name").allInnerTexts();
    await this.page.keyboard.press("Escape");
    return labels.flatMap((label) => /^Assay: (.*)/.exec(label)?.[1] ?? []);
  }

  /** By keyboard, because a hover can cover the row. */
  async pick(text: string) {
    await this.#row(text).waitFor();
    await this.#field.fill(text);
    await this.#focusedRow(text).waitFor();
    await this.#field.press("Enter");
  }

  /** The open quick pick's text, once it has a row with `text`. */
  async choices(text: string) {
    await this.#row(text).waitFor();
    return this.#quickInput.innerText();
  }

  /** Fills the input box whose prompt has `prompt`. */
  async type(prompt: string, text: string) {
    await this.#quickInput.locator(".quick-input-message", { hasText: prompt }).waitFor();
    await this.retype(text);
  }

  /** Types into the box that a button of the sidebar has opened, and presses that again. No new box may take its place. */
  async pressAgainAndType(button: string, text: string) {
    await this.#field.fill(text);
    await this.sidebar.getByText(button, { exact: true }).first().dispatchEvent("click");
    await this.#field.press("Enter");
  }

  /** Types what the open input box refuses. It stays open, with the text and the cause. */
  async expectRefused(text: string, cause: string) {
    await this.retype(text);
    await this.#quickInput.locator(".quick-input-message", { hasText: cause }).waitFor();
    expect(await this.#field.inputValue()).toBe(text);
  }

  /** Types into the open input box, whatever it says. */
  async retype(text: string) {
    await this.#field.fill(text);
    await this.#field.press("Enter");
  }

  async answerDialog(button: string) {
    await this.page.locator(".monaco-dialog-box").getByRole("button", { name: button }).press("Enter");
  }

  /** Goes to the sidebar, tabs to one of its buttons and presses it, all by keyboard. */
  async enter(button: string) {
    const target = this.sidebar.locator("vscode-button", { hasText: button });
    await target.waitFor();
    await this.command("Show Status");
    const hasFocus = () => this.sidebar.locator("html").evaluate(() => document.hasFocus());
    const order = async () => {
      // The editor gives a webview the focus in two steps, and takes it back between them.
      await expect.poll(hasFocus).toBe(true);
      return target.evaluate((element) => {
        const focused = document.activeElement ?? document.body;
        if (element === focused) return "there";
        return focused.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING
          ? "Tab"
          : "Shift+Tab";
      });
    };
    for (let presses = 0, key = await order(); key !== "there"; key = await order()) {
      if (++presses > 20) throw new Error(`The keyboard does not reach ${button}.`);
      await this.page.keyboard.press(key);
    }
    await this.page.keyboard.press("Enter");
  }

  /** The number on Assay's icon in the activity bar, or nothing. */
  async badge() {
    const badge = this.#icon.locator(".badge");
    return (await badge.isVisible()) ? badge.innerText() : "";
  }

  async click(button: string) {
    await this.sidebar.locator("vscode-button", { hasText: button }).click();
  }

  section(title: string) {
    return this.sidebar.locator(`[aria-label="${title}"]`).first().innerText();
  }

  async expectStatusBar(text: string) {
    await expect.poll(() => this.page.locator(".part.statusbar").innerText()).toContain(text);
  }

  /** Does `act`, which the status bar confirms with `text`. That shows for seconds only, so the page itself watches. */
  async confirmedBy(text: string, act: () => Promise<void>) {
    const bar = this.page.locator(".part.statusbar");
    await expect.poll(() => bar.innerText()).not.toContain(text);
    const watch = await bar.evaluateHandle((element, wanted) => {
      const watch = { hasShown: false };
      new MutationObserver(() => {
        watch.hasShown ||= element.textContent.includes(wanted);
      }).observe(element, { subtree: true, childList: true, characterData: true });
      return watch;
    }, text);
    await act();
    await expect.poll(() => watch.evaluate(({ hasShown }) => hasShown)).toBe(true);
  }

  expectState(state: string) {
    return this.expectStatusBar(`Assay: ${state} · `);
  }

  async expectNotification(text: string) {
    const messages = this.page.locator(".notification-list-item-message");
    await expect.poll(async () => (await messages.allInnerTexts()).join("\n")).toContain(text);
  }

  /** Clicks what looks like a link, or a button with only an icon. */
  async press(name: string | RegExp) {
    await this.sidebar.getByRole("button", { name, exact: true }).first().click();
  }

  /**
   * Shows another view in the sidebar's place, which destroys the page, and comes back.
   * Returns the new page, whose frame the editor no longer marks as a view's.
   */
  async hideAndShow() {
    await this.page.locator('.activitybar a[aria-label^="Search"]').click();
    await this.page.locator('iframe.webview[src*="purpose=webviewView"]').waitFor({ state: "detached" });
    await this.#icon.click();
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  /** What axe-core objects to in a webview, in each theme. */
  async violations(webview = this.sidebar) {
    const body = webview.locator("body");
    await body.evaluate(new Function(axe.source) as () => void);
    const found: string[] = [];
    for (const theme of themes) {
      await this.#wear(theme);
      const { violations } = await body.evaluate(() =>
        (globalThis as unknown as { axe: typeof axe }).axe.run(),
      );
      for (const { id, nodes } of violations)
        found.push(...nodes.map(({ html, failureSummary }) => `${theme}: ${id}: ${html} ${failureSummary}`));
    }
    await this.#wear("light");
    return found;
  }

  async #wear(theme: (typeof themes)[number]) {
    await this.page.emulateMedia({
      colorScheme: theme === "light" ? "light" : "dark",
      forcedColors: theme === "high-contrast" ? "active" : "none",
    });
    for (const frame of this.page.frames()) {
      const body = frame.locator("body[data-vscode-theme-kind]");
      if (await body.count())
        await frame.locator(`body[data-vscode-theme-kind="vscode-${theme}"]`).waitFor({ state: "attached" });
    }
  }

  /** With ASSAY_TEST_SCREENSHOTS set to a folder, saves the whole window there, in each theme. */
  async photographWindow(name: string) {
    const folder = process.env.ASSAY_TEST_SCREENSHOTS;
    if (!folder) return;
    for (const theme of themes) {
      await this.#wear(theme);
      await this.page.screenshot({ path: join(folder, `${name}-${theme}.png`) });
    }
  }

  /** With ASSAY_TEST_SCREENSHOTS set to a folder, saves the sidebar there: in each theme, narrow and wide. */
  async photograph(name: string) {
    const folder = process.env.ASSAY_TEST_SCREENSHOTS;
    if (!folder) return;
    const sidebar = this.page.locator(".part.sidebar");
    for (const theme of themes) {
      await this.#wear(theme);
      for (const widthPx of [220, 400]) {
        const box = await sidebar.boundingBox();
        if (!box) throw new Error("The sidebar is not showing.");
        await this.page.mouse.move(box.x + box.width + 1, 15 + box.y);
        await this.page.mouse.down();
        await this.page.mouse.move(box.x + widthPx + 1, 15 + box.y);
        await this.page.mouse.up();
        await this.page.mouse.move(0, 0);
        const pageWidthPx = () => this.sidebar.locator("html").evaluate(() => innerWidth);
        await expect.poll(pageWidthPx).toBeCloseTo(widthPx, -1);
        await sidebar.screenshot({ path: join(folder, `${name}-${theme}-${widthPx}.png`) });
      }
    }
  }
}
