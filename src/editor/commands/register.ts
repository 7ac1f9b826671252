import * as vscode from "vscode";
import { reportingErrors } from "../notifications.ts";
import { sidebarId } from "../sidebar.ts";
import type { Workspace } from "../workspace.ts";
import { applyChanges, showChanges } from "./changes.ts";
import { selectModel, setApiKey } from "./models.ts";
import { start } from "./start.ts";
import { pause, resume } from "./steer.ts";
import { verify } from "./verify.ts";

const commands: Record<string, (workspace: Workspace) => unknown> = {
  start,
  pause,
  resume,
  showChanges,
  applyChanges,
  verify,
  selectModel,
  setApiKey,
  showStatus: () => vscode.commands.executeCommand(`${sidebarId}.focus`),
};

export function registerCommands(workspace: Workspace): vscode.Disposable[] {
  return Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(`assay.${name}`, () => reportingErrors(() => command(workspace))),
  );
}
