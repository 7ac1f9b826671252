import * as vscode from "vscode";
import { autoResume } from "../auto-resume.ts";
import type { Workspace } from "../workspace.ts";

/** Asks only when several folders are open. False when the Owner backs out. */
export async function settleFolder(workspace: Workspace): Promise<boolean> {
  if ((vscode.workspace.workspaceFolders?.length ?? 0) < 2) return true;
  const folder = await vscode.window.showWorkspaceFolderPick({
    placeHolder: "Which folder is the work for?",
  });
  if (folder) await enterFolderOf(workspace, folder.uri);
  return folder !== undefined;
}

/** A window resumes runs only in the folder that it shows, so the others' wait for this. */
export async function switchFolder(workspace: Workspace): Promise<void> {
  if (await settleFolder(workspace)) void autoResume(workspace);
}

/** Stays where it is for a file that is in none of the window's folders. */
export async function enterFolderOf(workspace: Workspace, uri: vscode.Uri): Promise<void> {
  const folder = vscode.workspace.getWorkspaceFolder(uri);
  if (folder && folder.uri.fsPath !== workspace.folder()) await workspace.chooseFolder(folder);
}
