import { posix } from "node:path";
import * as vscode from "vscode";
import { AssayError, errorWords } from "../../protocol/errors.ts";
import type { PlanDecision, PlanReview } from "../../protocol/planning.ts";
import { enterFolderOf, settleFolder } from "../commands/lanes.ts";
import { askText, notify } from "../notifications.ts";
import { inEditorWords, remedyFor } from "../remedies.ts";
import { selectedModel } from "../settings.ts";
import type { Workspace } from "../workspace.ts";
import { asFirstDecision, assertUndecided, beginExecution, draft, rework, savedReview } from "./actions.ts";
import type { PlanReadings, Reading } from "./readings.ts";
import { ReviewPanel } from "./review-panel.ts";

type PendingReading = Reading & { review: PlanReview };

const viewType = "assay.planReview";

/** At most one review for each plan. They come back after a reload. */
export class Reviews implements vscode.Disposable {
  readonly #workspace: Workspace;
  readonly #readings: PlanReadings;
  readonly #panels = new Map<string, ReviewPanel>();
  /** By document, the id of the review that was last offered. */
  readonly #lastOffered = new Map<string, string>();
  readonly #offered = new vscode.EventEmitter<PlanReview>();
  /** A review has become pending. */
  readonly onDidOffer = this.#offered.event;
  readonly #following: vscode.Disposable;
  readonly #serializer = vscode.window.registerWebviewPanelSerializer(viewType, {
    deserializeWebviewPanel: (panel, state: unknown) => this.#restore(panel, state),
  });

  constructor(workspace: Workspace, readings: PlanReadings) {
    this.#workspace = workspace;
    this.#readings = readings;
    this.#following = readings.onDidRead((reading) => this.#offer(reading));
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

  async pending(): Promise<PlanReview[]> {
    return (await this.#pendingReadings()).map(({ review }) => review);
  }

  /** A decision from outside a review's page. Resolves once it is recorded, to the new draft if there is one. */
  decide(reviewId: string, decision: PlanDecision): Promise<PlanReview | null> {
    return asFirstDecision(reviewId, async () => {
      const { plans } = (await this.#workspace.open()).project;
      const found = (await this.#pendingReadings()).find(({ review }) => review.id === reviewId);
      assertUndecided({ decision: await plans.decisionOn(reviewId) });
      if (!found) throw notPending();
      const review = await savedReview(this.#workspace, found.document, reviewId);
      const panel = this.#panels.get(found.document.uri.toString());
      if (decision.type === "rework") {
        const draft = await rework(this.#workspace, review, decision.feedback);
        if (!draft) throw cancelled();
        panel?.close();
        await this.showDraft(draft);
        return draft;
      }
      // A milestone whose Planner fails opens the plan again.
      const refresh = async () => this.#panels.get(found.document.uri.toString())?.refresh();
      if (decision.type === "discard") await plans.decide(reviewId, decision);
      else if (!(await beginExecution(this.#workspace, review, decision.type, refresh))) throw cancelled();
      await refresh();
      return null;
    });
  }

  dispose(): void {
    vscode.Disposable.from(this.#serializer, this.#following, this.#offered).dispose();
  }

  async #pendingReadings(): Promise<PendingReading[]> {
    await this.#workspace.open();
    // A plan that cannot be opened or read is not pending, and its page says why.
    const readings = await Promise.allSettled(
      [...this.#panels.keys()].map(async (uri): Promise<Reading> => {
        const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
        return { document, review: await this.#readings.reviewOf(document), failure: null };
      }),
    );
    return readings.flatMap((each) => (each.status === "fulfilled" ? each.value : [])).filter(isPending);
  }

  #offer(reading: Reading): void {
    const key = reading.document.uri.toString();
    if (!this.#panels.has(key) || !isPending(reading)) return;
    if (this.#lastOffered.get(key) === reading.review.id) return;
    this.#lastOffered.set(key, reading.review.id);
    this.#offered.fire(reading.review);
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
    panel.onDidDispose(() => {
      this.#panels.delete(uri.toString());
      this.#lastOffered.delete(uri.toString());
    });
  }
}

/** Text that the user is still editing is theirs alone to decide on. */
function isPending(reading: Reading): reading is PendingReading {
  return reading.review?.decision === null && !reading.document.isDirty;
}

function notPending(): AssayError {
  return new AssayError(
    "stale_review",
    "That review is not pending: its plan has changed, or it is not open in this window.",
    "Read the pending reviews, and decide on one of those.",
  );
}

function cancelled(): AssayError {
  return new AssayError(
    "cancelled",
    "The decision was cancelled in the editor.",
    "The review is still pending.",
  );
}

const ideaKey = "unplannedIdea";
const planAgain = { label: "Plan Again", command: "assay.plan" };

/** The idea is offered again until a draft comes of it. */
export async function plan(workspace: Workspace, reviews: Reviews): Promise<void> {
  if (!(await settleFolder(workspace))) return;
  await workspace.open();
  const { workspaceState } = workspace.context;
  const idea = await askText({
    title: "Plan",
    prompt: "What is the idea? The Planner reads the repository and drafts a plan for you to review.",
    placeHolder: "Support ISO week dates",
    value: workspaceState.get<string>(ideaKey),
    whenEmpty: "Describe the idea.",
  });
  if (!idea) return;
  await workspaceState.update(ideaKey, idea);
  try {
    const drafted = await draft(workspace, idea);
    if (!drafted) return notify("Information", "Planning was cancelled. Your idea is kept.", planAgain);
    if (workspaceState.get(ideaKey) === idea) await workspaceState.update(ideaKey, undefined);
    await reviews.showDraft(drafted);
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    const remedy = remedyFor(error, selectedModel());
    const text = `${inEditorWords(errorWords(error))} Your idea is kept.`;
    notify("Error", text, ...(remedy ? [remedy] : []), planAgain);
  }
}

/** An editor's title action names its document, which need not be the active one. */
export async function reviewPlan(workspace: Workspace, reviews: Reviews, named: unknown): Promise<void> {
  const uri = named instanceof vscode.Uri ? named : vscode.window.activeTextEditor?.document.uri;
  if (uri?.scheme !== "file") {
    throw new AssayError("no_plan", "A plan is a saved Markdown file.", "Open or save one, then review it.");
  }
  await enterFolderOf(workspace, uri);
  await workspace.open();
  await reviews.show(uri);
}
