import { findCommit, headCommit, treeOf } from "../platform/commits.ts";
import { git, tryGit } from "../platform/git.ts";
import type { Repository } from "../platform/repository.ts";
import {
  dirtySubmodules,
  snapshot,
  snapshotMessage,
  type Uncommitted,
  type Withheld,
} from "../platform/snapshot.ts";
import { clip, lastLine } from "../platform/text.ts";
import { AssayError } from "../protocol/errors.ts";
import { nextStep, type Wording } from "../protocol/next-steps.ts";
import { languageOf } from "./change/paths.ts";

const defaultBranches = ["origin/HEAD", "main", "master", "origin/main", "origin/master", "trunk"];
const rarerNames = ["trunk", "develop", "development", "dev", "mainline", "default"];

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

export async function isWorkingTree(repository: Repository, commit: string): Promise<boolean> {
  const now = await resolveRange(repository, { base: commit });
  return (await treeOf(repository, now.commit)) === (await treeOf(repository, commit));
}

const maxMessages = 30;

/** What the range's commits say of themselves, oldest first. A snapshot of the working tree says nothing. */
export async function commitMessages(repository: Repository, { base, commit }: Range): Promise<string> {
  const flags = ["-z", "--no-merges", "--no-show-signature", "--reverse", `--max-count=${maxMessages}`];
  const log = await git(repository, ["log", ...flags, "--format=%B", `${base}..${commit}`, "--"]);
  const messages = log.split("\0").map((message) => message.trim());
  return messages.filter((message) => message && message !== snapshotMessage).join("\n\n");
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
  const tip = tips.find((found) => found !== null) ?? (await unusualDefault(repository));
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

/** The ref of a default branch that goes by none of the usual names. Null where there is no branch at all. */
async function unusualDefault(repository: Repository): Promise<string | null> {
  const listed = await git(repository, ["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"]);
  const nameOf = (ref: string) => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "");
  const refs = listed.split("\n").filter((ref) => ref !== "" && !nameOf(ref).startsWith("assay/"));
  if (refs.length === 0) return null;
  const named = (name: string) => refs.find((ref) => nameOf(ref) === name);
  const names = [...new Set(refs.map(nameOf))];
  const configured = (await tryGit(repository, ["config", "init.defaultBranch"])).stdout.toString().trim();
  const found =
    named("HEAD") ??
    (await firstBranch(repository, refs)) ??
    ["main", "master", configured, ...rarerNames].map(named).find(Boolean) ??
    (names.length === 1 ? refs.at(-1) : undefined);
  if (found) return found;
  throw new AssayError(
    "no_base",
    `Assay cannot tell which branch this work started from: ${clip(names.join(", "), 200)}.`,
    // A stop hook takes no flag.
    [nextStep("name_base"), " Or name the branch once: git config init.defaultBranch NAME"],
  );
}

const searchedBranches = 50;

/** The one branch that, by its reflog, was not made from another. */
async function firstBranch(repository: Repository, refs: string[]): Promise<string | undefined> {
  const local = refs.filter((ref) => ref.startsWith("refs/heads/"));
  if (local.length > searchedBranches) return undefined;
  const logs = await Promise.all(
    local.map((ref) => git(repository, ["log", "--walk-reflogs", "--format=%gs", ref, "--"])),
  );
  const first = local.filter((_, index) => lastLine(logs[index] ?? "").startsWith("commit (initial)"));
  return first.length === 1 ? first[0] : undefined;
}

async function refuseIfShallow(repository: Repository, ...lack: Wording): Promise<void> {
  if ((await git(repository, ["rev-parse", "--is-shallow-repository"])) !== "true") return;
  throw new AssayError(
    "shallow_clone",
    ["This clone is shallow and ", ...lack, "."],
    'Run `git fetch --unshallow origin "+refs/heads/*:refs/remotes/origin/*"`, or check out with `fetch-depth: 0`.',
  );
}
