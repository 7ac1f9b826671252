import * as vscode from "vscode";
import type { RunChoices } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { MilestoneAnswer, MilestoneView } from "../../protocol/milestone.ts";
import type { PlanAnswer, PlanReview } from "../../protocol/planning.ts";
import { fileUri } from "../documents.ts";
import { cancellable, confirm } from "../notifications.ts";
import { selectedModel } from "../settings.ts";
import { showReport } from "../views/read-only.ts";
import type { Workspace } from "../workspace.ts";
import { askForBudget, launch } from "./launch.ts";
import { ensureModel, modelsToResumeWith } from "./models.ts";
import { publishing } from "./publish.ts";

export async function startMilestone(
  workspace: Workspace,
  { path, id }: PlanReview,
  answers: PlanAnswer[],
): Promise<void> {
  const { milestones } = (await workspace.open()).project;
  await vscode.commands.executeCommand("assay.showStatus");
  const start = (replace: boolean) =>
    launch(workspace, (sandbox, driving) =>
      milestones.start(path, { ...selectedModel(), ...sandbox, reviewId: id, answers, replace }, driving),
    );
  try {
    await start(false);
  } catch (error) {
    if (!(error instanceof AssayError && error.code === "unfinished_milestone")) throw error;
    if (await confirm("Replace the milestone?", `${error.message} Its branch stays.`, "Replace"))
      await start(true);
  }
}

/** Goes on with the current milestone under its own model, or starts one from the packets. */
export async function runMilestone(workspace: Workspace): Promise<void> {
  const { milestones } = (await workspace.open()).project;
  const choices = await choicesFor(workspace, await milestones.status());
  if (!choices) return;
  await vscode.commands.executeCommand("assay.showStatus");
  await launch(workspace, (sandbox, driving) => milestones.run({ ...choices, ...sandbox }, driving));
}

async function choicesFor(workspace: Workspace, current: MilestoneView | null): Promise<RunChoices | null> {
  if (current?.status === "budget_limited") return askForBudget(current);
  const hasOwnModel = current && current.status !== "complete" && current.tasks.length > 0;
  if (hasOwnModel) return modelsToResumeWith(current);
  return (await ensureModel(workspace)) ? selectedModel() : null;
}

export async function answerTask(workspace: Workspace, answer: MilestoneAnswer): Promise<void> {
  const { project } = await workspace.open();
  const { driven } = await project.milestones.answer(answer);
  if (!driven) await runMilestone(workspace);
}

/** The new packets open for the Owner to read. Running the milestone takes them on. */
export async function splitTask(workspace: Workspace, task: string): Promise<void> {
  const { project } = await workspace.open();
  const milestone = await project.milestones.status();
  const choices = milestone ? await modelsToResumeWith(milestone) : {};
  if (!choices) return;
  const files = await cancellable("Splitting the task", ({ signal }) =>
    project.milestones.split(task, choices, { signal }),
  );
  for (const file of files ?? []) {
    await vscode.window.showTextDocument(fileUri(project.root, file), { preview: false });
  }
}

export async function showBundle(workspace: Workspace): Promise<void> {
  const { project } = await workspace.open();
  await showReport("Bundle", await project.milestones.bundle());
}

export async function publishMilestone(workspace: Workspace): Promise<void> {
  const { milestones } = (await workspace.open()).project;
  const milestone = await milestones.status();
  if (!milestone) throw new AssayError("no_milestone", "There is no milestone.", "Run one first.");
  const unfinished = milestone.status === "complete" ? "" : "The milestone is not complete. ";
  const detail = `${unfinished}Assay pushes ${milestone.branch}, and opens or updates its pull request with the review bundle as its body. It never merges.`;
  if (!(await confirm("Publish the milestone?", detail, "Publish"))) return;
  await publishing(() => milestones.publish({}));
}
