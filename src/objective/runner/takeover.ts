import { existsSync } from "node:fs";
import { agentsPath } from "../../contract/profiles.ts";
import { isDiskFull } from "../../platform/disk.ts";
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
import { branchOf, type Run } from "../machine/state.ts";
import type { LaneStore } from "../store/lane-store.ts";
import { Controller } from "./controller.ts";

export function worktreeOf(repository: Repository, run: Run): Worktree {
  const { inputs } = run.contract;
  const sparse = inputs.length > 0 ? { inputs: [...inputs, agentsPath], base: run.base } : undefined;
  return { repository, root: run.worktree.path, branch: branchOf(run), sparse };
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
