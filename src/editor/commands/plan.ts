import * as vscode from "vscode";
import { AssayError } from "../../protocol/errors.ts";
import { askText } from "../notifications.ts";
import { draft } from "../plans/actions.ts";
import type { Reviews } from "../plans/reviews.ts";
import type { Workspace } from "../workspace.ts";
import { enterFolderOf, settleFolder } from "./folders.ts";

export async function plan(workspace: Workspace, reviews: Reviews): Promise<void> {
  if (!(await settleFolder(workspace))) return;
  await workspace.open();
  const idea = await askText({
    title: "Plan",
    prompt: "What is the idea? The Planner reads the repository and drafts a plan for you to review.",
    placeHolder: "Support ISO week dates",
    whenEmpty: "Describe the idea.",
  });
  const drafted = idea && (await draft(workspace, idea));
  if (drafted) await reviews.showDraft(drafted);
}

/** An editor's title action names its document, which need not be the active one. */
export async function reviewPlan(workspace: Workspace, reviews: Reviews, named: unknown): Promise<void> {
  const uri = named instanceof vscode.Uri ? named : vscode.window.activeTextEditor?.document.uri;
  if (uri?.scheme !== "file") {
    throw new AssayError("no_plan", "A plan is a saved Markdown file.", "Open or save one, then review it.");
  }
  await enterFolderOf(workspace, uri);
  await workspace.open();
  await reviews.show(uri);
}
