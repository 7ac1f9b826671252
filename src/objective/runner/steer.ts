import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { agentsPath } from "../../contract/instructions.ts";
import { isDiskFull } from "../../platform/disk.ts";
import type { Lease } from "../../platform/lease.ts";
import type { Repository } from "../../platform/repository.ts";
import {
  commitWorktree,
  ensureWorktree,
  latestCommit,
  removeStaleLocks,
  resetWorktree,
  type Worktree,
} from "../../platform/worktree.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep, warnWith } from "../../protocol/next-steps.ts";
import { branchOf, type Rebuff, type Run, usesBuiltin } from "../machine/state.ts";
import type { Command } from "../machine/transition.ts";
import { dispatcherOnly, rebuffOf } from "../machine/validity.ts";
import type { LaneStore } from "../store/lane-store.ts";
import { Controller } from "./controller.ts";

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

export function worktreeOf(repository: Repository, run: Run): Worktree {
  const { inputs } = run.contract;
  const sparse = inputs.length > 0 ? { inputs: [...inputs, agentsPath], base: run.base } : undefined;
  // An outside agent's process lives from turn to turn.
  const isLive = run.options.sandbox && !usesBuiltin(run.options);
  return { repository, root: run.worktree.path, branch: branchOf(run), sparse, isLive };
}

export function commitTurn(repository: Repository, run: Run): Promise<string> {
  return commitWorktree(
    worktreeOf(repository, run),
    run.head,
    `${run.name} (turn ${run.turn})`,
    run.worktree.setupPaths ?? [],
  );
}

/**
 * Picks the lane up where its last holder left it, and carries out the commands that are waiting.
 * The caller holds the lease. Null when the lane has no run.
 */
export async function takeOver(repository: Repository, store: LaneStore): Promise<Controller | null> {
  const run = store.read();
  if (!run) {
    for (const { id } of store.inbox.pending()) store.inbox.remove(id);
    return null;
  }
  const controller = new Controller(store, run);
  if (run.operation) await removeStaleLocks(worktreeOf(repository, run));
  if (run.operation || run.ending)
    controller.dispatch({ type: "recovered", head: await salvage(repository, run) });
  await restoreFiles(repository, controller);
  controller.readInbox();
  return controller.cleared ? null : controller;
}

/** Makes the worktree follow a rewind. One that is gone is laid anew when the run resumes. */
export async function restoreFiles(repository: Repository, controller: Controller): Promise<void> {
  const { run } = controller;
  if (!run.worktree.stale) return;
  await resetWorktree(worktreeOf(repository, run), run.head);
  controller.dispatch({ type: "files_restored" });
}

/** Commits the worktree as it is found between drivers. Without one, only the branch can hold anything new. */
export async function commitLeftovers(repository: Repository, run: Run): Promise<string> {
  if (run.worktree.setupPaths === null || !existsSync(run.worktree.path))
    return latestCommit(worktreeOf(repository, run), run.head);
  await ensureWorktree(worktreeOf(repository, run), run.head, { populated: true });
  return commitTurn(repository, run);
}

/** Commits what a dead driver's turn left in the worktree. If that cannot be done now, the next turn does it. */
async function salvage(repository: Repository, run: Run): Promise<string> {
  if (run.operation?.kind !== "work") return run.head;
  try {
    return await commitLeftovers(repository, run);
  } catch (error) {
    if (error instanceof AssayError || isDiskFull(error)) return run.head;
    throw error;
  }
}
