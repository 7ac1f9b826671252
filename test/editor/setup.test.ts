import { expect, test } from "vitest";
import { call, say } from "../support/model-server.ts";
import { scratchFolder } from "../support/scratch.ts";
import { type EditorWindow, openWindow } from "./support/driver.ts";
import { brokenProject, fixes, selectServer, startObjective } from "./support/scenario.ts";

const expectDocument = (window: EditorWindow, text: RegExp) =>
  expect.poll(() => window.page.locator(".part.editor .view-lines").innerText()).toMatch(text);

test("Doctor and Try the Demo work in a folder that is no repository", async () => {
  const window = await openWindow(scratchFolder());

  await window.command("Doctor");
  await expectDocument(window, /ok\s+git:[\s\S]*note\s+repository:/);

  await window.command("Try the Demo");
  await expectDocument(
    window,
    /replies\sare\sscripted[\s\S]*checks:\sfail[\s\S]*special-cases[\s\S]*Verdict:\spass,\sproven/,
  );
});

test("Remember Lessons adds a complete run's lessons to the profile, and opens it", async () => {
  const todo = { id: "1", content: "Fix sum", status: "completed", note: "Decision: use plus" };
  const project = await brokenProject([
    ...fixes.slice(0, 2),
    call("todo_write", { todos: [todo] }),
    say("Done."),
  ]);
  const window = await openWindow(project.root);
  await selectServer(window, project.server.baseUrl);
  await startObjective(window);
  await window.expectState("complete");

  await window.command("Remember Lessons");

  await expectDocument(window, /Decision:\suse\splus/);
});
