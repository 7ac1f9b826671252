import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import type { Project } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { CheckResult, TestFailure, Verdict } from "../../protocol/verdict.ts";
import type { Workspace } from "../workspace.ts";
import { commitFileUri } from "./commit-files.ts";
import { showReadOnly } from "./reports.ts";

/** A check's stored output, as a read-only document. */
export async function showLog(check: CheckResult): Promise<void> {
  await showReadOnly(`Assay ${check.id.replaceAll("/", "-")}.log`, await logOf(check));
}

async function logOf({ command, summary, log, output }: CheckResult): Promise<string> {
  const stored = log === null ? output : await readFile(log, "utf8").catch(() => null);
  const text = stored ?? `The stored output is gone.${output && ` It ended with:\n\n${output}`}`;
  return stripVTControlCharacters(`$ ${command}\n${summary}\n\n${text}`);
}

/** Opens a failing test at its line. */
export async function showFailure(
  workspace: Workspace,
  failure: TestFailure,
  verdict: Verdict,
): Promise<void> {
  const { project } = await workspace.open();
  const location = await locate(project, verdict, failure);
  if (!location) {
    throw new AssayError(
      "no_location",
      `The report does not say where "${failure.test}" is.`,
      "Read the check's log.",
    );
  }
  await vscode.window.showTextDocument(location.uri, { selection: location.range });
}

/**
 * A line holds only for the text that ran. So this is the Owner's file where that has the same text, and
 * otherwise a read-only copy from the commit. Null for a path that is in neither of the verdict's commits.
 */
export async function locate(
  project: Project,
  { base, commit }: Verdict,
  { file, line = 1 }: TestFailure,
): Promise<vscode.Location | null> {
  if (!file) return null;
  for (const holder of [commit, base]) {
    const ran = await project.readFile(holder, file);
    if (!ran) continue;
    const path = join(project.root, file);
    const isSame = (await readFile(path).catch(() => null))?.equals(ran);
    const uri = isSame ? vscode.Uri.file(path) : commitFileUri(holder, file);
    return new vscode.Location(uri, new vscode.Position(Math.max(line, 1) - 1, 0));
  }
  return null;
}
