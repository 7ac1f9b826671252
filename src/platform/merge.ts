import { join } from "node:path";
import { AssayError } from "../protocol/errors.ts";
import { commitTree, listFiles, readBlobText } from "./commits.ts";
import { type GitPlace, git, gitList, tryGit } from "./git.ts";
import { withTempFolder } from "./temp-folder.ts";

/** Where there are conflicts, the tree holds git's markers. */
interface Merge {
  tree: string;
  conflicts: string[];
}

/** What a tree has at a path. */
export interface Entry {
  mode: string;
  id: string;
}

export interface EntryChange {
  path: string;
  from: Entry | null;
  to: Entry | null;
}

export const modes = { executable: "100755", link: "120000", submodule: "160000" };

/** Merges two trees that both grew from the commit `base`, touching no file, index or ref. */
export async function mergeTrees(
  place: GitPlace,
  base: string,
  ours: string,
  theirs: string,
): Promise<Merge> {
  // Before 2.40, git takes no merge base, so each side becomes a child of it.
  const sides = await Promise.all(
    [ours, theirs].map((side) => commitTree(place, `${side}^{tree}`, base, "Side of a merge")),
  );
  const merged = await tryGit(place, [
    "-c",
    "merge.conflictStyle=merge",
    "merge-tree",
    "--write-tree",
    "--name-only",
    "--no-messages",
    "-z",
    ...sides,
  ]);
  const [tree, ...named] = merged.stdout.toString().split("\0").filter(Boolean);
  if (!tree || merged.exitCode > 1) {
    throw new AssayError(
      "git_failed",
      `git merge-tree failed: ${merged.stderr}`,
      "Put that right, and check that git is 2.38 or later.",
    );
  }
  // Where a file meets a folder, git names the file after its side.
  const conflicts = new Set(named.map((path) => path.replace(new RegExp(`~(${sides.join("|")})$`), "")));
  // A folder that was split in two is a conflict of no one file.
  if (merged.exitCode === 1 && conflicts.size === 0) conflicts.add("a renamed folder");
  return { tree, conflicts: [...conflicts] };
}

/**
 * Those of a merge's `conflicts` that are still as `mergeTrees` left them: with a marker, or named after a side.
 * One that is gone may have been renamed, so every file changed since `base` is then searched.
 */
export async function unresolved(
  place: GitPlace,
  base: string,
  commit: string,
  conflicts: string[],
): Promise<string[]> {
  if (conflicts.length === 0) return [];
  const files = await listFiles(place, commit);
  const sides = files.flatMap((path) => /^(.*)~[0-9a-f]{40,}$/s.exec(path)?.[1] ?? []);
  const changed = conflicts.every((path) => files.includes(path))
    ? []
    : await changedEntries(place, base, commit);
  const paths = new Set([
    ...conflicts,
    ...changed.flatMap(({ path, to }) => (to && to.mode !== modes.submodule ? path : [])),
  ]);
  const marker = /^(<{7,}|>{7,}) [0-9a-f]{40}/m;
  const left: string[] = [];
  for (const path of paths) {
    const isSide = conflicts.includes(path) && sides.includes(path);
    if (isSide || marker.test((await readBlobText(place, commit, path)) ?? "")) left.push(path);
  }
  return left;
}

/** A rename is a deletion and an addition. */
export async function changedEntries(place: GitPlace, from: string, to: string): Promise<EntryChange[]> {
  const options = ["-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none"];
  const fields = await gitList(place, ["diff-tree", ...options, from, to]);
  const entry = (mode = "", id = "") => (Number(mode) === 0 ? null : { mode, id });
  return fields.flatMap((field, index) => {
    if (index % 2 === 1) return [];
    const [fromMode, toMode, fromId, toId] = field.slice(1).split(" ");
    return { path: fields[index + 1] ?? "", from: entry(fromMode, fromId), to: entry(toMode, toId) };
  });
}

/** Makes the changes in the place's index, and in no file. */
export async function changeIndex(place: GitPlace, changes: EntryChange[]): Promise<void> {
  const removals = changes.flatMap(({ path, from, to }) => (to ? [] : `0 ${from?.id}\t${path}\0`));
  const others = changes.flatMap(({ path, to }) => (to ? `${to.mode} ${to.id}\t${path}\0` : []));
  await git(place, ["update-index", "-z", "--index-info"], { input: [...removals, ...others].join("") });
}

/** Lends `work` an index that holds `tree`. */
export function withIndexOf<T>(place: GitPlace, tree: string, work: (place: GitPlace) => Promise<T>) {
  return withTempFolder(async (folder) => {
    const indexed = { ...place, indexFile: join(folder, "index") };
    await git(indexed, ["read-tree", "--no-sparse-checkout", tree]);
    return work(indexed);
  });
}
