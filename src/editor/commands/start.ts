import * as vscode from "vscode";
import type { ContractPreview, Project, StartRequest } from "../../protocol/engine.ts";
import type { RunView } from "../../protocol/run.ts";
import { askText, confirm } from "../notifications.ts";
import { selectedModel } from "../settings.ts";
import { withoutIcons } from "../text.ts";
import type { Workspace } from "../workspace.ts";
import { launch } from "./launch.ts";
import { ensureModel, selectModel } from "./models.ts";

const title = "Start Objective";

export async function start(workspace: Workspace): Promise<void> {
  if (!(await settleFolder(workspace))) return;
  const { project, lane } = await workspace.open();
  const objective = await askText({
    title,
    prompt: "What should be true when the work is done?",
    placeHolder: "Make the failing date tests pass",
    whenEmpty: "Describe the objective.",
  });
  if (!objective) return;
  if (!(await ensureModel(workspace))) return;
  const request = await reviewRequest(workspace, project, objective);
  if (!request) return;
  const current = lane.status();
  const replace = current !== null && current.status !== "complete";
  if (replace && !(await mayReplace(current))) return;
  await vscode.commands.executeCommand("assay.showStatus");
  await launch(workspace, (sandbox, driving) => lane.start({ ...request, ...sandbox, replace }, driving));
}

export async function settleFolder(workspace: Workspace): Promise<boolean> {
  if ((vscode.workspace.workspaceFolders?.length ?? 0) < 2) return true;
  const folder = await vscode.window.showWorkspaceFolderPick({
    placeHolder: "Which folder is the work for?",
  });
  if (folder) await workspace.chooseFolder(folder);
  return folder !== undefined;
}

/** Shows what would run until the Owner starts it or backs out. */
async function reviewRequest(
  workspace: Workspace,
  project: Project,
  objective: string,
): Promise<StartRequest | null> {
  const checks: string[] = [];
  for (;;) {
    const request = { objective, checks, ...selectedModel() };
    const chosen = await vscode.window.showQuickPick(
      reviewItems(await project.preview(request), request.model),
      {
        title,
        placeHolder: "Confirm the model and the checks that decide when the work is complete",
        ignoreFocusOut: true,
      },
    );
    if (!chosen) return null;
    if (chosen.action === "start") return request;
    if (chosen.action === "model") await selectModel(workspace);
    if (chosen.action === "check") {
      const check = await askText({
        title,
        prompt: "A command that passes when the objective is met",
        whenEmpty: "Type a command.",
      });
      if (check) checks.push(check);
    }
  }
}

type ReviewItem = vscode.QuickPickItem & { action?: "start" | "model" | "check" };

function reviewItems({ name, setup, checks }: ContractPreview, model = "Select a model"): ReviewItem[] {
  const heading = (label: string) => ({ label, kind: vscode.QuickPickItemKind.Separator });
  return [
    { label: "$(play) Start", description: withoutIcons(name), action: "start" },
    heading("Model"),
    { label: `$(sparkle) ${withoutIcons(model)}`, description: "change…", action: "model" },
    heading("Checks"),
    ...setup.map((command) => ({ label: `$(package) ${withoutIcons(command)}`, description: "setup" })),
    ...checks.map(({ command, detected }) => ({
      label: `$(beaker) ${withoutIcons(command)}`,
      description: detected ? "detected" : "declared",
    })),
    {
      label: "$(add) Name a check…",
      description: checks.length === 0 ? "none was detected, and without one nothing can be proven" : "",
      action: "check",
    },
  ];
}

export function mayReplace({ name, state, branch }: RunView): Promise<boolean> {
  return confirm(
    "Replace the unfinished run?",
    `"${name}" is ${state}. Its work stays on the branch ${branch}.`,
    "Replace",
  );
}
