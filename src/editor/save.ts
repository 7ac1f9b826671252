import type * as vscode from "vscode";

/** Whether the document's text is on disk afterwards. */
export async function save(document: vscode.TextDocument): Promise<boolean> {
  // A save that collides with auto-save reports failure, and `isDirty` lags behind it.
  return !document.isDirty || (await document.save()) || (await document.save()) || !document.isDirty;
}
