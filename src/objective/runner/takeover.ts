import { existsSync } from "node:fs";
import type { Repository } from "../../platform/repository.ts";
import { commitWorktree, ensureWorktree, type Worktree } from "../../platform/worktree.ts";
import { AssayError } from "../../protocol/errors.ts";
import { branchOf, type Run } from "../machine/state.ts";
import type { LaneStore } from "../store/lane-store.ts";
import { Controller } from "./controller.ts";

export function worktreeOf(repository: Repository, run: Run): Worktree {
  return { repository, root: run.worktree, branch: branchOf(run) };
}

export function commitTurn(repository: Repository, run: Run): Promise<string> {
  return commitWorktree(
    worktreeOf(repository, run),
    run.head,
    `${run.name} (turn ${run.turn})`,
    run.setupPaths ?? [],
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
  if (run.operation || run.ending)
    controller.dispatch({ type: "recovered", head: await salvage(repository, run) });
  controller.readInbox();
  return controller.cleared ? null : controller;
}

/** Commits what a dead driver's turn left in the worktree. If that cannot be done now, the next turn does it. */
async function salvage(repository: Repository, run: Run): Promise<string> {
  if (run.operation?.kind !== "work" || !existsSync(run.worktree)) return run.head;
  try {
    await ensureWorktree(worktreeOf(repository, run), run.head, { populated: true });
    return await commitTurn(repository, run);
  } catch (error) {
    if (error instanceof AssayError) return run.head;
    throw error;
  }
}
