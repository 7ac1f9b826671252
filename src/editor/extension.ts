import * as vscode from "vscode";
import { autoResume } from "./auto-resume.ts";
import { registerCommands } from "./commands/register.ts";
import { registerCommitFiles } from "./commit-files.ts";
import { publishValidCommands } from "./context-keys.ts";
import { registerDiagnostics } from "./diagnostics.ts";
import type { Drives } from "./drives.ts";
import { PlanReadings } from "./plans/readings.ts";
import { Reviews } from "./plans/reviews.ts";
import { registerReports } from "./reports.ts";
import { registerSidebar } from "./sidebar.ts";
import { statusBarItem } from "./status-bar.ts";
import { Workspace } from "./workspace.ts";

let drives: Drives | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const workspace = new Workspace(context);
  const readings = new PlanReadings(workspace);
  const reviews = new Reviews(workspace, readings);
  drives = workspace.drives;
  context.subscriptions.push(
    workspace,
    readings,
    reviews,
    ...registerCommands(workspace, reviews),
    registerDiagnostics(workspace, readings),
    publishValidCommands(workspace),
    statusBarItem(workspace),
    registerSidebar(workspace),
    registerCommitFiles(workspace),
    registerReports(),
    vscode.workspace.onDidGrantWorkspaceTrust(() => autoResume(workspace)),
  );
  // Activation does not wait for the engine.
  void autoResume(workspace);
}

/** The editor waits for this before it ends the process, so no command outlives the window. */
export async function deactivate(): Promise<void> {
  await drives?.abort();
}
