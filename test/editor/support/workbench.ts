import type { Locator } from "playwright-core";
import { expect } from "vitest";
import { EditorWindow, orAgain } from "./driver.ts";

/** Steps in the editor's own parts, beside those in Assay's. */
export class Workbench extends EditorWindow {
  /** Chooses from the context menu of what `selector` finds. An open menu never changes, so it is opened until it has the item. */
  async chooseFromMenu(selector: string, item: string, prepare?: () => Promise<void>) {
    const target = this.page.locator(selector).first();
    const items = this.page.getByRole("menuitem");
    const open = async () => {
      if ((await items.count()) > 0) await this.page.keyboard.press("Escape");
      await prepare?.();
      await target.click({ button: "right", ...orAgain });
      await items.first().waitFor(orAgain);
      return (await items.allInnerTexts()).join("\n");
    };
    await expect.poll(open).toContain(item);
    await items.filter({ hasText: item }).hover();
    await this.page.keyboard.press("Enter");
  }

  /**
   * The Problems view asks for a row's fixes when the row gains the focus and its file is open, and forgets them when
   * the file's problems are reported anew. So the row is given the focus before each opening of its menu.
   */
  fixProblem(problem: string, fix: string) {
    const row = `.markers-panel .monaco-list-row:has-text("${problem}")`;
    return this.chooseFromMenu(row, fix, async () => {
      await this.page.locator(row).first().click(orAgain);
      await this.page.keyboard.press("ArrowUp");
    });
  }

  /** The gutter's marks from top to bottom, each as `held` or `loose`. */
  marks() {
    return this.page
      .locator(".glyph-margin-widgets .cgmr")
      .evaluateAll((glyphs) =>
        glyphs
          .toSorted((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
          .flatMap((glyph) => /(held|loose)\.svg/.exec(getComputedStyle(glyph).backgroundImage)?.[1] ?? []),
      );
  }

  /** A line of the text in front. In a diff, the new side's. */
  line(text: RegExp) {
    return this.page.locator(".part.editor .view-line", { hasText: text }).last();
  }

  /** Points at `target` until `shown` comes. It does so only at a move of the mouse, and the target may not be ready, or shift. */
  async hoverUntil(target: Locator, shown: Locator, position?: { x: number; y: number }) {
    const point = async () => {
      await this.page.mouse.move(0, 0);
      await target.hover({ position, ...orAgain });
      await shown.waitFor(orAgain);
    };
    await expect.poll(point).toBeUndefined();
  }

  /** A button in the title bar of the editor in front. */
  async pressAbove(name: string | RegExp) {
    await this.page.locator(".editor-actions").getByRole("button", { name }).click();
  }

  async pressInNotification(button: string) {
    await this.page.locator(".notification-list-item").getByRole("button", { name: button }).click();
  }

  /** A toast may have gone, and the notification centre has them all. */
  async #inNotifications<T>(work: (items: Locator) => Promise<T>) {
    const centre = this.page.locator(".notifications-center.visible");
    await this.run("Notifications: Show Notifications");
    await centre.waitFor();
    const result = await work(centre.locator(".notification-list-item"));
    // It hides by itself when its last notification goes.
    await centre
      .getByRole("button", { name: "Hide Notifications" })
      .evaluateAll((buttons: HTMLElement[]) => buttons[0]?.click());
    return result;
  }

  pressInNotificationOf(text: string, button: string) {
    return this.#inNotifications((items) =>
      items.filter({ hasText: text }).getByRole("button", { name: button, exact: true }).click(),
    );
  }

  errors() {
    return this.#inNotifications((items) =>
      items.filter({ has: this.page.locator(".codicon-error") }).allInnerTexts(),
    );
  }

  /** The Testing view's rows as a screen reader has them, each with its state. */
  testRows() {
    return this.page
      .locator(".test-explorer .monaco-list-row")
      .evaluateAll((rows) => rows.map((row) => row.getAttribute("aria-label")).join("\n"));
  }

  testRow(text: string) {
    return this.page.locator(".test-explorer .monaco-list-row", { hasText: text }).first();
  }

  /** Unfolds every row that can be. */
  async unfoldTests() {
    const folded = this.page.locator('.test-explorer .monaco-list-row[aria-expanded="false"]');
    if ((await folded.count()) > 0) await folded.first().locator(".monaco-tl-twistie").click(orAgain);
    return this.testRows();
  }

  documentText() {
    return this.page.locator(".editor-instance .view-lines").first().innerText();
  }
}
