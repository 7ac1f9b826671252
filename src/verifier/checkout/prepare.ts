import { copyFileSync, lstatSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import * as z from "zod";
import { errnoOf } from "../../platform/files.ts";
import type { Repository } from "../../platform/repository.ts";
import { AssayError, describeError } from "../../protocol/errors.ts";
import type { Workbench } from "../workbench.ts";
import { incrementalOutputs } from "./compiled.ts";
import { fingerprint, type Listings, mirror, type Stamps } from "./mirror.ts";
import { provideManagers } from "./package-managers.ts";
import { forgetBuilds } from "./python-builds.ts";
import type { Recipe } from "./recipe.ts";
import { holdsOldBuild, type SetupCache, type StoredSetup, withSetupCache } from "./setup-cache.ts";
import { ensureParents, readCached, remove, removeTree, type Slot, takeSlot, writeCached } from "./slot.ts";
import { runSteps, type StepFailure } from "./steps.ts";
import { cleanCheckout, type Layout, layoutReader, untrackedPaths, writeTracked } from "./tree.ts";

const stampsSchema = z.object({ setup: z.string(), stamps: z.array(z.tuple([z.string(), z.string()])) });
const machineFaults = ["ENOSPC", "EDQUOT", "EROFS", "EACCES", "EPERM", "EBUSY"];

interface Ready {
  ok: true;
  /** The top paths that came from setup or were copied from the Owner. */
  paths: string[];
  /** What a mutant must run, for the tests to see it in what setup builds from the sources. */
  rebuild?: string[];
  /** Where setup has installed a copy of each file that a mutant replaces. */
  copies?: Map<string, string[]>;
}
type Prepared = Ready | { ok: false; failure: StepFailure };

/** One slot that moves from tree to tree, writing only what differs. */
export interface WarmCheckout {
  /** Taken on first use, and held until `close`. */
  slot(): Promise<Slot>;
  /** Leaves in the slot the recipe's tree, its setup and the copied files, and nothing else. */
  prepare(bench: Workbench, recipe: Recipe): Promise<Prepared>;
  /** The same, before `paths` are replaced. After a mutant of the same recipe, it keeps what cannot be stale. */
  prepareMutant(
    bench: Workbench,
    recipe: Recipe,
    mutant: { paths: string[]; cwd: string },
  ): Promise<Prepared>;
  /** Takes back what was done since `prepare`, outside the paths that it installed. */
  clear(): Promise<void>;
  close(): void;
}

export function openCheckout(repository: Repository): WarmCheckout {
  const layoutOf = layoutReader({ root: repository.root, gitDir: repository.commonDir });
  let held: Awaited<ReturnType<typeof takeSlot>> | undefined;
  let last: { layout: Layout; installed: string[]; layers: StoredSetup[] } | undefined;
  let lastMutant: { recipe: Recipe; paths: string[] } | undefined;
  const stamps: Job["stamps"] = new Map();
  const listings: Job["listings"] = new Map();

  async function slot(): Promise<Slot> {
    held ??= await takeSlot(repository);
    return held;
  }

  async function prepare(bench: Workbench, recipe: Recipe, spared?: string[]): Promise<Prepared> {
    const mutated = lastMutant?.paths ?? [];
    last = lastMutant = undefined;
    try {
      forgetBytecode(await slot(), mutated);
      const job = {
        bench,
        slot: await slot(),
        recipe,
        layout: await layoutOf(recipe.commit),
        stamps,
        listings,
        spared,
      };
      const lay = async (layers: StoredSetup[] | StepFailure): Promise<Prepared> => {
        if (!Array.isArray(layers)) return { ok: false, failure: layers };
        last = { layout: job.layout, installed: await restore(job, layers), layers };
        return { ok: true, paths: last.installed };
      };
      if (recipe.setup.length + recipe.managers.length === 0) return await lay([]);
      return await withSetupCache(bench, recipe, async (cache) =>
        lay(cache.find() ?? (await rebuild(job, cache)) ?? (await install(job, cache))),
      );
    } catch (error) {
      bench.signal.throwIfAborted();
      if (!(error instanceof AssayError) && !machineFaults.includes(errnoOf(error) ?? "")) throw error;
      const result = {
        ended: "exited",
        exitCode: null,
        output: describeError(error),
        durationMs: 0,
      } as const;
      return { ok: false, failure: { ...result, stage: "checkout", command: "git checkout" } };
    }
  }

  const prepareMutant: WarmCheckout["prepareMutant"] = async (bench, recipe, { paths, cwd }) => {
    const place = await slot();
    const isWarm = lastMutant?.recipe === recipe;
    if (!isWarm) await removeTree(place.scratchDir);
    const prepared = await prepare(bench, recipe, isWarm ? incrementalOutputs(place, cwd) : undefined);
    if (!prepared.ok || !last) return prepared;
    const { layers } = last;
    const installed = holdsOldBuild(layers, recipe)
      ? layers.flatMap(({ id }) => [...(stamps.get(id)?.keys() ?? [])])
      : [];
    const copies = new Map(paths.map((path) => [path, copiesOf(place.root, path, installed)]));
    lastMutant = { recipe, paths: [...paths, ...[...copies.values()].flat()] };
    forgetBytecode(place, lastMutant.paths);
    if (paths.some((path) => /\.(java|kt)$/.test(path))) forgetClasses(place, prepared.paths);
    const rebuild = layers.flatMap((layer) => (layer.rebuild?.makesFiles ? layer.rebuild.lines : []));
    return { ...prepared, rebuild, copies };
  };

  async function clear(): Promise<void> {
    lastMutant = undefined;
    if (held && last) await cleanCheckout(held, last.layout, last.installed);
  }

  return { slot, prepare, prepareMutant, clear, close: () => held?.release() };
}

/** Python takes its compiled file for that of any source with the same size and second. */
function forgetBytecode({ root }: Slot, paths: string[]): void {
  for (const path of paths.filter((each) => each.endsWith(".py"))) {
    ensureParents(root, path);
    remove(join(root, posix.dirname(path), "__pycache__"));
  }
}

/** Maven can take the classes that setup compiled for up to date, and they hold copies of each other's constants. */
function forgetClasses({ root }: Slot, installed: string[]): void {
  for (const target of installed.filter((path) => posix.basename(path) === "target"))
    for (const path of [`${target}/classes`, `${target}/test-classes`]) {
      ensureParents(root, path);
      remove(join(root, path));
    }
}

/** Those of `installed` that have the name and the bytes of the file at `path`. */
function copiesOf(root: string, path: string, installed: string[]): string[] {
  const read = (file: string) =>
    lstatSync(join(root, file), { throwIfNoEntry: false })?.isFile()
      ? readFileSync(join(root, file))
      : undefined;
  const namesakes = installed.filter((file) => file.endsWith(`/${posix.basename(path)}`));
  const bytes = namesakes.length > 0 ? read(path) : undefined;
  return bytes?.length ? namesakes.filter((file) => read(file)?.equals(bytes)) : [];
}

interface Job {
  bench: Workbench;
  slot: Slot;
  recipe: Recipe;
  layout: Layout;
  /** By setup, as this checkout last left them. */
  stamps: Map<string, Stamps>;
  /** By setup too. They last only from one mutant to the next. */
  listings: Map<string, Listings>;
  /** Between two mutants: the top paths that stay. So does the bytecode of installed Python packages. */
  spared?: string[];
}

async function install(job: Job, cache: SetupCache): Promise<StoredSetup[] | StepFailure> {
  const { bench, slot, recipe, layout } = job;
  await restore({ ...job, spared: undefined }, []);
  forgetBuilds(slot.root, layout);
  const failure =
    (await provideManagers(bench, slot, recipe.managers)) ??
    (await runSteps(bench, slot, "setup", recipe.setup));
  return failure ?? cache.store(slot.root, untrackedPaths(slot, layout, recipe.copied));
}

/**
 * Runs the project's own install scripts over the dependencies of another tree. Null where that may not give
 * what an install would: a script fails, writes among the dependencies, or builds where the install did not.
 */
async function rebuild(job: Job, cache: SetupCache): Promise<StoredSetup[] | null> {
  const { bench, slot, recipe, layout } = job;
  const dependencies = cache.findDependencies();
  if (!dependencies?.rebuild) return null;
  const kept = await restore({ ...job, spared: undefined }, [dependencies]);
  const before = await fingerprint(slot.root, dependencies.paths);
  if (await runSteps(bench, slot, "setup", dependencies.rebuild.lines)) return null;
  const built = untrackedPaths(slot, layout, [...kept, ...recipe.copied]);
  if (built.length > 0 !== dependencies.rebuild.makesFiles) return null;
  if (before !== (await fingerprint(slot.root, dependencies.paths))) return null;
  return [dependencies, cache.storeBuilt(slot.root, built, dependencies)];
}

/** Leaves the tree, the layers and the copied files, and gives the paths of the last two. */
async function restore(job: Job, layers: StoredSetup[]): Promise<string[]> {
  const { slot, layout, spared = [] } = job;
  const paths = layers.flatMap((layer) => layer.paths);
  await cleanCheckout(slot, layout, [...paths, ...spared]);
  let changed = false;
  for (const layer of layers) changed = (await restoreSetup(job, layer)) || changed;
  // The commit may track files inside what setup made, and then they win.
  if (changed) await writeTracked(slot, layout);
  return [...paths, ...copyOwnerFiles(job)];
}

/** Whether anything had to be put right. */
async function restoreSetup(
  { slot, stamps: known, listings, spared }: Job,
  stored: StoredSetup,
): Promise<boolean> {
  const file = join(slot.privateDir, stored.over ? "built-stamps.json" : "stamps.json");
  const last = known.has(stored.id) ? null : readCached(file, stampsSchema);
  if (!spared || !listings.has(stored.id)) listings.set(stored.id, new Map());
  const { stamps, changed } = await mirror(
    stored,
    slot.root,
    known.get(stored.id) ?? new Map(last?.setup === stored.id ? last.stamps : []),
    spared && ((extra) => /\/site-packages\/(.+\/)?__pycache__(\/|$)/.test(extra)),
    spared && listings.get(stored.id),
  );
  known.set(stored.id, stamps);
  if (changed) writeCached(file, { setup: stored.id, stamps: [...stamps] });
  return changed;
}

function copyOwnerFiles({ bench, slot, recipe, layout }: Job): string[] {
  if (recipe.copied.length === 0) return [];
  // A file that is new in the Owner's tree may be part of the commit.
  const tracked = new Set(layout.paths);
  const paths = recipe.copied.filter((path) => !tracked.has(path));
  for (const path of paths) {
    ensureParents(slot.root, path);
    remove(join(slot.root, path));
    copyFileSync(join(bench.repository.root, path), join(slot.root, path));
  }
  return paths;
}
