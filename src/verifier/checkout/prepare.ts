import { copyFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { errnoOf } from "../../platform/files.ts";
import type { Repository } from "../../platform/repository.ts";
import { AssayError, describeError } from "../../protocol/errors.ts";
import type { Workbench } from "../workbench.ts";
import { fingerprint, mirror } from "./mirror.ts";
import { provideManagers } from "./package-managers.ts";
import { forgetBuilds } from "./python-builds.ts";
import type { Recipe } from "./recipe.ts";
import { type SetupCache, type StoredSetup, withSetupCache } from "./setup-cache.ts";
import { ensureParents, readCached, remove, type Slot, takeSlot, writeCached } from "./slot.ts";
import { runSteps, type StepFailure } from "./steps.ts";
import { cleanCheckout, type Layout, layoutReader, untrackedPaths, writeTracked } from "./tree.ts";

const stampsSchema = z.object({ setup: z.string(), stamps: z.array(z.tuple([z.string(), z.string()])) });
const machineFaults = ["ENOSPC", "EDQUOT", "EROFS", "EACCES", "EPERM", "EBUSY"];

/** `paths` are the top paths that came from setup or were copied from the Owner. */
type Prepared = { ok: true; paths: string[] } | { ok: false; failure: StepFailure };

/** One slot that moves from tree to tree, writing only what differs. */
export interface WarmCheckout {
  /** Taken on first use, and held until `close`. */
  slot(): Promise<Slot>;
  /** Leaves in the slot the recipe's tree, its setup and the copied files, and nothing else. */
  prepare(bench: Workbench, recipe: Recipe): Promise<Prepared>;
  /** Takes back what was done since `prepare`, outside the paths that it installed. */
  clear(): Promise<void>;
  close(): void;
}

export function openCheckout(repository: Repository): WarmCheckout {
  const layoutOf = layoutReader({ root: repository.root, gitDir: repository.commonDir });
  let held: Awaited<ReturnType<typeof takeSlot>> | undefined;
  let last: { layout: Layout; installed: string[] } | undefined;

  async function slot(): Promise<Slot> {
    held ??= await takeSlot(repository);
    return held;
  }

  async function prepare(bench: Workbench, recipe: Recipe): Promise<Prepared> {
    last = undefined;
    try {
      const job = { bench, slot: await slot(), recipe, layout: await layoutOf(recipe.commit) };
      const prepared: Prepared =
        recipe.setup.length + recipe.managers.length > 0
          ? await withSetupCache(bench, recipe, (cache) => withSetup(job, cache))
          : { ok: true, paths: await withoutSetup(job) };
      if (prepared.ok) last = { layout: job.layout, installed: prepared.paths };
      return prepared;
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

  async function clear(): Promise<void> {
    if (held && last) await cleanCheckout(held, last.layout, last.installed);
  }

  return { slot, prepare, clear, close: () => held?.release() };
}

interface Job {
  bench: Workbench;
  slot: Slot;
  recipe: Recipe;
  layout: Layout;
}

async function withoutSetup(job: Job): Promise<string[]> {
  await cleanCheckout(job.slot, job.layout, []);
  return copyOwnerFiles(job);
}

async function withSetup(job: Job, cache: SetupCache): Promise<Prepared> {
  const layers = cache.find() ?? (await rebuild(job, cache)) ?? (await install(job, cache));
  if (!Array.isArray(layers)) return { ok: false, failure: layers };
  return { ok: true, paths: await restore(job, layers) };
}

async function install(job: Job, cache: SetupCache): Promise<StoredSetup[] | StepFailure> {
  const { bench, slot, recipe, layout } = job;
  await withoutSetup(job);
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
  const kept = await restore(job, [dependencies]);
  const before = await fingerprint(slot.root, dependencies.paths);
  if (await runSteps(bench, slot, "setup", dependencies.rebuild.lines)) return null;
  const built = untrackedPaths(slot, layout, [...kept, ...recipe.copied]);
  if (built.length > 0 !== dependencies.rebuild.makesFiles) return null;
  if (before !== (await fingerprint(slot.root, dependencies.paths))) return null;
  return [dependencies, cache.storeBuilt(slot.root, built, dependencies)];
}

/** Leaves the tree, the layers and the copied files, and gives the paths of the last two. */
async function restore(job: Job, layers: StoredSetup[]): Promise<string[]> {
  const { slot, layout } = job;
  const paths = layers.flatMap((layer) => layer.paths);
  await cleanCheckout(slot, layout, paths);
  let changed = false;
  for (const layer of layers) changed = (await restoreSetup(slot, layer)) || changed;
  // The commit may track files inside what setup made, and then they win.
  if (changed) await writeTracked(slot, layout);
  return [...paths, ...copyOwnerFiles(job)];
}

/** Whether anything had to be put right. */
async function restoreSetup(slot: Slot, stored: StoredSetup): Promise<boolean> {
  const file = join(slot.privateDir, stored.over ? "built-stamps.json" : "stamps.json");
  const last = readCached(file, stampsSchema);
  const { stamps, changed } = await mirror(
    stored,
    slot.root,
    new Map(last?.setup === stored.id ? last.stamps : []),
  );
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
