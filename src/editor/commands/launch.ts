import type { Driving, RunChoices } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { RunView } from "../../protocol/run.ts";
import { confirm } from "../notifications.ts";
import type { Workspace } from "../workspace.ts";

/** The dialog has a button in place of the flag. */
const optOut = / To run commands .*--sandbox off\.$/;

type Launcher = (choices: Pick<RunChoices, "sandbox">, driving: Driving) => Promise<RunView>;

/** Drives a run until it stops. The sandbox is always tried first, so a choice to go without ends when one works. */
export async function launch(workspace: Workspace, launcher: Launcher): Promise<void> {
  try {
    await workspace.drives.drive((driving) => launcher({}, driving));
  } catch (error) {
    if (!(error instanceof AssayError && error.code === "sandbox_unavailable")) throw error;
    if (!(await mayGoWithoutSandbox(workspace, error))) return;
    await workspace.drives.drive((driving) => launcher({ sandbox: "off" }, driving));
  }
}

async function mayGoWithoutSandbox(workspace: Workspace, problem: AssayError): Promise<boolean> {
  const { project } = await workspace.open();
  const { globalState } = workspace.context;
  const key = `withoutSandbox:${project.root}`;
  if (globalState.get(key)) return true;
  const agreed = await confirm(
    "Run without a sandbox?",
    `${problem.message} ${problem.nextStep.replace(optOut, "")}\n\nWithout it the Executor works in its own worktree, but its commands can read, change and reach whatever you can. Assay remembers this choice for ${project.root}.`,
    "Run Without Sandbox",
  );
  if (agreed) await globalState.update(key, true);
  return agreed;
}
