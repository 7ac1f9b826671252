import type * as vscode from "vscode";
import { log } from "../log.ts";
import type { Workspace } from "../workspace.ts";

/** Writes a line to the log channel whenever the shown run moves on. */
export function logProgress(workspace: Workspace): vscode.Disposable {
  let last = "";
  return workspace.onDidChange(() => {
    const run = workspace.shownRun;
    if (!run) return;
    const line = `"${run.name}" in ${run.lane} is ${run.state}. ${run.reason?.message ?? run.doing ?? ""}`;
    if (line !== last) log.info(line.trim());
    last = line;
  });
}
