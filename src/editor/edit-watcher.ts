import { hasUncommitted } from "../protocol/change.ts";
import type { Project } from "../protocol/engine.ts";
import type { RunView } from "../protocol/run.ts";

/** Tool calls come in bursts, and a look starts git. */
const burstMs = 300;

interface Turn {
  key: string;
  hasEdited: boolean;
  timer?: NodeJS.Timeout;
}

/** Makes the shown run's verdict stale at the agent's first edit. The journal tells of one only when the turn ends. */
export class EditWatcher {
  readonly #project: Project;
  readonly #onEdit: () => void;
  #turn: Turn | undefined;

  constructor(project: Project, onEdit: () => void) {
    this.#project = project;
    this.#onEdit = onEdit;
  }

  /** The run as far as is known. While its agent works and no edit is known, the worktree is looked at again. */
  viewOf(run: RunView): RunView {
    if (!run.verdict || run.verdictStale || run.past || run.status === "complete") return run;
    const key = [run.id, run.head, run.turn].join();
    if (this.#turn?.key !== key) {
      this.stop();
      this.#turn = { key, hasEdited: false };
    }
    const turn = this.#turn;
    if (turn.hasEdited) return withStaleVerdict(run);
    if (run.state === "running") turn.timer ??= setTimeout(() => this.#look(run.lane, turn), burstMs);
    return run;
  }

  stop(): void {
    clearTimeout(this.#turn?.timer);
    this.#turn = undefined;
  }

  async #look(lane: string, turn: Turn): Promise<void> {
    turn.timer = undefined;
    // A run that has left its lane, or a worktree that is being laid again, tells nothing.
    const change = await this.#project
      .lane(lane)
      .liveChange()
      .catch(() => null);
    if (!change || !hasUncommitted(change) || turn !== this.#turn || turn.hasEdited) return;
    turn.hasEdited = true;
    this.#onEdit();
  }
}

function withStaleVerdict(run: RunView): RunView {
  const criteria = run.criteria.map((each) =>
    each.state === "human" ? each : { ...each, state: "stale" as const },
  );
  return { ...run, verdictStale: true, criteria };
}
