import * as vscode from "vscode";
import { reportingErrors } from "../notifications.ts";
import type { Reviews } from "../plans/reviews.ts";
import { plan, reviewPlan } from "../plans/reviews.ts";
import { showLog } from "../views/evidence.ts";
import { sidebarId } from "../views/sidebar.ts";
import type { TestingView } from "../views/testing.ts";
import type { Workspace } from "../workspace.ts";
import { applyChanges, openWorktree, remember, showChanges } from "./changes.ts";
import { fork, rewind, switchFolder, switchLane } from "./lanes.ts";
import { demo, doctor } from "./maintenance.ts";
import { publishMilestone, runMilestone, showBundle } from "./milestone.ts";
import { selectModel, setApiKey } from "./models.ts";
import { start } from "./start.ts";
import { startFromFiles, startFromProblems, startFromSelection } from "./start-from.ts";
import { clear, edit, halt, resume, say } from "./steer.ts";
import { verify } from "./verify.ts";

/** The window's parts that commands show things in. */
interface Views {
  reviews: Reviews;
  testing: TestingView;
}

const commands: Record<string, (workspace: Workspace, views: Views, ...given: unknown[]) => unknown> = {
  start,
  startFromSelection,
  startFromFiles: (workspace, _, clicked, all) => startFromFiles(workspace, clicked, all),
  startFromProblems: (workspace, _, problems) => startFromProblems(workspace, problems),
  switchFolder,
  plan: (workspace, { reviews }) => plan(workspace, reviews),
  reviewPlan: (workspace, { reviews }, named) => reviewPlan(workspace, reviews, named),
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
  verify: (workspace, { testing }) => verify(workspace, testing),
  showCheckLog: (_, { testing }, item) => {
    const check = testing.checkOf(item);
    return check && showLog(check);
  },
  remember,
  doctor,
  demo,
  selectModel,
  setApiKey,
  showStatus: () => vscode.commands.executeCommand(`${sidebarId}.focus`),
};

export function registerCommands(workspace: Workspace, views: Views): vscode.Disposable[] {
  return Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(`assay.${name}`, (...given: unknown[]) =>
      reportingErrors(() => command(workspace, views, ...given)),
    ),
  );
}
