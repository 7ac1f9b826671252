import { mkdirSync, readFileSync, readlinkSync, rmSync, statSync, utimes, writeFileSync } from "node:fs";
import { hostname, uptime } from "node:os";
import { dirname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import * as z from "zod";
import { explainWriteError } from "./disk.ts";
import { errnoOf, unlessMissing } from "./errno.ts";
import { parseJson } from "./jsonl.ts";
import { endMarkedProcesses, markPrefix } from "./process-tree.ts";

const holderSchema = z.object({
  version: z.literal(1),
  pid: z.number(),
  started: z.string().nullable(),
  /** The machine or container in which `pid` means something. */
  realm: z.string(),
});
type Holder = z.infer<typeof holderSchema> & { seenAt: number };

/** A holder in another realm cannot be looked up, so it shows that it lives by touching the file. */
const heartbeatMs = 5000;
const silenceMs = 30_000;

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
  // While the file still names the dead holder, so that another crash cannot lose track of them.
  await endOrphans(readHolder(file));
  if (!(await claim(file).catch((error) => explainWriteError(error, dirname(file))))) return null;
  const heartbeat = setInterval(() => utimes(file, new Date(), new Date(), () => {}), heartbeatMs).unref();
  return {
    release() {
      clearInterval(heartbeat);
      rmSync(file, { force: true });
    },
  };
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

/** Holds the lease during `work`. Null when a live process has it. */
export async function unlessLeased<T>(file: string, work: () => T | Promise<T>): Promise<T | null> {
  const lease = await tryLease(file);
  try {
    return lease && (await work());
  } finally {
    lease?.release();
  }
}

/** Writes this process in as the holder, unless another was quicker. */
async function claim(file: string): Promise<boolean> {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const { default: lockfile } = await import("proper-lockfile");
  // The lock only covers the moment between reading the holder and replacing it.
  const unlock = await lockfile.lock(file, {
    realpath: false,
    stale: 5000,
    retries: { retries: 400, factor: 1, minTimeout: 25 },
    onCompromised: () => {},
  });
  try {
    if (isLeased(file)) return false;
    const holder = { version: 1, pid: process.pid, started: startTime(process.pid), realm: ownRealm() };
    writeFileSync(file, JSON.stringify(holder));
    return true;
  } finally {
    await unlock();
  }
}

/** A live process with the holder's id may be a later one, whose children carry the same mark. */
async function endOrphans(holder: Holder | null): Promise<void> {
  if (holder?.realm === ownRealm() && startTime(holder.pid) === null)
    await endMarkedProcesses(markPrefix(holder.pid));
}

function readHolder(file: string): Holder | null {
  const text = unlessMissing(() => readFileSync(file, "utf8"));
  const holder = holderSchema.safeParse(parseJson(text ?? "")).data;
  return holder ? { ...holder, seenAt: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 } : null;
}

function isAlive({ pid, started, realm, seenAt }: Holder): boolean {
  if (realm !== ownRealm()) return Date.now() - seenAt < silenceMs;
  if (started !== null) return startTime(pid) === started;
  const bootedAt = Date.now() - uptime() * 1000;
  return seenAt > bootedAt && processExists(pid);
}

/** Names the machine or container, within which process ids are unique. */
export function ownRealm(): string {
  return `${hostname()} ${unlessMissing(() => readlinkSync("/proc/self/ns/pid")) ?? ""}`;
}

export function processExists(pid: number): boolean {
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
