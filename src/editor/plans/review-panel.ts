import * as vscode from "vscode";
import { AssayError, errorWords } from "../../protocol/errors.ts";
import type { PlanReview } from "../../protocol/planning.ts";
import { isAboutConfig } from "../../protocol/planning.ts";
import type { ReviewMessage, ReviewSnapshot } from "../../protocol/webview.ts";
import { fileUri, rangeOfLine } from "../documents.ts";
import { log, reportingErrors } from "../notifications.ts";
import { showPage } from "../page.ts";
import { inEditorWords } from "../remedies.ts";
import type { Workspace } from "../workspace.ts";
import {
  annotate,
  asFirstDecision,
  assertUndecided,
  checkOnBase,
  execute,
  keepUnused,
  rework,
  savedReview,
} from "./actions.ts";
import type { PlanReadings, Reading } from "./readings.ts";

type Action = Extract<ReviewMessage, { reviewId: string }>;

interface Surroundings {
  workspace: Workspace;
  readings: PlanReadings;
  showDraft(draft: PlanReview): Promise<void>;
}

/** The review beside one plan. */
export class ReviewPanel {
  readonly #around: Surroundings;
  readonly #panel: vscode.WebviewPanel;
  readonly #uri: vscode.Uri;
  #snapshot: ReviewSnapshot;
  #isDisposed = false;
  /** Of the newest action. */
  #cancellation: vscode.CancellationTokenSource | undefined;

  constructor(around: Surroundings, panel: vscode.WebviewPanel, uri: vscode.Uri) {
    const { workspace, readings } = around;
    this.#around = around;
    this.#panel = panel;
    this.#uri = uri;
    this.#snapshot = { document: uri.toString(), review: null, failure: null, refusal: null, busy: null };
    const subscriptions = vscode.Disposable.from(
      readings.follow(uri),
      readings.onDidRead(
        (reading) => reading.document.uri.toString() === uri.toString() && this.#showReading(reading),
      ),
      // A start is a decision, also from the CLI.
      workspace.onDidStart(() => this.refresh()),
      panel.webview.onDidReceiveMessage((data) => reportingErrors(() => this.#receive(data))),
    );
    panel.onDidDispose(() => {
      this.#isDisposed = true;
      subscriptions.dispose();
    });
    showPage(panel.webview, workspace.context.extensionUri, "review");
  }

  reveal(): void {
    this.#panel.reveal(undefined, true);
  }

  close(): void {
    this.#panel.dispose();
  }

  async refresh(): Promise<void> {
    await vscode.workspace.openTextDocument(this.#uri).then(
      (document) => this.#around.readings.refresh(document),
      () => this.#show({ review: null, failure: `${this.#uri.fsPath} can no longer be opened.` }),
    );
  }

  async #receive(data: unknown): Promise<void> {
    const { reviewMessageSchema } = await import("../../protocol/webview.ts");
    const { data: message, error } = reviewMessageSchema.safeParse(data);
    switch (message?.type) {
      case "ready":
        this.#show({});
        return this.refresh();
      case "showLine":
        return this.#showLine(this.#uri, message.line);
      case "showFinding":
        return this.#showFinding(message.index);
      case "cancel":
        return this.#cancel();
      case "check":
      case "annotate":
      case "execute":
      case "rework":
        return this.#act(message);
      case undefined:
        return log.warn(`Ignored a message from a plan review: ${error?.message}`);
    }
  }

  async #offerPlannotator(): Promise<void> {
    const { plans } = (await this.#around.workspace.open()).project;
    if (await plans.hasPlannotator()) this.#show({ hasPlannotator: true });
  }

  /** An execution lasts until its run stops, so it holds up only the text that it is for. */
  async #act(action: Action): Promise<void> {
    // The page disables its buttons meanwhile, so this is the rest of a double click.
    if (this.#snapshot.busy?.reviewId === action.reviewId) return;
    const cancellation = new vscode.CancellationTokenSource();
    this.#cancellation = cancellation;
    const doing = action.type === "execute" && action.as === "milestone" ? "milestone" : action.type;
    this.#show({ busy: { reviewId: action.reviewId, action: doing }, refusal: null });
    try {
      const perform = () => this.#perform(action, cancellation.token);
      const decidesNow = action.type === "execute" || action.type === "rework";
      await (decidesNow ? asFirstDecision(action.reviewId, perform) : perform());
    } catch (error) {
      if (error instanceof AssayError) this.#show({ refusal: inEditorWords(errorWords(error)) });
      throw error;
    } finally {
      cancellation.dispose();
      await this.refresh();
      if (this.#cancellation === cancellation) this.#show({ busy: null });
    }
  }

  #cancel(): void {
    const { busy } = this.#snapshot;
    if (!busy) return;
    this.#show({ busy: { ...busy, isCancelling: true } });
    this.#cancellation?.cancel();
  }

  async #perform(action: Action, token: vscode.CancellationToken): Promise<void> {
    const { workspace, readings } = this.#around;
    const document = await vscode.workspace.openTextDocument(this.#uri);
    const review = await savedReview(workspace, document, action.reviewId);
    if (action.type === "check") {
      const checked = await checkOnBase(workspace, review, token);
      return checked && readings.keep(checked);
    }
    assertUndecided(review);
    if (action.type === "execute") return execute(workspace, review, action.as);
    return action.type === "rework"
      ? this.#rework(review, action.feedback, token)
      : this.#annotate(review, token);
  }

  async #annotate(review: PlanReview, token: vscode.CancellationToken): Promise<void> {
    const { workspace } = this.#around;
    const decision = await annotate(workspace, review, token);
    if (decision?.type !== "run" && decision?.type !== "rework") return;
    this.#show({ busy: { reviewId: review.id, action: decision.type === "run" ? "execute" : "rework" } });
    const written = decision.type === "run" ? decision.notes : decision.feedback;
    await asFirstDecision(review.id, () =>
      decision.type === "run"
        ? execute(workspace, review, "run", written)
        : this.#rework(review, decision.feedback, token),
    ).finally(() => keepUnused(workspace, review, written));
  }

