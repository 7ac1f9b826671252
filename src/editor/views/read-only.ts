import * as vscode from "vscode";
import type { ChangedFile } from "../../protocol/change.ts";
import type { Workspace } from "../workspace.ts";

const reportScheme = "assay-report";
const changed = new vscode.EventEmitter<vscode.Uri>();
const latest = new Map<string, string>();

/** One read-only document holds the latest report of each kind, so an older one never stays open beside it. */
export function registerReports(): vscode.Disposable {
  const provider: vscode.TextDocumentContentProvider = {
    onDidChange: changed.event,
    provideTextDocumentContent: (uri) =>
      latest.get(uri.toString()) ?? "Run the command again for a new report.",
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

/** `version` tells apart texts that have one name. */
export function readOnlyUri(fileName: string, version = ""): vscode.Uri {
  return vscode.Uri.from({ scheme: reportScheme, path: `/${fileName}`, query: version });
}

export function reportUri(kind: keyof typeof fileNames): vscode.Uri {
  return readOnlyUri(`Assay ${fileNames[kind]}`);
}

/** An open document follows, and none is opened. */
export function setReadOnly(uri: vscode.Uri, text: string): void {
  if (latest.get(uri.toString()) === text) return;
  latest.set(uri.toString(), text);
  changed.fire(uri);
}

export function showReport(kind: keyof typeof fileNames, text: string): Promise<void> {
  return showReadOnly(`Assay ${fileNames[kind]}`, text);
}

export async function showReadOnly(fileName: string, text: string): Promise<void> {
  const uri = readOnlyUri(fileName);
  setReadOnly(uri, text);
  await vscode.window.showTextDocument(uri, { preview: false });
}

/** Opens the editor's diff of many files. */
export async function showDiff(
  title: string,
  files: ChangedFile[],
  { before, after }: Record<"before" | "after", (path: string) => vscode.Uri>,
): Promise<void> {
  const sides = files.map(({ path, change }) => [
    (change === "deleted" ? before : after)(path),
    change === "added" ? undefined : before(path),
    change === "deleted" ? undefined : after(path),
  ]);
  await vscode.commands.executeCommand("vscode.changes", title, sides);
}

export const commitScheme = "assay";

/** A read-only document with a file as one commit has it. */
export function commitFileUri(commit: string, path: string): vscode.Uri {
  return vscode.Uri.from({ scheme: commitScheme, path: `/${path}`, query: commit });
}

export function registerCommitFiles(workspace: Workspace): vscode.Disposable {
  return registerReadOnlyFiles(commitScheme, async ({ query, path }) => {
    const { project } = await workspace.open();
    return /^[0-9a-f]+$/.test(query) ? project.readFile(query, path.slice(1)) : null;
  });
}

/** A file system, not a text provider, so that the editor handles encodings and images as it does on disk. */
export function registerReadOnlyFiles(
  scheme: string,
  read: (uri: vscode.Uri) => Promise<Uint8Array | null>,
  onDidChange?: vscode.Event<vscode.Uri[]>,
): vscode.Disposable {
  const readFile = async (uri: vscode.Uri) => {
    const bytes = await read(uri);
    if (!bytes) throw vscode.FileSystemError.FileNotFound(uri);
    return bytes;
  };
  const refuse = (uri: vscode.Uri) => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const never = () => vscode.Disposable.from();
  const changes = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  // The editor reads a file again only when its time or size differs.
  let mtime = Date.now();
  const announce = (uris: vscode.Uri[]) => {
    mtime++;
    changes.fire(uris.map((uri) => ({ type: vscode.FileChangeType.Changed, uri })));
  };
  const provider: vscode.FileSystemProvider = {
    readFile,
    stat: async (uri) => ({
      type: vscode.FileType.File,
      ctime: 0,
      mtime,
      size: (await readFile(uri)).length,
    }),
    readDirectory: () => [],
    onDidChangeFile: changes.event,
    watch: never,
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return vscode.Disposable.from(
    changes,
    onDidChange?.(announce) ?? never(),
    vscode.workspace.registerFileSystemProvider(scheme, provider, {
      isReadonly: true,
      isCaseSensitive: true,
    }),
  );
}
