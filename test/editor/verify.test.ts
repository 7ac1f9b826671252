import { expect, test } from "vitest";
import { brokenSum, fixedSum, testRepository } from "../support/repository.ts";
import { openWindow } from "./support/driver.ts";
import { Workbench } from "./support/workbench.ts";

test("Verify Working Tree asks about the project's requests, then opens a receipt that cannot be edited", async () => {
  const repository = testRepository({ ...brokenSum, ".assay/config.yaml": "env: [DATABASE_URL]\n" });
  repository.write(fixedSum);
  const window = await openWindow(repository.root);

  await window.command("Verify Working Tree");
  await expect
    .poll(() => window.page.locator(".monaco-dialog-box").innerText())
    .toContain("env DATABASE_URL");
  await window.answerDialog("Approve");

  const receipt = window.page.locator(".part.editor .view-lines");
  await expect.poll(() => receipt.innerText()).toMatch(/Verdict:\spass,\sproven[\s\S]*adds\stwo\snumbers/);
  await receipt.click();
  await window.page.keyboard.type("x");
  await expect
    .poll(() => window.page.locator(".monaco-editor-overlaymessage").innerText())
    .toContain("read-only");
});

test("the Testing view has a failure at its line and the check's log, and its button verifies again", async () => {
  const repository = testRepository({ ...brokenSum, ...fixedSum });
  repository.write({ "sum.js": brokenSum["sum.js"] });
  const window = new Workbench((await openWindow(repository.root)).page);
  await window.command("Verify Working Tree");
  await expect.poll(() => window.documentText()).toMatch(/Verdict:\sfail/);

  await window.run("Testing: Focus on Test Explorer View");
  await expect
    .poll(() => window.unfoldTests())
    .toContain("adds two numbers passed before and fails now (Failed)");
  await window.testRow("passed before").dblclick();
  await window.page.locator(".tab.active", { hasText: "sum.test.js" }).waitFor();
  await window.expectStatusBar("Ln 5,");

  await window.chooseFromMenu('.test-explorer .monaco-list-row:has-text("passed before")', "Show Log");
  await expect.poll(() => window.documentText()).toMatch(/^\$\snpm[\s\S]*adds\stwo\snumbers/);

  repository.write({ "sum.js": `// Mended.\n${fixedSum["sum.js"]}` });
  await window.run("Test: Run All Tests");
  await expect.poll(() => window.testRows()).toMatch(/Working tree: pass.*\(Passed\)/);
});

test("a finding holds the verdict back until the Owner accepts it", async () => {
  const repository = testRepository({ ...brokenSum, ".assay/config.yaml": "protect: [sum.js]\n" });
  repository.write(fixedSum);
  const window = new Workbench((await openWindow(repository.root)).page);
  await window.command("Verify Working Tree");
  await expect.poll(() => window.documentText()).toMatch(/Verdict:\sreview[\s\S]*choose\sAccept\sFindings/);

  await window.pressInNotification("Accept Findings");
  await expect.poll(() => window.documentText()).toMatch(/Verdict:\spass[\s\S]*Accepted:/);
});
