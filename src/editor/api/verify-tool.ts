import * as vscode from "vscode";
import { AssayError, describeError } from "../../protocol/errors.ts";
import type { ToolAnswer, ToolInput } from "../../protocol/verify-tool.ts";
import { unsavedGaps } from "../documents.ts";
import { cancellable } from "../notifications.ts";
import { withoutMarkdown } from "../text.ts";
import type { Workspace } from "../workspace.ts";

export function registerVerifyTool(workspace: Workspace): vscode.Disposable {
  return vscode.lm.registerTool<unknown>("assay_verify", {
    prepareInvocation: ({ input }) =>
      withNextStep(async () => {
        const folder = workspace.folder();
        const message = new vscode.MarkdownString(withoutMarkdown(confirmation(folder, await parse(input))));
        return {
          invocationMessage: "Verifying with Assay",
          confirmationMessages: { title: "Run the project's checks?", message },
        };
      }),
    invoke: ({ input }, token) =>
      withNextStep(async () => {
        const controller = new AbortController();
        if (token.isCancellationRequested) controller.abort();
        token.onCancellationRequested(() => controller.abort());
        const { text } = await verifyForAgent(workspace, input, controller.signal);
        return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
      }),
  });
}

/** The Owner sees the progress and can cancel, whoever called. */
export async function verifyForAgent(
  workspace: Workspace,
  input: unknown,
  callerSignal = new AbortController().signal,
): Promise<ToolAnswer> {
  const { project } = await workspace.open();
  const chosen = await parse(input);
  const unsaved = chosen.commit ? [] : unsavedGaps();
  const answer = await cancellable("Verifying", ({ signal, ...progress }) =>
    project.verifyForAgent(chosen, { signal: AbortSignal.any([signal, callerSignal]), ...progress }),
  ).catch((error: unknown) => {
    if (!callerSignal.aborted) throw error;
  });
  if (!answer) throw new AssayError("cancelled", "Verifying was cancelled.", "There is no verdict.");
  const gaps = [...answer.verdict.gaps, ...unsaved];
  return { text: [answer.text, ...unsaved].join("\n"), verdict: { ...answer.verdict, gaps } };
}

async function parse(input: unknown): Promise<ToolInput> {
  return (await import("../../protocol/verify-tool.ts")).parseToolInput(input);
}

function confirmation(folder: string, { base, commit, plan }: ToolInput): string {
  const subject = [commit ?? "the working tree", base && `against ${base}`, plan && `with the plan ${plan}`];
  return `Assay runs the setup and check commands of ${folder}, to verify ${subject.filter(Boolean).join(" ")}.`;
}

/** The model reads only an error's message. */
async function withNextStep<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof AssayError ? new Error(describeError(error)) : error;
  }
}
