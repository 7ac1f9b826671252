import * as vscode from "vscode";
import type { Project, RunChoices } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { MilestoneView } from "../../protocol/milestone.ts";
import type { PlanAnswer, PlanReview } from "../../protocol/planning.ts";
import { assertSameMilestone } from "../current-run.ts";
import { fileUri } from "../documents.ts";
import { cancellable, confirm, notify } from "../notifications.ts";
import { editorWords } from "../remedies.ts";
import { parallelTasks, selectedModel } from "../settings.ts";
import { commitFileUri, showDiff, showReport } from "../views/read-only.ts";
import type { Workspace } from "../workspace.ts";
import { askForBudget, launch } from "./launch.ts";
import { ensureModel, modelsToResumeWith } from "./models.ts";
import { once } from "./once.ts";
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
      milestones.start(
        path,
        { ...selectedModel(), ...sandbox, reviewId: id, answers, replace, parallel: parallelTasks() },
        driving,
      ),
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
  const current = await milestones.status();
  if (current?.status === "active") return;
  // The work lasts until the milestone stops, and a Resume for that stop must not wait for its process to end.
  await once(`milestone/${JSON.stringify(current)}`, async () => {
    const choices = await choicesFor(workspace, current);
    if (!choices) return;
    await vscode.commands.executeCommand("assay.showStatus");
    await launch(workspace, (sandbox, driving) =>
      milestones.run({ ...choices, ...sandbox, parallel: parallelTasks() }, driving),
    );
  });
}

async function choicesFor(workspace: Workspace, current: MilestoneView | null): Promise<RunChoices | null> {
  if (current?.status === "budget_limited") return askForBudget(current);
  const hasOwnModel = current && current.status !== "complete" && current.tasks.length > 0;
  if (hasOwnModel) return modelsToResumeWith(current);
  return (await ensureModel(workspace)) ? selectedModel() : null;
}

/** What its verified tasks have changed, in the multi-file diff. */
export async function showMilestoneChanges(workspace: Workspace): Promise<void> {
  const { project } = await workspace.open();
  const { name, base, tip } = await currentMilestone(project);
  const { files } = await project.milestones.diff();
  if (files.length === 0) return notify("Information", `The milestone "${name}" has changed no files.`);
  await showDiff(`Assay: ${name}`, files, {
    before: (path) => commitFileUri(base, path),
    after: (path) => commitFileUri(tip, path),
  });
}

export async function currentMilestone({ milestones }: Project): Promise<MilestoneView> {
  const milestone = await milestones.status();
  if (!milestone) throw new AssayError("no_milestone", "There is no milestone.", "Run one first.");
  return milestone;
}

/** The new packets open for the user to read. Running the milestone takes them on. */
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
  await showReport("Bundle", await project.milestones.bundle(editorWords));
}

export async function publishMilestone(workspace: Workspace): Promise<void> {
  const { project } = await workspace.open();
  const milestone = await currentMilestone(project);
  const unfinished = milestone.status === "complete" ? "" : "The milestone is not complete. ";
  const detail = `${unfinished}Assay pushes ${milestone.branch}, and opens or updates its pull request with the review bundle as its body. It never merges.`;
  await once(`publish/${milestone.id}`, async () => {
    if (!(await confirm("Publish the milestone?", detail, "Publish"))) return;
    await publishing(async (skipHooks) => {
      await assertSameMilestone(project, milestone.id);
      return project.milestones.publish({ skipHooks });
    });
  });
}
