import { randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import {
  boundedOutput,
  type Command,
  type CommandResult,
  type Launch,
  type Shell,
} from "../platform/shell.ts";
import { outputPath, saveOutput } from "./outputs.ts";

/** Long enough to see most servers listen, or fail to. */
const firstLookMs = 1000;
/** Little of it is kept, but passing it on would occupy a processor for the whole turn. */
const maxOutputMegabytes = 32;

export function endingOf({ timeoutMs }: Command, { ended, exitCode }: CommandResult): string {
  return {
    exited: exitCode === null ? "ended by a signal" : `exit code ${exitCode}`,
    timed_out: `timed out after ${timeoutMs / 1000} s`,
    aborted: "stopped before it finished",
  }[ended];
}

/** Where a command is confined, with what it is granted. */
export interface Sandbox {
  shell: Shell;
  launch: Launch;
}

/** A command that outlives the call which started it. */
class Job {
  readonly #id = randomBytes(4).toString("hex");
  readonly #output = boundedOutput();
  readonly #stop = new AbortController();
  readonly #command: Command;
  readonly #sessionDir: string;
  #result: CommandResult | undefined;
  #stoppedFor: string | undefined;
  #outputBytes = 0;

  /** What `read` takes for its output. */
  readonly path = outputPath(this.#id);
  readonly startedAt = Date.now();
  pid: number | undefined;
  /** Settles when no process of it is left. */
  done: Promise<void> = Promise.resolve();

  constructor(command: Command, sessionDir: string) {
    this.#command = command;
    this.#sessionDir = sessionDir;
  }

  /** Resolves once it has run for a moment, or has ended. */
  async start(shell: Shell): Promise<void> {
    const signal = AbortSignal.any([this.#stop.signal, this.#command.signal ?? []].flat());
    await new Promise((resolve, reject) => {
      const onStart = (pid: number) => {
        this.pid = pid;
        void delay(firstLookMs, null, { ref: false }).then(resolve);
      };
      const background = { onStart, onOutput: (chunk: Buffer) => this.#take(chunk) };
      this.done = shell.run({ ...this.#command, signal, background }).then((result) => {
        this.#result = result;
      });
      this.done.then(resolve, reject);
    });
  }

  #take(chunk: Buffer): void {
    this.#output.add(chunk);
    this.#outputBytes += chunk.length;
    if (this.#outputBytes > maxOutputMegabytes * 2 ** 20) {
      this.stop(`stopped, because it printed over ${maxOutputMegabytes} MB; make it quieter`);
    }
  }

  stop(why: string): void {
    this.#stoppedFor ??= why;
    this.#stop.abort();
  }

  isRunning(): boolean {
    return !this.#result;
  }

  hasSucceeded(): boolean {
    return this.#result?.ended === "exited" && this.#result.exitCode === 0;
  }

  output(): string {
    return this.#result?.output ?? this.#output.text();
  }

  status(): string {
    if (!this.#result) return "still running";
    return (this.#result.ended === "aborted" && this.#stoppedFor) || endingOf(this.#command, this.#result);
  }

  /** Brings the file behind `path` up to date. */
  save(): Promise<void> {
    const text = `${this.output().trimEnd()}\n[${this.status()}]`.replace(/^\n/, "");
    return saveOutput(text, this.#id, this.#sessionDir, new Date(this.startedAt));
  }
}

/** The background commands of one turn. */
export class Background {
  readonly #jobs: Job[] = [];
  /** The model has last heard that these are running. */
  #believedRunning: Job[] = [];
  #sandbox: Sandbox | null = null;
  readonly #sessionDir: string;

  constructor(sessionDir: string) {
    this.#sessionDir = sessionDir;
  }

  async start(shell: Shell, command: Command): Promise<Job> {
    const job = new Job(command, this.#sessionDir);
    const { cwd, env, writable } = command;
    if (shell.sandboxed) this.#sandbox = { shell, launch: { cwd, env, writable } };
    await job.start(shell);
    this.#jobs.push(job);
    if (job.isRunning()) this.#believedRunning.push(job);
    return job;
  }

  find(path: string): Job | undefined {
    return this.#jobs.find((job) => job.path === path);
  }

  /** The oldest first. */
  running(): Job[] {
    return this.#jobs.filter((job) => job.isRunning());
  }

  /** Null unless a command is running in one. */
  sandbox(): Sandbox | null {
    return this.running().length > 0 ? this.#sandbox : null;
  }

  /** Gives each only once. */
  newlyEnded(): Job[] {
    const ended = this.#believedRunning.filter((job) => !job.isRunning());
    this.#believedRunning = this.running();
    return ended;
  }

  /** Leaves no process. A later turn can still read the outputs, unless the disk refuses them. */
  async end(why = "ended with the turn"): Promise<void> {
    for (const job of this.#jobs) job.stop(why);
    await Promise.allSettled(this.#jobs.map((job) => job.done.then(() => job.save())));
  }
}
