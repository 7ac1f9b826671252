import { existsSync } from "node:fs";
import * as vscode from "vscode";
import type { ErrorCode } from "../../protocol/codes.ts";
import type { Applied, ApplyOptions, Lane } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { RunView } from "../../protocol/run.ts";
import { fileUri } from "../documents.ts";
import { confirm, notify } from "../notifications.ts";
import type { Workspace } from "../workspace.ts";
import { assertStillCurrent } from "./steer.ts";

export async function applyChanges(
  workspace: Workspace,
  given: unknown,
  options: { commit: boolean },
): Promise<void> {
  const { project, lane, run } = await workspace.runFor(given);
  const force = run.status !== "complete";
  if (force && !(await mayApplyUnfinished(run))) return;
  assertStillCurrent(lane, run);
  // The engine sees only the disk, and saving such a document later would undo the change.
  const unsaved = vscode.workspace.textDocuments
    .filter(({ isDirty }) => isDirty)
    .map(({ uri }) => uri.fsPath);
  const clash = (await lane.changedFiles()).find(({ path }) =>
    unsaved.includes(fileUri(project.root, path).fsPath),
  );
  if (clash) {
    throw new AssayError(
      "unsaved",
      `${clash.path} has unsaved edits.`,
      "Save or revert it, then apply again.",
    );
  }
  const applied = await applyAsking(lane, run, { commit: options.commit, force, anyBranch: false });
  workspace.lookAtTree();
  if (!applied) return;
  const { files, commit } = applied;
  if (commit) return notify("Information", `Applied and committed as ${commit.slice(0, 7)}.`);
  if (files.length === 0) return notify("Information", "Your working tree already has this change.");
  const count = files.length === 1 ? "1 file" : `${files.length} files`;
  notify("Information", `Applied ${count} to your working tree.`, {
    label: "Commit",
    command: "assay.applyAndCommit",
    args: [{ runId: run.id }],
  });
}

/** The refusals that the CLI lifts with a flag are questions here. */
const questions: Partial<Record<ErrorCode, { title: string; yes: string; grant: ApplyOptions }>> = {
  other_branch: { title: "Apply on this branch?", yes: "Apply Here", grant: { anyBranch: true } },
  taken_out: { title: "Bring back what was taken out?", yes: "Apply Again", grant: { again: true } },
};

/** Null when the Owner backs out. */
async function applyAsking(lane: Lane, run: RunView, options: ApplyOptions): Promise<Applied | null> {
  try {
    return await lane.apply(options);
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    const question = questions[error.code];
    if (!question) throw error;
    if (!(await confirm(question.title, error.message, question.yes))) return null;
    assertStillCurrent(lane, run);
    return applyAsking(lane, run, { ...options, ...question.grant });
  }
}

function mayApplyUnfinished({ name, state }: RunView): Promise<boolean> {
  return confirm(
    "Apply unfinished work?",
    `"${name}" is ${state}, so its change has not been accepted.`,
    "Apply Anyway",
  );
}

export async function openWorktree(workspace: Workspace, given: unknown): Promise<void> {
  const { worktree, branch } = (await workspace.runFor(given)).run;
  if (!existsSync(worktree)) {
    throw new AssayError(
      "no_worktree",
      "The run has no worktree now.",
      `Its work is on the branch ${branch}.`,
    );
  }
  await vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(worktree), {
    forceNewWindow: true,
  });
}

/** Opens the profile afterwards: a model wrote the lessons, so the Owner should read them. */
export async function remember(workspace: Workspace, given: unknown): Promise<void> {
  const { project, lane } = await workspace.runFor(given);
  const { path, added } = await lane.remember();
  if (added.length === 0) return notify("Information", `The run has no lesson that ${path} lacks.`);
  await vscode.window.showTextDocument(fileUri(project.root, path));
}
