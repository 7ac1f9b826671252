import { randomUUID } from "node:crypto";
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import type * as z from "zod";
import { parentsOf, unlessMissing } from "../../platform/files.ts";
import { parseJson } from "../../platform/jsonl.ts";
import { tryLease } from "../../platform/lease.ts";
import type { Repository } from "../../platform/repository.ts";

/** A folder that is reused for checkouts, so that only what differs between two trees is written. */
export interface Slot {
  /** The checkout. */
  root: string;
  /** Assay's own records of it, which no command may write. */
  privateDir: string;
  /** For what one command writes outside the checkout. */
  scratchDir: string;
}

/** For caches that go by a file's content, from one mutant to the next of the same tree. */
export const mutantCache = ({ scratchDir }: Slot) => join(scratchDir, "cache");

/** Takes the first free slot, in whatever state its last user left it. */
export async function takeSlot(repository: Repository): Promise<Slot & { release(): void }> {
  for (let number = 0; ; number++) {
    const folder = join(repository.cacheDir, "slots", String(number));
    const lease = await tryLease(join(folder, "lease"));
    if (!lease) continue;
    try {
      // Runners report real paths.
      const real = realpathSync(folder);
      const privateDir = join(real, "private");
      mkdirSync(privateDir, { recursive: true });
      const release = () => lease.release();
      return { root: join(real, "checkout"), privateDir, scratchDir: join(real, "scratch"), release };
    } catch (error) {
      lease.release();
      throw error;
    }
  }
}

const sliceMs = 5;

/** Removes anything, read-only folders too, and follows no link. */
export function remove(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    unlock(path);
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** As `remove`, for what may be a large tree: the host gets its turns meanwhile. */
export async function removeTree(path: string, pace = pacer()): Promise<void> {
  await pace();
  if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    ensureFolder(path);
    for (const name of readdirSync(path)) await removeTree(join(path, name), pace);
  }
  remove(path);
}

/** Synchronous file work is the quickest. Awaiting this between its steps lets the host run every few milliseconds. */
export function pacer(): () => Promise<void> {
  let resumedAt = performance.now();
  return async () => {
    if (performance.now() - resumedAt < sliceMs) return;
    await breathe();
    resumedAt = performance.now();
  };
}

function unlock(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  chmodSync(path, 0o755);
  for (const name of readdirSync(path)) unlock(join(path, name));
}

/** Makes `path` a real folder that can be read and written, whatever is there now. */
export function ensureFolder(path: string): void {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (!found?.isDirectory()) {
    if (found) remove(path);
    mkdirSync(path, { recursive: true });
  } else if ((found.mode & 0o700) !== 0o700) {
    chmodSync(path, 0o755);
  }
}

/** Makes the folders above `path` real ones, so that no link leads a write out of `root`. */
export function ensureParents(root: string, path: string): void {
  for (const parent of parentsOf(path)) ensureFolder(join(root, parent));
}

/** The top paths under `root` that are none of `known` and hold none. Unlocks the folders on its way. */
export function strayPaths(root: string, known: string[]): string[] {
  const leaves = new Set(known);
  const folders = new Set<string>();
  for (const path of known) {
    if (folders.has(path.slice(0, path.lastIndexOf("/") + 1))) continue;
    for (const parent of parentsOf(path)) folders.add(`${parent}/`);
  }
  const visit = (prefix: string): string[] => {
    ensureFolder(join(root, prefix, "."));
    return readdirSync(join(root, prefix), { withFileTypes: true }).flatMap((entry) => {
      const path = prefix + entry.name;
      if (leaves.has(path)) return [];
      return entry.isDirectory() && folders.has(`${path}/`) ? visit(`${path}/`) : [path];
    });
  };
  return visit("");
}

/** Null for a cache entry that is missing, torn or from another version. */
export function readCached<T>(file: string, schema: z.ZodType<T>): T | null {
  const text = unlessMissing(() => readFileSync(file, "utf8"));
  return schema.safeParse(parseJson(text ?? "")).data ?? null;
}

export function writeCached(file: string, value: unknown): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const draft = `${file}.${randomUUID()}`;
  writeFileSync(draft, JSON.stringify(value), { mode: 0o600 });
  renameSync(draft, file);
}
