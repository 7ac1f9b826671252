import * as vscode from "vscode";
import { AssayError } from "../../protocol/errors.ts";
import { finalVerdict } from "../../protocol/milestone.ts";
import { listOf, questionsIn } from "../../protocol/overview.ts";
import type { CheckedCommit, CheckResult, Verdict } from "../../protocol/verdict.ts";
import type {
  CheckReference,
  PageMessage,
  SidebarSnapshot,
  VerdictReference,
} from "../../protocol/webview.ts";
import { showListed } from "../commands/lanes.ts";
import { splitTask } from "../commands/milestone.ts";
import { answerQuestion, editTodos, sayTo } from "../commands/steer.ts";
import { log, reportingErrors } from "../notifications.ts";
import { showPage } from "../page.ts";
import { reworded } from "../remedies.ts";
import { typingIn } from "../typing.ts";
import type { Workspace } from "../workspace.ts";
import { showFailure, showLog, showLooseLine, showScreenshots } from "./evidence.ts";

export const sidebarId = "assay.sidebar";

/** Switch Lane lists them all. */
const listedPastRuns = 20;
const rememberedDrafts = 8;

export function registerSidebar(workspace: Workspace): vscode.Disposable {
  const provider = { resolveWebviewView: (view: vscode.WebviewView) => void new Sidebar(view, workspace) };
  return vscode.Disposable.from(
    vscode.window.registerWebviewViewProvider(sidebarId, provider),
    countQuestions(workspace),
  );
}

/** A webview can have a badge only once it has been opened, so a tree that is never shown carries it. */
function countQuestions(workspace: Workspace): vscode.Disposable {
  const treeDataProvider = { getChildren: () => [], getTreeItem: (item: vscode.TreeItem) => item };
  const tree = vscode.window.createTreeView("assay.badge", { treeDataProvider });
  const count = () => {
    const value = questionsIn(workspace.overview).length;
    tree.badge = value > 0 ? { value, tooltip: "Assay needs an answer" } : undefined;
  };
  return vscode.Disposable.from(tree, workspace.onDidChange(count));
}

class Sidebar {
  readonly #view: vscode.WebviewView;
  readonly #workspace: Workspace;
  #takenDrafts: string[] = [];
  readonly #draftsInFlight = new Set<string>();

