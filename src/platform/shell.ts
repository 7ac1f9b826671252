import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { endProcessTree, lifelineScript, markPrefix, treeVariable } from "./process-tree.ts";

/** A command line from a project or an Executor. It gets no stdin. */
export interface Command {
  line: string;
  cwd: string;
  /** The whole environment. Start from `commandEnvironment`. */
  env: Record<string, string>;
  timeoutMs: number;
  /** The folders that a sandbox lets it write. */
  writable: string[];
  signal?: AbortSignal;
}

export interface CommandResult {
  ended: "exited" | "timed_out" | "aborted";
  /** Null when a signal ended it. */
  exitCode: number | null;
  /** Both streams in order, without colours. Past the limit the middle is left out. */
  output: string;
  durationMs: number;
}

/** Runs commands. When `run` resolves, every process that the command started has ended. */
export interface Shell {
  /** The program that reads the command line, for prompts to name. */
  readonly name: string;
  readonly sandboxed: boolean;
  run(command: Command): Promise<CommandResult>;
}

const outputLimitBytes = 1024 * 1024;
const drainMs = 500;
const onWindows = process.platform === "win32";
const posixShell = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";

/** Runs commands with the Owner's own rights. */
export const hostShell: Shell = { name: onWindows ? "cmd.exe" : posixShell, sandboxed: false, run };

async function run({ line, cwd, env, timeoutMs, signal }: Command): Promise<CommandResult> {
  if (signal?.aborted) return { ended: "aborted", exitCode: null, output: "", durationMs: 0 };
  const startedAt = performance.now();
  const mark = `${markPrefix(process.pid)}${randomUUID()}`;
  const options = {
    cwd,
    env: { ...env, [treeVariable]: mark },
    extendEnv: false,
    buffer: false,
    reject: false,
  };
  const child = onWindows
    ? execa(line, { ...options, shell: true, stdin: "ignore" })
    : execa("/bin/sh", ["-c", `exec 2>&1; ${lifelineScript}`, "sh", posixShell, "-c", line], {
        ...options,
        detached: true,
        stdio: ["ignore", "pipe", "pipe", "pipe"],
      });
  const { pid } = child;
  if (pid === undefined) {
    return {
      ended: "exited",
      exitCode: 127,
      output: `The command could not start in ${cwd}.`,
      durationMs: 0,
    };
  }

  const output = boundedOutput();
  child.stdout?.on("data", output.add);
  child.stderr?.on("data", output.add);

  const finished = new AbortController();
  const ended = await new Promise<CommandResult["ended"]>((resolve) => {
    const deadline = setTimeout(resolve, Math.min(timeoutMs, 2 ** 31 - 1), "timed_out");
    finished.signal.addEventListener("abort", () => clearTimeout(deadline));
    signal?.addEventListener("abort", () => resolve("aborted"), { signal: finished.signal });
    child.once("exit", () => resolve("exited"));
  });
  finished.abort();
  const { exitCode } = child;
  const durationMs = Math.round(performance.now() - startedAt);

  await endProcessTree(pid, mark);
  // A process that could not be found may still hold the pipes open.
  await Promise.race([child, delay(drainMs, null, { ref: false })]);
  for (const stream of child.stdio) stream?.destroy();
  return { ended, exitCode, output: stripVTControlCharacters(output.text()), durationMs };
}

function boundedOutput(): { add(chunk: Buffer): void; text(): string } {
  const half = outputLimitBytes / 2;
  const head: Buffer[] = [];
  const tail: Buffer[] = [];
  let headBytes = 0;
  let tailBytes = 0;
  let droppedBytes = 0;
  return {
    add(chunk) {
      if (headBytes < half) {
        head.push(chunk);
        headBytes += chunk.length;
        return;
      }
      tail.push(chunk);
      tailBytes += chunk.length;
      while (tailBytes > half && tail.length > 1) {
        const dropped = tail.shift()?.length ?? 0;
        tailBytes -= dropped;
        droppedBytes += dropped;
      }
    },
    text() {
      const gap = droppedBytes > 0 ? [Buffer.from(`\n[… ${droppedBytes} bytes left out …]\n`)] : [];
      return Buffer.concat([...head, ...gap, ...tail]).toString();
    },
  };
}
