import { rm } from "node:fs/promises";
import { join } from "node:path";
import { findCommit } from "../../platform/commits.ts";
import { git, tryGit } from "../../platform/git.ts";
import type { Repository } from "../../platform/repository.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { Ledger } from "./ledger.ts";

/** The commit that counts: the branch's, if the Owner has added to it, else the ledger's. */
export async function tipOf(repository: Repository, ledger: Ledger): Promise<string> {
  const { tip } = ledger.read();
  const onBranch = await findCommit(repository, `refs/heads/${ledger.branch}`);
  if (!onBranch || onBranch === tip || (await isAncestor(repository, onBranch, tip))) return tip;
  if (await isAncestor(repository, tip, onBranch)) return onBranch;
  throw new AssayError(
    "branch_rewritten",
    `${ledger.branch} no longer holds the commits that were verified.`,
    `Put it back with \`git branch -f ${ledger.branch} ${tip}\`, or start a new milestone with --replace.`,
  );
}

/** Brings the branch up to the ledger, which is written first. So this also mends a crash or a deleted branch. */
export async function syncBranch(repository: Repository, ledger: Ledger): Promise<void> {
  const ref = `refs/heads/${ledger.branch}`;
  if (await git(repository, ["for-each-ref", "--format=%(worktreepath)", ref])) {
    throw new AssayError(
      "branch_checked_out",
      `${ledger.branch} is checked out, and Assay must not move it under you.`,
      "Switch to another branch, then run the milestone again.",
    );
  }
  // Only the dispatcher moves this ref, so a lock on it was left by one that was killed.
  await rm(join(repository.commonDir, `${ref}.lock`), { force: true });
  await git(repository, ["update-ref", ref, await tipOf(repository, ledger)]);
}

async function isAncestor(repository: Repository, ancestor: string, commit: string): Promise<boolean> {
  return (await tryGit(repository, ["merge-base", "--is-ancestor", ancestor, commit])).exitCode === 0;
}
