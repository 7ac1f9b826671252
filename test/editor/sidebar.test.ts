import { expect, test } from "vitest";
import { call, todos } from "../support/model-server.ts";
import { scratchFolder } from "../support/scratch.ts";
import { openWindow } from "./support/driver.ts";
import { brokenProject, fixes } from "./support/scenario.ts";

test("a run from the CLI appears, its question stays text, and a choice carries it on", async () => {
  const question = 'Keep <img src="x"> and [this](command:workbench.action.closeWindow) as they are?';
  const choices = ["Keep both", "Remove the image, and turn the link into plain text"];
  const project = await brokenProject([
    todos("in_progress"),
    call("ask_owner", { question, choices }),
    ...fixes,
  ]);
  const window = await openWindow(project.root);

  expect((await project.runFromCli()).exitCode).toBe(3);
  await window.expectState("blocked");
  await expect.poll(() => window.section("Question")).toContain(question);
  expect(await window.sidebar.locator("main :is(img, a)").count()).toBe(0);
  await window.photograph("question");

  await window.click("Remove the image");
  await window.expectState("complete");
  const afterAnswer = project.server.requests.agent[2]?.messages.filter(({ role }) => role === "user");
  expect(JSON.stringify(afterAnswer)).toContain(choices[1]);
});

test.each([
  ["no folder", () => null, "No folder is open", "Open Folder"],
  ["no repository", scratchFolder, "is not in a git repository", "Initialize Repository"],
])("a window with %s gets the cause and a next step", async (_, folder, cause, button) => {
  const window = await openWindow(folder());
  expect(await window.sidebar.locator("main").innerText()).toContain(cause);
  expect(await window.sidebar.locator("vscode-button").innerText()).toBe(button);
  await window.command("Start Objective");
  await window.expectNotification(cause);
});
