import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { hasUncommitted, type LiveChange } from "../../protocol/change.ts";
import { describeError } from "../../protocol/errors.ts";
import type { RunView } from "../../protocol/run.ts";
import type { Verdict } from "../../protocol/verdict.ts";
import { assertStillCurrent } from "../current-run.ts";
import { log, notify } from "../notifications.ts";
import { typingIn } from "../typing.ts";
import { commitFileUri, registerReadOnlyFiles, showDiff } from "../views/read-only.ts";
import type { Workspace } from "../workspace.ts";

export const runScheme = "assay-run";

/** A read-only document with a file as the run has it now. */
export function runFileUri(runId: string, path: string): vscode.Uri {
  return vscode.Uri.from({ scheme: runScheme, path: `/${path}`, query: runId });
}

interface Seen {
  run: RunView;
  change: LiveChange;
}

const listedKey = "listedInDiffs";
const burstMs = 200;
/** A command in the background writes files, and no activity. */
const pollMs = 1000;
const unread =
  "This file is too large to show during a turn, or cannot be opened. It follows when the turn ends.";

/** The diffs of runs, which follow their worktrees for as long as they are in view. */
export class RunDiffs implements vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  readonly #filesChanged = new vscode.EventEmitter<vscode.Uri[]>();
  readonly #workspace: Workspace;
  readonly #subscriptions: vscode.Disposable;
  readonly #seen = new Map<string, Seen>();
  readonly #looking = new Map<string, Promise<Seen>>();
  /** What each run's tab lists. It is stored, since a reload brings the tabs back. */
  readonly #listed: Map<string, string>;
  #timer: NodeJS.Timeout | undefined;
  #state: "idle" | "due" | "following" | "outdated" | "disposed" = "idle";

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#listed = new Map(workspace.context.workspaceState.get<[string, string][]>(listedKey, []));
    const soon = () => this.#followIn(burstMs);
    this.#subscriptions = vscode.Disposable.from(
      this.#changed,
      this.#filesChanged,
      registerReadOnlyFiles(runScheme, (uri) => this.#read(uri), this.#filesChanged.event),
      workspace.onDidChange(soon),
      vscode.window.onDidChangeVisibleTextEditors(soon),
      vscode.window.onDidChangeWindowState(soon),
      vscode.window.tabGroups.onDidChangeTabs(soon),
      vscode.window.tabGroups.onDidChangeTabGroups(soon),
    );
  }

  /** The diff of a run at work opens even while it is empty. */
  async show(given: unknown): Promise<void> {
    const { id } = (await this.#workspace.runFor(given)).run;
    const seen = await this.#look(id);
    if (seen.change.files.length > 0 || seen.run.status === "active") await this.#open(seen);
    else notify("Information", `"${seen.run.name}" has changed no files.`);
  }

  /** The run whose diff or file is in front. */
  get activeRunId(): string | undefined {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    if (tab?.input instanceof vscode.TabInputText)
      return tab.input.uri.scheme === runScheme ? tab.input.uri.query : undefined;
    return tab && [...this.#listed.keys()].find((id) => tabsOf(id).includes(tab));
  }

  /** Null once any file differs from what was verified: an edit to a test bears on the lines of other files. */
  verdictOf(runId: string): Verdict | null {
    const seen = this.#seen.get(runId);
    if (!seen || seen.run.verdictStale || hasUncommitted(seen.change)) return null;
    return seen.run.verdict?.commit === seen.change.head ? seen.run.verdict : null;
  }

  dispose(): void {
    this.#state = "disposed";
    clearTimeout(this.#timer);
    this.#subscriptions.dispose();
  }

  /** No path reaches the disk from here: it only chooses from what the engine has read. */
  async #read({ query: runId, path }: vscode.Uri): Promise<Uint8Array> {
    const { change } = this.#seen.get(runId) ?? (await this.#look(runId));
    const { project } = await this.#workspace.open();
    const content =
      change.uncommitted.get(path.slice(1)) ?? (await project.readFile(change.head, path.slice(1)));
    if (content === "unread") return Buffer.from(unread);
    return content === null || content === "absent" ? new Uint8Array() : content;
  }

  #look(runId: string): Promise<Seen> {
    const looking =
      this.#looking.get(runId) ?? this.#lookNow(runId).finally(() => this.#looking.delete(runId));
    this.#looking.set(runId, looking);
    return looking;
  }

  async #lookNow(runId: string): Promise<Seen> {
    const { lane, run } = await this.#workspace.runFor({ runId });
    const seen = { run, change: await lane.liveChange() };
    assertStillCurrent(lane, run);
    const earlier = this.#seen.get(runId);
    this.#seen.set(runId, seen);
    if (!isDeepStrictEqual(earlier?.change, seen.change)) {
      const open = vscode.workspace.textDocuments.map(({ uri }) => uri);
      this.#filesChanged.fire(open.filter(({ scheme, query }) => scheme === runScheme && query === runId));
    }
    this.#changed.fire();
    return seen;
  }

  #followIn(delayMs: number): void {
    if (this.#state === "following") this.#state = "outdated";
    if (this.#state !== "idle") return;
    this.#state = "due";
    this.#timer = setTimeout(() => this.#follow(), delayMs);
  }

  async #follow(): Promise<void> {
    this.#state = "following";
    const inView = new Set([
      ...vscode.window.visibleTextEditors.flatMap(({ document: { uri } }) =>
        uri.scheme === runScheme ? uri.query : [],
      ),
      ...[...this.#listed.keys()].filter((id) => tabsOf(id).some(({ isActive }) => isActive)),
    ]);
    for (const id of this.#seen.keys()) if (!inView.has(id)) this.#seen.delete(id);
    let isDue = false;
    for (const id of inView) {
      try {
        const seen = await this.#look(id);
        isDue ||= seen.run.driven;
        if (this.#listed.get(id) === listOf(seen) || !isInFront(id)) continue;
        // A new tab takes the focus.
        if (isTyping()) isDue = true;
        else await this.#open(seen);
      } catch (error) {
        log.warn(`The diff cannot follow the run ${id}. ${describeError(error)}`);
        this.#seen.delete(id);
        this.#changed.fire();
      }
    }
    this.#rest(isDue);
  }

  #rest(isDue: boolean): void {
    if (this.#state === "disposed") return;
    const isOutdated = this.#state === "outdated";
    this.#state = "idle";
    if (isOutdated || isDue) this.#followIn(isOutdated ? burstMs : pollMs);
  }

  /** The editor cannot change the files that a diff lists, so a new tab takes the place of the old. */
  async #open(seen: Seen): Promise<void> {
    const { run, change } = seen;
    const more = change.unlisted > 0 ? `, with up to ${change.unlisted} more files when the turn ends` : "";
    this.#listed.set(run.id, listOf(seen));
    const open = [...this.#listed].filter(([id]) => id === run.id || tabsOf(id).length > 0);
    void this.#workspace.context.workspaceState.update(listedKey, open);
    await showDiff(`Assay: ${run.name}${tagOf(run.id)}${more}`, change.files, {
      before: (path) => commitFileUri(change.base, path),
      after: (path) => runFileUri(run.id, path),
    });
    const earlier = tabsOf(run.id).filter(({ isActive, group }) => !isActive || !group.isActive);
    if (earlier.length < tabsOf(run.id).length) await vscode.window.tabGroups.close(earlier, true);
  }
}

function listOf({ change: { base, files, unlisted } }: Seen): string {
  return JSON.stringify([base, files, unlisted]);
}

/** The tab of a diff of many files can be told only by its label, and two runs may have one name. */
const tagOf = (runId: string) => ` · ${runId}`;

function tabsOf(runId: string): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ label }) => label.includes(tagOf(runId)));
}

function isInFront(runId: string): boolean {
  return tabsOf(runId).some(({ isActive, group }) => isActive && group.isActive);
}

function isTyping(): boolean {
  const isCommenting = vscode.window.visibleTextEditors.some(
    ({ document }) => document.uri.scheme === "comment" && document.getText() !== "",
  );
  return isCommenting || typingIn.size > 0;
}
