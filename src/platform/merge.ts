import { AssayError } from "../protocol/errors.ts";
import { commitTree } from "./commits.ts";
import { type GitPlace, tryGit } from "./git.ts";

export type Merge = { tree: string } | { conflicts: string[] };

/** Merges two trees that both grew from the commit `base`, touching no file, index or ref. */
export async function mergeTrees(
  place: GitPlace,
  base: string,
  ours: string,
  theirs: string,
): Promise<Merge> {
  // Before 2.40, git takes no merge base, so each side becomes a child of it.
  const sides = await Promise.all(
    [ours, theirs].map((tree) => commitTree(place, tree, base, "Side of a merge")),
  );
  const merged = await tryGit(place, [
    "merge-tree",
    "--write-tree",
    "--name-only",
    "--no-messages",
    "-z",
    ...sides,
  ]);
  const [tree, ...conflicts] = merged.stdout.toString().split("\0").filter(Boolean);
  if (!tree || merged.exitCode > 1) {
    throw new AssayError(
      "git_failed",
      `git merge-tree failed: ${merged.stderr}`,
      "Assay needs git 2.38 or later.",
    );
  }
  return merged.exitCode === 0 ? { tree } : { conflicts };
}
