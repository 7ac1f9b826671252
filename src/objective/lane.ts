import { statSync } from "node:fs";
import { changedFiles, patch } from "../platform/commits.ts";
import type { Lane } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import type { RunView } from "../protocol/run.ts";
import { assertOwner, type Surroundings } from "./host.ts";
import { currentRun, steer } from "./runner/steer.ts";
import { type LaneStore, openLaneStore } from "./store/lane-store.ts";
import { momentsOf } from "./store/run-store.ts";
import { viewOf } from "./view.ts";

const watchIntervalMs = 25;

export function storeOf({ repository, host }: Surroundings, lane: string): LaneStore {
  return openLaneStore(repository, lane, (message) => host.onWarning?.(message));
}

/** Driving loads on first use, so that reading a lane stays instant. */
export function openLane(surroundings: Surroundings, name: string): Lane {
  const { repository } = surroundings;
  const store = storeOf(surroundings, name);
  const status = (): RunView | null => {
    const run = store.read();
    return run && viewOf(run, name, store.isDriven());
  };

  return {
    name,
    status,
    activity(limit) {
      const run = store.read();
      return run ? store.activity(run.id).latest(limit) : [];
    },
    activityPage(limit, before) {
      const run = store.read();
      return run ? store.activity(run.id).page(limit, before) : { entries: [], hasEarlier: false };
    },
    watch: (onChange) => watch(store, onChange),
    async start(request, driving = {}) {
      const { startRun } = await import("./runner/launch.ts");
      return startRun(surroundings, store, request, driving);
    },
    async resume(choices, driving = {}) {
      const { resumeRun } = await import("./runner/launch.ts");
      return resumeRun(surroundings, store, choices, driving);
    },
    async steer(command) {
      assertOwner();
      await steer(repository, store, currentRun(store), command);
      return status();
    },
    turns: () =>
      momentsOf(repository, currentRun(store)).map(({ at, moment: { turn, head, todos } }) => ({
        turn,
        at,
        commit: head,
        todos: todos.length,
        todosCompleted: todos.filter(({ status }) => status === "completed").length,
      })),
    async rewind(turn) {
      assertOwner();
      const { rewind } = await import("./runner/time-travel.ts");
      return viewOf(await rewind(repository, store, turn), name, false);
    },
    async fork(lane, turn) {
      assertOwner();
      const { fork } = await import("./runner/time-travel.ts");
      return viewOf(await fork(repository, store, storeOf(surroundings, lane), turn), lane, false);
    },
    async diff() {
      const { base, head } = currentRun(store);
      return patch(repository, base, head);
    },
    async changedFiles() {
      const { base, head } = currentRun(store);
      return changedFiles(repository, base, head);
    },
    async apply({ commit = false, force = false }) {
      assertOwner();
      const run = currentRun(store);
      if (run.status !== "complete" && !force) {
        throw new AssayError(
          "unfinished_work",
          `The run is ${run.status.replace("_", " ")}, so its change has not been accepted.`,
          "Let it finish, or take the change as it is with --force.",
        );
      }
      const { applyRun } = await import("./apply.ts");
      const applied = await applyRun(repository, run, { commit });
      await steer(repository, store, run, { type: "applied", commit: run.head, committed: commit });
      return applied;
    },
    async remember() {
      assertOwner();
      return (await import("./remember.ts")).remember(surroundings, currentRun(store));
    },
  };
}

/** Polls, because the files may not exist yet, and because a driver that dies writes nothing. */
function watch(store: LaneStore, onChange: () => void): () => void {
  const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  let journalSize = -1;
  let activityFile: string | null = null;
  const signature = (): string => {
    if (sizeOf(store.journalFile) !== journalSize) {
      journalSize = sizeOf(store.journalFile);
      activityFile = currentActivityFile(store);
    }
    return [journalSize, activityFile && sizeOf(activityFile), store.isDriven()].join();
  };
  let last = signature();
  const timer = setInterval(() => {
    const previous = last;
    last = signature();
    if (last !== previous) onChange();
  }, watchIntervalMs);
  return () => clearInterval(timer);
}

/** A journal that cannot be read is reported by `status`, which the watcher calls next. */
function currentActivityFile(store: LaneStore): string | null {
  try {
    const run = store.read();
    return run && store.activity(run.id).file;
  } catch {
    return null;
  }
}
