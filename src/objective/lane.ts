import { existsSync, statSync } from "node:fs";
import { changedFiles, subjectOf } from "../platform/commits.ts";
import { linesFromEnd } from "../platform/jsonl.ts";
import type { Lane } from "../protocol/engine.ts";
import { AssayError, describeError } from "../protocol/errors.ts";
import { type LaneEvent, runEventSchema } from "../protocol/events.ts";
import { nextStep } from "../protocol/next-steps.ts";
import type { RunView } from "../protocol/run.ts";
import { assertOwner, type Surroundings } from "./host.ts";
import { branchOf, changeOf, sawMasks, unseenSince } from "./machine/state.ts";
import { currentRun, steer, worktreeOf } from "./runner/steer.ts";
import type { Keeper } from "./store/keeper.ts";
import { type LaneStore, laneNames, openLaneStore } from "./store/lane-store.ts";
import { momentsOf } from "./store/run-store.ts";
import { viewOf } from "./view.ts";

const watchIntervalMs = 25;
const eventsIntervalMs = 100;

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

export function storeOf({ repository, host }: Surroundings, lane: string): LaneStore {
  return openLaneStore(repository, lane, (...warning) => host.onWarning?.(...warning));
}

function laneKeeper(surroundings: Surroundings, name: string): Keeper {
  const store = storeOf(surroundings, name);
  return {
    store,
    show: (run) => viewOf(run, name, store.isDriven()),
    note: (run, note) => steer(surroundings.repository, store, run, note),
  };
}

/** Driving loads on first use, so that reading a lane stays instant. */
export function openLane(
  surroundings: Surroundings,
  name: string,
  keeper = laneKeeper(surroundings, name),
): Lane {
  const { repository } = surroundings;
  const { store } = keeper;
  const status = (): RunView | null => {
    const run = store.read();
    return run && keeper.show(run);
  };

  return {
    name,
    status,
    async statusInTree() {
      const run = store.read();
      if (!run) return null;
      const view = keeper.show(run);
      if (run.status !== "complete" && run.delivery.applied === null) return view;
      const { isApplied } = await import("./apply/presence.ts");
      // Where git cannot look, as on a full disk, the run must still be shown.
      return {
        ...view,
        applied: await isApplied(repository.root, changeOf(run)).catch(() => view.applied),
      };
    },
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
    async ask(question, choices = {}, driving = {}) {
      const { askAside } = await import("./runner/ask.ts");
      return askAside(surroundings, keeper, question, choices, driving);
    },
    turns: () =>
      momentsOf(repository, currentRun(store)).map(({ at, moment: { turn, head, todos } }) => ({
        turn,
        at,
        commit: head,
        todos: todos.items.length,
        todosCompleted: todos.items.filter(({ status }) => status === "completed").length,
      })),
    unseenSince(turn) {
      const run = currentRun(store);
      const kept = momentsOf(repository, run).find(({ moment }) => moment.turn === turn);
      return kept ? unseenSince(run, kept.moment) : 0;
    },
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
    async diff(paths = []) {
      return (await import("./ship/diff.ts")).diffOf(repository, currentRun(store), paths, store.warn);
    },
    async changedFiles() {
      const { base, head } = currentRun(store);
      return changedFiles(repository, base, head);
    },
    async liveChange() {
      const run = currentRun(store);
      const { committedChange, liveChange } = await import("../platform/live-change.ts");
      const { path, setupPaths, stale } = run.worktree;
      const isLaid = setupPaths !== null && !stale && existsSync(path);
      if (!isLaid || run.status === "complete" || keeper.show(run).past)
        return committedChange(repository, run);
      return liveChange(worktreeOf(repository, run), run, setupPaths);
    },
    async apply(options) {
      assertOwner();
      const run = currentRun(store);
      if (run.status !== "complete" && !options.force) {
        throw new AssayError(
          "unfinished_work",
          `The run is ${run.status.replace("_", " ")}, so its change has not been accepted.`,
          nextStep("apply_unfinished"),
        );
      }
      const { commitMessage } = await import("./machine/commit-message.ts");
      const { applyChange } = await import("./apply/apply.ts");
      const message = (since: string) => commitMessage(run, since, options.message);
      const applied = await applyChange(
        repository,
        { ...changeOf(run), branch: branchOf(run), message, sawMasks: sawMasks(run) },
        options,
        store.warn,
      );
      const committed = options.commit ?? false;
      await keeper
        .note(run, { type: "applied", commit: run.head, committed })
        .catch((error) =>
          store.warn(`The change is applied, but the run's journal does not say so. ${describeError(error)}`),
        );
      if (!applied.commit) return applied;
      return { ...applied, subject: await subjectOf(repository, applied.commit) };
    },
    async publish(options) {
      assertOwner();
      return (await import("./ship/publish.ts")).publishRun(surroundings, currentRun(store), options);
    },
    async remember() {
      assertOwner();
      return (await import("./remember.ts")).remember(surroundings, currentRun(store));
    },
  };
}

/** Gives a text that changes whenever the lane's run, its activity or its driver does. */
export function signatureOf(store: LaneStore): () => string {
  let journalSize = -1;
  let activityFile: string | null = null;
  return () => {
    if (sizeOf(store.journalFile) !== journalSize) {
      journalSize = sizeOf(store.journalFile);
      activityFile = currentActivityFile(store);
    }
    return [journalSize, activityFile && sizeOf(activityFile), store.isDriven()].join();
  };
}

/** Polls, because the files may not exist yet, and because a driver that dies writes nothing. */
function watch(store: LaneStore, onChange: () => void): () => void {
  const signature = signatureOf(store);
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

/** Follows the event log of every lane, new lanes included. Each lane's events come once, and in order. */
export function watchEvents(
  surroundings: Surroundings,
  since: number,
  onEvent: (event: LaneEvent) => void,
): () => void {
  const readers = new Map<string, () => LaneEvent[]>();
  const poll = () => {
    for (const lane of laneNames(surroundings.repository)) {
      const read = readers.get(lane) ?? reader(storeOf(surroundings, lane).events.file, lane, since);
      readers.set(lane, read);
      for (const event of read()) onEvent(event);
    }
  };
  let lastProblem = "";
  const timer = setInterval(() => {
    try {
      poll();
    } catch (error) {
      const problem = `Run events cannot be read. ${describeError(error)}`;
      if (problem !== lastProblem) surroundings.host.onWarning?.(problem);
      lastProblem = problem;
    }
  }, eventsIntervalMs);
  return () => clearInterval(timer);
}

/** Gives what is new at each call. A line that is still being written is read again when it is whole. */
function reader(file: string, lane: string, since: number): () => LaneEvent[] {
  let knownSize = 0;
  let lastOffset = -1;
  return () => {
    const size = sizeOf(file);
    if (size === knownSize) return [];
    if (size < knownSize) lastOffset = -1;
    const fresh: { event: LaneEvent; offset: number }[] = [];
    for (const { value, offset } of linesFromEnd(file)) {
      const event = runEventSchema.safeParse(value).data;
      if (offset <= lastOffset || (event && event.at < since)) break;
      if (event) fresh.push({ event: { ...event, lane }, offset });
    }
    knownSize = size;
    lastOffset = fresh[0]?.offset ?? lastOffset;
    return fresh.reverse().map(({ event }) => event);
  };
}
