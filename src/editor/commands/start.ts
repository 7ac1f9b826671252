import * as vscode from "vscode";
import type { Lane, StartRequest } from "../../protocol/engine.ts";
import type { RunView } from "../../protocol/run.ts";
import { askText, confirm } from "../notifications.ts";
import type { Workspace } from "../workspace.ts";
import { settleFolder } from "./folders.ts";
import { launch } from "./launch.ts";
import { reviewRequest, title } from "./start-review.ts";

/** What the Owner pointed at. Paths are from the repository's root. */
interface Origin {
  files: string[];
  /** They follow the objective, one a line. */
  places: string[];
  suggestion?: string;
}

/** An objective that was typed and never started, offered again at the next start. */
const unstartedKey = "unstartedObjective";

export async function start(workspace: Workspace): Promise<void> {
  if (await settleFolder(workspace)) await startWith(workspace, { files: [], places: [] });
}

export async function startWith(workspace: Workspace, { files, places, suggestion }: Origin): Promise<void> {
  const { project, lane } = await workspace.open();
  const { workspaceState } = workspace.context;
  const about = places.length > 1 ? `${files.length} ${files.length > 1 ? "files" : "file"}` : places[0];
  const typed = await askText({
    title,
    prompt: `What should be true when the work is done?${about ? ` About ${about}.` : ""}`,
    placeHolder: "Make the failing date tests pass",
    value: suggestion ?? workspaceState.get(unstartedKey),
    whenEmpty: "Describe the objective.",
  });
  if (!typed) return;
  await workspaceState.update(unstartedKey, typed);
  const objective = [typed, ...places.map((place) => `See ${place}`)].join("\n");
  const request = await reviewRequest(workspace, project, objective, files);
  if (!request) return;
  const started = workspace.onDidStart(() => workspaceState.update(unstartedKey, undefined));
  await startRun(workspace, lane, request).finally(() => started.dispose());
}

/** Asks before it replaces an unfinished run. Resolves when the new one stops. */
export async function startRun(workspace: Workspace, lane: Lane, request: StartRequest): Promise<void> {
  const current = lane.status();
  const replace = current !== null && current.status !== "complete";
  if (replace && !(await mayReplace(current))) return;
  await vscode.commands.executeCommand("assay.showStatus");
  await launch(workspace, (sandbox, driving) => lane.start({ ...request, ...sandbox, replace }, driving));
}

function mayReplace({ name, state, branch }: RunView): Promise<boolean> {
  return confirm(
    "Replace the unfinished run?",
    `"${name}" is ${state}. Its work stays on the branch ${branch}.`,
    "Replace",
  );
}
