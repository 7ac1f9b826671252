import { realpathSync } from "node:fs";
import { isAbsolute, relative, sep } from "node:path";
import * as vscode from "vscode";

const typingPauseMs = 250;

export const fileUri = (root: string, path: string) => vscode.Uri.joinPath(vscode.Uri.file(root), path);

/** A saved file's path as git spells it, whatever links lead to it. Null for anything outside. */
export function pathIn(root: string, uri: vscode.Uri): string | null {
  if (uri.scheme !== "file") return null;
  try {
    const path = relative(realpathSync.native(root), realpathSync.native(uri.fsPath));
    return path.split(sep)[0] === ".." || isAbsolute(path) ? null : path.replaceAll(sep, "/");
  } catch {
    return null;
  }
}

/** Calls back for each file that is open, when it opens, and whenever typing in it pauses. */
export function followDocuments(onText: (document: vscode.TextDocument) => void): vscode.Disposable {
  const timers = new Map<vscode.TextDocument, NodeJS.Timeout>();
  const schedule = (document: vscode.TextDocument) => {
    if (document.uri.scheme !== "file") return;
    clearTimeout(timers.get(document));
    const settled = () => {
      timers.delete(document);
      if (!document.isClosed) onText(document);
    };
    timers.set(document, setTimeout(settled, typingPauseMs));
  };
  vscode.workspace.textDocuments.forEach(schedule);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(schedule),
    vscode.workspace.onDidChangeTextDocument(({ document }) => schedule(document)),
    { dispose: () => timers.forEach(clearTimeout) },
  );
}

/** A line's text without its indentation. Lines count from 1, and one past the end is the last. */
export function rangeOfLine(document: vscode.TextDocument, line: number | null): vscode.Range {
  const index = Math.min(Math.max(line ?? 1, 1), document.lineCount) - 1;
  const { range, firstNonWhitespaceCharacterIndex } = document.lineAt(index);
  return range.with(range.start.translate(0, firstNonWhitespaceCharacterIndex));
}

/** What a verdict on the working tree leaves out, if it is made now. */
export function unsavedGaps(): string[] {
  const hasUnsaved = vscode.workspace.textDocuments.some(({ isDirty, isUntitled }) => isDirty && !isUntitled);
  return hasUnsaved ? ["Unsaved edits in the editor were not verified."] : [];
}

/** Whether the document's text is on disk afterwards. */
export async function save(document: vscode.TextDocument): Promise<boolean> {
  // A save that collides with auto-save reports failure, and `isDirty` lags behind it.
  return !document.isDirty || (await document.save()) || (await document.save()) || !document.isDirty;
}
