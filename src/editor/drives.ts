import * as vscode from "vscode";
import type { Driving } from "../protocol/engine.ts";
import type { MilestoneView } from "../protocol/milestone.ts";
import type { RunView } from "../protocol/run.ts";
import { withoutIcons } from "./text.ts";

export type Driven = RunView | MilestoneView;

const statusLingersMs = 3000;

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
    let shown: vscode.Disposable | undefined;
    const onStatus = (text: string) => {
      shown?.dispose();
      shown = vscode.window.setStatusBarMessage(withoutIcons(text), statusLingersMs);
    };
    const stopped = launch({ signal, abortCode: "window_closed", onChange: this.#onChange, onStatus });
    this.#inFlight.add(stopped);
    try {
      const run = await stopped;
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
