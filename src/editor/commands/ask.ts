import type { Answered, Lane, RunChoices } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { RunView } from "../../protocol/run.ts";
import { askText, cancellable, confirm } from "../notifications.ts";
import { showReport } from "../views/read-only.ts";
import type { Workspace } from "../workspace.ts";

/** By run, the question that got no answer. It is offered again. */
const unanswered = new Map<string, string>();

export async function ask(workspace: Workspace, given: unknown): Promise<void> {
  const { lane, run } = await workspace.runFor(given);
  const question = await askText({
    title: "Ask About the Run",
    prompt: `The agent answers about "${run.name}", and nothing changes`,
    value: unanswered.get(run.id),
    whenEmpty: "Type a question.",
  });
  if (!question) return;
  unanswered.set(run.id, question);
  const answered = await askWithin(lane, question, {}).catch(async (error: unknown) => {
    if (!(error instanceof AssayError && ["tokens", "requests", "cost"].includes(error.code))) throw error;
    const detail = "The run's budget is spent. This question may take up to that much again.";
    const isWanted = await confirm("Ask beyond the budget?", detail, "Ask");
    return isWanted ? askWithin(lane, question, anew(run)) : undefined;
  });
  workspace.lookAtTree();
  if (!answered) return;
  unanswered.delete(run.id);
  await showReport("Answer", [question, answered.answer, answered.notice].join("\n\n"));
}

function askWithin(lane: Lane, question: string, limits: RunChoices): Promise<Answered | undefined> {
  return cancellable("Asking", ({ signal, onProgress }) =>
    lane.ask(question, limits, {
      signal,
      onActivity: ({ kind, text }) => kind === "tool" && onProgress(text),
    }),
  );
}

/** The run's limits, for one question alone. */
function anew({ budget: { tokens, requests, costUsd } }: RunView): RunChoices {
  return { tokens: tokens?.toString(), requests: requests ?? undefined, cost: costUsd?.toFixed(6) };
}
