import { existsSync, mkdirSync, statSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { AssayError } from "../protocol/errors.ts";
import { nextStep } from "../protocol/next-steps.ts";
import { digest } from "./digest.ts";
import { errnoOf } from "./files.ts";
import { tryGit } from "./git.ts";
import { userFolders } from "./paths.ts";

export interface Repository {
  /** The top of the Owner's working tree. */
  root: string;
  commonDir: string;
  /** Holds this working tree's HEAD and index. In a linked worktree it is not the common folder. */
  ownGitDir: string;
  /** Private state: journals, transcripts, logs. */
  stateDir: string;
  /** This repository's worktrees. They hold work, so they are no cache. */
  worktreesDir: string;
  /** Clean checkouts, setup and results: all of it can be made again. */
  cacheDir: string;
}

/** The Owner's folders, in each repository that this process has opened. */
const ownersFolders = new Set<string>();

export async function openRepository(folder: string): Promise<Repository> {
  const start = resolve(folder);
  if (!statSync(start, { throwIfNoEntry: false })?.isDirectory()) {
    throw new AssayError("no_folder", `There is no folder ${start}.`, "Check the path.");
  }
  const found = await tryGit({ root: start }, [
    "rev-parse",
    "--path-format=absolute",
    "--show-toplevel",
    "--git-common-dir",
    "--git-dir",
  ]);
  const [root, commonDir, ownGitDir] = found.stdout.toString().split("\n");
  if (found.exitCode !== 0 || !root || !commonDir || !ownGitDir) {
    if (!found.stderr.includes("not a git repository")) {
      throw new AssayError(
        "git_failed",
        `git cannot open ${start}: ${found.stderr}`,
        "Put that right first.",
      );
    }
    throw new AssayError(
      "no_repository",
      `${start} is not in a git repository.`,
      nextStep("init_repository"),
    );
  }
  ownersFolders.add(resolve(root)).add(resolve(commonDir));
  const { data, cache } = userFolders();
  const key = digest(resolve(commonDir), 12);
  return {
    root: resolve(root),
    commonDir: resolve(commonDir),
    ownGitDir: resolve(ownGitDir),
    stateDir: join(commonDir, "assay"),
    worktreesDir: join(data, "worktrees", key),
    cacheDir: join(cache, key),
  };
}

/** Whether the folder is the worktree of a run. It goes by the layout, since a terminal may have another `ASSAY_HOME`. */
export function isRunWorktree(folder: string): boolean {
  return /\/worktrees\/[0-9a-f]{12}\/[^/]+$/.test(folder.replaceAll(sep, "/"));
}

/** The error to give if `path` lies in a repository that has been moved or deleted since it was opened. */
export function repositoryGone(path: string): AssayError | null {
  const folder = [...ownersFolders].find(
    (each) => `${path}${sep}`.startsWith(each + sep) && !existsSync(each),
  );
  if (!folder) return null;
  return new AssayError(
    "repository_gone",
    `The repository is no longer at ${folder}: it was moved, renamed or deleted.`,
    [
      "Go on from its new place with ",
      nextStep("resume_run"),
      ", or ",
      nextStep("run_milestone"),
      ". A run's files are kept in its worktree.",
    ],
  );
}

/** Makes a folder and those above it, but never a repository again that has been moved or deleted. */
export function makeFolder(folder: string, mode = 0o700): void {
  if (existsSync(folder)) return;
  const gone = repositoryGone(folder);
  if (gone) throw gone;
  if (dirname(folder) !== folder) makeFolder(dirname(folder), mode);
  try {
    mkdirSync(folder, mode);
  } catch (error) {
    if (errnoOf(error) !== "EEXIST") throw repositoryGone(folder) ?? error;
  }
}

/** Tells one of the repository's checkouts from the others, wherever any of them is moved. */
export function checkoutName({ commonDir, ownGitDir }: Repository): string {
  return relative(commonDir, ownGitDir);
}

/** Exists only while an apply is changing this working tree, or after one was cut short. */
export function applyRecordOf({ ownGitDir }: Repository): string {
  return join(ownGitDir, "assay-apply.json");
}

export async function isIgnored(repository: Repository, path: string): Promise<boolean> {
  return (await tryGit(repository, ["check-ignore", "-q", path])).exitCode === 0;
}
