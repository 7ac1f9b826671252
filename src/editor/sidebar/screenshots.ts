import * as vscode from "vscode";
import type { Project } from "../../protocol/engine.ts";
import type { CheckResult } from "../../protocol/verdict.ts";
import type { Picture, ScreenshotsSnapshot } from "../../protocol/webview.ts";
import { showPage } from "../page.ts";
import type { Workspace } from "../workspace.ts";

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
  const title = `Screenshots: ${check.id}`;
  const panel = vscode.window.createWebviewPanel("assay.screenshots", title, vscode.ViewColumn.Active);
  // All that this page ever says is that it is ready.
  const subscription = panel.webview.onDidReceiveMessage(() => panel.webview.postMessage(snapshot));
  panel.onDidDispose(() => subscription.dispose());
  showPage(panel.webview, workspace.context.extensionUri, "screenshots");
}

async function pictureOf(project: Project, path: string | null): Promise<Picture> {
  if (path === null) return { absent: "not_loaded" };
  const bytes = await project.readScreenshot(path);
  if (!bytes) return { absent: "missing" };
  return { address: `data:image/png;base64,${Buffer.from(bytes).toString("base64")}` };
}
