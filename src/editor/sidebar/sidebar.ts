import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { LaneSummary, PageMessage, SidebarSnapshot } from "../../protocol/webview.ts";
import { splitTask } from "../commands/milestone.ts";
import { answerQuestion, editTodos, sayTo } from "../commands/steer.ts";
import { log } from "../log.ts";
import { reportingErrors } from "../notifications.ts";
import { showPage } from "../page.ts";
import { showFailure, showLog } from "../views/evidence.ts";
import type { Workspace } from "../workspace.ts";
import { laneSummaries } from "./lane-summaries.ts";
import { namedCheck, namedRun } from "./page-references.ts";
import { reworded } from "./reworded-snapshot.ts";
import { showScreenshots } from "./screenshots.ts";

export const sidebarId = "assay.sidebar";

/** Only the shown lane is watched. The others are looked at this often, while the sidebar is in view. */
const lanesIntervalMs = 1000;
const rememberedDrafts = 8;

export function registerSidebar(workspace: Workspace): vscode.Disposable {
  return vscode.window.registerWebviewViewProvider(sidebarId, {
    resolveWebviewView: (view) => void new Sidebar(view, workspace),
  });
}

class Sidebar {
  readonly #view: vscode.WebviewView;
  readonly #workspace: Workspace;
  #lanes: LaneSummary[] = [];
  #takenDrafts: string[] = [];
  readonly #draftsInFlight = new Set<string>();

  constructor(view: vscode.WebviewView, workspace: Workspace) {
    this.#view = view;
    this.#workspace = workspace;
    const timer = setInterval(() => view.visible && this.#readLanes() && this.#update(), lanesIntervalMs);
    const subscriptions = vscode.Disposable.from(
      { dispose: () => clearInterval(timer) },
      workspace.onDidChange(() => this.#update()),
      view.webview.onDidReceiveMessage((data) => reportingErrors(() => this.#receive(data))),
    );
    view.onDidDispose(() => subscriptions.dispose());
    showPage(view.webview, workspace.context.extensionUri, "sidebar");
  }

  /** Says whether they changed. */
  #readLanes(): boolean {
    const before = this.#lanes;
    this.#lanes = laneSummaries(this.#workspace);
    return !isDeepStrictEqual(before, this.#lanes);
  }

  #update(): void {
    const { run, milestone, snapshot, showsMilestone, laneName } = this.#workspace;
    const questions = [run, ...(milestone?.tasks ?? [])].filter((asker) => asker?.question).length;
    this.#view.title = titleOf(this.#workspace);
    this.#view.badge = questions > 0 ? { value: questions, tooltip: "Assay needs an answer" } : undefined;
    // A hidden page is destroyed, and says that it is ready when it is back.
    if (!this.#view.visible) return;
    const marked = this.#lanes.find(({ isShown }) => isShown);
    if (marked?.lane !== (showsMilestone ? null : laneName)) this.#readLanes();
    const page: SidebarSnapshot = {
      shown: reworded(snapshot),
      lanes: this.#lanes,
      takenDrafts: this.#takenDrafts,
    };
    void this.#view.webview.postMessage(page);
  }

  async #receive(data: unknown): Promise<unknown> {
    const { pageMessageSchema } = await import("../../protocol/webview.ts");
    const { data: message, error } = pageMessageSchema.safeParse(data);
    return message ? this.#act(message) : log.warn(`Ignored a message from the sidebar: ${error.message}`);
  }

  #act(message: PageMessage): unknown {
    const workspace = this.#workspace;
    switch (message.type) {
      case "ready":
        return this.#update();
      case "command":
        return vscode.commands.executeCommand(`assay.${message.command}`);
      case "answer":
        return answerQuestion(workspace, message.questionId, message.answer);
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
      case "showScreenshots":
        return showScreenshots(workspace, namedCheck(workspace, message.check).check);
      case "showActivity":
        return workspace.showActivity(message.page);
      case "showLane":
        if (message.lane === null) return workspace.chooseMilestone();
        return this.#lanes.some(({ lane }) => lane === message.lane) && workspace.chooseLane(message.lane);
      case "say":
        return this.#takeDraft(message.draftId, (onTaken) =>
          sayTo(workspace, namedRun(workspace, message.runId), message.text, onTaken),
        );
      case "editTodos":
        return this.#takeDraft(message.draftId, (onTaken) =>
          editTodos(workspace, namedRun(workspace, message.runId), message).then(onTaken),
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

function titleOf({ showsMilestone, laneName }: Workspace): string {
  if (showsMilestone) return "Milestone";
  return laneName === "main" ? "Assay" : `Lane ${laneName}`;
}
