import { createHash } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { errnoOf, parentsOf, unlessMissing } from "../../platform/files.ts";
import { type GitPlace, git, gitBytes } from "../../platform/git.ts";
import { type EntryChange, modes, withIndexOf } from "../../platform/merge.ts";
import { makeFolder } from "../../platform/repository.ts";
import { AssayError } from "../../protocol/errors.ts";

/** What lies at a path. A link is a file. Two spellings of one name have the same `inode`. */
export type Found = { kind: "file"; inode: string } | { kind: "folder" } | null;

export interface Disk {
  /** Is only asked about a path whose parents are all folders. */
  at(path: string): Found;
  /** The files and empty folders below a folder, or the folder itself if it is empty. */
  leaves(folder: string): string[];
}

export interface Obstacle {
  path: string;
  why: "in_the_way" | "not_checked_out" | "submodule" | "unmerged" | "odd_name";
}

export interface Plan {
  /** Removals come first, since they make room for the rest. */
  steps: EntryChange[];
  /** The folders that have to be made, outermost first. */
  newFolders: string[];
  obstacles: Obstacle[];
}

/** Decides what the changes do to each path of the working tree, and what stands against that. */
export function planChanges(changes: EntryChange[], disk: Disk, unmerged: string[]): Plan {
  const removals = changes.filter(({ to }) => !to);
  const removed = new Set(removals.map(({ path }) => path));
  const spellings = new Map(removals.map(({ path }) => [folded(path), path]));
  const newFolders = new Set<string>();

  const reach = (path: string): { stop: string; found: Found } => {
    const stop = parentsOf(path).find((parent) => disk.at(parent)?.kind !== "folder") ?? path;
    return { stop, found: disk.at(stop) };
  };
  /** Where the file system ignores case, a file that is renamed is also found under its new name. */
  const goes = (path: string, inode: string): boolean => {
    const twin = spellings.get(folded(path));
    const found = twin ? reach(twin).found : null;
    return removed.has(path) || (found?.kind === "file" && found.inode === inode);
  };

  const obstaclesTo = ({ path, from, to }: EntryChange): Obstacle[] => {
    if (path.includes("\uFFFD")) return [{ path, why: "odd_name" }];
    if (from?.mode === modes.submodule || to?.mode === modes.submodule) return [{ path, why: "submodule" }];
    if (unmerged.includes(path)) return [{ path, why: "unmerged" }];
    const { stop, found } = reach(path);
    if (from) return stop === path && found?.kind === "file" ? [] : [{ path, why: "not_checked_out" }];
    for (const parent of parentsOf(path)) if (parent.length >= stop.length) newFolders.add(parent);
    if (!found) return [];
    if (found.kind === "file") return goes(stop, found.inode) ? [] : [{ path: stop, why: "in_the_way" }];
    return disk.leaves(path).flatMap((leaf) => (removed.has(leaf) ? [] : { path: leaf, why: "in_the_way" }));
  };

  const obstacles = changes.flatMap(obstaclesTo);
  return { steps: [...removals, ...changes.filter(({ to }) => to)], newFolders: [...newFolders], obstacles };
}

function folded(path: string): string {
  return path.normalize().toLowerCase();
}

// The Owner's files change only by renames of whole files, which were all written elsewhere first.
// So each file is whole at every moment, and going back takes no space.

export const swapSchema = z.object({
  /** Each with the fingerprints of the file before and after. Null stands for no file. */
  steps: z.array(z.object({ path: z.string(), old: z.string().nullable(), next: z.string().nullable() })),
  newFolders: z.array(z.string()),
  /** The folders that removals may empty, outermost first, with their permissions. */
  oldFolders: z.array(z.tuple([z.string(), z.number()])),
});
type Swap = z.infer<typeof swapSchema>;

/** A working tree, and a folder on its file system for the new files and the old. */
export interface Site {
  root: string;
  staging: string;
}

