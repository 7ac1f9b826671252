import * as vscode from "vscode";
import type { Project, VerifyRequest } from "../../protocol/engine.ts";
import type { RunView } from "../../protocol/run.ts";
import type { Verdict } from "../../protocol/verdict.ts";
import { pathIn } from "../documents.ts";
import { reportingErrors } from "../notifications.ts";
import type { Workspace } from "../workspace.ts";

export interface Result {
  project: Project;
  verdict: Verdict;
  /** The verdict is for other files than there are now. */
  isStale: boolean;
}

/** What verifying again keeps. An approval of the project's requests is not among it: they may have changed. */
export type Standing = Pick<VerifyRequest, "base" | "accept">;

export type TreeResult = Result & { request: Standing };
export type RunResult = Result & { run: RunView };

const typingPauseMs = 500;

/**
 * The verdicts that the receipt, the gutter, the Problems and the Testing view show: the working tree's and the shown
 * run's. Each is replaced whole, so a view need only compare it with the one that it drew.
 */
export class Results implements vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  readonly #workspace: Workspace;
  readonly #subscriptions: vscode.Disposable;
  #workingTree: TreeResult | null = null;
  #run: RunResult | null = null;
  #runKey = "";
  /** The documents that have been edited since the working tree's verdict. */
  readonly #edited = new Set<vscode.TextDocument>();
  /** Once the saved files have differed the verdict stays stale, so that later saves cost nothing. */
  #isOutdated = false;
  #looks = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#subscriptions = vscode.Disposable.from(
      this.#changed,
      workspace.onDidChange(() => this.#followWorkspace()),
      workspace.onDidChangeTree(() => this.#look()),
      // The repository may reach beyond the folders that the editor watches.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.#look()),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0) this.#onEdit(document);
      }),
      vscode.workspace.onDidSaveTextDocument((document) => this.#edited.has(document) && this.#look()),
      vscode.workspace.onDidCloseTextDocument((document) => this.#edited.delete(document) && this.#look()),
    );
  }

  get workingTree(): TreeResult | null {
    return this.#workingTree;
  }

  get run(): RunResult | null {
    return this.#run;
  }

  async record(project: Project, { base, accept }: Standing, verdict: Verdict): Promise<void> {
    const looks = this.#looks;
    // The files may have changed while the checks ran.
    const isStale = !(await holds(project, verdict));
    if (project.root !== (this.#workspace.root ?? project.root)) return;
    const hasNews = looks !== this.#looks++;
    this.#edited.clear();
    this.#isOutdated = isStale;
    this.#show({ project, request: { base, accept }, verdict, isStale });
    if (hasNews) void this.#look();
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscriptions.dispose();
  }

  #onEdit(document: vscode.TextDocument): void {
    const result = this.#workingTree;
    if (!result || this.#isOutdated || pathIn(result.project.root, document.uri) === null) return;
    this.#edited.add(document);
    this.#looks++;
    if (!result.isStale) this.#show({ ...result, isStale: true });
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#look(), typingPauseMs);
  }

  /** An edit that is undone, or is to a file that git ignores, leaves the verdict standing. */
  async #look(): Promise<void> {
    const look = ++this.#looks;
    const result = this.#workingTree;
    if (!result || this.#isOutdated || [...this.#edited].some(({ isDirty }) => isDirty)) return;
    const isStale = !(await holds(result.project, result.verdict));
    if (look !== this.#looks) return;
    this.#isOutdated = isStale;
    if (isStale !== result.isStale) this.#show({ ...result, isStale });
  }

  #show(result: TreeResult | null): void {
    this.#workingTree = result;
    this.#changed.fire();
  }

  #followWorkspace(): void {
    const { project, shownRun: run } = this.#workspace;
    if (project && this.#workingTree && this.#workingTree.project.root !== project.root) {
      this.#looks++;
      this.#show(null);
    }
    const verdict = run?.verdict;
    const key = JSON.stringify([
      project?.root,
      run?.id,
      run?.name,
      run?.verdictStale,
      run?.question?.id,
      verdict,
    ]);
    if (key === this.#runKey) return;
    this.#runKey = key;
    this.#run = project && run && verdict ? { project, run, verdict, isStale: run.verdictStale } : null;
    this.#changed.fire();
  }
}

/** Where git cannot tell, the verdict is not shown as true. */
function holds(project: Project, { commit }: Verdict): Promise<boolean> {
  return project.isWorkingTree(commit).catch(() => false);
}

/** Draws each new result, one at a time, so that a slow drawing never overwrites a later one. */
export function following<Shown>(
  results: Results,
  current: () => Shown | null,
  draw: (result: Shown | null) => unknown,
): vscode.Disposable {
  let drawn: Shown | null = null;
  let drawing = Promise.resolve();
  return results.onDidChange(() => {
    drawing = drawing.then(() =>
      reportingErrors(() => {
        if (current() === drawn) return;
        drawn = current();
        return draw(drawn);
      }),
    );
  });
}
