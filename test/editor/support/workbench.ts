import { expect } from "vitest";
import { EditorWindow } from "./driver.ts";

/** Steps in the editor's own parts, beside those in Assay's. */
export class Workbench extends EditorWindow {
  /** Opens the context menu of what `selector` finds, until it has the item, and chooses that. */
  async chooseFromMenu(selector: string, item: string, afterMiss = async () => {}) {
    const entry = this.page.getByRole("menuitem", { name: item });
    const open = async () => {
      await this.page.locator(selector).first().click({ button: "right" });
      await entry.hover({ timeout: 3000 }).catch(async (error) => {
        await this.page.keyboard.press("Escape");
        await afterMiss();
        throw error;
      });
      return true;
    };
    await expect.poll(open).toBe(true);
    await this.page.keyboard.press("Enter");
  }

  /** Selects a row of the Problems view, and gives its fixes time to arrive. A menu shows only those that have. */
  async selectProblem(selector: string) {
    const row = this.page.locator(selector);
    await row.waitFor();
    await this.page.waitForTimeout(1000);
    await row.click();
    await row
      .locator(".quickFix")
      .waitFor({ timeout: 5000 })
      .catch(() => {});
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
