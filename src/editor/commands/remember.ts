import * as vscode from "vscode";
import { fileUri } from "../documents.ts";
import { notify } from "../notifications.ts";
import type { Workspace } from "../workspace.ts";

/** Opens the profile afterwards: a model wrote the lessons, so the Owner should read them. */
export async function remember(workspace: Workspace): Promise<void> {
  const { project, lane } = await workspace.open();
  const { path, added } = await lane.remember();
  if (added.length === 0) return notify("Information", `The run has no lesson that ${path} lacks.`);
  await vscode.window.showTextDocument(fileUri(project.root, path));
}
