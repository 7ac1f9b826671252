import * as vscode from "vscode";
import { errorWords } from "../../protocol/errors.ts";
import type { PlanReview } from "../../protocol/planning.ts";
import { followDocuments } from "../documents.ts";
import { inEditorWords } from "../remedies.ts";
import type { Workspace } from "../workspace.ts";

export interface Reading {
  document: vscode.TextDocument;
  review: PlanReview | null;
  /** Why there is no review. */
  failure: string | null;
}

const inPlansFolder = /\/\.assay\/plans\/.*\.md$/i;

/** Reads the unsaved text of each open plan as it changes. Reading runs no command and asks no model. */
export class PlanReadings implements vscode.Disposable {
  readonly #workspace: Workspace;
  readonly #read = new vscode.EventEmitter<Reading>();
  readonly onDidRead = this.#read.event;
  readonly #underReview = new Set<string>();
  /** By path. What checks and the evaluator found holds only for the text that they saw. */
  readonly #checked = new Map<string, PlanReview>();
  readonly #newestRead = new WeakMap<vscode.TextDocument, symbol>();
  readonly #following = followDocuments((document) => this.#isPlan(document.uri) && this.refresh(document));

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** Treats a document anywhere as a plan, until disposed. */
  follow(uri: vscode.Uri): vscode.Disposable {
    this.#underReview.add(uri.toString());
    return new vscode.Disposable(() => {
      this.#underReview.delete(uri.toString());
      const document = vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri.toString());
      if (document && !this.#isPlan(uri)) this.#read.fire({ document, review: null, failure: null });
    });
  }

  keep(checked: PlanReview): void {
    this.#checked.set(vscode.Uri.file(checked.path).fsPath, checked);
  }

  async refresh(document: vscode.TextDocument): Promise<void> {
    const ticket = Symbol();
    this.#newestRead.set(document, ticket);
    const reading = await this.reviewOf(document).then(
      (review) => ({ document, review, failure: null }),
      (error: unknown) => ({ document, review: null, failure: inEditorWords(errorWords(error)) }),
    );
    const isWanted = this.#newestRead.get(document) === ticket && this.#isPlan(document.uri);
    if (isWanted && !document.isClosed) this.#read.fire(reading);
  }

  dispose(): void {
    this.#following.dispose();
    this.#read.dispose();
  }

  async reviewOf(document: vscode.TextDocument): Promise<PlanReview> {
    const { project } = await this.#workspace.open();
    const fresh = await project.plans.read(document.uri.fsPath, document.getText());
    const checked = this.#checked.get(document.uri.fsPath);
    // An edit to the config changes the commands of the same text.
    const holds =
      checked?.id === fresh.id && JSON.stringify(checked.contract) === JSON.stringify(fresh.contract);
    return holds ? { ...checked, decision: fresh.decision } : fresh;
  }

  #isPlan(uri: vscode.Uri): boolean {
    return inPlansFolder.test(uri.path) || this.#underReview.has(uri.toString());
  }
}
