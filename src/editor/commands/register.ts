import * as vscode from "vscode";
import { reportingErrors } from "../notifications.ts";
import { sidebarId } from "../sidebar.ts";
import type { Workspace } from "../workspace.ts";
import { applyChanges, openWorktree, showChanges } from "./changes.ts";
import { demo } from "./demo.ts";
import { doctor } from "./doctor.ts";
import { fork, rewind, switchLane } from "./lanes.ts";
import { selectModel, setApiKey } from "./models.ts";
import { remember } from "./remember.ts";
import { start } from "./start.ts";
import { clear, edit, pause, resume, say, stop } from "./steer.ts";
import { verify } from "./verify.ts";

const commands: Record<string, (workspace: Workspace) => unknown> = {
  start,
  pause,
  stop,
  resume,
  edit,
  say,
  clear,
  rewind,
  fork,
  switchLane,
  showChanges,
  applyChanges: (workspace) => applyChanges(workspace, { commit: false }),
  applyAndCommit: (workspace) => applyChanges(workspace, { commit: true }),
  openWorktree,
  verify,
  remember,
  doctor,
  demo,
  selectModel,
  setApiKey,
  showStatus: () => vscode.commands.executeCommand(`${sidebarId}.focus`),
};

export function registerCommands(workspace: Workspace): vscode.Disposable[] {
  return Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(`assay.${name}`, () => reportingErrors(() => command(workspace))),
  );
}
