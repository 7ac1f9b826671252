import * as vscode from "vscode";
import type { Workspace } from "../workspace.ts";

const reportScheme = "assay-report";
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
    vscode.workspace.registerTextDocumentContentProvider(reportScheme, provider),
  );
}

const fileNames = {
  Answer: "Answer.txt",
  Receipt: "Receipt.txt",
  Doctor: "Doctor.txt",
  Demo: "Demo.txt",
  Bundle: "Review Bundle.md",
};

export function showReport(kind: keyof typeof fileNames, text: string): Promise<void> {
  return showReadOnly(`Assay ${fileNames[kind]}`, text);
}

export async function showReadOnly(fileName: string, text: string): Promise<void> {
  const uri = vscode.Uri.from({ scheme: reportScheme, path: `/${fileName}` });
  latest.set(uri.path, text);
  changed.fire(uri);
  await vscode.window.showTextDocument(uri, { preview: false });
}

const commitScheme = "assay";

/** A read-only document with a file as one commit has it. */
export function commitFileUri(commit: string, path: string): vscode.Uri {
  return vscode.Uri.from({ scheme: commitScheme, path: `/${path}`, query: commit });
}

/** A file system, not a text provider, so that the editor handles encodings and images as it does on disk. */
export function registerCommitFiles(workspace: Workspace): vscode.Disposable {
  const readFile = async (uri: vscode.Uri) => {
    const { project } = await workspace.open();
    const isCommit = /^[0-9a-f]+$/.test(uri.query);
    const bytes = isCommit ? await project.readFile(uri.query, uri.path.slice(1)) : null;
    if (!bytes) throw vscode.FileSystemError.FileNotFound(uri);
    return bytes;
  };
  const refuse = (uri: vscode.Uri) => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const never = () => vscode.Disposable.from();
  const provider: vscode.FileSystemProvider = {
    readFile,
    stat: async (uri) => ({
      type: vscode.FileType.File,
      ctime: 0,
      mtime: 0,
      size: (await readFile(uri)).length,
    }),
    readDirectory: () => [],
    onDidChangeFile: never,
    watch: never,
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return vscode.workspace.registerFileSystemProvider(commitScheme, provider, {
    isReadonly: true,
    isCaseSensitive: true,
  });
}
