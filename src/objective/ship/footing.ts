// Which of the remote's commits a run's change is published on, so that nothing of the Owner's goes with it.
import { changedFiles, isAncestor, treeOf } from "../../platform/commits.ts";
import { type GitPlace, git, gitList, tryGit } from "../../platform/git.ts";
import { mergeTrees } from "../../platform/merge.ts";
import { commitUnder } from "../../platform/snapshot.ts";
import { clip, counted, someOf, unmistakable } from "../../platform/text.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep } from "../../protocol/next-steps.ts";

/** The branch that the pull request is to be merged into. */
export interface Target {
  /** As in `origin/main`. */
  name: string;
  tip: string;
}

export interface Footing {
  parent: string;
  tree: string;
  /** Whether this is the very tree that the verdict is for. */
  isChecked: boolean;
}

export async function footingOn(
  place: GitPlace,
  target: Target,
  { base, head }: { base: string; head: string },
  alone: boolean,
): Promise<Footing> {
  const began = await commitUnder(place, base);
  const same = (await isAncestor(place, base, target.tip)) ? base : await twinOf(place, base, began, target);
  const footing = same
    ? { parent: same, tree: await treeOf(place, head), isChecked: true }
    : await apart(place, target, { began, base, head }, alone);
  const merged = await mergeTrees(place, footing.parent, target.tip, footing.tree);
  if (merged.conflicts.length > 0 || merged.tree !== (await treeOf(place, target.tip))) return footing;
  throw new AssayError(
    "nothing_to_publish",
    `${target.name} has the run's whole change already.`,
    nextStep("name_other_target"),
  );
}

/** A commit of the target with the very files of `base`: the Owner may have published that work since. */
async function twinOf(place: GitPlace, base: string, began: string, { tip }: Target): Promise<string | null> {
  const [tree, log] = await Promise.all([
    treeOf(place, base),
    git(place, ["log", "--no-show-signature", "--boundary", "--format=%T %H", tip, "--not", began, "--"]),
  ]);
  return new RegExp(`^${tree} (\\w+)$`, "m").exec(log)?.[1] ?? null;
}

/** The change without the Owner's work beneath it. That is another tree than was checked, so the Owner must ask. */
async function apart(
  place: GitPlace,
  target: Target,
  { began, base, head }: { began: string; base: string; head: string },
  isAsked: boolean,
): Promise<Footing> {
  const parent = (await tryGit(place, ["merge-base", began, target.tip])).stdout.toString().trim();
  if (!parent) {
    throw new AssayError(
      "no_base_branch",
      `Nothing was pushed, because the run shares no history with ${target.name}.`,
      nextStep("name_related_target"),
    );
  }
  const cause = `Nothing was pushed, because the run began on work of yours that ${target.name} lacks: ${await ownersWork(place, parent, began, base)}.`;
  const pushFirst = nextStep("push_work", target.name);
  const { tree, conflicts } = await mergeTrees(place, base, parent, head);
  if (conflicts.length > 0) {
    const tie = `The change cannot be parted from it in ${someOf(conflicts.map(unmistakable))}.`;
    throw new AssayError("unpublished_base", `${cause} ${tie}`, pushFirst);
  }
  if (isAsked) return { parent, tree, isChecked: false };
  throw new AssayError("unpublished_base", cause, [pushFirst, " ", nextStep("publish_alone")]);
}

async function ownersWork(place: GitPlace, parent: string, began: string, base: string): Promise<string> {
  const [commits, files] = await Promise.all([
    gitList(place, ["log", "-z", "--no-show-signature", "--format=%h %s", `${parent}..${began}`, "--"]),
    changedFiles(place, began, base),
  ]);
  const named = commits.map((commit) => unmistakable(clip(commit, 80)));
  return [
    ...(commits.length > 0 ? [`${counted(commits.length, "commit")} (${someOf(named, 3)})`] : []),
    ...(files.length > 0
      ? [`uncommitted work in ${someOf(files.map(({ path }) => unmistakable(path)))}`]
      : []),
  ].join(", and ");
}
