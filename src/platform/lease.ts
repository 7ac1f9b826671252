import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import {
  closeSync,
  fstatSync,
  ftruncateSync,
  futimesSync,
  openSync,
  readFileSync,
  readlinkSync,
  readSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { hostname, uptime } from "node:os";
import { dirname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import * as z from "zod";
import { AssayError } from "../protocol/errors.ts";
import { nextStep } from "../protocol/next-steps.ts";
import { explainWriteError } from "./disk.ts";
import { errnoOf, unlessMissing } from "./files.ts";
import { parseJson } from "./jsonl.ts";
import { endMarkedProcesses, markPrefix } from "./process-tree.ts";
import { makeFolder, repositoryGone } from "./repository.ts";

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
  isHeld(): boolean;
  /** Leaves alone a lease that has passed to another holder. */
  release(): void;
}

/** What this process wrote in a lease's file, which it keeps open so as to find it after a move. */
interface Claim {
  text: string;
  descriptor: number;
}

/** By file, until they are released. */
const claims = new Map<string, Claim>();

/** Throws if this process took the lease and has it no longer. Call it before each write that the lease guards. */
export function assertNotLost(file: string): void {
  const claim = claims.get(file);
  if (!claim || isInPlace(file, claim)) return;
  throw (
    repositoryGone(file) ??
    new AssayError(
      "lease_lost",
      `This process has stopped, because ${file} no longer names it: another has taken over, or the file was deleted.`,
      nextStep("see_run"),
    )
  );
}

/** The lease is still this process's, and its folder has been moved. */
export function hasMoved(file: string): boolean {
  const claim = claims.get(file);
  return claim !== undefined && !isInPlace(file, claim) && isIntact(claim);
}

function isInPlace(file: string, { text }: Claim): boolean {
  return unlessMissing(() => readFileSync(file, "utf8")) === text;
}

function isIntact({ text, descriptor }: Claim): boolean {
  const bytes = Buffer.alloc(Buffer.byteLength(text));
  readSync(descriptor, bytes, 0, bytes.length, 0);
  return bytes.toString() === text && fstatSync(descriptor).nlink > 0;
}

export function isLeased(file: string): boolean {
  const holder = readHolder(file);
  return holder !== null && isAlive(holder);
}

/** Null while a live process holds it. A dead holder's lease is taken at once, and its children are ended. */
export async function tryLease(file: string): Promise<Lease | null> {
  if (claims.has(file) || isLeased(file)) return null;
  // While the file still names the dead holder, so that another crash cannot lose track of them.
  await endOrphans(readHolder(file));
  const own = await claim(file).catch((error) => explainWriteError(error, dirname(file)));
  if (!own) return null;
  const heartbeat = setInterval(() => touch(own), heartbeatMs).unref();
  return {
    isHeld: () => isInPlace(file, own),
    release() {
      if (claims.get(file) !== own) return;
      claims.delete(file);
      clearInterval(heartbeat);
      try {
        if (isInPlace(file, own)) rmSync(file, { force: true });
        else if (isIntact(own)) ftruncateSync(own.descriptor);
      } finally {
        closeSync(own.descriptor);
      }
    },
  };
}

function touch(claim: Claim): void {
  try {
    if (isIntact(claim)) futimesSync(claim.descriptor, new Date(), new Date());
  } catch {
    // If missed beats cost the lease, the holder learns that before its next write.
  }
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
async function claim(file: string): Promise<Claim | null> {
  makeFolder(dirname(file));
  const { default: lockfile } = await import("proper-lockfile");
  // The lock only covers the moment between reading the holder and replacing it.
  const unlock = await lockfile.lock(file, {
    realpath: false,
    stale: 5000,
    retries: { retries: 400, factor: 1, minTimeout: 25 },
    onCompromised: () => {},
  });
  try {
    if (claims.has(file) || isLeased(file)) return null;
    const holder = { version: 1, pid: process.pid, started: startTime(process.pid), realm: ownRealm() };
    const text = JSON.stringify({ ...holder, token: randomUUID() });
    writeFileSync(file, text);
    const own = { text, descriptor: openSync(file, "r+") };
    claims.set(file, own);
    return own;
  } finally {
    await unlock();
  }
}

/** A live process with the holder's id may be a later one, whose children carry the same mark. */
async function endOrphans(holder: Holder | null): Promise<void> {
  if (holder && isOwnRealm(holder.realm) && startTime(holder.pid) === null)
    await endMarkedProcesses(markPrefix(holder.pid));
}

function readHolder(file: string): Holder | null {
  const text = unlessMissing(() => readFileSync(file, "utf8"));
  const holder = holderSchema.safeParse(parseJson(text ?? "")).data;
  return holder ? { ...holder, seenAt: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 } : null;
}

function isAlive({ pid, started, realm, seenAt }: Holder): boolean {
  if (!isOwnRealm(realm)) return Date.now() - seenAt < silenceMs;
  if (started !== null) return startTime(pid) === started;
  const bootedAt = Date.now() - uptime() * 1000;
  return seenAt > bootedAt && processExists(pid);
}

/** A lease that the first release left names the host. */
function isOwnRealm(realm: string): boolean {
  return realm === ownRealm() || realm === ownRealm(hostname());
}

/** Names the machine or container, within which process ids are unique. */
export function ownRealm(machine = machineName()): string {
  return `${machine} ${unlessMissing(() => readlinkSync("/proc/self/ns/pid")) ?? ""}`;
}

let knownMachine: string | undefined;

/** A laptop's host name follows its network, so the boot's id stands for it. Windows renames only on a restart. */
function machineName(): string {
  knownMachine ??= bootId() || hostname();
  return knownMachine;
}

function bootId(): string | null {
  try {
    return process.platform === "darwin"
      ? execFileSync("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"], {
          encoding: "utf8",
          stdio: "pipe",
        }).trim()
      : readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  } catch {
    return null;
  }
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
