import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { Lane, Project } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { finalVerdict, isTaskLane, milestoneState } from "../../protocol/milestone.ts";
import type { RunView } from "../../protocol/run.ts";
import type { CheckedCommit, CheckResult, Verdict } from "../../protocol/verdict.ts";
import type {
  CheckReference,
  LaneSummary,
  PageMessage,
  SidebarSnapshot,
  VerdictReference,
} from "../../protocol/webview.ts";
import { splitTask } from "../commands/milestone.ts";
import { answerQuestion, editTodos, sayTo } from "../commands/steer.ts";
import { log, reportingErrors } from "../notifications.ts";
import { showPage } from "../page.ts";
import { reworded } from "../remedies.ts";
import type { Workspace } from "../workspace.ts";
import { showFailure, showLog, showLooseLine, showScreenshots } from "./evidence.ts";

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
        return vscode.commands.executeCommand(`assay.${message.command}`, { runId: message.runId });
      case "answer":
        return answerQuestion(
          workspace,
          message.runId ?? workspace.run?.id ?? null,
          message.questionId,
          message.answer,
        );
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

/** A lane warns of damage once each time it is opened, and these are read again and again. */
const opened = new WeakMap<Project, Map<string, Lane>>();

/** `main`, the shown lane, every other that holds a run, and the milestone. */
function laneSummaries({ project, laneName, milestone, showsMilestone }: Workspace): LaneSummary[] {
  if (!project) return [];
  const names = new Set(["main", ...project.laneNames(), laneName]);
  const lanes = [...names]
    .filter((lane) => !isTaskLane(lane))
    .map((lane) => ({
      lane,
      ...standingOf(laneOf(project, lane)),
      isShown: !showsMilestone && lane === laneName,
    }))
    .filter(
      ({ lane, state, isShown }) => state !== "empty" || isShown || (lane === "main" && !showsMilestone),
    );
  if (!milestone) return lanes;
  const { name } = milestone;
  return [
    ...lanes,
    { lane: null, name, state: milestoneState(milestone), proven: false, isShown: showsMilestone },
  ];
}

function laneOf(project: Project, name: string): Lane {
  const lanes = opened.get(project) ?? new Map<string, Lane>();
  const lane = lanes.get(name) ?? project.lane(name);
  opened.set(project, lanes.set(name, lane));
  return lane;
}

function standingOf(lane: Lane): Pick<LaneSummary, "name" | "state" | "proven"> {
  try {
    const run = lane.status();
    const proven = run?.status === "complete" && run.verdict?.proven === true;
    return { name: run?.name ?? "", state: run?.state ?? "empty", proven };
  } catch {
    // Showing the lane says why.
    return { name: "", state: "unreadable", proven: false };
  }
}

/** The run that the page names, if the host still shows it. */
function namedRun(workspace: Workspace, runId: string): RunView {
  const run = workspace.shownRun;
  if (run?.id === runId) return run;
  throw new AssayError("stale_run", "That run is no longer shown.", "See where things stand now.");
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
