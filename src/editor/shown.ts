import type { Lane, Project } from "../protocol/engine.ts";
import { errorWords } from "../protocol/errors.ts";
import type { MilestoneView, TaskView } from "../protocol/milestone.ts";
import type { ActivityView, MilestoneSnapshot } from "../protocol/webview.ts";
import type { EditWatcher } from "./edit-watcher.ts";
import { notify } from "./notifications.ts";
import { inEditorWords } from "./remedies.ts";

type Sighting = { id: string; driven: boolean } | null;

/** Which of the lane and the milestone is shown, and how each was last seen. */
export interface Subject {
  shown: "lane" | "milestone";
  run: Sighting;
  milestone: Sighting;
}

export const firstSubject: Subject = { shown: "lane", run: null, milestone: null };

/** Whichever started or resumed last is shown. */
export function nextSubject(last: Subject, run: Sighting, milestone: Sighting): Subject {
  const otherwise = !milestone || woke(last.run, run) ? "lane" : last.shown;
  return {
    shown: woke(last.milestone, milestone) ? "milestone" : otherwise,
    run: run && { id: run.id, driven: run.driven },
    milestone: milestone && { id: milestone.id, driven: milestone.driven },
  };
}

function woke(before: Sighting, now: Sighting): boolean {
  return now !== null && (now.id !== before?.id || (now.driven && !before.driven));
}

const pageLength = 100;

/** Which stretch of a run's activity is shown. Only that stretch is ever read or sent. */
export class ActivityPager {
  #runId: string | null = null;
  /** Where each page that the user went back through ends, the shown one last. */
  #ends: number[] = [];
  #start: number | undefined;

  read(lane: Lane, runId: string): ActivityView {
    if (runId !== this.#runId) this.#ends = [];
    this.#runId = runId;
    const page = lane.activityPage(pageLength, this.#ends.at(-1));
    this.#start = page.hasEarlier ? page.entries[0]?.position : undefined;
    return { ...page, isLatest: this.#ends.length === 0 };
  }

  turn(to: "earlier" | "later" | "latest"): void {
    if (to === "latest") this.#ends = [];
    else if (to === "later") this.#ends.pop();
    else if (this.#start !== undefined) this.#ends.push(this.#start);
  }
}

/** Keeps the latest view of the project's milestone, whichever process dispatches it. */
export class MilestoneWatcher {
  readonly #project: Project;
  readonly #onChange: () => void;
  readonly #stopWatching: () => void;
  #stopWatchingTask: (() => void) | undefined;
  #latest: MilestoneView | null | undefined;
  #state: "idle" | "reading" | "outdated" | "stopped" = "idle";
  #chosenTask: string | null = null;
  #lastFailure: string | null = null;

  constructor(project: Project, onChange: () => void) {
    this.#project = project;
    this.#onChange = onChange;
    this.#stopWatching = project.milestones.watch(() => void this.#read());
    void this.#read();
  }

  /** Undefined until it has been read once. */
  get latest(): MilestoneView | null | undefined {
    return this.#latest;
  }

  snapshotOf(milestone: MilestoneView, pager: ActivityPager, edits: EditWatcher): MilestoneSnapshot {
    const task = taskAtWork(milestone, this.#chosenTask);
    const lane = task && this.#project.lane(task.lane);
    const run = lane?.status();
    const askedByRun = ({ lane, question }: TaskView) =>
      question !== null && this.#project.lane(lane).status()?.question?.id === question.id;
    return {
      kind: "milestone",
      milestone,
      atWork:
        task && lane && run
          ? { task: task.id, run: edits.viewOf(run), activity: pager.read(lane, run.id) }
          : null,
      askingRuns: milestone.tasks.filter(askedByRun).map(({ id }) => id),
    };
  }

  chooseTask(id: string): void {
    this.#chosenTask = id;
    this.#followTask();
  }

  stop(): void {
    this.#state = "stopped";
    this.#stopWatching();
    this.#stopWatchingTask?.();
  }

  /** One read at a time, and one more if anything changed meanwhile. */
  async #read(): Promise<void> {
    if (this.#state !== "idle") {
      this.#state = "outdated";
      return;
    }
    this.#state = "reading";
    this.#accept(await this.#project.milestones.status().catch((error: unknown) => this.#failed(error)));
  }

  #accept(milestone: MilestoneView | null): void {
    if (this.#state === "stopped") return;
    const isOutdated = this.#state === "outdated";
    this.#state = "idle";
    this.#latest = milestone;
    this.#followTask();
    if (isOutdated) void this.#read();
  }

  #followTask(): void {
    this.#stopWatchingTask?.();
    const task = this.#latest && taskAtWork(this.#latest, this.#chosenTask);
    this.#stopWatchingTask = task ? this.#project.lane(task.lane).watch(this.#onChange) : undefined;
    this.#onChange();
  }

  /** A milestone that cannot be read must not hide the lanes. */
  #failed(error: unknown): null {
    const failure = inEditorWords(errorWords(error));
    if (failure !== this.#lastFailure) notify("Error", `The milestone cannot be shown. ${failure}`);
    this.#lastFailure = failure;
    return null;
  }
}

function taskAtWork({ tasks }: MilestoneView, chosen: string | null): TaskView | undefined {
  return (
    tasks.find(({ id, attempts }) => id === chosen && attempts > 0) ??
    tasks.find(({ state }) => state === "running") ??
    tasks.find(({ state }) => state === "paused")
  );
}
