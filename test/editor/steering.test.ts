import { expect, test } from "vitest";
import { todos } from "../support/model-server.ts";
import { openWindow } from "./support/driver.ts";
import { brokenProject, fixes, heldBack, selectServer, startObjective } from "./support/scenario.ts";

/** A window that drives a run whose first request is never answered. */
async function busyWindow() {
  const working = heldBack(todos("in_progress"));
  const project = await brokenProject([working.step, ...fixes]);
  const window = await openWindow(project.root);
  await selectServer(window, project.server.baseUrl);
  await startObjective(window);
  await working.reached;
  return { project, window };
}

test("a run is edited and stopped from the palette, stays stopped after a reload, is forked, and warns before a rewind drops a message", async () => {
  const { project, window } = await busyWindow();

  await window.command("Edit Objective");
  await window.type("The new objective", "Add both numbers");
  await window.expectStatusBar("Assay: running · Add both numbers");
  await window.command("Stop");
  await window.expectState("paused");
  await expect
    .poll(project.status)
    .toMatchObject({ revision: 2, driven: false, reason: { code: "stopped" } });

  await window.reload();
  await window.expectState("paused");
  await window.command("Fork");
  await window.pick("The start");
  await window.type("lane's name", "no spaces");
  await window.expectRefused("no spaces", "cannot name a lane");
  await window.expectRefused("main", "already holds a run");
  await window.retype("retry");
  await window.expectStatusBar("Assay: paused · Make sum add");
  await window.command("Switch Lane");
  await window.pick("Add both numbers");
  await window.expectStatusBar("Assay: paused · Add both numbers");

  await project.cli("say", "Mind negative numbers");
  await window.command("Rewind");
  await window.pick("The start");
  await window.page.locator(".monaco-dialog-box", { hasText: "that the agent has not seen" }).waitFor();
  expect(await project.status()).toMatchObject({ revision: 2 });
  await window.answerDialog("Rewind");
  await expect.poll(project.status).toMatchObject({ revision: 1, reason: { code: "rewound" } });
  expect(project.server.requests.agent).toHaveLength(1);
});

test("a run that a window reload cuts short resumes by itself and completes", async () => {
  const { project, window } = await busyWindow();
  const { id } = await project.status();

  await window.page.reload();

  await window.expectState("complete");
  expect(await project.status()).toMatchObject({ id, verdict: { proven: true } });
  await window.command("Apply and Commit");
  await window.expectNotification("Applied and committed");
  expect(project.git("show", "HEAD:sum.js")).toContain("a + b");
});
