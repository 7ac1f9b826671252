import { existsSync } from "node:fs";
import { mkdir, rm, symlink } from "node:fs/promises";
import { basename, join, relative, sep } from "node:path";
import { AssayError } from "../protocol/errors.ts";
import { changedFiles, commitTree, findCommit, isAncestor, listFiles, treeOf } from "./commits.ts";
import { replaceFile } from "./files.ts";
import { type GitPlace, git, tryGit } from "./git.ts";
import { pathMatcher } from "./paths.ts";
import { makeFolder, type Repository } from "./repository.ts";
import { leaveOut, takeInWritten, untrackedFiles, withIndexCopy, writeTree } from "./snapshot.ts";
import { writeTreeFromCopy } from "./still-copy.ts";

/** A linked worktree on a branch of its own. Its folder's name is unique in the repository. */
export interface Worktree {
  repository: Repository;
  root: string;
  branch: string;
  /** Only these files are laid, and those that have changed since `base`. */
  sparse?: { inputs: string[]; base: string };
  /** A sandboxed process may be changing its files. */
  isLive?: boolean;
}

export function placeOf({ repository, root }: Worktree): GitPlace & { gitDir: string } {
  return { root, gitDir: join(repository.commonDir, "worktrees", basename(root)) };
}

/**
 * Makes the worktree at `head`, or mends it after a crash, a deleted folder or branch, or a moved repository.
 * The files of a `populated` one stay as they are.
 */
export async function ensureWorktree(
  worktree: Worktree,
  head: string,
  { populated }: { populated: boolean },
): Promise<void> {
  const { repository, root, branch } = worktree;
  const place = placeOf(worktree);
  const [found, tip] = await Promise.all([
    findCommit(repository, head),
    findCommit(repository, `refs/heads/${branch}`),
  ]);
  if (!found) {
    throw new AssayError(
      "lost_commit",
      `The run's commit ${head} is gone from the repository.`,
      "Clear the run and start again.",
    );
  }
  const anew = !populated || !existsSync(root);
  await link(worktree);
  if (!tip) await git(repository, ["update-ref", `refs/heads/${branch}`, head]);
  if (anew) {
    await rm(join(place.gitDir, "index"), { force: true });
    await git(place, ["read-tree", ...(worktree.sparse ? [] : ["--reset", "-u"]), head]);
    if (await leaveOutUnwanted(worktree, head))
      await git(place, ["checkout-index", "--all", "--force", "--index"]);
  } else if (!existsSync(join(place.gitDir, "index"))) {
    await git(place, ["read-tree", head]);
    await leaveOutUnwanted(worktree, head);
  }
}

/** Copies a commit into `folder`, for a model to read. The copy has no ignored file and no `.git`, so no path leads to them. */
export async function layFiles(
  source: Pick<Worktree, "repository" | "sparse">,
  commit: string,
  folder: string,
): Promise<string> {
  const files = join(folder, "files");
  const place = { root: source.repository.root, indexFile: join(folder, "index") };
  await mkdir(files);
  await git(place, ["read-tree", commit]);
  await git(place, ["checkout-index", "--all", `--prefix=${files}/`]);
  const isWanted = await wantedIn(source, commit);
  const unwanted = isWanted
    ? (await listFiles(source.repository, commit)).filter((path) => !isWanted(path))
    : [];
  for (const path of unwanted) await rm(join(files, path), { recursive: true, force: true });
  return files;
}

/** False for a worktree that is not sparse. */
async function leaveOutUnwanted(worktree: Worktree, head: string): Promise<boolean> {
  const isWanted = await wantedIn(worktree, head);
  if (isWanted) await leaveOut(placeOf(worktree), isWanted);
  return isWanted !== null;
}

/** Tells which files a sparse worktree holds. Null for any other. */
export async function wantedIn(worktree: Pick<Worktree, "repository" | "sparse">, head: string) {
  const { repository, sparse } = worktree;
  if (!sparse) return null;
  const [isInput, changes] = await Promise.all([
    pathMatcher(sparse.inputs),
    changedFiles(repository, sparse.base, head),
  ]);
  const changed = new Set(changes.map(({ path }) => path));
  return (path: string) => changed.has(path) || isInput(path);
}

/** Commit its files first. The branch stays. */
export async function removeWorktree(worktree: Worktree): Promise<void> {
  await rm(worktree.root, { recursive: true, force: true, maxRetries: 3 });
  await rm(placeOf(worktree).gitDir, { recursive: true, force: true });
}

/** Writes the four files that tie a worktree to its repository. Unlike `git worktree add`, it can be repeated. */
async function link(worktree: Worktree): Promise<void> {
  const { repository, root, branch } = worktree;
  const { gitDir } = placeOf(worktree);
  const dotGit = join(root, ".git");
  for (const folder of [gitDir, root]) makeFolder(folder, 0o777);
  await Promise.all([rm(dotGit, { recursive: true, force: true }), removeStaleLocks(worktree)]);
  // git looks for `/.git` at the end of a path, on Windows too.
  const line = (path: string) => `${path.replaceAll(sep, "/")}\n`;
  // Half of one of these would break the Owner's git commands. git ignores the folder until it has `gitdir`.
  replaceFile(dotGit, `gitdir: ${line(gitDir)}`);
  replaceFile(join(gitDir, "commondir"), line(relative(gitDir, repository.commonDir)));
  replaceFile(join(gitDir, "HEAD"), `ref: refs/heads/${branch}\n`);
  replaceFile(join(gitDir, "gitdir"), line(dotGit));
  // git-crypt looks for its key in a worktree's own git folder.
  const keys = join(repository.commonDir, "git-crypt");
  await rm(join(gitDir, "git-crypt"), { force: true });
  if (existsSync(keys)) await symlink(keys, join(gitDir, "git-crypt"), "junction");
}

