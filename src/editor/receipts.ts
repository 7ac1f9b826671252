import * as vscode from "vscode";

const uri = vscode.Uri.from({ scheme: "assay-receipt", path: "/Assay Receipt.txt" });
const changed = new vscode.EventEmitter<vscode.Uri>();
let latest = "Run Verify Working Tree for a receipt.";

/** One read-only document holds the latest receipt, so an older one never stays open beside it. */
export function registerReceipts(): vscode.Disposable {
  const provider = { onDidChange: changed.event, provideTextDocumentContent: () => latest };
  return vscode.Disposable.from(
    changed,
    vscode.workspace.registerTextDocumentContentProvider(uri.scheme, provider),
  );
}

export async function showReceipt(text: string): Promise<void> {
  latest = text;
  changed.fire(uri);
  await vscode.window.showTextDocument(uri, { preview: false });
}
