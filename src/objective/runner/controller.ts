import { dirname } from "node:path";
import { isDiskFull } from "../../platform/disk.ts";
import { clip } from "../../platform/text.ts";
import type { Activity, ActivityNote } from "../../protocol/events.ts";
import type { StopReason } from "../../protocol/run.ts";
import { step } from "../machine/machine.ts";
import type { Run } from "../machine/state.ts";
import type { Effect, Fence, Input } from "../machine/transition.ts";
import type { LaneStore } from "../store/lane-store.ts";
import { diskFull } from "./trouble.ts";

/** Where a controller's effects go, other than to disk. */
interface Listener {
  onPerform?(fence: Fence): void;
  onAbort?(): void;
  onActivity?(activity: Activity): void;
  onChange?(run: Run): void;
  onStatus?(text: string): void;
}

type Store = Pick<
  LaneStore,
  | "journal"
  | "inbox"
  | "events"
  | "activity"
  | "keepMoment"
  | "archive"
  | "reserve"
  | "assertInCharge"
  | "followJournal"
  | "putIfMoved"
>;

const activityLength = 4000;

/** Feeds the state machine and stores each step before its effects. Only the lane's lease holder has one. */
export class Controller {
  listener: Listener = {};
  #run: Run;
  #cleared = false;
  #outOfSpace = false;
  readonly #store: Store;
  readonly #clock: () => number;

  constructor(store: Store, run: Run, clock: () => number = Date.now) {
    this.#store = store;
    this.#run = run;
    this.#clock = clock;
  }

  get run(): Run {
    return this.#run;
  }

  /** The run has its tombstone, and takes no more input. */
  get cleared(): boolean {
    return this.#cleared;
  }

  dispatch(input: Input): void {
    if (this.#cleared) return;
    const { run, effects } = step(this.#run, input, this.#clock());
    if (run === this.#run) return;
    this.#write(() => this.#store.journal.put(run));
    this.#run = run;
    for (const effect of effects) this.#perform(effect);
    this.listener.onChange?.(run);
    this.#pauseIfOutOfSpace();
  }

  /** Carries out what other processes have sent. A command for an earlier run is dropped. */
  readInbox(): void {
    this.assertInCharge();
    const { inbox } = this.#store;
    for (const { id, runId, command } of inbox.pending()) {
      if (runId === this.#run.id) this.dispatch({ type: "command", id, command });
      inbox.remove(id);
    }
  }

  /** Throws once the lease is lost. Whatever writes for the run, in the store or in git, asks first. */
  assertInCharge(): void {
    this.#store.assertInCharge();
  }

  /** Gives a way to record a pause after the repository has moved, so that the move does not count as a crash. */
  prepareForMove(): (reason: StopReason) => void {
    this.#store.followJournal();
    return (reason) =>
      this.#store.putIfMoved(step(this.#run, { type: "interrupted", reason }, this.#clock()).run);
  }

  show(note: ActivityNote): void {
    this.#log({ at: this.#clock(), turn: this.#run.turn, ...note });
    this.#pauseIfOutOfSpace();
  }

  /** On a full disk the reserve makes room, so that what has already happened is still recorded. */
  #write(write: () => void): void {
    this.assertInCharge();
    try {
      write();
    } catch (error) {
      if (!isDiskFull(error) || !this.#store.reserve.release()) throw error;
      this.#outOfSpace = true;
      write();
    }
  }

  #pauseIfOutOfSpace(): void {
    if (!this.#outOfSpace) return;
    this.#outOfSpace = false;
    this.dispatch({ type: "interrupted", reason: diskFull(dirname(this.#store.reserve.file)) });
  }

  #log({ text, detail, ...rest }: Activity): void {
    const activity = {
      ...rest,
      text: rest.kind === "answer" ? text : clip(text, activityLength),
      ...(detail && { detail: clip(detail, activityLength) }),
    };
    this.#write(() => this.#store.activity(this.#run.id).append(activity));
    this.listener.onActivity?.(activity);
  }

  #perform(effect: Effect): void {
    switch (effect.type) {
      case "perform":
        return this.listener.onPerform?.(effect.fence);
      case "abort":
        return this.listener.onAbort?.();
      case "show":
        return this.#log(effect.activity);
      case "emit":
        return this.#write(() => this.#store.events.append(effect.event));
      case "keep_moment":
        return this.#write(() => this.#store.keepMoment(this.#run));
      case "tombstone":
        this.#store.archive(this.#run);
        this.#store.journal.clear(this.#run);
        this.#cleared = true;
        return;
      default:
        effect satisfies never;
    }
  }
}
