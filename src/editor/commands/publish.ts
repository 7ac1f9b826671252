import * as vscode from "vscode";
import type { Published } from "../../protocol/publishing.ts";
import { assertStillCurrent } from "../current-run.ts";
import { askForMessage, confirm } from "../notifications.ts";
import { allows, inEditorWords } from "../remedies.ts";
import { withoutLinks } from "../text.ts";
import type { Workspace } from "../workspace.ts";
import { once } from "./once.ts";

export async function publish(workspace: Workspace, given: unknown): Promise<void> {
  const { lane, run } = await workspace.runFor(given);
  await once(`publish/${run.id}`, async () => {
    const message = await askForMessage("Publish", run.name);
    if (message === undefined) return;
    const detail = `Assay pushes the change of "${run.name}" as one commit, and opens or updates its pull request. It never merges.`;
    if (!(await confirm("Publish the change?", detail, "Publish"))) return;
    const push = (alone: boolean) =>
      publishing(async (skipHooks) => {
        assertStillCurrent(lane, run);
        return lane.publish({ message, alone, skipHooks });
      });
    await push(false).catch(async (error: unknown) => {
      if (!allows(error, "publish_alone")) throw error;
      const draft = "Without that work the pull request is a draft, since the checks ran with it.";
      const why = `${inEditorWords(error.words.message)}\n\n${draft}`;
      if (await confirm("Publish without your unpushed work?", why, "Publish Without It")) await push(true);
    });
  });
}

export async function publishing(work: (skipHooks: boolean) => Promise<Published>): Promise<void> {
  const progress = { location: vscode.ProgressLocation.Notification, title: "Publishing" };
  const attempt = async (skipHooks: boolean) => vscode.window.withProgress(progress, () => work(skipHooks));
  const published = await attempt(false).catch(async (error: unknown) => {
    if (!allows(error, "skip_hooks")) throw error;
    const why = `${inEditorWords(error.words.message)}\n\n${inEditorWords(error.words.nextStep)}`;
    return (await confirm("Publish without your git hooks?", why, "Publish Without Hooks")) && attempt(true);
  });
  if (!published) return;
  const { url, created } = published;
  void vscode.window
    .showInformationMessage(withoutLinks(`${created ? "Opened" : "Updated"} ${url}`), "Open Pull Request")
    .then((chosen) => chosen && vscode.env.openExternal(vscode.Uri.parse(url)));
}
