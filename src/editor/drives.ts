import type { Driving } from "../protocol/engine.ts";
import type { MilestoneView } from "../protocol/milestone.ts";
import type { RunView } from "../protocol/run.ts";

export type Driven = RunView | MilestoneView;

/** The runs and the milestone that this window is driving. */
export class Drives {
  readonly #closing = new AbortController();
  readonly #inFlight = new Set<Promise<Driven>>();
  readonly #onChange: () => void;
  readonly #onStop: (stopped: Driven) => void;

  constructor(onChange: () => void, onStop: (stopped: Driven) => void) {
    this.#onChange = onChange;
    this.#onStop = onStop;
  }

  /** Resolves when the run stops. */
  async drive(launch: (driving: Driving) => Promise<Driven>): Promise<void> {
    const { signal } = this.#closing;
    const stopped = launch({ signal, abortCode: "window_closed", onChange: this.#onChange });
    this.#inFlight.add(stopped);
    try {
      const run = await stopped;
      // What is shown decides which buttons the announcement gets.
      this.#onChange();
      if (!signal.aborted) this.#onStop(run);
    } finally {
      this.#inFlight.delete(stopped);
      this.#onChange();
    }
  }

  /** Resolves when every run is paused and its processes have ended. */
  async abort(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#inFlight);
  }
}
