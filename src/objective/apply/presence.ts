// How much of a change a tree holds. The journal only says where to look.

import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { commitTree, isAncestor } from "../../platform/commits.ts";
import { parentsOf, unlessMissing } from "../../platform/files.ts";
import { type GitPlace, git } from "../../platform/git.ts";
import { changedEntries, changeIndex, type Entry, mergeTrees, withIndexOf } from "../../platform/merge.ts";
import { withIndexCopy, workingTree } from "../../platform/snapshot.ts";

/** The work between two commits, and the commits of it that were last applied and last committed. */
export interface Change {
  base: string;
  head: string;
  applied: string | null;
  committed: string | null;
  /** Files in a tree of the Owner's of which the change holds a later version, though its base lacks theirs. */
  supersededIn?(tree: string): Promise<string[]>;
}

interface Presence {
  /** What is left to bring starts at this commit. */
  since: string;
  /** Files that lack what was brought up to `since`, while the rest of it is there. */
  takenOut: string[];
  /** Whether the tree has other text in the very lines that were brought. */
  rewritten: boolean;
}

/** What the tree still holds of the work up to the commit `brought`. */
export async function presenceIn(
  place: GitPlace,
  tree: string,
  change: Change,
  brought: string | null,
): Promise<Presence> {
  const absent = { since: change.base, takenOut: [], rewritten: false };
  if (brought === null) return absent;
  const since = await withoutAbandoned(place, change, brought);
  const [redone, undone] = await Promise.all([
    mergeTrees(place, change.base, tree, since),
    mergeTrees(place, since, tree, change.base),
  ]);
  if (undone.tree === tree && undone.conflicts.length === 0) return absent;
  const isInConflict = (path: string) =>
    redone.conflicts.some((conflict) => path === conflict || path.startsWith(`${conflict}~`));
  const lacking = (await changedEntries(place, tree, redone.tree)).map(({ path }) => path);
  return {
    since,
    takenOut: lacking.filter((path) => !isInConflict(path)),
    rewritten: redone.conflicts.length > 0,
  };
}

/** After a rewind, files that only the abandoned turns changed are no longer the run's to touch. */
async function withoutAbandoned(place: GitPlace, { base, head }: Change, brought: string): Promise<string> {
  if (await isAncestor(place, brought, head)) return brought;
  const listed = new Set((await changedEntries(place, base, head)).map(({ path }) => path));
  const kept = (await changedEntries(place, base, brought)).filter(({ path }) => listed.has(path));
  const tree = await withIndexOf(place, base, async (index) => {
    await changeIndex(index, kept);
    return git(index, ["write-tree"]);
  });
  return commitTree(place, tree, base, "Applied before a rewind");
}

/** The Owner's files as a tree. Those that the change is about are in it even if they are ignored. */
export function ownersTree(root: string, { base, head, applied }: Change): Promise<string> {
  return withIndexCopy(root, async (place) => {
    const [, ...changes] = await Promise.all([
      workingTree(place),
      changedEntries({ root }, base, head),
      changedEntries({ root }, base, applied ?? base),
    ]);
    const look = lookIn(root);
    const found = (kind: Sighting) =>
      changes
        .flat()
        .flatMap(({ path }) => (look(path) === kind ? `${path}\0` : []))
        .join("");
    // Where case is ignored, git still finds a renamed file under its old name.
    const misspelt = found("other_spelling");
    if (misspelt) await git(place, ["update-index", "--force-remove", "-z", "--stdin"], { input: misspelt });
    await git(place, ["update-index", "--add", "--replace", "-z", "--stdin"], { input: found("file") });
    return git(place, ["write-tree"]);
  });
}

/** Whether the working tree holds the whole change now, however it came there. */
export async function isApplied(root: string, change: Change): Promise<boolean> {
  const place = { root };
  const entries = await changedEntries(place, change.base, change.head);
  if (entries.length === 0) return change.applied === change.head;
  const look = lookIn(root);
  const holds = (path: string, entry: Entry | null) =>
    look(path) === "file" ? entry !== null && isBlob(join(root, path), entry.id) : entry === null;
  // Most trees are plainly on one side, and that takes no snapshot to see.
  if (entries.every(({ from, to }) => from?.id !== to?.id)) {
    if (entries.every(({ path, from }) => holds(path, from))) return false;
    if (entries.every(({ path, to }) => holds(path, to))) return true;
  }
  const tree = await ownersTree(root, change);
  const { since, takenOut } = await presenceIn(place, tree, change, change.applied);
  const merged = await mergeTrees(place, since, tree, change.head);
  return takenOut.length === 0 && merged.conflicts.length === 0 && merged.tree === tree;
}

function isBlob(file: string, id: string): boolean {
  const bytes = lstatSync(file).isFile() ? readFileSync(file) : readlinkSync(file, "buffer");
  const hash = createHash(id.length === 40 ? "sha1" : "sha256");
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex") === id;
}

type Sighting = "file" | "other_spelling" | "none";

/** Finds files and links by their exact names, and never through a link. */
function lookIn(root: string): (path: string) => Sighting {
  const stat = (path: string) => unlessMissing(() => lstatSync(join(root, path)));
  const listings = new Map<string, Set<string>>();
  const isListed = (path: string) => {
    const folder = join(root, dirname(path));
    const names = listings.get(folder) ?? new Set(readdirSync(folder).map((name) => name.normalize()));
    listings.set(folder, names);
    return names.has(basename(path).normalize());
  };
  return (path) => {
    const parents = parentsOf(path);
    const found = parents.every((parent) => stat(parent)?.isDirectory()) ? stat(path) : null;
    if (!found?.isFile() && !found?.isSymbolicLink()) return "none";
    return [...parents, path].every(isListed) ? "file" : "other_spelling";
  };
}

/** The tree with the superseded files as `commit` has them, so that a merge from there takes the change's. */
export async function yielding(place: GitPlace, tree: string, commit: string, change: Change) {
  const superseded = (await change.supersededIn?.(tree)) ?? [];
  if (superseded.length === 0) return tree;
  const entries = (await changedEntries(place, tree, commit)).filter(({ path }) => superseded.includes(path));
  return withIndexOf(place, tree, async (index) => {
    await changeIndex(index, entries);
    return git(index, ["write-tree"]);
  });
}
