import { copyFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../platform/digest.ts";
import { git, gitList, gitNullFile, tryGit } from "../../platform/git.ts";
import { ensureFolder, pacer, remove, removeTree, strayPaths } from "./files.ts";
import { applyFilters, filterNames } from "./filters.ts";
import { writeGitFolder } from "./git-folder.ts";
import type { Slot } from "./slot.ts";
import { findSubmodule, type Origin } from "./submodules.ts";

/** The Owner's own git settings could name filters, which the commit's attributes could then call. */
const noOwnerSettings = { GIT_CONFIG_GLOBAL: gitNullFile, GIT_CONFIG_NOSYSTEM: "1" };

/** A commit's files, and those of its submodules. */
export interface Layout {
  origin: Origin;
  commit: string;
  /** Where it goes: empty for the project, else a submodule's path and a slash. */
  prefix: string;
  /** From the checkout's root. They include `.git` and the submodules' folders. */
  paths: string[];
  tags: string;
  /** The names of the Owner's checkout filters. A submodule gets none. */
  filters: Set<string>;
  submodules: Layout[];
}

/** Reads each commit's layout once, and what all commits share only with the first. */
export function layoutReader(origin: Origin, prefix = ""): (commit: string) => Promise<Layout> {
  const source = { root: origin.gitDir, gitDir: origin.gitDir };
  const layouts = new Map<string, Layout>();
  let shared: Promise<[string, Set<string>]> | undefined;
  return async (commit) => {
    const known = layouts.get(commit);
    if (known) return known;
    shared ??= Promise.all([
      git(source, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]),
      prefix ? new Set<string>() : filterNames({ root: origin.root }),
    ]);
    const [entries, [tags, filters]] = await Promise.all([
      gitList(source, ["ls-tree", "-r", "-z", "--full-tree", commit]),
      shared,
    ]);
    const files = await readEntries(origin, entries, prefix);
    const layout = { origin, commit, prefix, tags: tags && `${tags}\n`, filters, ...files };
    layouts.set(commit, layout);
    return layout;
  };
}

async function readEntries(
  origin: Origin,
  entries: string[],
  prefix: string,
): Promise<Pick<Layout, "paths" | "submodules">> {
  const paths = [`${prefix}.git`];
  const submodules: Layout[] = [];
  for (const entry of entries) {
    const tab = entry.indexOf("\t");
    const path = entry.slice(tab + 1);
    if (entry.startsWith("160000")) {
      const pinned = entry.slice("160000 commit ".length, tab);
      const found = await findSubmodule(origin, path, pinned);
      if (!found) continue;
      submodules.push(await layoutReader(found, `${prefix}${path}/`)(pinned));
    }
    paths.push(prefix + path);
  }
  return { paths, submodules };
}

/** The top paths in the slot that belong neither to the layout nor to `kept`. */
export function untrackedPaths(slot: Slot, layout: Layout, kept: string[]): string[] {
  const tracked = ({ paths, submodules }: Layout): string[] => {
    const opened = new Set(submodules.map(({ prefix }) => prefix.slice(0, -1)));
    return paths.filter((path) => !opened.has(path)).concat(submodules.flatMap(tracked));
  };
  return strayPaths(slot.root, tracked(layout).concat(kept));
}

/** Leaves exactly the layout's files in the slot, and the `kept` paths. */
export async function cleanCheckout(slot: Slot, layout: Layout, kept: string[]): Promise<void> {
  const pace = pacer();
  for (const path of untrackedPaths(slot, layout, kept)) await removeTree(join(slot.root, path), pace);
  await writeTracked(slot, layout);
}

/** Puts every tracked file right. Commands get a `.git` of their own, which Assay never reads. */
export async function writeTracked(slot: Pick<Slot, "root" | "privateDir">, layout: Layout): Promise<void> {
  const { origin, commit, prefix, tags, filters } = layout;
  const root = join(slot.root, prefix, ".");
  const gitDir = join(slot.privateDir, `git-${digest(prefix, 8)}`);
  const index = join(gitDir, "index");
  const visible = join(root, ".git");
  ensureFolder(root);
  remove(visible);
  // The slot's lease is held, so a lock can only be a dead process's.
  remove(`${index}.lock`);
  writeGitFolder(gitDir, { source: origin.gitDir, commit });

  const move = ["read-tree", "--reset", "-u", "--no-recurse-submodules", commit];
  if ((await tryGit({ root, gitDir }, move, { env: noOwnerSettings })).exitCode !== 0) {
    // Without an index, which may be the damaged part, git writes every file anew.
    remove(index);
    await git({ root, gitDir }, move, { env: noOwnerSettings });
  }
  await applyFilters({ root: origin.root }, { root, gitDir }, commit, filters);

  writeGitFolder(visible, { source: origin.gitDir, commit, tags });
  copyFileSync(index, join(visible, "index"));
  // git rereads files that are as new as the index, so the copy must not look newer.
  const { atime, mtimeMs } = statSync(index);
  utimesSync(join(visible, "index"), atime, Math.floor(mtimeMs / 1000));
  for (const submodule of layout.submodules) await writeTracked(slot, submodule);
}
