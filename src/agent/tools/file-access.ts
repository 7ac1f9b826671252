import { mkdir, readFile } from "node:fs/promises";
import { dirname, relative } from "node:path";
import { draftName, replaceFile } from "../../platform/files.ts";
import { type GitResult, quietFlags, tryGit } from "../../platform/git.ts";
import { realPath } from "../../platform/paths.ts";
import { findProgram } from "../../platform/sandbox/programs.ts";
import type { Sandbox } from "../background.ts";
import { ToolError, type Workspace } from "../workspace.ts";

/** How the file tools touch the worktree. A `file` is a path that `locate` gave. */
export interface FileAccess {
  read(file: string): Promise<Buffer>;
  /** Makes its folders too. */
  replace(file: string, text: string): Promise<void>;
  /** Rejects once `signal` is aborted. */
  git(gitDir: string, args: string[], signal: AbortSignal): Promise<GitResult>;
}

/**
 * A background command can put a link into a path after `locate` has found none there. So while one runs in a
 * sandbox the files are touched from such a sandbox too, where a link leads only to what the command has anyway.
 * Call this before `locate`, since the command may end in between.
 */
export function fileAccess({ worktree, background, signal }: Workspace): FileAccess {
  const sandbox = background.sandbox();
  return sandbox ? confinedAccess(sandbox, worktree, signal) : directAccess(worktree);
}

export function directAccess(root: string): FileAccess {
  return {
    read: (file) => readFile(file),
    async replace(file, text) {
      await mkdir(dirname(file), { recursive: true });
      replaceFile(file, text);
    },
    git: (gitDir, args, signal) => tryGit({ root, gitDir }, args, { signal }),
  };
}

/** A file may have become a pipe, or a device without an end. */
const deadlineMs = 60_000;
const maxOutputBytes = 2 ** 28;

/** As `replaceFile`. It counts the bytes, because the input also ends when Assay dies. */
const replaceScript = `set -e
file=$1 draft=\${1%/*}/${draftName}
[ ! -e "$file" ] || [ -w "$file" ] || { echo "$file: Permission denied" >&2; exit 1; }
command -p mkdir -p "\${file%/*}"
trap 'command -p rm -f "$draft"' EXIT
command -p rm -f "$draft"
[ ! -e "$file" ] || command -p cp -p "$file" "$draft"
command -p cat >"$draft"
[ $(command -p wc -c <"$draft") -eq "$2" ]
command -p mv -f "$draft" "$file"`;

function confinedAccess(sandbox: Sandbox, worktree: string, turn: AbortSignal): FileAccess {
  async function runScript(script: string, file: string, input = ""): Promise<Buffer> {
    const path = `./${relative(realPath(worktree), file)}`;
    const args = ["-c", script, "sh", path, String(Buffer.byteLength(input))];
    const signal = AbortSignal.any([turn, AbortSignal.timeout(deadlineMs)]);
    const { exitCode, stdout, stderr } = await runIn(sandbox, { file: "/bin/sh", args, input, signal });
    if (exitCode !== 0) throw new ToolError(stderr || `${path} could not be used. Try again.`);
    return stdout;
  }
  return {
    read: (file) => runScript('command -p cat "$1"', file),
    replace: async (file, text) => void (await runScript(replaceScript, file, text)),
    git: (gitDir, args, signal) =>
      runIn(sandbox, {
        file: findProgram("git") ?? "git",
        args: [...quietFlags, `--git-dir=${gitDir}`, "--work-tree=.", ...args],
        readable: [gitDir],
        signal,
      }),
  };
}

interface Call {
  file: string;
  /** A sandbox may show what an absolute path among them names, so none that a model wrote may be one. */
  args: string[];
  readable?: string[];
  input?: string;
  signal: AbortSignal;
}

async function runIn({ shell, launch }: Sandbox, { input, signal, ...program }: Call): Promise<GitResult> {
  const running = await shell.start({ ...launch, ...program, env: { ...launch.env, LC_ALL: "C" } });
  const end = () => void running.end();
  signal.addEventListener("abort", end);
  if (signal.aborted) end();
  running.stdin.end(input);
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of running.stdout) {
    bytes += chunk.length;
    if (bytes > maxOutputBytes) end();
    else chunks.push(chunk);
  }
  const exitCode = await running.exited;
  signal.removeEventListener("abort", end);
  if (exitCode === null || bytes > maxOutputBytes) throw new ToolError("Stopped before it finished.");
  return { exitCode, stdout: Buffer.concat(chunks), stderr: running.stderrTail().trim() };
}
