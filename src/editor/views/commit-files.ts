import * as vscode from "vscode";
import type { Workspace } from "../workspace.ts";

const scheme = "assay";

/** A read-only document with a file as one commit has it. */
export function commitFileUri(commit: string, path: string): vscode.Uri {
  return vscode.Uri.from({ scheme, path: `/${path}`, query: commit });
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
  return vscode.workspace.registerFileSystemProvider(scheme, provider, {
    isReadonly: true,
    isCaseSensitive: true,
  });
}
