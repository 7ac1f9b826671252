// The Owner's git hooks, on a change that they may not have read yet. None of its code may get their rights.
import { accessSync, appendFileSync, constants, existsSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Contract } from "../contract/contract.ts";
import { changedFiles, readBlob } from "../platform/commits.ts";
import { unlessMissing } from "../platform/files.ts";
import { git, gitList } from "../platform/git.ts";
import { mask } from "../platform/masking.ts";
import type { Repository } from "../platform/repository.ts";
import { isWithin } from "../platform/sandbox/paths.ts";
import type { Shell } from "../platform/shell.ts";
import { mark } from "../platform/snapshot.ts";
import { clipMiddle, someOf, unmistakable } from "../platform/text.ts";
import { AssayError } from "../protocol/errors.ts";
import { nextStep } from "../protocol/next-steps.ts";
import { openCheckout } from "../verifier/checkout/prepare.ts";
import { planCheckout } from "../verifier/checkout/recipe.ts";
import { succeeded } from "../verifier/checkout/steps.ts";
import { projectEnvironment } from "../verifier/workbench.ts";

const timeoutMs = 30 * 60_000;
const outputChars = 4000;
const scriptBytes = 64_000;
/** What the usual managers of hooks read their commands from. */
const managerSettings =
  /^\.?(pre-commit-config|lefthook|huskyrc|husky\.config|simple-git-hooks|overcommit|commitlint|lintstagedrc|lint-staged)/;

interface Hook {
  /** Where git looks for it. */
  folder: string;
  /** The files and folders that it consists of. */
  parts: string[];
  /** What its scripts say. */
  text: string;
}

/** Null unless git would run one of that name in the Owner's checkout. */
export async function findHook(repository: Repository, name: string): Promise<Hook | null> {
  const path = await git(repository, ["rev-parse", "--git-path", "hooks"], { asOwner: true });
  const folder = resolve(repository.root, path);
  const file = join(folder, name);
  try {
    accessSync(file, constants.X_OK);
  } catch {
    return null;
  }
  // Husky's stubs call the scripts in the folder above.
  const home = basename(folder) === "_" ? dirname(folder) : folder;
  const scripts = [...new Set([file, join(home, name)])].filter(existsSync);
  return {
    folder,
    parts: [home, ...[home, ...scripts].map((each) => realpathSync(each))],
    text: scripts.map((each) => readFileSync(each).toString("utf8", 0, scriptBytes)).join("\n"),
  };
}

/** Hooks are taken from the Owner's checkout, and so are the agent's once its change to one is applied there. */
export async function refuseAlteredHooks(
  repository: Repository,
  { base, head }: { base: string; head: string },
  names: string[],
): Promise<void> {
  const hooks = (await Promise.all(names.map((name) => findHook(repository, name)))).flatMap(
    (hook) => hook ?? [],
  );
  if (hooks.length === 0) return;
  const isPart = (path: string) =>
    managerSettings.test(path) ||
    hooks.some(
      ({ parts, text }) =>
        parts.some((part) => isWithin(join(repository.root, path), part)) ||
        text.split(/[\s"'`;&|()]+/).some((word) => `/${word}`.endsWith(`/${path}`)),
    );
  const altered: string[] = [];
  for (const { path } of await changedFiles(repository, base, head)) {
    if (!isPart(path)) continue;
    const present = unlessMissing(() => readFileSync(join(repository.root, path)));
    if (present && !(await readBlob(repository, base, path))?.equals(present)) altered.push(path);
  }
  if (altered.length === 0) return;
  throw new AssayError(
    "hook_refused",
    `Nothing was pushed, because your git hooks would run the agent's version of ${someOf(altered.map(unmistakable))} with your rights.`,
    ["Publish from a checkout without the change, or ", nextStep("skip_hooks"), "."],
  );
}

/** How the change's checks ran. */
export interface HookSite {
  contract: Contract;
  openShell(): Promise<Shell>;
}

interface Staged {
  branch: string;
  parent: string;
  commit: string;
}

/**
 * Shows the pre-commit hook all from `parent` to `commit` as staged. Such a hook often runs the project's code, so it
 * runs as a check does, in a clean checkout. What it edits there is dropped.
 */
export async function runPreCommit(
  repository: Repository,
  staged: Staged,
  { contract, openShell }: HookSite,
): Promise<void> {
  const hook = await findHook(repository, "pre-commit");
  if (!hook) return;
  const shell = await openShell();
  const bench = { repository, contract, shell, signal: new AbortController().signal, onProgress() {} };
  const checkout = openCheckout(repository);
  try {
    const prepared = await checkout.prepare(bench, await planCheckout(bench, staged.commit));
    if (!prepared.ok) throw hookRefusal("the setup for your pre-commit hook failed", prepared.failure.output);
    const { root } = await checkout.slot();
    await stage(repository, root, staged, hook);
    const store = preCommitStore();
    const result = await shell.run({
      line: "git hook run pre-commit",
      cwd: root,
      env: { ...projectEnvironment(contract, root), ...(store && { PRE_COMMIT_HOME: store }) },
      writable: [root],
      readable: [...hook.parts, ...(store ? [store] : [])],
      ownerLines: [hook.text],
      timeoutMs,
    });
    const where = shell.sandboxed ? " in the sandbox" : "";
    if (!succeeded(result)) throw hookRefusal(`your pre-commit hook failed${where}`, result.output);
  } finally {
    checkout.close();
    await shell.close();
  }
}

/** Makes the git folder that a checkout has just been given look like the Owner's before a commit on `parent`. */
async function stage(
  { commonDir }: Repository,
  root: string,
  { branch, parent }: Staged,
  hook: Hook,
): Promise<void> {
  const place = { root, gitDir: join(root, ".git") };
  // Many a hook asks for the branch, and fails where there is none.
  await git(place, ["update-ref", `refs/heads/${branch}`, parent]);
  await git(place, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  // Filters cannot reach their stores and keys from the sandbox, and without them their files seem edited.
  appendFileSync(join(place.gitDir, "info/attributes"), "* -filter\n");
  const filtered = await gitList(place, ["diff-files", "-z", "--name-only", "--ignore-submodules=all"]);
  await mark(place, "--assume-unchanged", filtered);
  appendFileSync(
    join(place.gitDir, "config"),
    `[include]\npath = ${JSON.stringify(join(commonDir, "config"))}\n` +
      `[core]\nbare = false\nfsmonitor = false\nhooksPath = ${JSON.stringify(hook.folder)}\n`,
  );
}

/** Where the tool named pre-commit keeps what it has downloaded, which it could not fetch again in the sandbox. */
function preCommitStore(): string | null {
  const { PRE_COMMIT_HOME, XDG_CACHE_HOME } = process.env;
  const store = PRE_COMMIT_HOME || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "pre-commit");
  return existsSync(store) ? store : null;
}

export function hookRefusal(cause: string, output: string): AssayError {
  const reason = clipMiddle(mask(output).trim(), outputChars) || "It gave no reason.";
  return new AssayError("hook_refused", `Nothing was pushed, because ${cause}:\n${reason}`, [
    "Put that right and publish again, or ",
    nextStep("skip_hooks"),
    ".",
  ]);
}
