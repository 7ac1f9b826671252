import {
  copyFileSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { commitTree, findCommit, headCommit, treeOf } from "../../platform/commits.ts";
import { findFullFolder, fullDiskMessage } from "../../platform/disk.ts";
import { replaceFile, unlessMissing } from "../../platform/files.ts";
import { type GitPlace, git, tryGit } from "../../platform/git.ts";
import { parseJson } from "../../platform/jsonl.ts";
import { unlessLeased, withLease } from "../../platform/lease.ts";
import { changedEntries, changeIndex, mergeTrees } from "../../platform/merge.ts";
import { applyRecordOf, type Repository } from "../../platform/repository.ts";
import { withIndexCopy } from "../../platform/snapshot.ts";
import { AssayError, describeError } from "../../protocol/errors.ts";
import { nextStep, type Warn } from "../../protocol/next-steps.ts";
import {
  isEditedSinceSwap,
  isSwappedIn,
  type Plan,
  type Site,
  stage,
  swapBack,
  swapIn,
  swapSchema,
} from "./files.ts";
import { type Change, presenceIn, yielding } from "./presence.ts";

/** The trees of the commit to be made, and of the index before and after it. */
const commitPlanSchema = z.object({
  parent: z.string(),
  tree: z.string(),
  staged: z.string(),
  nextStaged: z.string(),
  message: z.string(),
});
type CommitPlan = z.infer<typeof commitPlanSchema>;

// While the record exists, the working tree may be between two states. Whoever holds the lease and
// finds a record settles it, in the same way after an error as after a crash.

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
    new AssayError("commit_refused", `git made no commit:\n${refusal}\n${outcome}`, [
      "Put that right and try again, or ",
      nextStep("commit_otherwise"),
      ".",
    ])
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
    const advice = "Put that right. Assay's next command then finishes or undoes the apply.";
    throw (
      fullDisk(repository, error, state) ??
      new AssayError("apply_unsettled", `${describeError(error)}\n${state}`, advice)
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

// Commits a change alone. The Owner's other edits stay staged or unstaged as they were.

type Checkout = GitPlace & { gitDir: string };

/** By the file that shows it. A commit would conclude it, or go when it is aborted. */
const operations = {
  MERGE_HEAD: "a merge",
  CHERRY_PICK_HEAD: "a cherry-pick",
  REVERT_HEAD: "a revert",
  "rebase-merge": "a rebase",
  "rebase-apply": "a rebase",
};

/** What Assay writes into the index's lock, so that it knows its own after a crash. */
const lockText = "assay apply\n";

/** Refuses whatever can be foreseen. Null when HEAD has the change already. */
export async function planCommit(
  place: Checkout,
  change: Change,
  messageSince: (commit: string) => string,
  unmerged: string[],
): Promise<CommitPlan | null> {
  const [, operation = unmerged.length > 0 && "a merge"] =
    Object.entries(operations).find(([file]) => existsSync(join(place.gitDir, file))) ?? [];
  if (operation) {
    throw new AssayError(
      "git_busy",
      `Nothing was changed, because ${operation} is in progress.`,
      "Finish or abort it first, or apply without committing.",
    );
  }
  assertIndexFree(place);
  const parent = await headCommit(place);
  const parentTree = await treeOf(place, parent);
  const { tree, since } = await withChange(place, change, parentTree);
  if (tree === parentTree) return null;
  const staged = await withIndexCopy(place.root, (copy) => git(copy, ["write-tree"]));
  const nextStaged = staged === parentTree ? tree : (await withChange(place, change, staged)).tree;
  return { parent, tree, staged, nextStaged, message: messageSince(since) };
}

/** The tree with the change, and the commit of the change after which it lacked anything. */
async function withChange(place: GitPlace, change: Change, tree: string) {
  // The Owner may have staged or committed what was only applied, or have undone a commit.
  let since = change.base;
  for (const brought of new Set([change.committed, change.applied])) {
    const presence = await presenceIn(place, tree, change, brought);
    const isHeld = presence.takenOut.length === 0 && (brought === change.committed || !presence.rewritten);
    if (isHeld && presence.since !== change.base) since = presence.since;
  }
  const merged = await mergeTrees(place, since, await yielding(place, tree, since, change), change.head);
  if (merged.conflicts.length === 0) return { tree: merged.tree, since };
  throw new AssayError(
    "apply_conflict",
    `Nothing was changed, because the change cannot be committed apart from your work in: ${merged.conflicts.join(", ")}.`,
    "Commit your work there first, or apply without committing.",
  );
}

/** Runs the Owner's `git commit` on an index of its own. Returns what git said, if it made no commit. */
function makeCommit(place: Checkout, { parent, staged, tree, message }: CommitPlan): Promise<string | null> {
  return withIndexCopy(place.root, async ({ indexFile }) => {
    const index = { ...place, indexFile };
    if ((await git(index, ["write-tree"])) !== staged || (await headCommit(place)) !== parent)
      return "Another git command changed the index or the branch meanwhile.";
    await changeIndex(index, await changedEntries(place, staged, tree));
    const { exitCode, stdout, stderr } = await tryGit(
      { root: place.root, indexFile },
      ["commit", "--quiet", "--file=-"],
      { input: message, asOwner: true },
    );
    return exitCode === 0 ? null : `${stdout}${stderr}`.trim() || "A hook refused it, and gave no reason.";
  });
}

/** Brings the Owner's index in line with the new commit, and can be repeated. */
async function catchUpIndex(place: Checkout, plan: CommitPlan): Promise<void> {
  const index = join(place.gitDir, "index");
  const lock = `${index}.lock`;
  const draft = join(place.gitDir, "assay-index");
  if (unlessMissing(() => readFileSync(lock, "utf8")) === lockText) rmSync(lock);
  if ((await findCommit(place, "HEAD^")) !== plan.parent) return;
  assertIndexFree(place);
  rmSync(`${draft}.lock`, { force: true });
  writeFileSync(lock, "", { flag: "wx" });
  try {
    writeFileSync(lock, lockText);
    const { atime, mtimeMs } = statSync(index);
    copyFileSync(index, draft);
    // git rereads files that are as new as the index, so the copy must not look newer.
    utimesSync(draft, atime, Math.floor(mtimeMs / 1000));
    const drafted = { ...place, indexFile: draft };
    const staged = await git(drafted, ["write-tree"]);
    // A hook may have changed what was committed, and after a crash the Owner may have staged more.
    const [base, ours] =
      staged === plan.staged
        ? [await commitTree(place, plan.tree, plan.parent, "As planned"), plan.nextStaged]
        : [plan.parent, staged];
    const { tree, conflicts } = await mergeTrees(place, base, ours, "HEAD");
    await changeIndex(drafted, await changedEntries(place, staged, conflicts.length > 0 ? ours : tree));
    await tryGit(drafted, ["update-index", "-q", "--ignore-submodules", "--refresh"]);
    renameSync(draft, index);
  } finally {
    rmSync(draft, { force: true });
    rmSync(lock, { force: true });
  }
}

function assertIndexFree({ gitDir }: Checkout): void {
  const lock = join(gitDir, "index.lock");
  if (!existsSync(lock)) return;
  throw new AssayError(
    "git_busy",
    `Another git command holds ${lock}.`,
    "Wait for it, or remove that file if none is running. Then try again.",
  );
}
