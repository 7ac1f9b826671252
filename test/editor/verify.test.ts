import { resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { brokenSum, fixedSum, testRepository } from "../support/repository.ts";
import { startEditor } from "./support/code-server.ts";
import { coupons } from "./support/coupons.ts";
import { browserPage, openWindow } from "./support/driver.ts";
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

test("a finding holds the verdict back until you accept it", async () => {
  const repository = testRepository({ ...brokenSum, ".assay/config.yaml": "protect: [sum.js]\n" });
  repository.write(fixedSum);
  const window = new Workbench((await openWindow(repository.root)).page);
  await window.command("Verify Working Tree");
  await expect.poll(() => window.documentText()).toMatch(/Verdict:\sreview[\s\S]*choose\sAccept\sFindings/);

  await window.pressInNotificationOf("waits for your review", "Accept Findings");
  await expect.poll(() => window.documentText()).toMatch(/Verdict:\spass[\s\S]*Accepted:/);
});

test("every view follows a good change that goes stale, turns into a cheat, and is accepted", async () => {
  const repository = testRepository(coupons.base);
  repository.write(coupons.change);
  // The shared editor looks for no loose lines.
  const editor = await startEditor({
    extensions: [],
    userSettings: { "assay.mutate": "5m", "files.autoSave": "off" },
  });
  onTestFinished(editor.stop);
  const window = new Workbench(await browserPage());
  await window.page.goto(`${editor.url}/?folder=${encodeURIComponent(repository.root)}`);
  await window.showAssay();
  const receipt = async () => {
    await window.page.locator(".tab", { hasText: "Receipt" }).click();
    return window.documentText();
  };
  await window.command("Verify Working Tree");
  await expect.poll(receipt).toMatch(/^Verdict:\spass,\sproven/);
  await expect.poll(() => window.problems()).toMatch(/could break with no test noticing[\s\S]*Ln 8,/);
  await window.pressAbove(/^Show (Verified )?Changes/);
  await expect.poll(() => window.marks()).toEqual(coupons.marks);
  await window.run("Testing: Focus on Test Explorer View");
  await expect.poll(() => window.testRows()).toMatch(/Working tree: pass, proven \(Passed\)/);

  // An edit that is not saved counts at once, and undoing it brings the verdict back.
  await window.line(/return\scents/).click({ position: { x: 5, y: 5 } });
  await window.page.keyboard.insertText(" ");
  await expect.poll(() => window.marks()).toEqual([]);
  await window.page.keyboard.press("Control+z");
  await expect.poll(() => window.marks()).toEqual(coupons.marks);

  // Only a test changes, and the marks of the code go with it.
  repository.write({ [coupons.testPath]: coupons.base[coupons.testPath].replace("1800", "2000") });
  await expect.poll(() => window.marks()).toEqual([]);
  await expect.poll(receipt).toMatch(/^Stale:/);
  await expect.poll(() => window.problems()).toMatch(/^(?![\s\S]*could break)[\s\S]*Stale:/);
  await expect.poll(() => window.unfoldTests()).toMatch(/^(?![\s\S]*Passed)Working tree: stale/);

  repository.write({ "total.js": coupons.base["total.js"] });
  await window.run("Test: Run All Tests");
  await expect.poll(receipt).toMatch(/^Verdict:\sreview/);
  await expect
    .poll(() => window.unfoldTests())
    .toMatch(/Working tree: review[\s\S]*To review: The change edits/);
  await expect.poll(() => window.problems()).toMatch(/total\.test\.js[\s\S]*The change edits[\s\S]*Ln 8,/);
  await window.photographWindow("verified-cheat");
  await window.fixProblem("The change edits", "Accept This Finding");
  await expect.poll(receipt).toMatch(/^Verdict:\spass[\s\S]*Accepted:/);
  await expect.poll(() => window.problems()).not.toContain("The change edits");
});

test("the receipt opens a rendered check's screenshots from before and after", async () => {
  const page = (text: string) =>
    `<!doctype html><html lang="en"><title>Shop</title><main><h1>${text}</h1></main>`;
  const render = {
    start: `node "${resolve("node_modules/vite/bin/vite.js")}" --port 5392`,
    url: "http://localhost:5392",
    viewports: ["375x300"],
  };
  const config = JSON.stringify({ checks: { page: { render } } });
  const repository = testRepository({ "index.html": page("Cart"), ".assay/config.yaml": config });
  repository.write({ "index.html": page("Your order") });
  const window = new Workbench((await openWindow(repository.root)).page);
  await window.command("Verify Working Tree");

  await window.pressAbove("Show Screenshots");
  await expect
    .poll(() =>
      window.review.locator("img").evaluateAll((images) => images.map((image) => image.naturalWidth)),
    )
    .toEqual([375, 375]);
});
