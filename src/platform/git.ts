import { type ChildProcess, type ExecFileException, execFile } from "node:child_process";
import { AssayError, describeError } from "../protocol/errors.ts";
import { markPrefix, treeVariable } from "./process-tree.ts";

/** Where git runs. With `gitDir`, it never looks at the `.git` in the folder, which an Executor can write. */
export interface GitPlace {
  root: string;
  gitDir?: string;
  indexFile?: string;
}

interface GitOptions {
  input?: string | Uint8Array;
  env?: Record<string, string>;
  signal?: AbortSignal;
  /** Runs it as the Owner's own command would run: with their hooks, settings and language. */
  asOwner?: boolean;
}

export interface GitResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

const maxOutputBytes = 2 ** 29;

const running = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of running) child.kill();
});

/** Git for Windows knows this name too, and refuses `os.devNull`. */
export const gitNullFile = "/dev/null";

const quietSettings = [
  `core.hooksPath=${gitNullFile}`,
  "core.fsmonitor=false",
  "core.longpaths=true",
  "core.quotePath=false",
  "core.safecrlf=false",
  "core.splitIndex=false",
  "gc.auto=0",
  "maintenance.auto=false",
  "submodule.recurse=false",
];
export const quietFlags = quietSettings.flatMap((setting) => ["-c", setting]);

/** Set when Assay is called from a git hook, and they would point git at the wrong place. */
const locationVariable = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|NAMESPACE)$/;

function gitEnvironment({ root, gitDir, indexFile }: GitPlace): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !locationVariable.test(name))),
    GIT_OPTIONAL_LOCKS: "0",
    GIT_TERMINAL_PROMPT: "0",
    GIT_NO_REPLACE_OBJECTS: "1",
    LC_ALL: "C",
    ...(gitDir && { GIT_DIR: gitDir, GIT_WORK_TREE: root }),
    // One that outlives Assay must not go on writing in a worktree that the next process has taken over.
    ...(gitDir && { [treeVariable]: `${markPrefix(process.pid)}git` }),
    ...(indexFile && { GIT_INDEX_FILE: indexFile }),
  };
}

/** It is marked, so that a commit cannot arrive after the next process has settled what this one left. */
function ownersEnvironment(): NodeJS.ProcessEnv {
  const { LC_ALL, GIT_OPTIONAL_LOCKS, GIT_NO_REPLACE_OBJECTS } = process.env;
  return {
    LC_ALL,
    GIT_OPTIONAL_LOCKS,
    GIT_NO_REPLACE_OBJECTS,
    [treeVariable]: `${markPrefix(process.pid)}git`,
  };
}

/** Runs git with no hooks, for callers that read the exit code. */
export async function tryGit(place: GitPlace, args: string[], options: GitOptions = {}): Promise<GitResult> {
  options.signal?.throwIfAborted();
  const result = await spawnGit(place, args, options).catch((error: ExecFileException) => {
    options.signal?.throwIfAborted();
    const cause = error.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER" ? "too much output" : error.code;
    throw new AssayError(
      "git_unavailable",
      `git could not run in ${place.root} (${cause ?? error.signal}).`,
      "Check that the folder exists and that git 2.38 or later is on PATH.",
    );
  });
  options.signal?.throwIfAborted();
  return result;
}

/** Rejects when git gave no exit code. It goes without execa, which takes longer than a short git command does. */
function spawnGit(
  place: GitPlace,
  args: string[],
  { env, input, signal, asOwner }: GitOptions,
): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    const child = execFile(
      "git",
      asOwner ? args : [...quietFlags, ...args],
      {
        cwd: place.root,
        env: { ...gitEnvironment(place), ...(asOwner && ownersEnvironment()), ...env },
        encoding: "buffer",
        maxBuffer: maxOutputBytes,
        windowsHide: true,
      },
      (error, stdout, stderr) => {
        running.delete(child);
        signal?.removeEventListener("abort", end);
        const exitCode = error ? error.code : 0;
        if (typeof exitCode === "number") resolve({ exitCode, stdout, stderr: stderr.toString().trim() });
        else reject(error);
      },
    );
    // Unlike execFile's own `signal`, this waits until git has ended.
    const end = () => child.kill();
    signal?.addEventListener("abort", end);
    running.add(child);
    // git may end without reading it all.
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Runs git and returns its output untouched. */
export async function gitBytes(place: GitPlace, args: string[], options?: GitOptions): Promise<Buffer> {
  return outputOf(args, await tryGit(place, args, options));
}

/** Throws if the command failed. */
export function outputOf(args: string[], { exitCode, stdout, stderr }: GitResult): Buffer {
  if (exitCode === 0) return stdout;
  throw gitFailure(args[0], stderr);
}

/** Runs git and returns its output without the final newline. */
export async function git(place: GitPlace, args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(place, args, options)).toString().replace(/\n$/, "");
}

/** The submodules that a `.gitmodules` file lists, in its order. None when it is missing or broken. */
export async function submodulesIn(place: GitPlace, file: string): Promise<{ name: string; path: string }[]> {
  const query = ["config", "-z", "--no-includes", "--file", file, "--get-regexp", "^submodule\\..*\\.path$"];
  const entries = (await tryGit(place, query)).stdout
    .toString()
    .matchAll(/submodule\.([^\n\0]*)\.path\n([^\0]*)\0/g);
  return [...entries].map(([, name = "", path = ""]) => ({ name, path }));
}

/** Runs a git command that was given `-z`. */
export async function gitList(place: GitPlace, args: string[], options?: GitOptions): Promise<string[]> {
  return fieldsOf(await gitBytes(place, args, options));
}

export function fieldsOf(output: Buffer): string[] {
  return output.toString().split("\0").slice(0, -1);
}

/** Each remote's URL by its name, as the config spells it, before any `insteadOf`. */
export async function remoteUrls(place: GitPlace): Promise<Map<string, string>> {
  const { simpleGit } = await import("simple-git");
  const env = gitEnvironment(place);
  try {
    // simple-git refuses variables and settings that it was not told of, and these are the Owner's or ours.
    const client = simpleGit({
      baseDir: place.root,
      config: quietSettings,
      allowConfig: ["*"],
      allowEnvironment: Object.keys(env),
      unsafe: { allowUnsafeConfigEnvCount: true },
    }).env(env);
    const urls = new Map<string, string>();
    for (const { name } of await client.getRemotes())
      urls.set(name, (await client.getConfig(`remote.${name}.url`)).value?.trim() ?? "");
    return urls;
  } catch (error) {
    throw gitFailure("remote", describeError(error).trim());
  }
}

function gitFailure(command: string | undefined, reason: string): AssayError {
  return new AssayError("git_failed", `git ${command} failed: ${reason}`, "Put that right, then try again.");
}
