import { existsSync, lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isApplied } from "../objective/apply/presence.ts";
import { assertOwner, type Surroundings } from "../objective/host.ts";
import { storeOf } from "../objective/lane.ts";
import { branchOf, changeOf, type Run } from "../objective/machine/state.ts";
import { commitLeftovers } from "../objective/runner/steer.ts";
import { everyRun } from "../objective/usage.ts";
import { findCommit } from "../platform/commits.ts";
import { errnoOf, unlessMissing } from "../platform/files.ts";
import { isLeased, unlessLeased, withLease } from "../platform/lease.ts";
import type { Repository } from "../platform/repository.ts";
import type { GcReport } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import { remove } from "../verifier/checkout/slot.ts";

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
    .flatMap(({ run }) => run.evidence.verdict?.checks ?? [])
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

type Collected = Pick<GcReport, "freedBytes" | "removed" | "left">;
type Fate = { bytes: number } | { why: string };

/** Removes the worktrees of runs that left their lane, and of runs that are complete and applied. */
async function collectWorktrees(surroundings: Surroundings): Promise<Collected> {
  const { repository } = surroundings;
  // Listed first, so that the folder of a run which starts meanwhile is not called unknown.
  const folders = pathsIn(repository.worktreesDir);
  const runs = everyRun(surroundings);
  const left = folders
    .filter((path) => !runs.some(({ run }) => run.id === basename(path)))
    .map((path) => ({ path, why: "No run knows it." }));
  const collected: Collected = { freedBytes: 0, removed: [], left };

  for (const { lane, run, current } of runs) {
    const path = run.worktree.path;
    const existed = existsSync(path);
    const fate = await (current ? collectInLane(surroundings, lane, run) : collect(repository, run, false));
    if ("bytes" in fate) collected.freedBytes += fate.bytes;
    if (!existed) continue;
    if ("why" in fate) left.push({ path, why: fate.why });
    else collected.removed.push({ path, branch: branchOf(run) });
  }
  return collected;
}

async function collectInLane(surroundings: Surroundings, lane: string, seen: Run): Promise<Fate> {
  if (seen.status !== "complete") return { why: `The run in lane ${lane} is unfinished.` };
  if (!(await isApplied(surroundings.repository.root, changeOf(seen)).catch(() => false)))
    return { why: `The run in lane ${lane} is not applied yet.` };
  const store = storeOf(surroundings, lane);
  const fate = await unlessLeased(store.leaseFile, () => {
    const run = store.read();
    const isAsSeen = run?.id === seen.id && run.updatedAt === seen.updatedAt;
    return isAsSeen ? collect(surroundings.repository, run, true) : null;
  });
  return fate ?? { why: `The lane ${lane} is in use.` };
}

async function collect(repository: Repository, run: Run, inLane: boolean): Promise<Fate> {
  const registration = join(repository.commonDir, "worktrees", run.id);
  const why = objection(run, registration);
  if (why) return { why };
  try {
    const tip = await saveLeftovers(repository, run);
    // A follow-up would lay the worktree anew from the run's head, without these.
    if (inLane && tip !== run.head) return { why: "It holds edits that are not applied." };
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    return { why: `Its files could not be committed. ${error.message}` };
  }
  const isOurs = pointerIn(join(registration, "gitdir")) === join(run.worktree.path, ".git");
  return { bytes: discard([run.worktree.path, ...(isOurs ? [registration] : [])]) };
}

/** Commits on the branch's tip and not the run's head, because the Owner may have committed there since. */
async function saveLeftovers(repository: Repository, run: Run): Promise<string> {
  const tip = await findCommit(repository, `refs/heads/${branchOf(run)}`);
  return commitLeftovers(repository, {
    ...run,
    head: tip ?? run.head,
    worktree: { ...run.worktree, setupPaths: run.worktree.setupPaths ?? [] },
  });
}

function objection({ id, worktree: { path: worktree } }: Run, registration: string): string | null {
  if (basename(worktree) !== id) return "Assay did not make it.";
  if (existsSync(join(registration, "locked"))) return "It is locked with `git worktree lock`.";
  if (!existsSync(worktree)) return null;
  if (!isRealFolder(worktree) || !isRealFolder(dirname(worktree))) return "It is behind a symbolic link.";
  // A copy of a repository has the original's journals, and so the paths of its worktrees.
  const owner = pointerIn(join(worktree, ".git"));
  return owner && owner !== registration && existsSync(owner) ? "It belongs to another repository." : null;
}

/** The path in one of the files with which git ties a worktree to its repository. */
function pointerIn(file: string): string | null {
  const text = unlessMissing(() => (statSync(file).isFile() ? readFileSync(file, "utf8") : null));
  return text && resolve(dirname(file), text.replace(/^gitdir: /, "").trimEnd());
}

function isRealFolder(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** Nothing, for a folder that is missing or is a link. */
function pathsIn(folder: string): string[] {
  return isRealFolder(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

/** Removes each path in order, following no link. Returns the size of the files that went. */
function discard(paths: string[]): number {
  let bytes = 0;
  for (const path of paths) {
    bytes += bytesIn(path);
    remove(path);
  }
  return bytes;
}

function bytesIn(path: string): number {
  try {
    const found = lstatSync(path, { throwIfNoEntry: false });
    if (!found?.isDirectory()) return found?.size ?? 0;
    return pathsIn(path).reduce((sum, child) => sum + bytesIn(child), 0);
  } catch (error) {
    // A check can leave a folder unreadable. It is still removed, but goes uncounted.
    if (errnoOf(error) === "EACCES") return 0;
    throw error;
  }
}
