import { clip } from "../../platform/text.ts";
import type { Activity, ActivityNote } from "../../protocol/activity.ts";
import type { Fence, Input } from "../machine/inputs.ts";
import { step } from "../machine/machine.ts";
import type { Run } from "../machine/state.ts";
import type { Effect } from "../machine/transition.ts";
import type { LaneStore } from "../store/lane-store.ts";

/** Where a controller's effects go, other than to disk. */
export interface Listener {
  onPerform?(fence: Fence): void;
  onAbort?(): void;
  onActivity?(activity: Activity): void;
  onChange?(run: Run): void;
}

type Store = Pick<LaneStore, "journal" | "inbox" | "events" | "activity" | "keepMoment" | "archive">;

const activityLength = 4000;

/** Feeds the state machine and stores each step before its effects. Only the lane's lease holder has one. */
export class Controller {
  listener: Listener = {};
  #run: Run;
  #cleared = false;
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
    this.#store.journal.put(run);
    this.#run = run;
    for (const effect of effects) this.#perform(effect);
    this.listener.onChange?.(run);
  }

  /** Carries out what other processes have sent. A command for an earlier run is dropped. */
  readInbox(): void {
    const { inbox } = this.#store;
    for (const { id, runId, command } of inbox.pending()) {
      if (runId === this.#run.id) this.dispatch({ type: "command", id, command });
      inbox.remove(id);
    }
  }

  show(note: ActivityNote): void {
    this.#log({ at: this.#clock(), turn: this.#run.turn, ...note });
  }

  #log({ text, detail, ...rest }: Activity): void {
    const activity = {
      ...rest,
      text: clip(text, activityLength),
      ...(detail && { detail: clip(detail, activityLength) }),
    };
    this.#store.activity(this.#run.id).append(activity);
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
        return this.#store.events.append(effect.event);
      case "keep_moment":
        return this.#store.keepMoment(this.#run);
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
