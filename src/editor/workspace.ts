import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { Lane, Project } from "../protocol/engine.ts";
import { AssayError, describeError } from "../protocol/errors.ts";
import { isTaskLane, type MilestoneView } from "../protocol/milestone.ts";
import type { Overview } from "../protocol/overview.ts";
import type { RunView } from "../protocol/run.ts";
import type { Snapshot } from "../protocol/webview.ts";
import { Drives } from "./drives.ts";
import { EditWatcher } from "./edit-watcher.ts";
import { editorHost } from "./host.ts";
import { freeLane, LanesWatcher } from "./lanes-watcher.ts";
import { announceMilestoneStop, announceStop, log } from "./notifications.ts";
import { inEditorWords, remedyFor } from "./remedies.ts";
import { explicitSettings } from "./settings.ts";
import { ActivityPager, firstSubject, MilestoneWatcher, nextSubject, type Subject } from "./shown.ts";

const chosenFolderKey = "folder";
const chosenLaneKey = "lane";
const subjectKey = "subject";
/** Files change in bursts, as in a checkout or a build. */
const treeQuietMs = 500;
/** A server's log may never be quiet. */
const longestBurstMs = 5000;

interface Opened {
  project: Project;
  lane: Lane;
}

/** A run as it is now, and the way to act on it. */
export interface Target extends Opened {
  run: RunView;
}

/** The run that a command's first argument names, as `{ runId }`. */
export async function runIdIn(given: unknown): Promise<string | undefined> {
  return (await import("./api/arguments.ts")).runId(given) ?? undefined;
}

interface Watched {
  project: Project;
  lanes: LanesWatcher;
  milestone: MilestoneWatcher;
  edits: EditWatcher;
  /** The chosen lane is watched at a quicker pace than the others. */
  stopLane(): void;
  /** A past run that is shown in the lane's place. */
  past: { id: string; lane: Lane } | null;
}

/** This window's project and lane. The only way to the engine, so trust is checked in one place. */
export class Workspace implements vscode.Disposable {
  readonly context: vscode.ExtensionContext;
  readonly drives = new Drives(
    () => this.refresh(),
    (stopped) => ("tasks" in stopped ? announceMilestoneStop(stopped) : announceStop(stopped)),
  );
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  readonly #started = new vscode.EventEmitter<void>();
  /** The lane has another run, or the project another milestone. */
  readonly onDidStart = this.#started.event;
  readonly #treeChanged = new vscode.EventEmitter<void>();
  /** The user's working tree may have changed. */
  readonly onDidChangeTree = this.#treeChanged.event;
  readonly #subscriptions: vscode.Disposable;
  readonly #pager = new ActivityPager();
  readonly #claimedLanes = new Set<string>();
  #opening: Promise<Project> | null = null;
  #watched: Watched | null = null;
  #snapshot: Snapshot = { kind: "opening" };
  #problem: unknown = null;
  #treeTimer: NodeJS.Timeout | undefined;

