import * as vscode from "vscode";
import { AssayError } from "../../protocol/errors.ts";
import { commitFileUri } from "../commit-files.ts";
import { notify } from "../notifications.ts";
import type { Workspace } from "../workspace.ts";
import { currentRun } from "./steer.ts";

const fileUri = (root: string, path: string) => vscode.Uri.joinPath(vscode.Uri.file(root), path);

export async function showChanges(workspace: Workspace): Promise<void> {
  const { project, lane } = await workspace.open();
  const files = await lane.changedFiles();
  const { name, base, head } = currentRun(lane);
  if (files.length === 0) return notify("Information", `"${name}" has changed no files.`);
  const sides = files.map(({ path, change }) => [
    fileUri(project.root, path),
    change === "added" ? undefined : commitFileUri(base, path),
    change === "deleted" ? undefined : commitFileUri(head, path),
  ]);
  await vscode.commands.executeCommand("vscode.changes", `Assay: ${name}`, sides);
}

export async function applyChanges(workspace: Workspace): Promise<void> {
  const { project, lane } = await workspace.open();
  // The engine sees only the disk, and saving such a document later would undo the change.
  const unsaved = vscode.workspace.textDocuments
    .filter(({ isDirty }) => isDirty)
    .map(({ uri }) => uri.fsPath);
  const clash = (await lane.changedFiles()).find(({ path }) =>
    unsaved.includes(fileUri(project.root, path).fsPath),
  );
  if (clash) {
    throw new AssayError(
      "unsaved",
      `${clash.path} has unsaved edits.`,
      "Save or revert it, then apply again.",
    );
  }
  const { files } = await lane.apply({});
  const count = files.length === 1 ? "1 file" : `${files.length} files`;
  notify(
    "Information",
    files.length === 0
      ? "Your working tree already has this change."
      : `Applied ${count} to your working tree.`,
  );
}
