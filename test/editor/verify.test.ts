import { expect, test } from "vitest";
import { brokenSum, fixedSum, testRepository } from "../support/repository.ts";
import { openWindow } from "./support/driver.ts";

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
