import * as vscode from "vscode";
import { assertSameMilestone } from "../current-run.ts";
import { reportingErrors } from "../notifications.ts";
import type { Reviews } from "../plans/reviews.ts";
import { plan, reviewPlan } from "../plans/reviews.ts";
import { sidebarId } from "../views/sidebar.ts";
import type { Workspace } from "../workspace.ts";
import { applyChanges } from "./apply.ts";
import { ask } from "./ask.ts";
import { openWorktree, remember } from "./changes.ts";
import { fork, rewind, switchFolder, switchLane } from "./lanes.ts";
import { demo, doctor } from "./maintenance.ts";
import { publishMilestone, runMilestone, showBundle } from "./milestone.ts";
import { selectModel, setApiKey } from "./models.ts";
import { publish } from "./publish.ts";
import { start } from "./start.ts";
import { startFromFiles, startFromProblems, startFromSelection } from "./start-from.ts";
import { clear, edit, halt, resume, say } from "./steer.ts";

/** The window's parts that commands show things in. */
interface Views {
  reviews: Reviews;
}

/** By name, without `assay.`. A command on a run takes `{ runId }` first, for `workspace.runFor`. */
export type CommandTable = Record<string, (...given: unknown[]) => unknown>;

function commandsOf(workspace: Workspace, { reviews }: Views): CommandTable {
  return {
    start: () => start(workspace),
    startFromSelection: () => startFromSelection(workspace),
    startFromFiles: (clicked, all) => startFromFiles(workspace, clicked, all),
    startFromProblems: (problems) => startFromProblems(workspace, problems),
    switchFolder: () => switchFolder(workspace),
    plan: () => plan(workspace, reviews),
    reviewPlan: (named) => reviewPlan(workspace, reviews, named),
    runMilestone: () => runMilestone(workspace),
    showBundle: () => showBundle(workspace),
    publishMilestone: () => publishMilestone(workspace),
    pause: (given) => halt(workspace, given, "pause"),
    stop: (given) => halt(workspace, given, "stop"),
    resume: (given) => resume(workspace, given),
    edit: (given) => edit(workspace, given),
    say: (given) => say(workspace, given),
    ask: (given) => ask(workspace, given),
    publish: (given) => publish(workspace, given),
    clear: (given) => clear(workspace, given),
    rewind: (given) => rewind(workspace, given),
    fork: (given) => fork(workspace, given),
    switchLane: () => switchLane(workspace),
    applyChanges: (given) => applyChanges(workspace, given, "apply"),
    applyAndCommit: (given) => applyChanges(workspace, given, "commit"),
    commitWithMessage: (given) => applyChanges(workspace, given, "commitWithMessage"),
    openWorktree: (given) => openWorktree(workspace, given),
    remember: (given) => remember(workspace, given),
    doctor: () => doctor(workspace),
    demo: () => demo(workspace),
    selectModel: () => selectModel(workspace),
    setApiKey: (given) => setApiKey(workspace, given),
    showStatus: (given) => showStatus(workspace, given),
  };
}

async function showStatus(workspace: Workspace, given: unknown): Promise<void> {
  const { runId } = await workspace.subjectOf(given);
  if (given !== undefined && runId !== undefined) await workspace.chooseRun(runId);
  await vscode.commands.executeCommand(`${sidebarId}.focus`);
}

/** A failure becomes a notification. */
export function registerCommands(
  workspace: Workspace,
  views: Views,
  ...tables: CommandTable[]
): vscode.Disposable[] {
  const all = [commandsOf(workspace, views), ...tables];
  return all
    .flatMap((table) => Object.entries(table))
    .map(([name, command]) =>
      vscode.commands.registerCommand(`assay.${name}`, async (...given: unknown[]) =>
        reportingErrors(
          async () => {
            const milestoneId = (await import("../api/arguments.ts")).milestoneId(given[0]);
            if (milestoneId) await assertSameMilestone((await workspace.open()).project, milestoneId);
            await command(...given);
          },
          (await workspace.subjectOf(given[0])).runId,
        ),
      ),
    );
}
