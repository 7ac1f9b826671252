import { posix } from "node:path";
import * as vscode from "vscode";
import type { PlanReview } from "../../protocol/planning.ts";
import type { Workspace } from "../workspace.ts";
import type { PlanReadings } from "./readings.ts";
import { ReviewPanel } from "./review-panel.ts";

const viewType = "assay.planReview";

/** At most one review for each plan. They come back after a reload. */
export class Reviews implements vscode.Disposable {
  readonly #workspace: Workspace;
  readonly #readings: PlanReadings;
  readonly #panels = new Map<string, ReviewPanel>();
  readonly #serializer = vscode.window.registerWebviewPanelSerializer(viewType, {
    deserializeWebviewPanel: (panel, state: unknown) => this.#restore(panel, state),
  });

  constructor(workspace: Workspace, readings: PlanReadings) {
    this.#workspace = workspace;
    this.#readings = readings;
  }

  async show(uri: vscode.Uri, viewColumn?: vscode.ViewColumn): Promise<void> {
    await vscode.window.showTextDocument(uri, { preview: false, viewColumn });
    const open = this.#panels.get(uri.toString());
    if (open) return open.reveal();
    const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const title = `Review ${posix.basename(uri.path)}`;
    this.#attach(vscode.window.createWebviewPanel(viewType, title, beside, { enableFindWidget: true }), uri);
  }

  /** The Planner's draft comes with its checkpoint done. */
  showDraft(draft: PlanReview): Promise<void> {
    this.#readings.keep(draft);
    return this.show(vscode.Uri.file(draft.path), vscode.ViewColumn.One);
  }

  dispose(): void {
    this.#serializer.dispose();
  }

  async #restore(panel: vscode.WebviewPanel, state: unknown): Promise<void> {
    const { reviewDraftSchema } = await import("../../protocol/webview.ts");
    const document = reviewDraftSchema.safeParse(state).data?.document;
    if (document && !this.#panels.has(document)) this.#attach(panel, vscode.Uri.parse(document));
    else panel.dispose();
  }

  #attach(panel: vscode.WebviewPanel, uri: vscode.Uri): void {
    const showDraft = (draft: PlanReview) => this.showDraft(draft);
    const around = { workspace: this.#workspace, readings: this.#readings, showDraft };
    this.#panels.set(uri.toString(), new ReviewPanel(around, panel, uri));
    panel.onDidDispose(() => this.#panels.delete(uri.toString()));
  }
}
