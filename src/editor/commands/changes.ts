import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { AssayError } from "../../protocol/errors.ts";
import { fileUri } from "../documents.ts";
import { notify } from "../notifications.ts";
import type { Workspace } from "../workspace.ts";

export async function openWorktree(workspace: Workspace, given: unknown): Promise<void> {
  const { worktree, branch } = (await workspace.runFor(given)).run;
  if (!existsSync(worktree)) {
    throw new AssayError(
      "no_worktree",
      "The run has no worktree now.",
      `Its work is on the branch ${branch}.`,
    );
  }
  await vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(worktree), {
    forceNewWindow: true,
  });
}

/** Opens the profile afterwards: a model wrote the lessons, so the user should read them. */
export async function remember(workspace: Workspace, given: unknown): Promise<void> {
  const { project, lane } = await workspace.runFor(given);
  const { path, added } = await lane.remember();
  if (added.length === 0) return notify("Information", `The run has no lesson that ${path} lacks.`);
  await vscode.window.showTextDocument(fileUri(project.root, path));
}
