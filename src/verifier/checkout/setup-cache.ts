import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod";
import { digest } from "../../platform/digest.ts";
import { unlessMissing } from "../../platform/files.ts";
import { parseJson } from "../../platform/jsonl.ts";
import { isLeased, withLease } from "../../platform/lease.ts";
import { decodeUtf8 } from "../../platform/text.ts";
import { installScripts } from "../change/manifests.ts";
import type { Workbench } from "../workbench.ts";
import type { Installed } from "./mirror.ts";
import type { Recipe } from "./recipe.ts";
import { readCached, remove, writeCached } from "./slot.ts";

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

const table = z.record(z.string(), z.string()).catch({});
const packageSchema = z.object({ scripts: table, dependencies: table, devDependencies: table });
const installRecordSchema = z.object({ dir_info: z.object({ editable: z.boolean().optional() }) });

const readsNoSources =
  /^(npx )?(husky( install)?|simple-git-hooks|lefthook install|only-allow \w+)( \|\| true)?$/;
const compiledModule = /\.(so|pyd|dylib|node)$/;

/** Whether setup built or copied the project's own code, so that its outputs would be stale for another tree. */
export function madeFromSources(checkout: string, manifests: string[], outputs: string[]): boolean {
  const packages = new Set([
    "package.json",
    ...manifests.filter((path) => basename(path) === "package.json"),
  ]);
  return (
    [...packages].some((path) => installsOwnCode(join(checkout, path))) ||
    outputs.some((path) => compiledModule.test(path) || holdsCopyOfFolder(join(checkout, path)))
  );
}

function installsOwnCode(manifest: string): boolean {
  const found = packageSchema.safeParse(readJson(manifest)).data;
  if (!found) return false;
  const { scripts, dependencies, devDependencies } = found;
  return (
    installScripts.some((hook) => scripts[hook] && !readsNoSources.test(scripts[hook])) ||
    Object.values({ ...dependencies, ...devDependencies }).some((range) => range.startsWith("file:"))
  );
}

/** Whether a virtualenv has a package that was installed from a folder, and not as editable. */
function holdsCopyOfFolder(virtualenv: string): boolean {
  const children = (folder: string) =>
    (unlessMissing(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
  if (!children(virtualenv).includes(join(virtualenv, "pyvenv.cfg"))) return false;
  return [join(virtualenv, "Lib"), ...children(join(virtualenv, "lib"))]
    .flatMap((library) => children(join(library, "site-packages")))
    .filter((folder) => folder.endsWith(".dist-info"))
    .some((folder) => {
      const record = installRecordSchema.safeParse(readJson(join(folder, "direct_url.json"))).data;
      return record !== undefined && !record.dir_info.editable;
    });
}

function readJson(file: string): unknown {
  return parseJson(unlessMissing(() => decodeUtf8(readFileSync(file))) ?? "");
}
