import { findCommit } from "../platform/commits.ts";
import { git, remoteUrls, tryGit } from "../platform/git.ts";
import type { Repository } from "../platform/repository.ts";
import { AssayError } from "../protocol/errors.ts";
import { nextStep } from "../protocol/next-steps.ts";
import { findHook, hookRefusal } from "./hooks.ts";

export interface Remote {
  name: string;
  /** `HOST/OWNER/NAME`. Null when gh can tell better. */
  repo: string | null;
  /** Where the repository's pages are, as seen from one of its pull requests. */
  site: string;
}

const hostedUrl =
  /^(?:\w+:\/\/)?(?:[^@/]+@)?([\w.-]{2,})(?::\d+\/|:\/?|(?<=:\/\/.*)\/)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;

/** The remote that was named, else `origin`, else the only one. */
export async function chooseRemote(repository: Repository, wanted: string | undefined): Promise<Remote> {
  const urls = await remoteUrls(repository);
  const names = [...urls.keys()];
  const name = wanted ?? (names.length === 1 ? names[0] : "origin");
  if (name === undefined || !names.includes(name)) {
    throw new AssayError(
      "no_remote",
      `This repository has no remote${names.length > 0 ? ` named ${name}` : ""}.`,
      names.length > 0
        ? nextStep("name_remote", names.join(", "))
        : "Add one with `git remote add origin URL`, then publish again.",
    );
  }
  return { name, ...locate(urls.get(name) ?? "", names.length === 1) };
}

/** An SSH host may be an alias. gh resolves those only for a remote that it picks itself. */
export function locate(url: string, isOnlyRemote: boolean): Omit<Remote, "name"> {
  const [, host, path] = hostedUrl.exec(url) ?? [];
  if (host && url.startsWith("https://")) return { repo: `${host}/${path}`, site: `https://${host}/${path}` };
  return { repo: host && !isOnlyRemote ? `${host}/${path}` : null, site: ".." };
}

const accessAdvice =
  "Check the remote's address and your access. git cannot ask for a password here; `gh auth setup-git` gives it one.";

/** Asks the address that a push would go to, since the remote-tracking branches may be old. */
async function askRemote(repository: Repository, remote: string, command: string[], refs: string[]) {
  const url = await git(repository, ["remote", "get-url", "--push", "--", remote]);
  const { exitCode, stdout, stderr } = await tryGit(repository, [...command, "--", url, ...refs]);
  if (exitCode === 0) return stdout.toString();
  throw new AssayError("push_failed", `${remote} could not be read: ${stderr}`, accessAdvice);
}

/** Each branch's commit by its name, and the default branch if the remote has one. */
export async function remoteBranches(
  repository: Repository,
  remote: string,
): Promise<{ tips: Map<string, string>; main: string | undefined }> {
  const listing = await askRemote(repository, remote, ["ls-remote", "--symref"], ["HEAD", "refs/heads/*"]);
  const heads = listing.matchAll(/^([0-9a-f]+)\trefs\/heads\/(.+)$/gm);
  const tips = new Map([...heads].map(([, commit = "", name = ""]) => [name, commit]));
  const named = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1] ?? "";
  return { tips, main: [named, "main", "master"].find((name) => tips.has(name)) };
}

/** Gets a commit of the remote's branch, if it is not here yet. It moves no ref. */
export async function fetchCommit(
  repository: Repository,
  remote: string,
  branch: string,
  commit: string,
): Promise<void> {
  if (await findCommit(repository, commit)) return;
  const command = ["fetch", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"];
  await askRemote(repository, remote, command, [`refs/heads/${branch}`]);
}

export interface Push {
  branch: string;
  commit: string;
  /** A commit of Assay's own, which the branch may lose if it is still there. Nothing else is ever forced. */
  replaces?: string;
  /** The next step when the branch holds other commits. */
  ifDiverged: string;
  skipHooks?: boolean;
}

/** Sends one commit to one branch, with its Git LFS files, whatever else the Owner's settings would send along. */
export async function pushBranch(repository: Repository, remote: string, push: Push): Promise<void> {
  const hasHook = !push.skipHooks && (await findHook(repository, "pre-push")) !== null;
  const hasLargeFiles = await usesLfs(repository, push.commit);
  // The hook and the branch have their say before anything is uploaded.
  if (hasHook || hasLargeFiles) await gitPush(repository, remote, push, { isTrial: true, asOwner: hasHook });
  if (hasLargeFiles) await pushLargeFiles(repository, remote, push.commit);
  await gitPush(repository, remote, push);
}

async function usesLfs(repository: Repository, commit: string): Promise<boolean> {
  const answers = await Promise.all([
    tryGit(repository, ["config", "--get-regexp", "^filter\\.lfs\\."]),
    tryGit(repository, ["grep", "-qF", "filter=lfs", commit, "--", ":(glob)**/.gitattributes"]),
  ]);
  return answers.every(({ exitCode }) => exitCode === 0);
}

/** LFS has a pre-push hook for this, which another may have replaced. */
async function pushLargeFiles(repository: Repository, remote: string, commit: string): Promise<void> {
  const { exitCode, stdout, stderr } = await tryGit(repository, ["lfs", "push", "--", remote, commit]);
  if (exitCode === 0) return;
  throw new AssayError(
    "push_failed",
    `The branch was not pushed, because its Git LFS files could not be sent to ${remote}: ${`${stdout}${stderr}`.trim()}`,
    "Put that right (`git lfs env` shows the server), then publish again.",
  );
}

async function gitPush(
  repository: Repository,
  remote: string,
  { branch, commit, replaces, ifDiverged }: Push,
  { isTrial = false, asOwner = false } = {},
): Promise<void> {
  const args = [
    "push",
    "--porcelain",
    "--no-follow-tags",
    "--recurse-submodules=no",
    ...(isTrial ? ["--dry-run"] : []),
    ...(replaces ? [`--force-with-lease=refs/heads/${branch}:${replaces}`] : []),
    "--",
    remote,
    `${commit}:refs/heads/${branch}`,
  ];
  const { exitCode, stdout, stderr } = await tryGit(repository, args, { asOwner });
  if (exitCode === 0) return;
  const refusal = /^!\t.*\t(.*)$/m.exec(stdout.toString())?.[1];
  // Where the remote cannot be reached, git exits with 128.
  if (asOwner && exitCode === 1 && !refusal)
    throw hookRefusal("your pre-push hook failed", `${stdout}${stderr}`);
  if (refusal?.startsWith("[rejected]")) {
    throw new AssayError(
      "push_rejected",
      `${branch} on ${remote} has commits that this push would drop, so nothing was pushed.`,
      ifDiverged,
    );
  }
  throw new AssayError(
    refusal ? "push_rejected" : "push_failed",
    `${branch} could not be pushed to ${remote}: ${[refusal, stderr].filter(Boolean).join("\n")}`,
    refusal ? "Have the remote's rules allow this push, then publish again." : accessAdvice,
  );
}
