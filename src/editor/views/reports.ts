import * as vscode from "vscode";

const scheme = "assay-report";
const changed = new vscode.EventEmitter<vscode.Uri>();
const latest = new Map<string, string>();

/** One read-only document holds the latest report of each kind, so an older one never stays open beside it. */
export function registerReports(): vscode.Disposable {
  const provider: vscode.TextDocumentContentProvider = {
    onDidChange: changed.event,
    provideTextDocumentContent: ({ path }) => latest.get(path) ?? "Run the command again for a new report.",
  };
  return vscode.Disposable.from(
    changed,
    vscode.workspace.registerTextDocumentContentProvider(scheme, provider),
  );
}

const fileNames = {
  Receipt: "Receipt.txt",
  Doctor: "Doctor.txt",
  Demo: "Demo.txt",
  Bundle: "Review Bundle.md",
};

export function showReport(kind: keyof typeof fileNames, text: string): Promise<void> {
  return showReadOnly(`Assay ${fileNames[kind]}`, text);
}

export async function showReadOnly(fileName: string, text: string): Promise<void> {
  const uri = vscode.Uri.from({ scheme, path: `/${fileName}` });
  latest.set(uri.path, text);
  changed.fire(uri);
  await vscode.window.showTextDocument(uri, { preview: false });
}
