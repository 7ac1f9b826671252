import * as vscode from "vscode";
import { reportingErrors } from "../notifications.ts";
import type { Reviews } from "../plans/reviews.ts";
import { sidebarId } from "../sidebar.ts";
import type { Workspace } from "../workspace.ts";
import { applyChanges, openWorktree, showChanges } from "./changes.ts";
import { demo } from "./demo.ts";
import { doctor } from "./doctor.ts";
import { fork, rewind, switchLane } from "./lanes.ts";
import { publishMilestone, runMilestone, showBundle } from "./milestone.ts";
import { selectModel, setApiKey } from "./models.ts";
import { plan, reviewPlan } from "./plan.ts";
import { remember } from "./remember.ts";
import { start } from "./start.ts";
import { clear, edit, halt, resume, say } from "./steer.ts";
import { verify } from "./verify.ts";

const commands: Record<string, (workspace: Workspace, reviews: Reviews, argument: unknown) => unknown> = {
  start,
  plan,
  reviewPlan,
  runMilestone,
  showBundle,
  publishMilestone,
  pause: (workspace) => halt(workspace, "pause"),
  stop: (workspace) => halt(workspace, "stop"),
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

export function registerCommands(workspace: Workspace, reviews: Reviews): vscode.Disposable[] {
  return Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(`assay.${name}`, (argument: unknown) =>
      reportingErrors(() => command(workspace, reviews, argument)),
    ),
  );
}
