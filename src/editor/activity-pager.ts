import type { Lane } from "../protocol/engine.ts";
import type { ActivityView } from "../protocol/webview.ts";

const pageLength = 100;

/** Which stretch of a run's activity is shown. Only that stretch is ever read or sent. */
export class ActivityPager {
  #runId: string | null = null;
  /** Where each page that the Owner went back through ends, the shown one last. */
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
