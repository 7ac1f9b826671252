import * as vscode from "vscode";
import { AssayError } from "../../protocol/errors.ts";
import { pathIn, save } from "../documents.ts";
import { confirm, notify } from "../notifications.ts";
import { withoutIcons } from "../text.ts";
import type { Workspace } from "../workspace.ts";
import { enterFolderOf } from "./lanes.ts";
import { startWith } from "./start.ts";

/** More would bury the objective, which every request repeats. */
const mostPlaces = 50;
const mostMessageLength = 300;

/** A diagnostic as a command's argument, which the editor may have copied. */
interface Problem {
  uri: string;
  line: number;
  message: string;
}

export async function startFromSelection(workspace: Workspace): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new AssayError("no_selection", "Nothing is selected.", "Select some code first.");
  const lines = editor.selections.map(linesOf).join(", ");
  const files = await pathsInProject(workspace, [editor.document.uri]);
  if (files) await startWith(workspace, { files, places: [`${files[0]}:${lines}`] });
}

/** The Explorer passes the clicked item, then all that are selected. */
export async function startFromFiles(workspace: Workspace, clicked: unknown, all: unknown): Promise<void> {
  const named = [Array.isArray(all) && all.length > 0 ? all : clicked].flat();
  const paths = await pathsInProject(
    workspace,
    named.filter((uri) => uri instanceof vscode.Uri),
  );
  if (!paths) return;
  // The repository's root is no narrower than no file at all.
  const files = paths.includes("") ? [] : paths;
  await startWith(workspace, { files, places: files });
}

/** A quick fix passes its problems. The palette passes none, so the user picks. */
export async function startFromProblems(workspace: Workspace, given: unknown): Promise<void> {
  const problems = Array.isArray(given) && given.every(isProblem) ? given : await pickProblems();
  if (!problems?.[0]) return;
  const paths = await pathsInProject(
    workspace,
    problems.map(({ uri }) => vscode.Uri.parse(uri)),
  );
  if (!paths) return;
  await startWith(workspace, {
    files: [...new Set(paths)],
    // Quoted, because a message is a tool's words and not the user's.
    places: problems.map(
      ({ line, message }, index) =>
        `${paths[index]}:${line}, where the editor reports ${JSON.stringify(message)}`,
    ),
    suggestion: `Fix ${problems.length === 1 ? "the problem" : `${problems.length} problems`} in ${
      new Set(paths).size === 1 ? paths[0] : "these files"
    }`,
  });
}

/** The Problems view takes no menu items from extensions, but it shows quick fixes. */
export function offerProblemFixes(): vscode.Disposable {
  const kind = vscode.CodeActionKind.QuickFix;
  const provider: vscode.CodeActionProvider = {
    provideCodeActions({ uri }, _range, { diagnostics }) {
      const problems = problemsAmong(uri, diagnostics);
      if (!vscode.workspace.isTrusted || problems.length === 0) return [];
      const title = "Fix with Assay…";
      const command = { title, command: "assay.startFromProblems", arguments: [problems] };
      return [Object.assign(new vscode.CodeAction(title, kind), { command })];
    },
  };
  return vscode.languages.registerCodeActionsProvider({ scheme: "file" }, provider, {
    providedCodeActionKinds: [kind],
  });
}

/** Assay's own findings are about files that only the user may change. */
function problemsAmong(uri: vscode.Uri, diagnostics: readonly vscode.Diagnostic[]): Problem[] {
  if (uri.scheme !== "file" || !vscode.workspace.getWorkspaceFolder(uri)) return [];
  return diagnostics
    .filter(({ severity, source }) => severity <= vscode.DiagnosticSeverity.Warning && source !== "Assay")
    .map(({ range, message }) => ({
      uri: uri.toString(),
      line: range.start.line + 1,
      message: message.slice(0, mostMessageLength),
    }));
}

function isProblem(value: Partial<Problem> | null): value is Problem {
  return (
    typeof value?.uri === "string" && typeof value.line === "number" && typeof value.message === "string"
  );
}

async function pickProblems(): Promise<Problem[] | undefined> {
  const items = vscode.languages
    .getDiagnostics()
    .flatMap(([uri, diagnostics]) => problemsAmong(uri, diagnostics))
    .map((problem) => ({
      label: withoutIcons(problem.message),
      description: withoutIcons(
        `${vscode.workspace.asRelativePath(vscode.Uri.parse(problem.uri))}:${problem.line}`,
      ),
      problem,
    }));
  if (items.length === 0) {
    notify("Information", "The Problems view has no error or warning for Assay to fix.");
    return undefined;
  }
  const chosen = await vscode.window.showQuickPick(items, {
    title: "Fix Problems",
    placeHolder: "Which problems should the run fix?",
    canPickMany: true,
    matchOnDescription: true,
  });
  return chosen?.map(({ problem }) => problem);
}

/** A selection that ends at the start of a line takes nothing from it. */
function linesOf({ start, end }: vscode.Selection): string {
  const last = end.character === 0 && end.line > start.line ? end.line : end.line + 1;
  return last === start.line + 1 ? `${last}` : `${start.line + 1}-${last}`;
}

/** Moves to the files' folder, and gives their paths from the repository's root. Null when the user backs out. */
async function pathsInProject(workspace: Workspace, uris: vscode.Uri[]): Promise<string[] | null> {
  if (!uris[0] || uris.length > mostPlaces) {
    throw new AssayError(
      "bad_selection",
      `A run starts from 1 to ${mostPlaces} files or problems, and ${uris.length} are chosen.`,
      "Choose again, or use Start Objective.",
    );
  }
  await enterFolderOf(workspace, uris[0]);
  const { project } = await workspace.open();
  const paths = uris.map((uri) => pathFrom(project.root, uri));
  return (await areSaved(uris)) ? paths : null;
}

function pathFrom(root: string, uri: vscode.Uri): string {
  const path = pathIn(root, uri);
  if (path !== null) return path;
  throw new AssayError(
    "outside_project",
    `${vscode.workspace.asRelativePath(uri)} is not a saved file in ${root}.`,
    "Choose files from one repository.",
  );
}

/** A run sees only the disk, where unsaved lines are missing or somewhere else. */
async function areSaved(uris: vscode.Uri[]): Promise<boolean> {
  const unsaved = vscode.workspace.textDocuments.filter(
    ({ isDirty, uri }) => isDirty && uris.some(({ path }) => `${uri.path}/`.startsWith(`${path}/`)),
  );
  if (unsaved.length === 0) return true;
  const names = unsaved.map(({ uri }) => vscode.workspace.asRelativePath(uri)).join(", ");
  if (!(await confirm("Save first?", `A run sees only saved files. Unsaved: ${names}`, "Save"))) return false;
  return (await Promise.all(unsaved.map(save))).every(Boolean);
}
