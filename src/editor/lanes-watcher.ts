import type { Lane, Project } from "../protocol/engine.ts";
import { isTaskLane } from "../protocol/milestone.ts";
import type { RunSummary, RunView } from "../protocol/run.ts";

type InTree = Pick<RunView, "id" | "head" | "applied">;

/** Keeps the run of every lane, and the runs that have left theirs. A lane is read only when it has changed. */
export class LanesWatcher {
  readonly #project: Project;
  readonly #onChange: () => void;
  readonly #stopWatching: () => void;
  /** A lane warns of damage once each time it is opened. */
  readonly #lanes = new Map<string, Lane>();
  readonly #runs = new Map<string, RunView>();
  readonly #unreadable = new Set<string>();
  /** What the working tree last said of each lane's run at a commit. */
  readonly #inTree = new Map<string, InTree>();
  readonly #newestLooks = new Map<string, Promise<unknown>>();
  #past: RunSummary[] | undefined;

  /** `onWork` names a run whose worktree may have changed. */
  constructor(project: Project, onChange: () => void, onWork: (runId: string) => void) {
    this.#project = project;
    this.#onChange = onChange;
    this.#stopWatching = project.watchLanes((names) => {
      this.reread(names);
      onChange();
      for (const { id, lane } of this.runs) if (names.includes(lane)) onWork(id);
    });
    this.reread(project.laneNames());
  }

  get runs(): RunView[] {
    return [...this.#runs.values()];
  }

  get unreadable(): string[] {
    return [...this.#unreadable];
  }

  /** Newest first. */
  get past(): RunSummary[] {
    try {
      this.#past ??= this.#project.history().filter(({ past }) => past);
    } catch {
      // The lane that cannot be read is listed, and showing it says why.
      this.#past = [];
    }
    return this.#past;
  }

  /** For when a past run was applied or asked, which no lane's journal tells. */
  forgetPast(): void {
    this.#past = undefined;
  }

  lane(name: string): Lane {
    const lane = this.#lanes.get(name) ?? this.#project.lane(name);
    this.#lanes.set(name, lane);
    return lane;
  }

  /** The lane's run as its journal has it now. Throws when that cannot be read. */
  read(name: string): RunView | null {
    const before = this.#runs.get(name);
    const lane = this.lane(name);
    this.#runs.delete(name);
    this.#unreadable.add(name);
    const run = this.#asInTree(lane.status());
    this.#unreadable.delete(name);
    if (run) this.#runs.set(name, run);
    if (before && before.id !== run?.id) this.forgetPast();
    return run;
  }

  /** Never throws: a lane that cannot be read is listed as `unreadable`. */
  reread(names: string[]): void {
    for (const name of names) {
      try {
        this.read(name);
      } catch {}
    }
  }

  /** Asks the working tree which changes it holds, and calls back for each answer that is news. */
  lookAtTree(): void {
    for (const run of this.runs) if (this.#inTree.get(run.lane)?.id === run.id) this.#lookFor(run.lane);
  }

  stop(): void {
    this.#stopWatching();
    this.#newestLooks.clear();
  }

  #asInTree(run: RunView | null): RunView | null {
    if (!run || isTaskLane(run.lane) || (run.status !== "complete" && !run.applied)) return run;
    const known = this.#inTree.get(run.lane);
    if (known?.id === run.id && known.head === run.head) return { ...run, applied: known.applied };
    this.#inTree.set(run.lane, run);
    this.#lookFor(run.lane);
    return run;
  }

  #lookFor(name: string): void {
    const look = this.lane(name).statusInTree();
    this.#newestLooks.set(name, look);
    look.then(
      (run) => {
        // An earlier look may answer later, about a tree that has changed since.
        if (!run || look !== this.#newestLooks.get(name)) return;
        this.#inTree.set(name, run);
        if (run.applied === this.#runs.get(name)?.applied) return;
        this.reread([name]);
        this.#onChange();
      },
      // `read` tells of a journal that cannot be read.
      () => {},
    );
  }
}
