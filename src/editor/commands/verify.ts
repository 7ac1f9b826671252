import * as vscode from "vscode";
import type { Project } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { plainText, receipt } from "../../protocol/receipt.ts";
import { confirm } from "../notifications.ts";
import { cancellable } from "../progress.ts";
import { showReport } from "../reports.ts";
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
  const verdict = await cancellable(workspace.context, "Verifying", (progress) =>
    project.verify({ allowRequests, ...progress }),
  );
  if (!verdict) return;
  const hasUnsaved = vscode.workspace.textDocuments.some(({ isDirty, isUntitled }) => isDirty && !isUntitled);
  const unsaved = hasUnsaved ? ["Unsaved edits in the editor were not verified."] : [];
  await showReport("Receipt", plainText(receipt({ ...verdict, gaps: [...verdict.gaps, ...unsaved] })));
}
