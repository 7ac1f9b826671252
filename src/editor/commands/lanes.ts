import * as vscode from "vscode";
import type { Lane, Project } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { isTaskLane } from "../../protocol/milestone.ts";
import { autoResume } from "../auto-resume.ts";
import { askText } from "../notifications.ts";
import { withoutIcons } from "../text.ts";
import type { Workspace } from "../workspace.ts";
import { assertStillCurrent } from "./steer.ts";

export async function switchLane(workspace: Workspace): Promise<void> {
  const { project } = await workspace.open();
  const title = "Switch Lane";
  const lanes = [...new Set(["main", ...project.laneNames()])]
    .filter((name) => !isTaskLane(name))
    .map((name) => ({
      label: name,
      description: withoutIcons(summaryOf(project.lane(name))),
      name,
    }));
  const { milestone } = workspace;
  const toMilestone = {
    label: "$(milestone) Milestone",
    description: withoutIcons(milestone?.name ?? ""),
    name: null,
  };
  const chosen = await vscode.window.showQuickPick(
    [...lanes, ...(milestone ? [toMilestone] : []), { label: "$(add) New lane…", name: null }],
    {
      title,
      placeHolder: "Each lane holds one run, and lanes run side by side",
    },
  );
  if (chosen === toMilestone) return workspace.chooseMilestone();
  const name = chosen && (chosen.name ?? (await askForLane(title, project)));
  if (name) await workspace.chooseLane(name);
}

export async function rewind(workspace: Workspace, given: unknown): Promise<void> {
  const { lane, run } = await workspace.runFor(given);
  const turn = await pickTurn(
    "Rewind",
    lane,
    "The run stops and goes back to this point. Later work is kept.",
  );
  if (turn === undefined) return;
  assertStillCurrent(lane, run);
  await lane.rewind(turn);
}

export async function fork(workspace: Workspace, given: unknown): Promise<void> {
  const { project, lane, run } = await workspace.runFor(given);
  const turn = await pickTurn("Fork", lane, "A paused copy of the run starts from this point");
  if (turn === undefined) return;
  const name = await askForLane("Fork", project);
  if (!name) return;
  assertStillCurrent(lane, run);
  await lane.fork(name, turn);
  await workspace.chooseLane(name);
}

async function pickTurn(title: string, lane: Lane, placeHolder: string): Promise<number | undefined> {
  const items = lane.turns().map(({ turn, at, commit, todos, todosCompleted }) => ({
    label: turn === 0 ? "The start" : `The end of turn ${turn}`,
    description: `${new Date(at).toLocaleString()} · ${commit.slice(0, 7)} · ${todosCompleted} of ${todos} Todos`,
    turn,
  }));
  return (await vscode.window.showQuickPick(items.reverse(), { title, placeHolder }))?.turn;
}

/** Throws for a name that no lane can have. */
async function askForLane(title: string, project: Project): Promise<string | undefined> {
  const name = await askText({ title, prompt: "The new lane's name", whenEmpty: "Type a name." });
  return name && project.lane(name).name;
}

function summaryOf(lane: Lane): string {
  try {
    const run = lane.status();
    return run ? `${run.state} · ${run.name}` : "empty";
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    return error.message;
  }
}

/** Asks only when several folders are open. False when the Owner backs out. */
export async function settleFolder(workspace: Workspace): Promise<boolean> {
  if ((vscode.workspace.workspaceFolders?.length ?? 0) < 2) return true;
  const folder = await vscode.window.showWorkspaceFolderPick({
    placeHolder: "Which folder is the work for?",
  });
  if (folder) await enterFolderOf(workspace, folder.uri);
  return folder !== undefined;
}

/** A window resumes runs only in the folder that it shows, so the others' wait for this. */
export async function switchFolder(workspace: Workspace): Promise<void> {
  if (await settleFolder(workspace)) void autoResume(workspace);
}

/** Stays where it is for a file that is in none of the window's folders. */
export async function enterFolderOf(workspace: Workspace, uri: vscode.Uri): Promise<void> {
  const folder = vscode.workspace.getWorkspaceFolder(uri);
  if (folder && folder.uri.fsPath !== workspace.folder()) await workspace.chooseFolder(folder);
}
