import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { modelServer, say } from "../support/model-server.ts";
import { brokenSum, testRepository } from "../support/repository.ts";
import { startEditor } from "./support/code-server.ts";
import { browserPage } from "./support/driver.ts";
import { acceptMissingSandbox, fixes, objective } from "./support/scenario.ts";
import { Workbench } from "./support/workbench.ts";

test("a new install runs nothing until the folder is trusted, then completes a first run with the editor's model and no settings", async () => {
  const consent = say("OK");
  const server = await modelServer({ agent: [consent, ...fixes] });
  onTestFinished(server.close);
  const editor = await startEditor({
    extensions: ["test/editor/model-extension"],
    asksForTrust: true,
    userSettings: {
      "scriptedModel.baseUrl": server.baseUrl,
      "security.workspace.trust.startupPrompt": "always",
    },
  });
  onTestFinished(editor.stop);
  const { root, git } = testRepository(brokenSum);
  const window = new Workbench(await browserPage());
  await window.page.goto(`${editor.url}/?folder=${encodeURIComponent(root)}`);
  await window.answerDialog("No, I don't trust");

  await window.showAssay();
  await expect.poll(() => window.sidebar.locator("main").innerText()).toContain("is not trusted");
  const offered = (await window.offeredCommands()).filter((title) => !title.startsWith("Focus on"));
  expect(offered.sort()).toEqual(["Select Model", "Set API Key", "Show Status"]);

  // The walkthrough's buttons call commands that the palette hides, so only the code can refuse them.
  await window.run("Welcome: Open Walkthrough");
  await window.pick("Get Started with Assay");
  for (const [step, button] of [
    ["demo", "Try the Demo"],
    ["start", "Start Objective"],
    ["verify", "Verify Working Tree"],
  ] as const) {
    const row = window.page.locator(`.getting-started-step[data-step-id$="#${step}"]`);
    await row.locator(".step-title").click();
    await row.getByRole("button", { name: button }).click();
    await window.expectNotification("this workspace is not trusted");
    await window.run("Notifications: Clear All Notifications");
  }
  expect(existsSync(join(root, ".git", "assay"))).toBe(false);

  await window.click("Manage Workspace Trust");
  await window.page
    .locator(".workspace-trust-editor")
    .getByRole("button", { name: /^Trust(,|$)/ })
    .click();
  await expect.poll(() => window.sidebar.locator("main").innerText()).toContain("Start Objective");
  await window.page.keyboard.press("Escape");
  await window.command("Start Objective");
  await window.type("What should be true", objective);
  await window.pick("Scripted Relay");
  await window.choices("Name a check");
  await window.pick("Start");
  await acceptMissingSandbox(window);

  await window.expectNotification("is complete and proven");
  expect(git("status", "--porcelain", "--ignored")).toBe("");
});
