import { askText, cancellable } from "../notifications.ts";
import { showReport } from "../views/read-only.ts";
import type { Workspace } from "../workspace.ts";

export async function ask(workspace: Workspace, given: unknown): Promise<void> {
  const { lane, run } = await workspace.runFor(given);
  const question = await askText({
    title: "Ask About the Run",
    prompt: `The agent answers about "${run.name}", and nothing changes`,
    whenEmpty: "Type a question.",
  });
  if (!question) return;
  const answered = await cancellable("Asking", ({ signal, onProgress }) =>
    lane.ask(question, {}, { signal, onActivity: ({ kind, text }) => kind === "tool" && onProgress(text) }),
  );
  workspace.lookAtTree();
  if (answered) await showReport("Answer", [question, answered.answer, answered.notice].join("\n\n"));
}
