import type * as vscode from "vscode";
import { registerCommands } from "./commands/register.ts";
import { registerCommitFiles } from "./commit-files.ts";
import { publishValidCommands } from "./context-keys.ts";
import { registerReceipts } from "./receipts.ts";
import { registerSidebar } from "./sidebar.ts";
import { statusBarItem } from "./status-bar.ts";
import { Workspace } from "./workspace.ts";

let workspace: Workspace | undefined;

export function activate(context: vscode.ExtensionContext): void {
  workspace = new Workspace(context);
  context.subscriptions.push(
    workspace,
    ...registerCommands(workspace),
    publishValidCommands(workspace),
    statusBarItem(workspace),
    registerSidebar(workspace),
    registerCommitFiles(workspace),
    registerReceipts(),
  );
  // Activation does not wait for the engine.
  void workspace.reopen();
}

/** The editor waits for this before it ends the process, so no command outlives the window. */
export async function deactivate(): Promise<void> {
  await workspace?.drives.abort();
}