  async #rework(review: PlanReview, feedback: string, token: vscode.CancellationToken): Promise<void> {
    const { workspace, showDraft } = this.#around;
    const reworked = await rework(workspace, review, feedback, token);
    if (!reworked) return;
    this.close();
    await showDraft(reworked);
  }

  async #showFinding(index: number): Promise<void> {
    const finding = this.#snapshot.review?.findings[index];
    if (!finding) return;
    const { root } = (await this.#around.workspace.open()).project;
    const uri = finding.file && isAboutConfig(finding) ? fileUri(root, finding.file) : this.#uri;
    await this.#showLine(uri, finding.line);
  }

  async #showLine(uri: vscode.Uri, line: number | null): Promise<void> {
    const document = await vscode.workspace.openTextDocument(uri);
    const { start } = rangeOfLine(document, line);
    const showing = vscode.window.visibleTextEditors.find((editor) => editor.document === document);
    const { One, Beside } = vscode.ViewColumn;
    const viewColumn = showing?.viewColumn ?? (this.#panel.viewColumn === One ? Beside : One);
    await vscode.window.showTextDocument(document, { viewColumn, selection: new vscode.Range(start, start) });
  }

  /** A refusal stays until the user edits again. */
  #showReading({ review, failure }: Reading): void {
    const { busy, refusal, review: shown } = this.#snapshot;
    this.#show({ review, failure, refusal: busy || review?.id === shown?.id ? refusal : null });
    if (review && !shown) void reportingErrors(() => this.#offerPlannotator());
  }

  #show(change: Partial<ReviewSnapshot>): void {
    this.#snapshot = { ...this.#snapshot, ...change };
    // A hidden page is destroyed, and says that it is ready when it is back.
    if (!this.#isDisposed && this.#panel.visible) void this.#panel.webview.postMessage(this.#snapshot);
  }
}