/** Only the lane's driver works here, so any lock was left by a process that has been ended. */
export async function removeStaleLocks(worktree: Worktree): Promise<void> {
  const { gitDir } = placeOf(worktree);
  const locked = [
    join(gitDir, "index"),
    join(gitDir, "HEAD"),
    join(worktree.repository.commonDir, "refs/heads", worktree.branch),
  ];
  await Promise.all(locked.map((file) => rm(`${file}.lock`, { force: true })));
}

/** `head`, or the branch's tip if the Owner has committed there since. */
export async function latestCommit({ repository, branch }: Worktree, head: string): Promise<string> {
  return newerOf(repository, head, await findCommit(repository, `refs/heads/${branch}`));
}

async function newerOf(place: GitPlace, head: string, tip: string | null): Promise<string> {
  return !tip || (await isAncestor(place, tip, head)) ? head : tip;
}

/** Commits the worktree's files on top of the `latestCommit`, and points the branch there. With no change, no commit is made. */
export async function commitWorktree(
  worktree: Worktree,
  head: string,
  message: string,
  exclude: string[],
): Promise<string> {
  const place = placeOf(worktree);
  if (!existsSync(worktree.root)) {
    throw new AssayError(
      "lost_worktree",
      `The worktree ${worktree.root} has been deleted.`,
      "Resume to make it again from the last commit.",
    );
  }
  await removeStaleLocks(worktree);
  if (worktree.sparse) await takeInWritten(place);
  const ref = `refs/heads/${worktree.branch}`;
  const tip = await findCommit(place, ref);
  const parent = await newerOf(place, head, tip);
  if (parent !== head) await takeInCommits(worktree, head, parent);
  const [tree, parentTree] = await Promise.all([
    presentTree(worktree, place, exclude),
    treeOf(place, parent),
  ]);
  const commit = tree === parentTree ? parent : await commitTree(place, tree, parent, message);
  // With the old value named, git refuses if the Owner has committed in the meantime.
  await git(place, ["update-ref", ref, commit, tip ?? ""]);
  return commit;
}

/** A child of `head` with the files that `commitWorktree` would commit now. The branch and the index stay as they are. */
export function peekAtWorktree(worktree: Worktree, head: string, exclude: string[]): Promise<string> {
  const { root, gitDir } = placeOf(worktree);
  const commit = async (copy: GitPlace) => {
    if (worktree.sparse) await takeInWritten(copy);
    return commitTree(
      copy,
      await presentTree(worktree, { ...copy, gitDir }, exclude),
      head,
      "Work in progress",
    );
  };
  return withIndexCopy(root, commit, gitDir);
}

async function presentTree(
  { isLive }: Worktree,
  place: GitPlace & { gitDir: string },
  exclude: string[],
): Promise<string> {
  return (isLive ? writeTreeFromCopy : writeTree)(place, await newFilesIn(place, exclude));
}

/** Brings the files up to commits that were made elsewhere. Those made in the worktree are in its index already. */
async function takeInCommits(worktree: Worktree, head: string, tip: string): Promise<void> {
  const place = placeOf(worktree);
  await tryGit(place, ["update-index", "-q", "--ignore-submodules", "--refresh"]);
  const { exitCode, stderr } = await tryGit(place, ["read-tree", "-m", "-u", head, tip]);
  if (exitCode === 0) return;
  throw new AssayError(
    "branch_moved",
    `A commit on ${worktree.branch} changes a file that has other changes in ${worktree.root}. Both are kept. ${stderr}`,
    "Make the file there as it should be, commit it with `git commit FILE`, and resume.",
  );
}

/** Moves the branch, and the files if they are there, to `commit`. Commit them first. */
export async function resetWorktree(worktree: Worktree, commit: string): Promise<void> {
  await removeStaleLocks(worktree);
  await git(worktree.repository, ["update-ref", `refs/heads/${worktree.branch}`, commit]);
  if (existsSync(worktree.root)) await git(placeOf(worktree), ["read-tree", "--reset", "-u", commit]);
}

/** Project generators often run `git init`. The files in such a nested repository are work like any other. */
export async function newFilesIn(
  place: GitPlace & { gitDir: string },
  exclude: string[],
  signal?: AbortSignal,
): Promise<string[]> {
  const patterns = exclude.map((path) => `/${path.replace(/[\\*?[\]]/g, "\\$&")}`);
  const found = await untrackedFiles(place, patterns, signal);
  const nested = await Promise.all(
    found
      .filter((path) => path.endsWith("/"))
      .map(async (folder) => {
        const inside = {
          ...place,
          root: join(place.root, folder),
          indexFile: join(place.gitDir, "no-index"),
        };
        return (await newFilesIn(inside, [], signal)).map((path) => folder + path);
      }),
  );
  return [...found.filter((path) => !path.endsWith("/")), ...nested.flat()];
}
