import { expect } from "vitest";
import { EditorWindow } from "./driver.ts";

/** Steps in the editor's own parts, beside those in Assay's. */
export class Workbench extends EditorWindow {
  async showAssay() {
    await this.page.locator('.activitybar a[aria-label^="Assay"]').click();
    await this.sidebar.locator("main > *").first().waitFor();
  }

  /** Any command of the palette, by its whole title. */
  async run(title: string) {
    await this.page.locator(".part.statusbar").focus();
    await this.page.keyboard.press("F1");
    const field = this.page.locator(".quick-input-box input");
    const first = this.page.locator(".quick-input-widget .monaco-list-row.focused", { hasText: title });
    const search = async () => {
      await field.fill(">");
      await field.fill(`>${title}`);
      await first.waitFor({ timeout: 3000 });
      return true;
    };
    await expect.poll(search).toBe(true);
    await this.page.keyboard.press("Enter");
  }

  /** Opens the context menu of what `selector` finds, until it has the item, and chooses that. */
  async chooseFromMenu(selector: string, item: string) {
    const entry = this.page.getByRole("menuitem", { name: item });
    const open = async () => {
      await this.page.locator(selector).first().click({ button: "right" });
      await entry.hover({ timeout: 3000 }).catch(async (error) => {
        await this.page.keyboard.press("Escape");
        throw error;
      });
      return true;
    };
    await expect.poll(open).toBe(true);
    await this.page.keyboard.press("Enter");
  }

  async pressInNotification(button: string) {
    await this.page.locator(".notification-list-item").getByRole("button", { name: button }).click();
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
    if ((await folded.count()) > 0) await folded.first().locator(".monaco-tl-twistie").click();
    return this.testRows();
  }

  documentText() {
    return this.page.locator(".editor-instance .view-lines").first().innerText();
  }
}
