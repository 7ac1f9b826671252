import * as vscode from "vscode";
import { assertHigherTotal } from "../../protocol/budget.ts";
import type { Driving, RunChoices } from "../../protocol/engine.ts";
import { AssayError, errorWords } from "../../protocol/errors.ts";
import { dollars } from "../../protocol/numbers.ts";
import { spentLimit } from "../../protocol/run.ts";
import type { Driven } from "../drives.ts";
import { askText } from "../notifications.ts";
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

/** Null when the user backs out. */
async function chooseWithoutSandbox(
  workspace: Workspace,
  problem: AssayError,
): Promise<SandboxChoice | null> {
  const { project } = await workspace.open();
  const { globalState } = workspace.context;
  const key = `withoutSandbox:${project.root}`;
  const detail = `${inEditorWords(errorWords(problem))}\n\nWithout it the agent works in its own worktree, but its commands can read, change and reach whatever you can. You can approve each command of the built-in agent first; checks still run its code unasked. Assay remembers this choice for ${project.root}.`;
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

/** A higher total for whichever limit is spent. Null when the user backs out. */
export async function askForBudget(limited: Driven): Promise<RunChoices | null> {
  // That limit is a setting, and no total would lift it.
  if (limited.reason?.code === "context_ceiling") return {};
  const unit = spentLimit(limited);
  const field = unit === "cost" ? "costUsd" : unit;
  const spent = limited.usage[field] ?? 0;
  const limit = "budget" in limited ? limited.budget[field] : null;
  const reached = Math.max(limit ?? 0, spent);
  const doubled = 2 * reached;
  const total = await askText({
    title: "Resume",
    prompt:
      unit === "cost"
        ? `The new total in US dollars; ${dollars(spent)} is spent`
        : `The new total of ${unit}; ${spent.toLocaleString()} are spent`,
    value: unit === "cost" ? Math.max(doubled, 1).toFixed(2) : String(doubled),
    whenEmpty: "Type a number.",
    check: (text) => assertHigherTotal(unit, text, reached),
  });
  if (!total) return null;
  return unit === "requests" ? { requests: Number(total) } : { [unit]: total };
}
