import * as vscode from "vscode";
import type { Driving, RunChoices } from "../../protocol/engine.ts";
import { AssayError, errorWords } from "../../protocol/errors.ts";
import type { Driven } from "../drives.ts";
import { inEditorWords } from "../remedies.ts";
import type { Workspace } from "../workspace.ts";

const approveEach = "Approve Each Command";
const runFreely = "Run Without Sandbox";

type SandboxChoice = Pick<RunChoices, "sandbox" | "approveCommands">;

/** Drives a run or a milestone until it stops. */
export function launch(
  workspace: Workspace,
  launcher: (sandbox: SandboxChoice, driving: Driving) => Promise<Driven>,
): Promise<void> {
  return preferringSandbox(workspace, (sandbox) =>
    workspace.drives.drive((driving) => launcher(sandbox, driving)),
  );
}

/** The sandbox is always tried first, so a choice to go without ends when one works. */
export async function preferringSandbox<T>(
  workspace: Workspace,
  work: (sandbox: SandboxChoice) => Promise<T>,
): Promise<T | undefined> {
  try {
    return await work({});
  } catch (error) {
    if (!(error instanceof AssayError && error.code === "sandbox_unavailable")) throw error;
    const choice = await chooseWithoutSandbox(workspace, error);
    return choice ? work(choice) : undefined;
  }
}

/** Null when the Owner backs out. */
async function chooseWithoutSandbox(
  workspace: Workspace,
  problem: AssayError,
): Promise<SandboxChoice | null> {
  const { project } = await workspace.open();
  const { globalState } = workspace.context;
  const key = `withoutSandbox:${project.root}`;
  const detail = `${inEditorWords(errorWords(problem))}\n\nWithout it the Executor works in its own worktree, but its commands can read, change and reach whatever you can. You can approve each command of the built-in Executor first; checks still run its code unasked. Assay remembers this choice for ${project.root}.`;
  const answer =
    globalState.get(key) ??
    (await vscode.window.showWarningMessage(
      "Run without a sandbox?",
      { modal: true, detail },
      approveEach,
      runFreely,
    ));
  if (!answer) return null;
  await globalState.update(key, answer);
  return { sandbox: "off", approveCommands: answer === approveEach };
}