  constructor(context: vscode.ExtensionContext) {
    this.context = context;
    const files = vscode.workspace.createFileSystemWatcher("**");
    let burstEnd: number | undefined;
    const endBurst = () => {
      burstEnd = undefined;
      this.#treeChanged.fire();
    };
    const onFile = ({ path }: vscode.Uri) => {
      if (path.includes("/.git/")) return;
      burstEnd ??= Date.now() + longestBurstMs;
      clearTimeout(this.#treeTimer);
      this.#treeTimer = setTimeout(endBurst, Math.min(treeQuietMs, burstEnd - Date.now()));
    };
    this.#subscriptions = vscode.Disposable.from(
      files,
      files.onDidChange(onFile),
      files.onDidCreate(onFile),
      files.onDidDelete(onFile),
      this.#changed,
      this.#started,
      this.#treeChanged,
      this.onDidChangeTree(() => this.lookAtTree()),
      log,
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.reopen()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.reopen()),
      // The user may have put it right in another program.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.#problem && this.reopen()),
    );
  }

  get snapshot(): Snapshot {
    return this.#snapshot;
  }

  get run(): RunView | null {
    return this.#snapshot.kind === "run" ? this.#snapshot.run : null;
  }

  /** The current run of every lane, those of tasks too. */
  get runs(): RunView[] {
    return this.#watched?.lanes.runs ?? [];
  }

  /** The one state that the list of runs, the badge and the status bar derive from. */
  get overview(): Overview {
    const { past = [], unreadable = [] } = this.#watched?.lanes ?? {};
    return { shown: this.#snapshot, runs: this.runs, past, unreadable, milestone: this.milestone };
  }

  /** The lane's run, or that of the milestone's task at work. */
  get shownRun(): RunView | null {
    return this.#snapshot.kind === "milestone" ? (this.#snapshot.atWork?.run ?? null) : this.run;
  }

  /** Also when a lane is shown. */
  get milestone(): MilestoneView | null {
    return this.#watched?.milestone.latest ?? null;
  }

  get showsMilestone(): boolean {
    return this.#snapshot.kind === "milestone";
  }

  /** Null until one is open. */
  get project(): Project | null {
    return this.#watched?.project ?? null;
  }

  /** Null until a project is open. */
  get root(): string | null {
    return this.#watched?.project.root ?? null;
  }

  get #subject(): Subject {
    return this.context.workspaceState.get(subjectKey, firstSubject);
  }

  get laneName(): string {
    return this.context.workspaceState.get(chosenLaneKey, "main");
  }

  /** Throws why Assay cannot work here. A failure is not kept: the next call tries again. */
  async open(): Promise<Opened> {
    const project = await this.#openOnce();
    return { project, lane: project.lane(this.laneName) };
  }

  #openOnce(): Promise<Project> {
    if (this.#opening) return this.#opening;
    const opening = this.#openChosenFolder();
    this.#opening = opening;
    opening.then(
      (project) => this.#opening === opening && this.#watch(project),
      (error: unknown) => {
        if (this.#opening !== opening) return;
        this.#opening = null;
        this.#showProblem(error);
      },
    );
    return opening;
  }

  /** The run that a command's first argument names, present or past, or else the shown one. */
  async runFor(given: unknown): Promise<Target> {
    const id = (await runIdIn(given)) ?? this.shownRun?.id;
    const { project, lane: chosen } = await this.open();
    const lane = id === undefined ? chosen : this.#laneHolding(project, id);
    const run = id === undefined && this.showsMilestone ? null : lane.status();
    if (!run) throw new AssayError("no_run", "There is no run.", "Start an objective first.");
    return { project, lane, run };
  }

  /** What a command is for: the run or the milestone that its first argument names, or else the shown one. */
  async subjectOf(given: unknown): Promise<{ runId: string | null | undefined }> {
    const shown = this.showsMilestone ? null : this.run?.id;
    const named = (await import("./api/arguments.ts")).runId(given);
    return { runId: named === undefined ? shown : named };
  }

  async meansMilestone(given: unknown): Promise<boolean> {
    return (await this.subjectOf(given)).runId === null;
  }

  #laneHolding(project: Project, id: string): Lane {
    const seen = this.runs.find((run) => run.id === id);
    const lane = seen && project.lane(seen.lane);
    return lane?.status()?.id === id ? lane : project.run(id);
  }

  /** Gives `work` a free lane, and keeps it from other starts meanwhile. */
  async inFreeLane(work: (lane: Lane) => Promise<void>): Promise<void> {
    const { project } = await this.open();
    const name = freeLane(project, this.laneName, this.#claimedLanes);
    this.#claimedLanes.add(name);
    try {
      await work(project.lane(name));
    } finally {
      this.#claimedLanes.delete(name);
    }
  }

  /** Never throws: a failure shows in the snapshot. */
  async reopen(): Promise<void> {
    this.#forget();
    await Promise.allSettled([this.open()]);
  }

  async chooseFolder(folder: vscode.WorkspaceFolder): Promise<void> {
    await this.context.workspaceState.update(chosenFolderKey, folder.uri.toString());
    await this.reopen();
  }

  chooseLane(name: string): void {
    void this.context.workspaceState.update(chosenLaneKey, name);
    if (this.#watched) {
      this.#watched.stopLane();
      this.#watched.stopLane = this.#watched.lanes.lane(name).watch(() => this.refresh());
    }
    this.#choose("lane");
  }

  chooseMilestone(): void {
    this.#choose("milestone");
  }

  /** Shows a run, present or past. That of a task is shown in its milestone, which null names. */
  async chooseRun(runId: string | null): Promise<void> {
    if (runId === null) return this.chooseMilestone();
    if (runId === this.run?.id) return;
    const { lane, run } = await this.runFor({ runId });
    if (run.past) return this.#choose("lane", { id: run.id, lane });
    if (!isTaskLane(run.lane)) return this.chooseLane(run.lane);
    const task = this.milestone?.tasks.find((each) => each.lane === run.lane);
    if (task) this.chooseTask(task.id);
    this.chooseMilestone();
  }

  #choose(shown: Subject["shown"], past: Watched["past"] = null): void {
    if (this.#watched) this.#watched.past = past;
    this.#moveTo({ ...this.#subject, shown });
    this.refresh();
  }

  chooseTask(id: string): void {
    this.#watched?.milestone.chooseTask(id);
  }

  showActivity(page: Parameters<ActivityPager["turn"]>[0]): void {
    this.#pager.turn(page);
    this.refresh();
  }

  /** Runs the editor command that puts the shown problem right. */
  async remedy(): Promise<void> {
    const remedy = remedyFor(this.#problem);
    if (remedy) await vscode.commands.executeCommand(remedy.command);
    await this.reopen();
  }

  /** Shows the journal as it is now, without waiting for the watcher. */
  refresh(): void {
    if (!this.#watched) return;
    const { lanes, milestone, edits, past } = this.#watched;
    if (milestone.latest === undefined) return;
    try {
      const present = past
        ? (this.runs.find(({ lane }) => lane === this.laneName) ?? null)
        : lanes.read(this.laneName);
      this.#problem = null;
      this.#moveTo(nextSubject(this.#subject, present, milestone.latest));
      if (milestone.latest && this.#subject.shown === "milestone") {
        this.#watched.past = null;
        this.#show(milestone.snapshotOf(milestone.latest, this.#pager, edits));
      } else {
        const lane = past?.lane ?? lanes.lane(this.laneName);
        const run = past ? lanes.statusOf(lane) : present;
        if (run)
          this.#show({ kind: "run", run: edits.viewOf(run), activity: this.#pager.read(lane, run.id) });
        else this.#show({ kind: "empty" });
      }
    } catch (error) {
      this.#showProblem(error);
    }
  }

  /** Reads what no lane's journal tells: which changes the working tree holds, and how past runs stand. */
  lookAtTree(): void {
    if (!this.#watched) return;
    const { project, lanes, past } = this.#watched;
    lanes.lookAgain();
    try {
      if (past) past.lane = project.run(past.id);
    } catch {
      this.#watched.past = null;
    }
    this.refresh();
  }

  dispose(): void {
    clearTimeout(this.#treeTimer);
    this.#forget();
    this.#subscriptions.dispose();
  }

  /** The folder to work in, which may be in no repository. Throws when there is none to trust. */
  folder(): string {
    if (!vscode.workspace.isTrusted) {
      throw new AssayError(
        "untrusted",
        "Assay runs a project's commands, and this workspace is not trusted.",
        "Trust it if you know where its code came from.",
      );
    }
    const folders = vscode.workspace.workspaceFolders ?? [];
    const chosen = this.context.workspaceState.get<string>(chosenFolderKey);
    const folder = folders.find(({ uri }) => uri.toString() === chosen) ?? folders[0];
    if (!folder) {
      throw new AssayError(
        "no_workspace",
        "No folder is open.",
        "Open a folder that is in a git repository.",
      );
    }
    return folder.uri.fsPath;
  }

  async #openChosenFolder(): Promise<Project> {
    const folder = this.folder();
    const { openProject } = await import("../assay.ts");
    const { withOwnProcesses } = await import("./engine-process/client.ts");
    const host = editorHost(this.context);
    return withOwnProcesses(await openProject(folder, host), {
      script: this.context.asAbsolutePath("dist/engine.js"),
      host,
      httpSettings: () => explicitSettings("http"),
      onOutput: (text) => log.error(text),
    });
  }

  /** The milestone's first reading brings the first refresh. */
  #watch(project: Project): void {
    const refresh = () => this.refresh();
    this.#watched = {
      project,
      lanes: new LanesWatcher(project, refresh),
      edits: new EditWatcher(project, refresh),
      milestone: new MilestoneWatcher(project, refresh),
      stopLane: project.lane(this.laneName).watch(refresh),
      past: null,
    };
  }

  #forget(): void {
    this.#watched?.stopLane();
    this.#watched?.lanes.stop();
    this.#watched?.milestone.stop();
    this.#watched?.edits.stop();
    this.#watched = null;
    this.#opening = null;
  }

  #moveTo(subject: Subject): void {
    const last = this.#subject;
    if (isDeepStrictEqual(subject, last)) return;
    void this.context.workspaceState.update(subjectKey, subject);
    if (subject.run?.id !== last.run?.id || subject.milestone?.id !== last.milestone?.id)
      this.#started.fire();
  }

  #showProblem(error: unknown): void {
    this.#problem = error;
    const known = error instanceof AssayError;
    if (!known) log.error(error instanceof Error ? error : describeError(error));
    this.#show({
      kind: "unavailable",
      message: known ? inEditorWords(error.words.message) : describeError(error),
      nextStep: known
        ? inEditorWords(error.words.nextStep)
        : "This is a bug in Assay. The log has the details.",
      remedy: remedyFor(error)?.label ?? null,
    });
  }

  #show(snapshot: Snapshot): void {
    this.#snapshot = snapshot;
    this.#changed.fire();
  }
}
