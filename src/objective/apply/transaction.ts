// While the record exists, the working tree may be between two states. Whoever holds the lease and
// finds a record settles it, in the same way after an error as after a crash.
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { commitTree, headCommit } from "../../platform/commits.ts";
import { findFullFolder, fullDiskMessage } from "../../platform/disk.ts";
import { replaceFile } from "../../platform/files.ts";
import { git } from "../../platform/git.ts";
import { parseJson } from "../../platform/jsonl.ts";
import { unlessLeased, withLease } from "../../platform/lease.ts";
import { applyRecordOf, type Repository } from "../../platform/repository.ts";
import { AssayError, describeError } from "../../protocol/errors.ts";
import type { Warn } from "../../protocol/next-steps.ts";
import { type Checkout, type CommitPlan, catchUpIndex, commitPlanSchema, makeCommit } from "./commit.ts";
import { isEditedSinceSwap, isSwappedIn, type Site, stage, swapBack, swapIn, swapSchema } from "./files.ts";
import type { Plan } from "./plan.ts";

const recordSchema = z.object({
  version: z.literal(1),
  /** The commit that holds the earlier tree. */
  before: z.string(),
  swap: swapSchema,
  commit: commitPlanSchema.nullable(),
});
type Pending = z.infer<typeof recordSchema>;

const beforeRef = "refs/assay/before-apply";
const leaseOf = ({ stateDir }: Repository) => join(stateDir, "apply-lease.json");

export function checkoutOf({ root, ownGitDir }: Repository): Checkout {
  return { root, gitDir: ownGitDir };
}

/** Files are renamed into place, so they wait in git's folder only if that is on the same file system. */
function siteOf(repository: Repository): Site {
  const { root, ownGitDir } = repository;
  const isNear = statSync(root).dev === statSync(ownGitDir).dev;
  return { root, staging: isNear ? join(ownGitDir, "assay-apply") : join(root, ".assay-apply") };
}

/** Runs `work` as the only apply in the repository, on a tree that no earlier one has left halfway. */
export function exclusively<T>(repository: Repository, warn: Warn, work: () => Promise<T>): Promise<T> {
  return withLease(leaseOf(repository), async () => {
    await recover(repository, warn);
    return work();
  }).catch((error: unknown) => {
    if (error instanceof AssayError && error.code !== "git_failed") throw error;
    throw fullDisk(repository, error, "Nothing was changed.") ?? error;
  });
}

/** Settles an apply whose process has died. One that is still at work is left alone. */
export async function recoverUnlessBusy(repository: Repository, warn: Warn): Promise<void> {
  await unlessLeased(leaseOf(repository), () => recover(repository, warn)).catch((error: unknown) =>
    warn(`An apply was cut short, and could not be put right yet. ${describeError(error)}`),
  );
}

async function recover(repository: Repository, warn: Warn): Promise<void> {
  const file = applyRecordOf(repository);
  if (!existsSync(file)) return discard(repository);
  const pending = recordSchema.safeParse(parseJson(readFileSync(file, "utf8"))).data;
  if (!pending) {
    throw new AssayError(
      "apply_unsettled",
      `${file} cannot be read. Your files from before that apply are on ${beforeRef}.`,
      `Compare them with \`git diff ${beforeRef}\`, then remove that file.`,
    );
  }
  warn(`An earlier apply was cut short. ${await settle(repository, pending)}`);
}

/** Takes the working tree from one tree to the other and makes the commit, or does neither. */
export async function transact(
  repository: Repository,
  plan: Plan,
  trees: { before: string; after: string },
  commit: CommitPlan | null,
): Promise<string | null> {
  const place = checkoutOf(repository);
  const site = siteOf(repository);
  let pending: Pending;
  try {
    const before = await commitTree(place, trees.before, await headCommit(place), "Before an apply");
    rmSync(join(repository.commonDir, `${beforeRef}.lock`), { force: true });
    await git(place, ["update-ref", "--create-reflog", beforeRef, before]);
    pending = { version: 1, before, swap: await stage(site, place, plan, trees), commit };
    replaceFile(applyRecordOf(repository), JSON.stringify(pending));
  } catch (error) {
    // Asked first, since discarding frees space.
    const full = fullDisk(repository, error, "Nothing was changed.");
    discard(repository);
    throw full ?? error;
  }

  let refusal: string | null;
  try {
    swapIn(site, pending.swap);
    refusal = commit && (await makeCommit(place, commit));
  } catch (error) {
    const outcome = await settle(repository, pending);
    const cause = `The change could not be applied: ${describeError(error)}`;
    throw (
      fullDisk(repository, error, outcome) ??
      new AssayError("apply_failed", `${cause}\n${outcome}`, "Put that right, then apply again.")
    );
  }
  const outcome = await settle(repository, pending);
  if (refusal === null) return commit && headCommit(place);
  throw (
    fullDisk(repository, refusal, outcome) ??
    new AssayError(
      "commit_refused",
      `git made no commit:\n${refusal}\n${outcome}`,
      "Put that right and try again, or apply without committing.",
    )
  );
}

/** Finishes the apply or undoes it, and says which. Nothing that was edited since is overwritten. */
async function settle(repository: Repository, { before, swap, commit }: Pending): Promise<string> {
  const place = checkoutOf(repository);
  const site = siteOf(repository);
  const conclude = (outcome: string) => {
    discard(repository);
    return outcome;
  };
  try {
    if (isSwappedIn(site)) {
      const isCommitted = commit !== null && (await headCommit(place)) !== commit.parent;
      if (isCommitted) await catchUpIndex(place, commit);
      if (isCommitted || !commit) return conclude("The whole change is in your working tree.");
      // Those edits build on the change, and going back around them would leave half of it.
      if (isEditedSinceSwap(site, swap))
        return conclude(
          "Its files were edited meanwhile, so the change stays in your working tree, uncommitted.",
        );
    }
    const edited = swapBack(site, swap);
    if (edited.length === 0) return conclude("Your files are as they were.");
    return conclude(
      `Your files are as they were, except those edited since: ${edited.join(", ")}. The commit ${before.slice(0, 10)} has them as they were.`,
    );
  } catch (error) {
    const state = `The apply is not settled yet, and your earlier files are on ${beforeRef}.`;
    const nextStep = "Put that right. Assay's next command then finishes or undoes the apply.";
    throw (
      fullDisk(repository, error, state) ??
      new AssayError("apply_unsettled", `${describeError(error)}\n${state}`, nextStep)
    );
  }
}

/** The record goes first: without it, what is staged means nothing. */
function discard(repository: Repository): void {
  rmSync(applyRecordOf(repository), { force: true });
  rmSync(siteOf(repository).staging, { recursive: true, force: true });
}

/** The error for a full disk, if that is the cause. */
function fullDisk({ root, stateDir }: Repository, cause: unknown, outcome: string): AssayError | null {
  const folder = findFullFolder([stateDir, root], describeError(cause));
  if (!folder) return null;
  return new AssayError(
    "disk_full",
    `${fullDiskMessage(folder)} ${outcome}`,
    "Free some space there, then apply again.",
  );
}
