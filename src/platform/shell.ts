import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { PassThrough, type Readable, type Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { mask } from "./masking.ts";
import { expandHome } from "./paths.ts";
import { endProcessTree, lifelineScript, markPrefix, treeVariable } from "./process-tree.ts";

/** Where a process runs, and what a sandbox grants it beyond the usual. */
export interface Launch {
  cwd: string;
  /** The whole environment. Start from `commandEnvironment`. */
  env: Record<string, string>;
  /** What it may write. These paths must exist. */
  writable: string[];
  /** What it may read although a sandbox would hide it. */
  readable?: string[];
  /** Commands that the Owner wrote. It may read what they name, so as to run them itself. */
  ownerLines?: string[];
  /** Each `host:port` that it may connect to. A loopback one is reached at that very address. */
  reach?: string[];
}

/** A command line from a project or an Executor. It gets no stdin. */
export interface Command extends Launch {
  line: string;
  timeoutMs: number;
  signal?: AbortSignal;
  /**
   * Set for a command that others are to run beside. Until it ends, those with the same `Launch` share its
   * loopback and see its processes, in a sandbox too.
   */
  background?: Watcher;
}

export interface Watcher {
  /** `pid` is as other commands see it. */
  onStart(pid: number): void;
  onOutput(chunk: Buffer): void;
}

/** A long-lived process with piped streams. */
export interface Program extends Launch {
  file: string;
  args: string[];
}

export interface Running {
  stdin: Writable;
  stdout: Readable;
  stderrTail(): string;
  /** Each `host:port` that a sandbox has kept it or its children from so far. */
  deniedHosts?(): string[];
  /** Resolves once the whole tree has ended. 127: there is no such program. Null: a signal ended it. */
  exited: Promise<number | null>;
  /** Ends the whole tree. */
  end(): Promise<void>;
}

export interface CommandResult {
  ended: "exited" | "timed_out" | "aborted";
  /** Null when a signal ended it. */
  exitCode: number | null;
  /** Both streams in order, without colours or granted values. Past the limit the middle is left out. */
  output: string;
  durationMs: number;
  /** Each `host:port` that a sandbox kept it from. */
  deniedHosts?: string[];
  /** A path that it failed to find, and that a sandbox hides. */
  hiddenPath?: string;
}

/** Runs commands. When `run` resolves, every process that the command started has ended. */
export interface Shell {
  /** The program that reads the command line, for prompts to name. */
  readonly name: string;
  readonly sandboxed: boolean;
  /** The addresses that the Owner has opened to all its commands. */
  readonly reach: string[];
  run(command: Command): Promise<CommandResult>;
  /** The program dies with Assay. */
  start(program: Program): Promise<Running>;
  /** Frees what the shell holds. End its commands and programs first. */
  close(): Promise<void>;
}

const outputLimitBytes = 1024 * 1024;
const stderrTailLength = 8000;
const drainMs = 500;
const onWindows = process.platform === "win32";
const posixShell = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";

/** Runs commands with the Owner's own rights. */
export const hostShell: Shell = {
  name: onWindows ? "cmd.exe" : posixShell,
  sandboxed: false,
  reach: [],
  run,
  start,
  close: async () => {},
};

/** The same shell, with more addresses open to whatever it runs. */
export function withReach(shell: Shell, addresses: string[]): Shell {
  const widen = <T extends Launch>(launch: T): T => ({
    ...launch,
    reach: [...addresses, ...(launch.reach ?? [])],
  });
  return {
    ...shell,
    reach: [...new Set([...shell.reach, ...addresses])],
    run: (command) => shell.run(widen(command)),
    start: (program) => shell.start(widen(program)),
  };
}

/** The same shell, in which whatever it runs can also read `paths`. They may start with `~/`. */
export function withRead(shell: Shell, paths: string[] = []): Shell {
  const widen = <T extends Launch>(launch: T): T => ({
    ...launch,
    readable: [...paths.map(expandHome), ...(launch.readable ?? [])],
  });
  return {
    ...shell,
    run: (command) => shell.run(widen(command)),
    start: (program) => shell.start(widen(program)),
  };
}

/** The same shell, in which whatever it runs can also run the Owner's `lines`. */
export function withOwnerLines(shell: Shell, lines: string[]): Shell {
  return {
    ...shell,
    run: (command) => shell.run({ ...command, ownerLines: lines }),
    start: (program) => shell.start({ ...program, ownerLines: lines }),
  };
}

function markedTree({ cwd, env }: Launch) {
  const mark = `${markPrefix(process.pid)}${randomUUID()}`;
  const options = {
    cwd,
    env: { ...env, [treeVariable]: mark },
    extendEnv: false,
    buffer: false,
    reject: false,
  };
  return { mark, options };
}

async function start(program: Program): Promise<Running> {
  const { file, args } = program;
  const { mark, options } = markedTree(program);
  const child = onWindows
    ? execa(file, args, options)
    : execa("/bin/sh", ["-c", lifelineScript, "sh", file, ...args], {
        ...options,
        detached: true,
        stdio: ["pipe", "pipe", "pipe", "pipe"],
      });
  const { pid, stdin, stdout, stderr } = child;
  let tail = pid === undefined ? `${file} could not start in ${program.cwd}.` : "";
  stderr.setEncoding("utf8").on("data", (text: string) => {
    tail = (tail + text).slice(-stderrTailLength);
  });
  // Writing to a program that has died is no error of Assay's: `exited` tells of it.
  stdin.on("error", () => {});

  const ending = new AbortController();
  child.once("exit", () => ending.abort());
  const exited = (async () => {
    if (pid === undefined) return 127;
    await once(ending.signal, "abort");
    await endProcessTree(child, mark);
    await Promise.race([child, delay(drainMs, null, { ref: false })]);
    return child.exitCode;
  })();
  return {
    stdin,
    stdout: stdout.pipe(new PassThrough()),
    stderrTail: () => mask(stripVTControlCharacters(tail)),
    exited,
    async end() {
      ending.abort();
      await exited;
    },
  };
}

async function run(command: Command): Promise<CommandResult> {
  const { line, cwd, signal } = command;
  if (signal?.aborted) return { ended: "aborted", exitCode: null, output: "", durationMs: 0 };
  const startedAt = performance.now();
  const { mark, options } = markedTree(command);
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
  command.background?.onStart(pid);
  for (const stream of [child.stdout, child.stderr]) {
    stream?.on("data", (chunk: Buffer) => {
      output.add(chunk);
      command.background?.onOutput(chunk);
    });
  }

  const ended = await firstEnd(command, new Promise((resolve) => child.once("exit", resolve)));
  const { exitCode } = child;
  const durationMs = Math.round(performance.now() - startedAt);

  await endProcessTree(child, mark);
  // A process that could not be found may still hold the pipes open.
  await Promise.race([child, delay(drainMs, null, { ref: false })]);
  for (const stream of child.stdio) stream?.destroy();
  return { ended, exitCode, output: output.text(), durationMs };
}

/** Which comes first: the command's exit, its deadline or its signal. */
export async function firstEnd(
  { timeoutMs, signal }: Command,
  exit: Promise<unknown>,
): Promise<CommandResult["ended"]> {
  if (signal?.aborted) return "aborted";
  const finished = new AbortController();
  return new Promise<CommandResult["ended"]>((resolve) => {
    const deadline = setTimeout(resolve, Math.min(timeoutMs, 2 ** 31 - 1), "timed_out");
    finished.signal.addEventListener("abort", () => clearTimeout(deadline));
    signal?.addEventListener("abort", () => resolve("aborted"), { signal: finished.signal });
    void exit.then(() => resolve("exited"));
  }).finally(() => finished.abort());
}

/** Gathers the `output` of a `CommandResult`. */
export function boundedOutput(): { add(chunk: Buffer): void; text(): string } {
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
      return mask(stripVTControlCharacters(Buffer.concat([...head, ...gap, ...tail]).toString()));
    },
  };
}
