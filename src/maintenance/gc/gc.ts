import { basename, join } from "node:path";
import { assertOwner, type Surroundings } from "../../objective/host.ts";
import { storeOf } from "../../objective/lane.ts";
import { everyRun } from "../../objective/usage.ts";
import { isLeased, unlessLeased, withLease } from "../../platform/lease.ts";
import type { Repository } from "../../platform/repository.ts";
import type { GcReport } from "../../protocol/engine.ts";
import { discard, isRealFolder, pathsIn } from "./files.ts";
import { collectWorktrees } from "./worktrees.ts";

/** Removes what can be made again, and nothing that a live process uses. */
export function collectGarbage(surroundings: Surroundings): Promise<GcReport> {
  assertOwner();
  const { repository } = surroundings;
  return withLease(join(repository.stateDir, "gc.lease"), async () => {
    const worktrees = await collectWorktrees(surroundings);
    const freed = {
      worktrees: worktrees.freedBytes,
      checkouts: await collectSlots(repository),
      setups: await collectSetups(repository),
      agents: collectAgentHomes(surroundings),
      ...collectResults(surroundings),
    };
    const freedBytes = Object.values(freed).reduce((sum, bytes) => sum + bytes);
    return { version: 1, freedBytes, freed, removed: worktrees.removed, left: worktrees.left };
  });
}

function cached({ cacheDir }: Repository, part: string): string[] {
  return isRealFolder(cacheDir) ? pathsIn(join(cacheDir, part)) : [];
}

async function collectSlots(repository: Repository): Promise<number> {
  let bytes = 0;
  for (const slot of cached(repository, "slots").filter(isRealFolder)) {
    const lease = join(slot, "lease");
    const contents = () => pathsIn(slot).filter((path) => !path.startsWith(lease));
    // Assay's records go first, so that a slot which is half removed is not taken for a prepared one.
    bytes += (await unlessLeased(lease, () => discard([join(slot, "private"), ...contents()]))) ?? 0;
  }
  return bytes;
}

async function collectSetups(repository: Repository): Promise<number> {
  let bytes = 0;
  for (const setup of cached(repository, "setups").filter(isRealFolder)) {
    // The setups of one recipe are named `KEY` or `KEY-TREE`, and share the lease `KEY.lease`.
    const lease = `${setup.replace(/-\w+$/, "")}.lease`;
    if (setup.endsWith(".lock")) continue;
    bytes += (await unlessLeased(lease, () => discard([join(setup, "entry.json"), setup]))) ?? 0;
  }
  return bytes;
}

/** The homes are listed first, so that a run which starts meanwhile keeps its own. */
function collectAgentHomes(surroundings: Surroundings): number {
  const homes = cached(surroundings.repository, "agents");
  const held = everyRun(surroundings).flatMap(({ current, run }) => (current ? run.id : []));
  return discard(homes.filter((home) => !held.includes(basename(home))));
}

/** A result names its log and screenshots, and a verdict on its way may name any. So all stay while anything runs. */
function collectResults(surroundings: Surroundings): { results: number; logs: number } {
  const { repository } = surroundings;
  const files = cached(repository, "results");
  const current = everyRun(surroundings).filter(({ current }) => current);
  const isBusy =
    files.some((file) => file.endsWith(".lease") && isLeased(file)) ||
    current.some(({ lane }) => storeOf(surroundings, lane).isDriven());
  if (isBusy) return { results: 0, logs: 0 };
  // By name, because the repository may have moved since the verdict.
  const named = current
    .flatMap(({ run }) => run.verdict?.checks ?? [])
    .flatMap(({ log, screenshots = [] }) => [
      log,
      ...screenshots.flatMap(({ base, candidate }) => [base, candidate]),
    ]);
  const names = new Set(named.flatMap((file) => (file ? basename(file) : [])));
  const evidence = ["logs", "screenshots"].flatMap((folder) => pathsIn(join(repository.stateDir, folder)));
  return {
    results: discard(files.filter((file) => file.endsWith(".json"))),
    logs: discard(evidence.filter((file) => !names.has(basename(file)))),
  };
}
