import * as vscode from "vscode";
import type { ErrorCode } from "../../protocol/codes.ts";
import type { Applied, ApplyOptions, ChangedFile, Project } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { milestoneState } from "../../protocol/milestone.ts";
import type { RunState } from "../../protocol/run.ts";
import { assertSameMilestone, assertStillCurrent } from "../current-run.ts";
import { fileUri } from "../documents.ts";
import { about, aboutMilestone, askForMessage, type Button, confirm, notify } from "../notifications.ts";
import type { Workspace } from "../workspace.ts";
import { currentMilestone } from "./milestone.ts";
import { once } from "./once.ts";

/** The change of a run or, with a null `runId`, of the milestone. */
interface Work {
  runId: string | null;
  name: string;
  state: RunState;
  /** Offered once it is applied. */
  commitButtons: Button[];
  files(): Promise<ChangedFile[]>;
  apply(options: ApplyOptions): Promise<Applied>;
}

type Delivery = "apply" | "commit" | "commitWithMessage";

const commitButtons = [
  { label: "Commit", command: "assay.applyAndCommit" },
  { label: "Edit Message…", command: "assay.commitWithMessage" },
];

export async function applyChanges(workspace: Workspace, given: unknown, how: Delivery): Promise<void> {
  const work = await workOf(workspace, given);
  const { project } = await workspace.open();
  await once(`${how}/${work.runId}`, async () => {
    const force = work.state !== "complete";
    if (force && !(await mayApplyUnfinished(work))) return;
    const message = how === "commitWithMessage" ? await askForMessage("Commit", work.name) : "";
    if (message === undefined) return;
    assertSaved(project, await work.files());
    const applied = await applyAsking(work, { commit: how !== "apply", message, force, anyBranch: false });
    workspace.lookAtTree();
    if (applied) announce(work, applied);
  });
}

async function workOf(workspace: Workspace, given: unknown): Promise<Work> {
  if (await workspace.meansMilestone(given)) {
    const { project } = await workspace.open();
    const milestone = await currentMilestone(project);
    return {
      runId: null,
      name: milestone.name,
      state: milestoneState(milestone),
      commitButtons: aboutMilestone(milestone.id, ...commitButtons),
      files: async () => (await project.milestones.diff()).files,
      async apply(options) {
        await assertSameMilestone(project, milestone.id);
        return project.milestones.apply(options);
      },
    };
  }
  const { lane, run } = await workspace.runFor(given);
  return {
    runId: run.id,
    name: run.name,
    state: run.state,
    commitButtons: about(run.id, ...commitButtons),
    files: () => lane.changedFiles(),
    apply(options) {
      assertStillCurrent(lane, run);
      return lane.apply(options);
    },
  };
}

/** The engine sees only the disk, and saving such a document later would undo the change. */
function assertSaved({ root }: Project, files: ChangedFile[]): void {
  const unsaved = vscode.workspace.textDocuments
    .filter(({ isDirty }) => isDirty)
    .map(({ uri }) => uri.fsPath);
  const clash = files.find(({ path }) => unsaved.includes(fileUri(root, path).fsPath));
  if (!clash) return;
  throw new AssayError("unsaved", `${clash.path} has unsaved edits.`, "Save or revert it, then apply again.");
}

function announce({ name, commitButtons }: Work, { files, commit, subject }: Applied): void {
  const count = files.length === 1 ? "1 file" : `${files.length} files`;
  if (commit) notify("Information", `Applied and committed as ${commit.slice(0, 7)}: ${subject}`);
  else if (files.length === 0)
    notify("Information", `Your working tree already has the change of "${name}".`);
  else notify("Information", `Applied ${count} of "${name}".`, ...commitButtons);
}

/** The refusals that the CLI lifts with a flag are questions here. */
const questions: Partial<Record<ErrorCode, { title: string; yes: string; grant: ApplyOptions }>> = {
  other_branch: { title: "Apply on this branch?", yes: "Apply Here", grant: { anyBranch: true } },
  taken_out: { title: "Bring back what was taken out?", yes: "Apply Again", grant: { again: true } },
};

/** Null when the user backs out. */
async function applyAsking(work: Work, options: ApplyOptions): Promise<Applied | null> {
  try {
    return await work.apply(options);
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    const question = questions[error.code];
    if (!question) throw error;
    if (!(await confirm(question.title, error.message, question.yes))) return null;
    return applyAsking(work, { ...options, ...question.grant });
  }
}

function mayApplyUnfinished({ name, state }: Work): Promise<boolean> {
  return confirm(
    "Apply unfinished work?",
    `"${name}" is ${state}, so its change has not been accepted.`,
    "Apply Anyway",
  );
}
