import { join } from "node:path";
import { git } from "../../platform/git.ts";
import type { Repository } from "../../platform/repository.ts";
import { ensureWorktree } from "../../platform/worktree.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { Run } from "../machine/state.ts";
import { forkOf } from "../machine/state.ts";
import type { LaneStore } from "../store/lane-store.ts";
import {
  copySession,
  type KeptMoment,
  momentLog,
  momentsOf,
  newRunId,
  sessionFolder,
} from "../store/run-store.ts";
import { Controller } from "./controller.ts";
import {
  commitLeftovers,
  currentRun,
  refuseAttempt,
  restoreFiles,
  steer,
  takeOver,
  waitForLease,
  worktreeOf,
} from "./steer.ts";

/** Takes the run back to the end of `turn`. The later work stays, on a ref of its own. */
export async function rewind(repository: Repository, store: LaneStore, turn: number): Promise<Run> {
  const seen = currentRun(store);
  refuseAttempt(seen, "rewound");
  momentAt(repository, seen, turn);
  if (seen.status === "active" || seen.operation) await steer(repository, store, seen, { type: "stop" });

  const lease = await waitForLease(store);
  try {
    const controller = (await takeOver(repository, store)) ?? new Controller(store, currentRun(store));
    const { run } = controller;
    const { moment, sizes } = momentAt(repository, run, turn);
    const leftBehind = await commitLeftovers(repository, run);
    await git(repository, [
      "update-ref",
      `refs/assay/rewound/${run.id}/${run.conversation.session}`,
      leftBehind,
    ]);
    const session = run.conversation.session + 1;
    await copySession(
      sessionFolder(repository, run.id, moment),
      sessionFolder(repository, run.id, { conversation: { session } }),
      sizes,
    );
    controller.dispatch({ type: "rewound", moment, session });
    await restoreFiles(repository, controller);
    return controller.run;
  } finally {
    lease.release();
  }
}

/** Starts a new run in the `target` lane from the end of `turn`. The original is not disturbed. */
export async function fork(
  repository: Repository,
  source: LaneStore,
  target: LaneStore,
  turn?: number,
): Promise<Run> {
  const original = currentRun(source);
  refuseAttempt(original, "forked");
  const turnInFlight = original.operation?.kind === "work";
  const { moment, sizes } = momentAt(repository, original, turn ?? original.turn - Number(turnInFlight));
  const lease = target.read() ? null : await target.tryLease();
  try {
    if (!lease || target.read()) {
      throw new AssayError(
        "lane_taken",
        `The lane ${target.name} already holds a run.`,
        "Name a new lane, or clear that one.",
      );
    }
    const id = newRunId();
    const run = forkOf(original, moment, { id, worktree: join(repository.worktreesDir, id) }, Date.now());
    await copySession(
      sessionFolder(repository, original.id, moment),
      sessionFolder(repository, id, run),
      sizes,
    );
    await ensureWorktree(worktreeOf(repository, run), run.head, { populated: false });
    // The copied session begins with every earlier one of this history, so their sizes hold for it too.
    for (const kept of momentsOf(repository, original).filter((kept) => kept.moment.turn <= moment.turn)) {
      kept.moment.conversation.session = run.conversation.session;
      momentLog(repository, id).append(kept);
    }
    target.journal.put(run);
    target.events.append({
      version: 1,
      at: run.startedAt,
      runId: id,
      revision: run.revision,
      status: run.status,
      type: "started",
    });
    return run;
  } finally {
    lease?.release();
  }
}

function momentAt(repository: Repository, run: Run, turn: number): KeptMoment {
  const moments = momentsOf(repository, run);
  const found = moments.find(({ moment }) => moment.turn === turn);
  if (found) return found;
  const last = moments.at(-1)?.moment.turn ?? 0;
  throw new AssayError(
    "unknown_turn",
    `The run has no finished turn ${turn}.`,
    `Name one from 0, its start, to ${last}.`,
  );
}
