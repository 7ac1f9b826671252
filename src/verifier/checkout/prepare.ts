import { copyFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { errnoOf } from "../../platform/files.ts";
import type { Repository } from "../../platform/repository.ts";
import type { CommandResult } from "../../platform/shell.ts";
import { AssayError, describeError } from "../../protocol/errors.ts";
import { projectEnvironment, type Workbench } from "../workbench.ts";
import { mirror } from "./mirror.ts";
import type { Recipe } from "./recipe.ts";
import { madeFromSources, type SetupCache, type StoredSetup, withSetupCache } from "./setup-cache.ts";
import { ensureParents, readCached, remove, type Slot, takeSlot, writeCached } from "./slot.ts";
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
        recipe.setup.length > 0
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
  const { bench, slot, recipe, layout } = job;
  let stored = cache.find();
  if (!stored) {
    await withoutSetup(job);
    const failure = await runSteps(bench, slot, "setup", recipe.setup);
    if (failure) return { ok: false, failure };
    const outputs = untrackedPaths(slot, layout, recipe.copied);
    stored = cache.store(slot.root, outputs, madeFromSources(slot.root, recipe.manifests, outputs));
  }
  await cleanCheckout(slot, layout, stored.paths);
  // The commit may track files inside what setup made, and then they win.
  if (await restoreSetup(slot, stored)) await writeTracked(slot, layout);
  return { ok: true, paths: [...stored.paths, ...copyOwnerFiles(job)] };
}

/** Whether anything had to be put right. */
async function restoreSetup(slot: Slot, stored: StoredSetup): Promise<boolean> {
  const file = join(slot.privateDir, "stamps.json");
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

const stepTimeoutMs = 30 * 60_000;

export type StepFailure = CommandResult & { stage: "checkout" | "setup" | "build"; command: string };

/** Runs setup or build commands from the checkout's root, up to the first that fails. */
export async function runSteps(
  { contract, shell, signal, onProgress }: Workbench,
  { root }: Slot,
  stage: "setup" | "build",
  lines: string[],
): Promise<StepFailure | null> {
  for (const line of lines) {
    onProgress(`Running ${stage}: ${line}`);
    // Made anew for each line, since one may create the virtualenv for the next.
    const env = projectEnvironment(contract, root);
    const result = await shell.run({
      line,
      cwd: root,
      env,
      timeoutMs: stepTimeoutMs,
      writable: [root],
      signal,
    });
    signal.throwIfAborted();
    if (result.ended !== "exited" || result.exitCode !== 0) return { ...result, stage, command: line };
  }
  return null;
}
