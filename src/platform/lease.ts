import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import * as z from "zod";
import { errnoOf, unlessMissing } from "./errno.ts";
import { parseJson } from "./jsonl.ts";
import { endMarkedProcesses, markPrefix } from "./process-tree.ts";

const holderSchema = z.object({ version: z.literal(1), pid: z.number(), started: z.string().nullable() });
type Holder = z.infer<typeof holderSchema>;

/** Sole use of something, for as long as the holding process lives. It never expires under a slow holder. */
export interface Lease {
  release(): void;
}

export function isLeased(file: string): boolean {
  const holder = readHolder(file);
  return holder !== null && isAlive(holder);
}

/** Null while a live process holds it. A dead holder's lease is taken at once, and its children are ended. */
export async function tryLease(file: string): Promise<Lease | null> {
  if (isLeased(file)) return null;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const { default: lockfile } = await import("proper-lockfile");
  // The lock only covers the moment between reading the holder and replacing it.
  const unlock = await lockfile.lock(file, {
    realpath: false,
    stale: 5000,
    retries: { retries: 400, factor: 1, minTimeout: 25 },
    onCompromised: () => {},
  });
  const previous = readHolder(file);
  try {
    if (previous && isAlive(previous)) return null;
    writeFileSync(file, JSON.stringify({ version: 1, pid: process.pid, started: startTime(process.pid) }));
  } finally {
    await unlock();
  }
  if (previous && !exists(previous.pid)) await endMarkedProcesses(markPrefix(previous.pid));
  return { release: () => rmSync(file, { force: true }) };
}

/** Waits for the lease, and holds it during `work`. */
export async function withLease<T>(file: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  let lease = await tryLease(file);
  while (!lease) {
    await delay(50, null, { signal });
    lease = await tryLease(file);
  }
  try {
    return await work();
  } finally {
    lease.release();
  }
}

function readHolder(file: string): Holder | null {
  const text = unlessMissing(() => readFileSync(file, "utf8"));
  return holderSchema.safeParse(parseJson(text ?? "")).data ?? null;
}

function isAlive({ pid, started }: Holder): boolean {
  return exists(pid) && startTime(pid) === started;
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errnoOf(error) === "EPERM";
  }
}

/** Tells a process from a later one with the same id, and from its own zombie. Only Linux says. */
function startTime(pid: number): string | null {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? null : (fields[19] ?? null);
  } catch {
    return null;
  }
}
