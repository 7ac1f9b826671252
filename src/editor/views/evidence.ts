import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import type { Project } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type {
  CheckedCommit,
  CheckResult,
  CounterExample,
  Finding,
  TestFailure,
  Verdict,
} from "../../protocol/verdict.ts";
import type { Picture, ScreenshotsSnapshot } from "../../protocol/webview.ts";
import { showPage } from "../page.ts";
import { columnOfEdit, lineOfFinding, lineOfTest } from "../review/lines.ts";
import type { Workspace } from "../workspace.ts";
import { commitFileUri, readOnlyUri, setReadOnly, showReadOnly } from "./read-only.ts";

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
  verdict: CheckedCommit,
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

export async function showLooseLine(workspace: Workspace, verdict: Verdict, index: number): Promise<void> {
  const { project } = await workspace.open();
  // The commit's copy has the marks, which the user's file has only after Verify Working Tree.
  const location = await locate(project, verdict, verdict.lines?.loose[index] ?? {}, "commit");
  if (location) await vscode.window.showTextDocument(location.uri, { selection: location.range });
}

/** `own` prefers the user's file to the commit's read-only copy. */
export type Whereabouts = "own" | "commit";

/**
 * A line holds only for the text that ran. So this is the user's file only where that has the same text.
 * Null for a path that is in neither of the verdict's commits.
 */
export async function locate(
  project: Project,
  { base, commit }: CheckedCommit,
  { file, line = 1 }: Pick<TestFailure, "file" | "line">,
  where: Whereabouts = "own",
): Promise<vscode.Location | null> {
  if (!file) return null;
  for (const holder of [commit, base]) {
    const ran = await project.readFile(holder, file);
    if (!ran) continue;
    const own = vscode.Uri.file(join(project.root, file));
    const isSame = where === "own" && (await readFile(own.fsPath).catch(() => null))?.equals(ran);
    return atLine(isSame ? own : commitFileUri(holder, file), line);
  }
  return null;
}

export async function locateFinding(
  project: Project,
  verdict: Verdict,
  finding: Finding,
  where: Whereabouts,
): Promise<vscode.Location | null> {
  const { file } = finding;
  if (!file) return null;
  const textIn = async (commit: string) =>
    Buffer.from((await project.readFile(commit, file)) ?? []).toString();
  const [before, after] = [await textIn(verdict.base), await textIn(verdict.commit)];
  const line = lineOfFinding(finding, before, after);
  const location = await locate(project, verdict, { file, line }, where);
  // A long line's edit would else lie beyond the edge of a diff.
  return (
    location &&
    new vscode.Location(location.uri, location.range.start.translate(0, columnOfEdit(before, after, line)))
  );
}

/** No commit need hold a counter-example, so it is a read-only copy of the source that the verdict keeps. */
export function locateExample(
  { commit, challenge }: Verdict,
  { file, test }: CounterExample,
): vscode.Location | null {
  const source = challenge?.files?.find(({ path }) => path === file)?.text;
  if (source === undefined) return null;
  const uri = readOnlyUri(file, commit);
  setReadOnly(uri, source);
  return atLine(uri, lineOfTest(test, source) ?? 1);
}

function atLine(uri: vscode.Uri, line: number): vscode.Location {
  return new vscode.Location(uri, new vscode.Position(Math.max(line, 1) - 1, 0));
}

/** Opens a rendered check's screenshots, before beside after. The page gets pixels, and never a path. */
export async function showScreenshots(workspace: Workspace, check: CheckResult): Promise<void> {
  const { project } = await workspace.open();
  const pairs = (check.screenshots ?? []).map(async ({ page, viewport, base, candidate }) => ({
    page,
    viewport,
    before: await pictureOf(project, base),
    after: await pictureOf(project, candidate),
  }));
  const snapshot: ScreenshotsSnapshot = { check: check.id, pairs: await Promise.all(pairs) };
  screenshotsTab ??= openScreenshotsTab(workspace.context.extensionUri);
  screenshotsTab(snapshot);
}

/** There is one tab at most, and this shows other screenshots in it. */
let screenshotsTab: ((snapshot: ScreenshotsSnapshot) => void) | undefined;

function openScreenshotsTab(extensionUri: vscode.Uri) {
  const panel = vscode.window.createWebviewPanel(
    "assay.screenshots",
    "Screenshots",
    vscode.ViewColumn.Active,
  );
  let shown: ScreenshotsSnapshot | undefined;
  // All that this page ever says is that it is ready.
  const subscription = panel.webview.onDidReceiveMessage(() => panel.webview.postMessage(shown));
  panel.onDidDispose(() => {
    subscription.dispose();
    screenshotsTab = undefined;
  });
  showPage(panel.webview, extensionUri, "screenshots");
  return (snapshot: ScreenshotsSnapshot) => {
    shown = snapshot;
    panel.title = `Screenshots: ${snapshot.check}`;
    panel.reveal();
    void panel.webview.postMessage(snapshot);
  };
}

async function pictureOf(project: Project, path: string | null): Promise<Picture> {
  if (path === null) return { absent: "not_loaded" };
  const bytes = await project.readScreenshot(path);
  if (!bytes) return { absent: "missing" };
  return { address: `data:image/png;base64,${Buffer.from(bytes).toString("base64")}` };
}
