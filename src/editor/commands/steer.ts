import * as vscode from "vscode";
import type { Steering } from "../../protocol/commands.ts";
import type { Lane, RunChoices } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { RunView } from "../../protocol/run.ts";
import type { Answer } from "../../protocol/webview.ts";
import { askText } from "../notifications.ts";
import { type ModelChoice, selectedModel } from "../settings.ts";
import { withoutIcons } from "../text.ts";
import type { Workspace } from "../workspace.ts";
import { launch } from "./launch.ts";

export function currentRun(lane: Lane): RunView {
  const run = lane.status();
  if (!run) throw new AssayError("no_run", "There is no run.", "Start an objective first.");
  return run;
}

export async function pause(workspace: Workspace): Promise<void> {
  const { lane } = await workspace.open();
  await lane.steer({ type: "pause" });
}

export async function resume(workspace: Workspace): Promise<void> {
  const { lane } = await workspace.open();
  const run = currentRun(lane);
  const budget = run.status === "budget_limited" ? await askForBudget(run) : {};
  const model = budget && (await modelToResumeWith(run));
  if (!model) return;
  await launch(workspace, (sandbox, driving) => lane.resume({ ...budget, ...model, ...sandbox }, driving));
}

export async function answerQuestion(
  workspace: Workspace,
  questionId: string,
  answer: Answer,
): Promise<void> {
  const { lane } = await workspace.open();
  const steering = await steeringFor(questionId, answer);
  if (!steering) return;
  if (currentRun(lane).question?.id !== questionId) {
    throw new AssayError("stale_question", "That question is no longer open.", "See the run's status.");
  }
  const run = await lane.steer(steering);
  if (!run?.commands.includes("resume")) return;
  await launch(workspace, (sandbox, driving) => lane.resume(sandbox, driving));
}

async function steeringFor(questionId: string, answer: Answer): Promise<Steering | null> {
  switch (answer.type) {
    case "approve":
      return { type: "approve", questionId };
    case "choice":
      return { type: "say", text: answer.text };
    case "reject": {
      const why = await askText({
        title: "Reject",
        prompt: "Tell the Executor why",
        whenEmpty: "Give a reason.",
      });
      return why ? { type: "reject", questionId, why } : null;
    }
    case "other": {
      const text = await askText({
        title: "Answer",
        prompt: "Goes to the Executor",
        whenEmpty: "Type an answer.",
      });
      return text ? { type: "say", text } : null;
    }
  }
}

async function askForBudget({ usage, budget }: RunView): Promise<RunChoices | null> {
  const unit = budget.requests !== null && usage.requests >= budget.requests ? "requests" : "tokens";
  const total = await askText({
    title: "Resume",
    prompt: `The new total of ${unit}; ${usage[unit].toLocaleString()} are spent`,
    value: String(2 * (budget[unit] ?? usage[unit])),
    whenEmpty: "Type a number.",
  });
  if (!total) return null;
  return unit === "tokens" ? { tokens: total } : { requests: Number(total) };
}

/** The Owner may have selected another model to get past a failure, or for some other run. */
async function modelToResumeWith(run: RunView): Promise<ModelChoice | undefined> {
  const selected = selectedModel();
  if (!selected.model || selected.model === run.model) return selected;
  const chosen = await vscode.window.showQuickPick(
    [
      { label: withoutIcons(run.model), description: "the run's model", choice: {} },
      { label: withoutIcons(selected.model), description: "your selected model", choice: selected },
    ],
    { title: "Resume", placeHolder: "Which model should carry on?" },
  );
  return chosen?.choice;
}
