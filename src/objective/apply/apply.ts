import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isAncestor } from "../../platform/commits.ts";
import { unlessMissing } from "../../platform/files.ts";
import { type GitPlace, gitList, tryGit } from "../../platform/git.ts";
import { changedEntries, mergeTrees } from "../../platform/merge.ts";
import { checkoutName, type Repository } from "../../platform/repository.ts";
import { commitUnder } from "../../platform/snapshot.ts";
import { someOf } from "../../platform/text.ts";
import { gainingMasks } from "../../platform/written-masks.ts";
import type { ErrorCode } from "../../protocol/codes.ts";
import type { Applied, ApplyOptions } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep, type Warn, type Words, warnWith } from "../../protocol/next-steps.ts";
import { diskAt, type Obstacle, planChanges } from "./files.ts";
import { type Change, ownersTree, presenceIn, yielding } from "./presence.ts";
import { checkoutOf, exclusively, planCommit, transact } from "./transaction.ts";

/** A change, with the branch that holds it and the message for its commit. */
interface Delivery extends Change {
  branch: string;
  /** For a commit of the work after `since`, which is the base unless HEAD has a part already. */
  message(since: string): string;
  /** The name of the checkout that it began in. */
  checkout?: string;
  /** Its Executor was shown masks in place of granted values. */
  sawMasks?: boolean;
}

/** Brings what is not yet applied into the Owner's working tree: all of it, or nothing. */
export function applyChange(
  repository: Repository,
  change: Delivery,
  { commit = false, force = false, anyBranch = force, again = false }: ApplyOptions,
  warn: Warn,
): Promise<Applied> {
  return exclusively(repository, warn, async () => {
    const place = checkoutOf(repository);
    if (!anyBranch) {
      assertRightCheckout(repository, change);
      await assertRightBranch(place, change);
    }
    const before = await ownersTree(place.root, change);
    const { since, takenOut } = await presenceIn(place, before, change, change.applied);
    // What was taken out goes back in first, so that later work on the same lines finds it.
    const ours = await yielding(place, before, again ? change.base : since, change);
    const restored = again ? await mergeTrees(place, change.base, ours, since) : null;
    if (restored?.conflicts.length) throw refusal("conflict", restored.conflicts, change);
    const merged = await mergeTrees(place, since, restored?.tree ?? ours, change.head);
    if (merged.conflicts.length > 0) throw refusal("conflict", merged.conflicts, change);
    const changes = await changedEntries(place, before, merged.tree);
    const leftOut = again ? [] : takenOut;
    if (leftOut.length > 0 && (commit || changes.length === 0)) throw refusal("taken_out", leftOut, change);
    const masked = change.sawMasks ? await gainingMasks(place, before, merged.tree) : [];
    if (masked.length > 0) throw refusal("masked", masked, change);

    const unmerged = await unmergedFiles(place);
    const plan = planChanges(changes, diskAt(place.root), unmerged);
    const [obstacle] = plan.obstacles;
    if (obstacle) {
      const paths = plan.obstacles.flatMap(({ path, why }) => (why === obstacle.why ? path : []));
      throw refusal(obstacle.why, paths, change);
    }
    const commitPlan = commit ? await planCommit(place, change, change.message, unmerged) : null;
    if (changes.length === 0 && !commitPlan) return { files: [], commit: null };

    const made = await transact(repository, plan, { before, after: merged.tree }, commitPlan);
    if (leftOut.length > 0)
      warnWith(warn, `What you took out of ${listed(leftOut)} stays out. `, nextStep("apply_again"));
    return { files: changes.map(({ path }) => path), commit: made };
  });
}

/** The run of a linked worktree that has since been removed belongs to any other. */
function assertRightCheckout(repository: Repository, { checkout }: Delivery): void {
  if (checkout === undefined || checkout === checkoutName(repository)) return;
  const gitDir = join(repository.commonDir, checkout);
  const dotGit = checkout ? unlessMissing(() => readFileSync(join(gitDir, "gitdir"), "utf8").trim()) : gitDir;
  if (dotGit === null) return;
  const path = resolve(gitDir, dotGit);
  if (!existsSync(path)) return;
  throw new AssayError(
    "other_branch",
    `Nothing was changed, because the work began in another checkout: ${basename(path) === ".git" ? dirname(path) : path}.`,
    "Apply it there, or here with --force.",
  );
}

/** A branch whose commits were amended or rebased since is still the same branch, as its reflog shows. */
async function assertRightBranch(place: GitPlace, { base }: Change): Promise<void> {
  const began = await commitUnder(place, base);
  if (await isAncestor(place, began, "HEAD")) return;
  const branch = (await tryGit(place, ["symbolic-ref", "-q", "HEAD"])).stdout.toString().trim();
  if (branch && (await tryGit(place, ["rev-list", "--walk-reflogs", branch, "--"])).stdout.includes(began))
    return;
  const here = branch ? `the branch ${branch.replace("refs/heads/", "")}` : "the commit that is checked out";
  throw new AssayError(
    "other_branch",
    `Nothing was changed, because the work began on ${began.slice(0, 7)}, which ${here} does not contain.`,
    "Go to the branch or worktree where it began, or apply it here with --force.",
  );
}

async function unmergedFiles(place: GitPlace): Promise<string[]> {
  const entries = await gitList(place, ["ls-files", "-z", "--unmerged"]);
  return entries.map((entry) => entry.slice(entry.indexOf("\t") + 1));
}

function refusal(
  why: Obstacle["why"] | "conflict" | "taken_out" | "masked",
  paths: string[],
  { branch }: Delivery,
) {
  const byHand = `merge the branch ${branch} yourself`;
  const words: Record<typeof why, [code: ErrorCode, cause: string, next: Words]> = {
    conflict: [
      "apply_conflict",
      "the change conflicts with yours in",
      `Undo or set aside your edits there and apply again, or ${byHand}.`,
    ],
    in_the_way: ["apply_conflict", "the change would destroy", "Move that aside, then apply again."],
    taken_out: [
      "taken_out",
      "the change was applied before, and a part was since taken out of",
      nextStep("apply_again"),
    ],
    masked: [
      "apply_conflict",
      "the change writes `[masked …]`, which only stands for a value of yours, into",
      `Have the run undo that, or ${byHand} and put the value back.`,
    ],
    not_checked_out: [
      "not_checked_out",
      "your sparse checkout leaves out",
      "Check that out with `git sparse-checkout add`, then apply again.",
    ],
    unmerged: ["git_busy", "git has unresolved conflicts in", "Resolve them, then apply again."],
    submodule: ["apply_unsupported", "the change adds, moves or removes a submodule", `Instead, ${byHand}.`],
    odd_name: ["apply_unsupported", "a file's name is not UTF-8", `Instead, ${byHand}.`],
  };
  const [code, cause, next] = words[why];
  return new AssayError(code, `Nothing was changed, because ${cause}: ${listed(paths)}.`, next);
}

function listed(paths: string[]): string {
  return someOf([...new Set(paths)], 20);
}