const statOf = (file: string) => unlessMissing(() => fs.lstatSync(file));
/** One empty file bears either name, since renaming it takes no space. */
const markOf = ({ staging }: Site, state: "partial" | "whole") => join(staging, state);
const backupOf = ({ staging }: Site, index: number) => join(staging, "old", String(index));

export function diskAt(root: string): Disk {
  const leaves = (folder: string): string[] => {
    const entries = fs.readdirSync(join(root, folder), { withFileTypes: true });
    if (entries.length === 0) return [`${folder}/`];
    return entries.flatMap((entry) => (entry.isDirectory() ? leaves : String)(`${folder}/${entry.name}`));
  };
  return {
    leaves,
    at(path) {
      const stat = unlessMissing(() => fs.lstatSync(join(root, path), { bigint: true }));
      return stat && (stat.isDirectory() ? { kind: "folder" } : { kind: "file", inode: String(stat.ino) });
    },
  };
}

/** Writes all that the plan needs into the staging folder. The working tree stays as it is. */
export async function stage(
  site: Site,
  place: GitPlace,
  plan: Plan,
  trees: { before: string; after: string },
): Promise<Swap> {
  makeFolder(join(site.staging, "old"));
  fs.writeFileSync(join(site.staging, ".gitignore"), "*\n");
  fs.writeFileSync(markOf(site, "partial"), "");
  const checkOut = (tree: string, folder: string, side: "from" | "to") =>
    withIndexOf(place, tree, (index) =>
      git(index, ["checkout-index", `--prefix=${join(site.staging, folder)}/`, "-z", "--stdin"], {
        input: plan.steps.flatMap((step) => (step[side] ? `${step.path}\0` : [])).join(""),
      }),
    );
  await checkOut(trees.after, "new", "to");
  await checkOut(trees.before, "seen", "from");

  const steps: Swap["steps"] = [];
  for (const [index, change] of plan.steps.entries()) {
    const { path, from, to } = change;
    const old = from && fingerprint(site.root, path);
    if (from) {
      await carryOver(site, place, change);
      keep(join(site.root, path), backupOf(site, index));
    }
    steps.push({ path, old, next: to && fingerprint(join(site.staging, "new"), path) });
  }
  const emptied = new Set(plan.steps.flatMap(({ path, to }) => (to ? [] : parentsOf(path))));
  return {
    steps,
    newFolders: plan.newFolders,
    oldFolders: [...emptied].map((folder) => [folder, fs.lstatSync(join(site.root, folder)).mode]),
  };
}

/** Gives the new file what git does not store of the old one: its permissions and its line endings. */
async function carryOver(site: Site, place: GitPlace, { path, from, to }: EntryChange): Promise<void> {
  const file = join(site.root, path);
  const next = join(site.staging, "new", path);
  const isPlain = to !== null && to.mode !== modes.link && from?.mode !== modes.link;
  const [own, seen] = [contentOf(file), contentOf(join(site.staging, "seen", path))];
  if (!own.equals(seen)) {
    const withEndings = (bytes: Buffer, ending: string) =>
      Buffer.from(bytes.toString("latin1").replace(/\r?\n/g, ending), "latin1");
    if (withEndings(own, "\n").equals(withEndings(seen, "\n"))) {
      const ending = ["\n", "\r\n"].find((each) => withEndings(own, each).equals(own));
      if (isPlain && ending) fs.writeFileSync(next, withEndings(contentOf(next), ending));
    } else if (!own.equals(await gitBytes(place, ["cat-file", "blob", `${from?.id}`]))) {
      throw new AssayError(
        "apply_conflict",
        `Nothing was changed, because ${path} holds more than git sees of it: a filter drops a part, or it was saved just now.`,
        "Apply again. If that does not help, move the file aside, restore it with git, and apply.",
      );
    }
  }
  if (!isPlain) return;
  const permissions = fs.lstatSync(file).mode & 0o777;
  const executable = to.mode === modes.executable ? (permissions & 0o444) >> 2 : 0;
  fs.chmodSync(next, to.mode === from?.mode ? permissions : (permissions & 0o666) | executable);
}

