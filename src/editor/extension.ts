import * as vscode from "vscode";
import type { AssayApi } from "../protocol/extension-api.ts";
import { extensionApi } from "./api/api.ts";
import { registerVerifyTool } from "./api/verify-tool.ts";
import { autoResume } from "./auto-resume.ts";
import { registerCommands } from "./commands/register.ts";
import { offerProblemFixes } from "./commands/start-from.ts";
import type { Drives } from "./drives.ts";
import { cancelAll } from "./notifications.ts";
import { PlanReadings } from "./plans/readings.ts";
import { Reviews } from "./plans/reviews.ts";
import { registerReview } from "./review/review.ts";
import { watchSelection } from "./settings.ts";
import { publishValidCommands } from "./views/context-keys.ts";
import { registerDiagnostics } from "./views/diagnostics.ts";
import { registerCommitFiles, registerReports } from "./views/read-only.ts";
import { registerSidebar } from "./views/sidebar.ts";
import { logProgress, statusBarItem } from "./views/status.ts";
import { Workspace } from "./workspace.ts";

let drives: Drives | undefined;

export function activate(context: vscode.ExtensionContext): AssayApi {
  const workspace = new Workspace(context);
  const readings = new PlanReadings(workspace);
  const reviews = new Reviews(workspace, readings);
  const review = registerReview(workspace);
  drives = workspace.drives;
  context.subscriptions.push(
    workspace,
    watchSelection(),
    readings,
    reviews,
    review,
    ...registerCommands(workspace, { reviews }, review.commands),
    offerProblemFixes(),
    logProgress(workspace),
    registerDiagnostics(workspace, readings),
    publishValidCommands(workspace),
    statusBarItem(workspace),
    registerSidebar(workspace),
    registerCommitFiles(workspace),
    registerReports(),
    registerVerifyTool(workspace),
    vscode.workspace.onDidGrantWorkspaceTrust(() => autoResume(workspace)),
  );
  // Activation does not wait for the engine.
  void autoResume(workspace);
  return extensionApi(workspace, reviews);
}

/** The editor waits for this before it ends the process, so no command outlives the window. */
export async function deactivate(): Promise<void> {
  await Promise.all([drives?.abort(), cancelAll()]);
}
