import type { Driving } from "../protocol/engine.ts";
import type { RunView } from "../protocol/run.ts";
import { announceStop } from "./notifications.ts";

/** The runs that this window's process is driving. */
export class Drives {
  readonly #closing = new AbortController();
  readonly #inFlight = new Set<Promise<RunView>>();
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** Resolves when the run stops. */
  async drive(launch: (driving: Driving) => Promise<RunView>): Promise<void> {
    const { signal } = this.#closing;
    const stopped = launch({ signal, onChange: this.#onChange });
    this.#inFlight.add(stopped);
    try {
      const run = await stopped;
      if (!signal.aborted) announceStop(run);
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