function keep(file: string, backup: string): void {
  if (fs.lstatSync(file).isSymbolicLink()) return fs.symlinkSync(fs.readlinkSync(file, "buffer"), backup);
  try {
    fs.linkSync(file, backup);
  } catch {
    // Some file systems have no hard links.
    fs.copyFileSync(file, backup);
  }
}

/** Throws at the first step that cannot be taken. */
export function swapIn(site: Site, { steps, oldFolders }: Swap): void {
  const take = ({ path, old, next }: Swap["steps"][number]) => {
    if (fingerprint(site.root, path) !== old) throw new Error(`${path} was changed meanwhile.`);
    const file = join(site.root, path);
    if (next === null) return fs.unlinkSync(file);
    makeFolder(dirname(file), 0o777);
    fs.renameSync(join(site.staging, "new", path), file);
  };
  const writes = steps.filter(({ next }) => next !== null);
  const needed = new Set(writes.flatMap(({ path }) => parentsOf(path)));
  for (const step of steps) if (step.next === null) take(step);
  removeEmpty(
    site.root,
    oldFolders.flatMap(([folder]) => (needed.has(folder) ? [] : folder)),
  );
  for (const step of writes) take(step);
  fs.renameSync(markOf(site, "partial"), markOf(site, "whole"));
}

export function isSwappedIn(site: Site): boolean {
  return statOf(markOf(site, "whole")) !== null;
}

export function isEditedSinceSwap({ root }: Site, { steps }: Swap): boolean {
  return steps.some(({ path, next }) => fingerprint(root, path) !== next);
}

/** Puts the old files back, and can be repeated. Returns the paths that it left because they were edited since. */
export function swapBack(site: Site, { steps, newFolders, oldFolders }: Swap): string[] {
  const { root } = site;
  if (isSwappedIn(site)) fs.renameSync(markOf(site, "whole"), markOf(site, "partial"));
  for (const { path, old, next } of steps) {
    const isOurs = old === null && !statOf(join(site.staging, "new", path));
    if (isOurs && fingerprint(root, path) === next) fs.unlinkSync(join(root, path));
  }
  removeEmpty(root, newFolders);
  for (const [folder, mode] of oldFolders) {
    if (statOf(join(root, folder)) || isBehindFile(root, folder)) continue;
    fs.mkdirSync(join(root, folder));
    fs.chmodSync(join(root, folder), mode);
  }
  for (const [index, { path, old, next }] of steps.entries()) {
    const isFree = !isBehindFile(root, path) && !statOf(join(root, path))?.isDirectory();
    if (old !== null && isFree && fingerprint(root, path) === next && statOf(backupOf(site, index)))
      fs.renameSync(backupOf(site, index), join(root, path));
  }
  return steps.filter(({ path, old }) => fingerprint(root, path) !== old).map(({ path }) => path);
}

function removeEmpty(root: string, outermostFirst: string[]): void {
  for (const folder of outermostFirst.toReversed()) {
    const path = join(root, folder);
    try {
      if (!isBehindFile(root, folder) && statOf(path)?.isDirectory()) fs.rmdirSync(path);
    } catch (error) {
      if (!["ENOTEMPTY", "EEXIST", "EBUSY"].includes(errnoOf(error) ?? "")) throw error;
    }
  }
}

/** Nothing is ever read or written through a link. */
function isBehindFile(root: string, path: string): boolean {
  return parentsOf(path).some((parent) => !statOf(join(root, parent))?.isDirectory());
}

function fingerprint(root: string, path: string): string | null {
  const stat = isBehindFile(root, path) ? null : statOf(join(root, path));
  if (!stat || stat.isDirectory()) return null;
  return `${stat.mode} ${createHash("sha256")
    .update(contentOf(join(root, path)))
    .digest("hex")}`;
}

function contentOf(file: string): Buffer {
  const stat = fs.lstatSync(file);
  if (stat.isSymbolicLink()) return fs.readlinkSync(file, "buffer");
  return stat.isFile() ? fs.readFileSync(file) : Buffer.alloc(0);
}
