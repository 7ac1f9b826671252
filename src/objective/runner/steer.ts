import { setTimeout as delay } from "node:timers/promises";
import type { Lease } from "../../platform/lease.ts";
import type { Repository } from "../../platform/repository.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep, warnWith } from "../../protocol/next-steps.ts";
import type { Command } from "../machine/inputs.ts";
import { dispatcherOnly } from "../machine/policy.ts";
import type { Rebuff, Run } from "../machine/state.ts";
import { rebuffOf } from "../machine/validity.ts";
import type { LaneStore } from "../store/lane-store.ts";
import { takeOver } from "./takeover.ts";

export const lanePollMs = 20;
const patienceMs = 15_000;

export function rebuffError(rebuff: Rebuff): AssayError {
  return new AssayError(rebuff.code, rebuff.message, rebuff.nextStep);
}

export function refuseAttempt(run: Run, verb: string): void {
  const rebuff = dispatcherOnly(run, verb);
  if (rebuff) throw rebuffError(rebuff);
}

export function currentRun(store: LaneStore): Run {
  const run = store.read();
  if (run) return run;
  throw new AssayError("no_run", `The lane ${store.name} has no run.`, nextStep("start_run"));
}

/** Gets a command into the journal: through the driver or, when there is none, by standing in for it. */
export async function steer(
  repository: Repository,
  store: LaneStore,
  run: Run,
  command: Command,
): Promise<void> {
  const rebuff = rebuffOf(run, command);
  if (rebuff) throw rebuffError(rebuff);
  const answersQuestion = command.type === "approve" || command.type === "reject";
  const id = store.inbox.post(
    run.id,
    answersQuestion ? { ...command, questionId: run.owner.question?.id } : command,
  );

  const deadline = Date.now() + patienceMs;
  while (store.inbox.holds(id)) {
    if (Date.now() > deadline) {
      throw new AssayError(
        "driver_busy",
        `The process that drives this run does not answer. ${store.leaseFile} names it.`,
        "The command is queued: it takes effect when that process goes on or has ended.",
      );
    }
    await standInOrWait(repository, store);
  }

  if (command.type === "clear" || command.type === "replace") {
    const reminder = remindOfSettling(store);
    while (store.read()?.id === run.id) {
      reminder();
      await standInOrWait(repository, store);
    }
    return;
  }
  const after = store.read();
  if (after?.id !== run.id) {
    throw new AssayError("stale_run", "The run was cleared or replaced meanwhile.", nextStep("see_run"));
  }
  const lateRebuff = after.owner.acknowledgements.find((known) => known.id === id)?.rebuff;
  if (lateRebuff) throw rebuffError(lateRebuff);
}

export async function standInOrWait(repository: Repository, store: LaneStore): Promise<void> {
  const lease = await store.tryLease();
  if (!lease) return delay(lanePollMs);
  try {
    await takeOver(repository, store);
  } finally {
    lease.release();
  }
}

/** A stopped run's driver may still be settling its last step, and is worth waiting for. */
export async function waitForLease(store: LaneStore, signal?: AbortSignal): Promise<Lease> {
  // A process that only stands in for a dead driver lets go within moments.
  const graceEndsAt = Date.now() + 1000;
  const reminder = remindOfSettling(store);
  for (;;) {
    const { status } = currentRun(store);
    const lease = await store.tryLease();
    if (lease) return lease;
    if (status === "active" && Date.now() > graceEndsAt) {
      throw new AssayError(
        "already_running",
        "The run is going on in another window or terminal.",
        nextStep("follow_run"),
      );
    }
    reminder();
    await delay(lanePollMs, null, { signal });
  }
}

/** Call the result while waiting: once the wait has grown long, it says why, one time. */
function remindOfSettling(store: LaneStore): () => void {
  let dueAt = Date.now() + 2000;
  return () => {
    if (Date.now() < dueAt) return;
    dueAt = Number.POSITIVE_INFINITY;
    warnWith(store.warn, "Waiting for the step in flight to finish. ", nextStep("stop_run"));
  };
}
