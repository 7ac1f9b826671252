import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { scratchFolder } from "../../test/support/scratch.ts";

export interface Command {
  file: string;
  args: string[];
  env?: Record<string, string>;
}

export interface Measured {
  startedAt: number;
  ms: number;
  stdout: string;
  /** The peak resident size of the command's own process. Only Linux tells; elsewhere it is NaN. */
  processMb: number;
  /** The largest sum over the process and its descendants that a sample saw. Shared pages count for each. */
  treeMb: number;
}

const sampleEveryMs = 100;
const home = scratchFolder("home");

export const node = (...args: string[]): Command => ({ file: process.execPath, args });
export const assay = (...words: string[]) => node(process.env.ASSAY_TEST_CLI ?? "", ...words);
export const scripted = (baseUrl: string) => ["--model", "openai-compatible/scripted", "--base-url", baseUrl];

/**
 * Runs a command to a successful end, in a bare environment. A variable such as NODE_EXTRA_CA_CERTS can double
 * the time of `node -e 0`, which would flatter every ratio.
 */
export async function measure(cwd: string, { file, args, env }: Command): Promise<Measured> {
  const { PATH, SystemRoot } = process.env;
  const startedAt = performance.now();
  const child = spawn(file, args, {
    cwd,
    env: { PATH, SystemRoot, HOME: home, ASSAY_HOME: process.env.ASSAY_HOME, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const)
    child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  const unknown = process.platform === "linux" ? 0 : Number.NaN;
  const peaks = { processMb: unknown, treeMb: unknown };
  const sampler = setInterval(() => {
    const pid = String(child.pid);
    const treeMb = treeOf(pid).reduce((sum, each) => sum + megabytes(each, "VmRSS"), 0);
    peaks.processMb = Math.max(peaks.processMb, megabytes(pid, "VmHWM"));
    peaks.treeMb = Math.max(peaks.treeMb, treeMb);
  }, sampleEveryMs);
  const [exitCode] = await once(child, "close").finally(() => clearInterval(sampler));
  const ms = performance.now() - startedAt;
  if (exitCode === 0) return { startedAt, ms, stdout: output.stdout, ...peaks };
  const said = (output.stderr + output.stdout).slice(-3000);
  throw new Error(`${[file, ...args].join(" ")} ended with ${exitCode}:\n${said}`);
}

function treeOf(pid: string): string[] {
  const threads = unlessGone(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  const children = threads.flatMap(
    (thread) => procText(`${pid}/task/${thread}/children`).match(/\d+/g) ?? [],
  );
  return [pid, ...children.flatMap(treeOf)];
}

function megabytes(pid: string, field: string): number {
  return Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(procText(`${pid}/status`))?.[1] ?? 0) / 1024;
}

function procText(path: string): string {
  return unlessGone(() => readFileSync(`/proc/${path}`, "utf8")) ?? "";
}

function unlessGone<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}
