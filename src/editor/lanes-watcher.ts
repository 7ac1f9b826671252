import type { Lane, Project } from "../protocol/engine.ts";
import { isTaskLane } from "../protocol/milestone.ts";
import type { RunSummary, RunView } from "../protocol/run.ts";

/** What the working tree last said of a run at a commit. `look` is the newest question to it. */
interface InTree extends Pick<RunView, "head" | "applied"> {
  look?: Promise<unknown>;
}

/** Lanes gather, one for each objective, and a look at the working tree may take a snapshot of it. */
const followedRuns = 5;

/** Keeps the run of every lane, and the runs that have left theirs. A lane is read only when it has changed. */
export class LanesWatcher {
  readonly #project: Project;
  readonly #onChange: () => void;
  readonly #stopWatching: () => void;
  /** A lane warns of damage once each time it is opened. */
  readonly #lanes = new Map<string, Lane>();
  readonly #runs = new Map<string, RunView>();
  readonly #unreadable = new Set<string>();
  readonly #inTree = new Map<string, InTree>();
  #past: RunSummary[] | undefined;

  constructor(project: Project, onChange: () => void) {
    this.#project = project;
    this.#onChange = onChange;
    this.#stopWatching = project.watchLanes((names) => {
      this.#reread(names);
      // A run may have come and gone between two polls.
      if (names.some((name) => !this.#runs.has(name))) this.#past = undefined;
      onChange();
    });
    this.#reread(project.laneNames(), false);
    this.lookAgain();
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

  lane(name: string): Lane {
    const lane = this.#lanes.get(name) ?? this.#project.lane(name);
    this.#lanes.set(name, lane);
    return lane;
  }

  /** The lane's run as its journal has it now. Throws when that cannot be read. */
  read(name: string, asksTree = true): RunView | null {
    const before = this.#runs.get(name);
    const lane = this.lane(name);
    this.#runs.delete(name);
    this.#unreadable.add(name);
    const run = this.statusOf(lane, asksTree);
    this.#unreadable.delete(name);
    if (run) this.#runs.set(name, run);
    if (run?.id !== before?.id) this.#past = undefined;
    return run;
  }

  /** Never throws: a lane that cannot be read is listed as `unreadable`. */
  #reread(names: string[], asksTree = true): void {
    for (const name of names) {
      try {
        this.read(name, asksTree);
      } catch {}
    }
  }

  /** With `applied` as the working tree last told it. Where that is not known, it is asked, and news is called back. */
  statusOf(lane: Lane, asksTree = true): RunView | null {
    const run = lane.status();
    if (!run || isTaskLane(run.lane) || (run.status !== "complete" && !run.applied)) return run;
    const known = this.#inTree.get(run.id);
    const inTree = known?.head === run.head ? known : { head: run.head, applied: run.applied };
    this.#inTree.set(run.id, inTree);
    if (asksTree && !inTree.look) this.#lookFor(lane, inTree);
    return { ...run, applied: inTree.applied };
  }

  /**
   * For when files have changed, or a past run was applied, which no lane's journal tells. The tree is asked about
   * the latest runs now, and about any other when it is next read.
   */
  lookAgain(): void {
    this.#past = undefined;
    for (const inTree of this.#inTree.values()) inTree.look = undefined;
    const latest = this.runs
      .filter(({ id }) => this.#inTree.has(id))
      .sort((a, b) => b.updatedAt - a.updatedAt);
    this.#reread(latest.slice(0, followedRuns).map(({ lane }) => lane));
  }

  stop(): void {
    this.#stopWatching();
    for (const inTree of this.#inTree.values()) inTree.look = undefined;
  }

  #lookFor(lane: Lane, inTree: InTree): void {
    const look = lane.statusInTree();
    inTree.look = look;
    look.then(
      (run) => {
        // An earlier look may answer later, about a tree that has changed since.
        if (look !== inTree.look || run?.head !== inTree.head || run.applied === inTree.applied) return;
        inTree.applied = run.applied;
        this.#reread([lane.name]);
        this.#onChange();
      },
      // `read` tells of a journal that cannot be read.
      () => {},
    );
  }
}

/** With this many lanes in use, an applied run gives up its own and becomes a past one. */
const lanesKept = 10;

/** The lane for a new run. It never displaces work that has not been applied. */
export function freeLane(
  project: Pick<Project, "lane">,
  shown: string,
  claimed: ReadonlySet<string>,
): string {
  /** Undefined for a lane that another start has claimed, or that cannot be read. */
  const runIn = (name: string): RunView | null | undefined => {
    try {
      return claimed.has(name) ? undefined : project.lane(name).status();
    } catch {
      return undefined;
    }
  };
  if (runIn(shown) === null) return shown;
  let oldestApplied: RunView | undefined;
  for (let number = 1; ; number++) {
    const name = number === 1 ? "main" : `run-${number}`;
    const run = runIn(name);
    if (run === null) return number > lanesKept && oldestApplied ? oldestApplied.lane : name;
    const isDone = run?.status === "complete" && run.applied && !run.driven;
    if (isDone && run.updatedAt < (oldestApplied?.updatedAt ?? Infinity)) oldestApplied = run;
  }
}
