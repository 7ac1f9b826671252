import * as vscode from "vscode";
import type { Project } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { plainText, receipt } from "../../protocol/receipt.ts";
import { confirm } from "../notifications.ts";
import { showReceipt } from "../receipts.ts";
import { withoutLinks } from "../text.ts";
import type { Workspace } from "../workspace.ts";

export async function verify(workspace: Workspace): Promise<void> {
  const { project } = await workspace.open();
  try {
    await verifyAndShow(workspace, project, false);
  } catch (error) {
    if (!(error instanceof AssayError && error.code === "requests_pending")) throw error;
    const detail = `${error.message}\n\nAssay remembers this choice for ${project.root}.`;
    if (await confirm("Approve the project's requests?", detail, "Approve")) {
      await verifyAndShow(workspace, project, true);
    }
  }
}

async function verifyAndShow(workspace: Workspace, project: Project, allowRequests: boolean): Promise<void> {
  const options = { location: vscode.ProgressLocation.Notification, title: "Verifying", cancellable: true };
  const verdict = await vscode.window.withProgress(options, async (progress, cancellation) => {
    const controller = new AbortController();
    const { signal } = controller;
    cancellation.onCancellationRequested(() => controller.abort());
    workspace.context.subscriptions.push({ dispose: () => controller.abort() });
    const onProgress = (text: string) => progress.report({ message: withoutLinks(text) });
    return project.verify({ allowRequests, signal, onProgress }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
  });
  if (!verdict) return;
  const hasUnsaved = vscode.workspace.textDocuments.some(({ isDirty, isUntitled }) => isDirty && !isUntitled);
  const unsaved = hasUnsaved ? ["Unsaved edits in the editor were not verified."] : [];
  await showReceipt(plainText(receipt({ ...verdict, gaps: [...verdict.gaps, ...unsaved] })));
}
