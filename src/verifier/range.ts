import { findCommit, headCommit } from "../platform/commits.ts";
import { git, tryGit } from "../platform/git.ts";
import type { Repository } from "../platform/repository.ts";
import { dirtySubmodules, snapshot, type Uncommitted, type Withheld } from "../platform/snapshot.ts";
import { AssayError } from "../protocol/errors.ts";
import { nextStep, type Wording } from "../protocol/next-steps.ts";
import { languageOf } from "./change/paths.ts";

const defaultBranches = ["origin/HEAD", "main", "master", "origin/main", "origin/master", "trunk"];

export interface Range {
  base: string;
  commit: string;
  /** Submodules with edits that `commit`, a snapshot of the working tree, does not hold. */
  dirtySubmodules?: string[];
  /** Files with a secret, which it does not hold either. */
  withheld?: Withheld[];
}

/** By default: from the merge base with the default branch to a snapshot of the working tree. */
export async function resolveRange(
  repository: Repository,
  named: { base?: string; commit?: string; judgeModel?: string },
): Promise<Range> {
  await headCommit(repository);
  // Edits and new code are the very work to be checked, and a secret in them is a finding like any other.
  const isWork = ({ path, state }: Uncommitted) =>
    state === "edited" || (state === "new" && !named.judgeModel && Boolean(languageOf(path)));
  const { commit, withheld } =
    named.commit === undefined
      ? await snapshot(repository, isWork)
      : { commit: await resolve(repository, named.commit), withheld: [] };
  const base =
    named.base === undefined ? await forkPoint(repository, commit) : await resolve(repository, named.base);
  const dirty = named.commit === undefined ? await dirtySubmodules(repository) : [];
  return {
    base,
    commit,
    ...(dirty.length > 0 && { dirtySubmodules: dirty }),
    ...(withheld.length > 0 && { withheld }),
  };
}

async function resolve(repository: Repository, revision: string): Promise<string> {
  const commit = await findCommit(repository, revision);
  if (commit) return commit;
  await refuseIfShallow(repository, `does not hold ${revision}`);
  throw new AssayError(
    "unknown_revision",
    `${revision} names no commit in this repository.`,
    "Check the spelling, or fetch it.",
  );
}

async function forkPoint(repository: Repository, commit: string): Promise<string> {
  const tips = await Promise.all(defaultBranches.map((branch) => findCommit(repository, branch)));
  const tip = tips.find((found) => found !== null);
  const found = tip && (await tryGit(repository, ["merge-base", tip, commit])).stdout.toString().trim();
  // A clone of one commit takes whichever branch it was made from for the default one.
  if (found === commit && !(await findCommit(repository, `${commit}^`))) {
    await refuseIfShallow(repository, "holds no earlier commit to compare with", nextStep("name_base_later"));
  }
  if (found) return found;
  await refuseIfShallow(repository, "does not reach the commit where this work left the default branch");
  if (!tip) return headCommit(repository);
  throw new AssayError(
    "no_base",
    "This work shares no history with the default branch.",
    nextStep("name_base"),
  );
}

async function refuseIfShallow(repository: Repository, ...lack: Wording): Promise<void> {
  if ((await git(repository, ["rev-parse", "--is-shallow-repository"])) !== "true") return;
  throw new AssayError(
    "shallow_clone",
    ["This clone is shallow and ", ...lack, "."],
    'Run `git fetch --unshallow origin "+refs/heads/*:refs/remotes/origin/*"`, or check out with `fetch-depth: 0`.',
  );
}
