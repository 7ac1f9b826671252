import * as vscode from "vscode";
import type { Verdict } from "../../protocol/verdict.ts";
import { pathIn, rangeOfLine } from "../documents.ts";
import { withoutMarkdown } from "../text.ts";
import { commitScheme } from "../views/read-only.ts";
import type { Workspace } from "../workspace.ts";
import { type RunDiffs, runScheme } from "./diffs.ts";
import { type Mark, marksIn } from "./lines.ts";
import type { Results } from "./results.ts";

/** Shows in the gutter which changed lines a test holds, wherever a document has the very text that was verified. */
export function registerMarks(workspace: Workspace, results: Results, diffs: RunDiffs): vscode.Disposable {
  const styled = (state: Mark["state"], options?: vscode.DecorationRenderOptions) =>
    vscode.window.createTextEditorDecorationType({
      gutterIconPath: vscode.Uri.joinPath(workspace.context.extensionUri, "media", "gutter", `${state}.svg`),
      gutterIconSize: "14px",
      ...options,
    });
  const styles = {
    held: styled("held"),
    loose: styled("loose", {
      after: {
        contentText: "no test holds this",
        color: new vscode.ThemeColor("editorWarning.foreground"),
        fontStyle: "italic",
        margin: "0 0 0 2em",
      },
    }),
  };

  const marksOf = ({ uri, isDirty }: vscode.TextDocument): Mark[] => {
    const tree = results.workingTree?.isStale ? null : results.workingTree;
    if (uri.scheme === "file") {
      const path = tree && !isDirty ? pathIn(tree.project.root, uri) : null;
      return tree && path ? marksIn(tree.verdict, path) : [];
    }
    let verdict: Verdict | null | undefined;
    if (uri.scheme === runScheme) verdict = diffs.verdictOf(uri.query);
    if (uri.scheme === commitScheme)
      verdict = [tree, results.run].find(
        (each) => each?.verdict.commit === uri.query && !each.isStale,
      )?.verdict;
    return verdict ? marksIn(verdict, uri.path.slice(1)) : [];
  };
  const draw = (editor: vscode.TextEditor) => {
    const { document } = editor;
    const marks = marksOf(document).filter(({ line }) => line <= document.lineCount);
    for (const state of ["held", "loose"] as const) {
      // In a file that can be edited, the line's problem is in the hover already.
      const isSaid = state === "loose" && document.uri.scheme === "file";
      const decorations = marks
        .filter((mark) => mark.state === state)
        .map(({ line, note }) => ({
          range: rangeOfLine(document, line),
          hoverMessage: isSaid ? undefined : new vscode.MarkdownString(withoutMarkdown(note)),
        }));
      editor.setDecorations(styles[state], decorations);
    }
  };
  const drawAll = () => vscode.window.visibleTextEditors.forEach(draw);
  return vscode.Disposable.from(
    ...Object.values(styles),
    results.onDidChange(drawAll),
    diffs.onDidChange(drawAll),
    vscode.window.onDidChangeVisibleTextEditors(drawAll),
    vscode.workspace.onDidChangeTextDocument(
      ({ document }) => document.uri.scheme === runScheme && drawAll(),
    ),
  );
}
