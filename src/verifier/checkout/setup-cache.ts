import { mkdirSync, readdirSync, renameSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { digest } from "../../platform/digest.ts";
import { isLeased, withLease } from "../../platform/lease.ts";
import type { Workbench } from "../workbench.ts";
import { readCached, remove, writeCached } from "./files.ts";
import type { Installed } from "./mirror.ts";
import type { Recipe } from "./recipe.ts";

const entrySchema = z.object({
  version: z.literal(1),
  id: z.string(),
  origin: z.string(),
  paths: z.array(z.string()),
});
const keptEntries = 6;

/** A pristine copy of what setup made. `id` differs each time that setup runs. */
export type StoredSetup = Installed & { id: string };

export interface SetupCache {
  find(): StoredSetup | null;
  /** Moves `paths` out of the checkout. What was made from the project's sources serves this tree only. */
  store(checkout: string, paths: string[], fromSources: boolean): StoredSetup;
}

/** Holds the recipe's part of the cache, so that two checkouts never run the same setup at once. */
export function withSetupCache<T>(
  { repository, signal }: Workbench,
  { setupKey, tree }: Recipe,
  work: (cache: SetupCache) => Promise<T>,
): Promise<T> {
  const home = join(repository.cacheDir, "setups");
  const shared = join(home, setupKey);
  const ofTree = join(home, `${setupKey}-${digest(tree, 12)}`);
  const cache: SetupCache = {
    find: () => readEntry(shared) ?? readEntry(ofTree),
    store(checkout, paths, fromSources) {
      const folder = fromSources ? ofTree : shared;
      const from = join(folder, "files");
      prune(home, setupKey);
      removeEntry(folder);
      for (const path of paths) {
        mkdirSync(dirname(join(from, path)), { recursive: true });
        renameSync(join(checkout, path), join(from, path));
      }
      // Written last: an entry without it is half done, and is never used.
      const entry = { version: 1, id: crypto.randomUUID(), origin: checkout, paths };
      writeCached(join(folder, "entry.json"), entry);
      return { ...entry, from };
    },
  };
  return withLease(`${shared}.lease`, () => work(cache), signal);
}

function readEntry(folder: string): StoredSetup | null {
  const entry = readCached(join(folder, "entry.json"), entrySchema);
  if (!entry) return null;
  utimesSync(folder, new Date(), new Date());
  return { ...entry, from: join(folder, "files") };
}

function removeEntry(folder: string): void {
  remove(join(folder, "entry.json"));
  remove(folder);
}

/** Drops the entries that were used longest ago, unless someone else holds them. */
function prune(home: string, heldKey: string): void {
  const usedAt = (name: string) => statSync(join(home, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const names = readdirSync(home).filter((name) => !name.includes("."));
  for (const name of names.sort((a, b) => usedAt(b) - usedAt(a)).slice(keptEntries)) {
    const [key] = name.split("-");
    if (key === heldKey || !isLeased(join(home, `${key}.lease`))) removeEntry(join(home, name));
  }
}
