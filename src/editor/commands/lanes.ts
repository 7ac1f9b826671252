import * as vscode from "vscode";
import type { Lane, Project } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { isTaskLane } from "../../protocol/milestone.ts";
import { listOf } from "../../protocol/overview.ts";
import type { ListedRun } from "../../protocol/webview.ts";
import { autoResume } from "../auto-resume.ts";
import { assertStillCurrent } from "../current-run.ts";
import { askText, confirm } from "../notifications.ts";
import { withoutIcons } from "../text.ts";
import type { Workspace } from "../workspace.ts";

export async function switchLane(workspace: Workspace): Promise<void> {
  const { project } = await workspace.open();
  const title = "Switch Lane";
  const listed = listOf(workspace.overview);
  const rowsOf = (runs: ListedRun[]) =>
    runs.map((run) => ({
      label: withoutIcons(run.name),
      description: [run.past ? null : run.lane, run.state, run.need, ...run.facts]
        .filter(Boolean)
        .join(" · "),
      choose: () => showListed(workspace, run),
    }));
  const isMainEmpty = !listed.some(({ lane, past }) => lane === "main" && !past);
  const addLane = async () => {
    const name = await askForLane(title, project);
    if (name) workspace.chooseLane(name);
  };
  const chosen = await vscode.window.showQuickPick<vscode.QuickPickItem & { choose?(): unknown }>(
    [
      ...rowsOf(listed.filter(({ past }) => !past)),
      ...(isMainEmpty
        ? [{ label: "main", description: "empty", choose: () => workspace.chooseLane("main") }]
        : []),
      { label: "$(add) New lane…", choose: addLane },
      { label: "Past runs", kind: vscode.QuickPickItemKind.Separator },
      ...rowsOf(listed.filter(({ past }) => past)),
    ],
    { title, placeHolder: "Each lane holds one run, and lanes run side by side", matchOnDescription: true },
  );
  await chosen?.choose?.();
}

export async function showListed(workspace: Workspace, { runId, lane }: ListedRun): Promise<void> {
  if (runId === null && lane !== null) workspace.chooseLane(lane);
  else await workspace.chooseRun(runId);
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
  const unseen = lane.unseenSince(turn);
  if (unseen > 0 && !(await mayDrop(unseen))) return;
  assertStillCurrent(lane, run);
  await lane.rewind(turn);
}

function mayDrop(count: number): Promise<boolean> {
  const [messages, them] = count === 1 ? ["a message", "it"] : [`${count} messages`, "them"];
  return confirm(
    `Rewind, and drop ${messages} that the agent has not seen?`,
    `You can copy ${them} from Activity, and send ${them} again.`,
    "Rewind",
  );
}

export async function fork(workspace: Workspace, given: unknown): Promise<void> {
  const { project, lane, run } = await workspace.runFor(given);
  const turn = await pickTurn("Fork", lane, "A paused copy of the run starts from this point");
  if (turn === undefined) return;
  const name = await askForLane("Fork", project);
  if (!name) return;
  assertStillCurrent(lane, run);
  await lane.fork(name, turn);
  workspace.chooseLane(name);
}

async function pickTurn(title: string, lane: Lane, placeHolder: string): Promise<number | undefined> {
  const items = lane.turns().map(({ turn, at, commit, todos, todosCompleted }) => ({
    label: turn === 0 ? "The start" : `The end of turn ${turn}`,
    description: `${new Date(at).toLocaleString()} · ${commit.slice(0, 7)} · ${todosCompleted} of ${todos} Todos`,
    turn,
  }));
  return (await vscode.window.showQuickPick(items.reverse(), { title, placeHolder }))?.turn;
}

function askForLane(title: string, project: Project): Promise<string | undefined> {
  const check = (name: string) => {
    if (isTaskLane(name)) {
      throw new AssayError(
        "bad_lane",
        "Names that start with task- are for a milestone's tasks.",
        "Choose another.",
      );
    }
    if (project.lane(name).status()) {
      throw new AssayError("lane_taken", `The lane ${name} already holds a run.`, "Choose another name.");
    }
  };
  return askText({ title, prompt: "The new lane's name", whenEmpty: "Type a name.", check });
}

/** Asks only when several folders are open. False when the user backs out. */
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