  constructor(view: vscode.WebviewView, workspace: Workspace) {
    this.#view = view;
    this.#workspace = workspace;
    const subscriptions = vscode.Disposable.from(
      workspace.onDidChange(() => this.#update()),
      view.webview.onDidReceiveMessage((data) => this.#receive(data)),
      view.onDidChangeVisibility(() => typingIn.delete(this)),
      { dispose: () => typingIn.delete(this) },
    );
    view.onDidDispose(() => subscriptions.dispose());
    showPage(view.webview, workspace.context.extensionUri, "sidebar");
  }

  #update(): void {
    const { overview } = this.#workspace;
    this.#view.title = titleOf(this.#workspace);
    // A hidden page is destroyed, and says that it is ready when it is back.
    if (!this.#view.visible) return;
    const listed = listOf(overview);
    const end = listed.filter(({ past }) => !past).length + listedPastRuns;
    const page: SidebarSnapshot = {
      shown: reworded(overview.shown),
      runs: listed.filter(({ isShown }, index) => isShown || index < end),
      takenDrafts: this.#takenDrafts,
    };
    void this.#view.webview.postMessage(page);
  }

  async #receive(data: unknown): Promise<void> {
    const { pageMessageSchema } = await import("../../protocol/webview.ts");
    const { data: message, error } = pageMessageSchema.safeParse(data);
    if (!message) return log.warn(`Ignored a message from the sidebar: ${error.message}`);
    await reportingErrors(() => this.#act(message), "runId" in message ? message.runId : undefined);
  }

  #act(message: PageMessage): unknown {
    const workspace = this.#workspace;
    switch (message.type) {
      case "ready":
        return this.#update();
      case "typing":
        return message.isTyping ? typingIn.add(this) : typingIn.delete(this);
      case "command":
        return vscode.commands.executeCommand(`assay.${message.command}`, { runId: message.runId });
      case "answer":
        return answerQuestion(workspace, message.runId, message.questionId, message.answer);
      case "splitTask":
        return splitTask(workspace, message.task);
      case "remedy":
        return workspace.remedy();
      case "showLog":
        return showLog(namedCheck(workspace, message.check).check);
      case "showFailure": {
        const { verdict, check } = namedCheck(workspace, message.check);
        const failure = check.failures[message.index];
        return failure && showFailure(workspace, failure, verdict);
      }
      case "showLooseLine":
        return showLooseLine(workspace, namedVerdict(workspace, message.verdict), message.index);
      case "showCounterExample": {
        const verdict = namedVerdict(workspace, message.verdict);
        const run = [workspace.shownRun, ...workspace.runs].find(
          (each) => each?.verdict?.commit === verdict.commit,
        );
        if (!run) throw staleVerdict();
        return vscode.commands.executeCommand("assay.showCounterExample", {
          runId: run.id,
          index: message.index,
        });
      }
      case "showTask":
        return workspace.chooseTask(message.task);
      case "showScreenshots":
        return showScreenshots(workspace, namedCheck(workspace, message.check).check);
      case "showActivity":
        return workspace.showActivity(message.page);
      case "showRun": {
        const row = listOf(workspace.overview).find(
          ({ runId, lane }) => runId === message.runId && lane === message.lane,
        );
        return row && showListed(workspace, row);
      }
      case "say":
        return this.#takeDraft(message.draftId, async (onTaken) =>
          sayTo(workspace, (await workspace.runFor(message)).run, message.text, onTaken),
        );
      case "editTodos":
        return this.#takeDraft(message.draftId, async (onTaken) =>
          editTodos(workspace, (await workspace.runFor(message)).run, message).then(onTaken),
        );
    }
  }

  /** A draft that is sent twice counts once. One that is refused stays in the page, and can be sent again. */
  async #takeDraft(id: string, deliver: (onTaken: () => void) => Promise<void>): Promise<void> {
    if (this.#draftsInFlight.has(id) || this.#takenDrafts.includes(id)) return;
    this.#draftsInFlight.add(id);
    try {
      await deliver(() => {
        this.#takenDrafts = [...this.#takenDrafts, id].slice(-rememberedDrafts);
        // The snapshot that empties the field must also hold what was in it.
        this.#workspace.refresh();
      });
    } finally {
      this.#draftsInFlight.delete(id);
    }
  }
}

function titleOf({ showsMilestone, laneName, run }: Workspace): string {
  if (showsMilestone) return "Milestone";
  if (run?.past) return "Past Run";
  return laneName === "main" ? "Assay" : `Lane ${laneName}`;
}

/** The verdict that the page names, from the host's own snapshot. */
function namedVerdict(workspace: Workspace, { commit, contract }: VerdictReference): Verdict {
  const verdict = [workspace.shownRun, ...(workspace.milestone?.tasks ?? [])]
    .map((holder) => holder?.verdict)
    .find((each) => each?.commit === commit && each.contract === contract);
  if (verdict) return verdict;
  throw staleVerdict();
}

function namedCheck(
  workspace: Workspace,
  named: CheckReference,
): { verdict: CheckedCommit; check: CheckResult } {
  const final = workspace.milestone && finalVerdict(workspace.milestone);
  const isFinal = final?.commit === named.commit && final.contract === named.contract;
  const verdict = isFinal ? final : namedVerdict(workspace, named);
  const check = verdict.checks.find(({ id }) => id === named.id);
  if (check) return { verdict, check };
  throw staleVerdict();
}

function staleVerdict(): AssayError {
  return new AssayError(
    "stale_verdict",
    "A newer verdict has replaced that one.",
    "Open its evidence instead.",
  );
}
