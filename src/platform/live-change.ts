// Reads a worktree while an agent writes in it. Nothing is written, no program that git is set up to call is run,
// and no link is followed.
import { createHash } from "node:crypto";
import { constants } from "node:fs";
import { lstat, open, readlink, realpath } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { ChangedFile, LiveChange, LiveContent } from "../protocol/change.ts";
import { changedFiles, readBlob } from "./commits.ts";
import { errnoOf } from "./files.ts";
import { fieldsOf, type GitPlace, gitList, tryGit } from "./git.ts";
import { newFilesIn, placeOf, type Worktree } from "./worktree.ts";

export const liveLimits = { files: 500, fileBytes: 2 * 2 ** 20, totalBytes: 32 * 2 ** 20 };
/** git waits for ever on a pipe that is named `.gitignore`. */
const gitTimeoutMs = 30_000;

interface Range {
  base: string;
  head: string;
}

export async function committedChange(place: GitPlace, { base, head }: Range): Promise<LiveChange> {
  return { base, head, files: await changedFiles(place, base, head), uncommitted: new Map(), unlisted: 0 };
}

/** `exclude` names what the next commit will leave out. */
export async function liveChange(worktree: Worktree, range: Range, exclude: string[]): Promise<LiveChange> {
  const { repository } = worktree;
  const signal = AbortSignal.timeout(gitTimeoutMs);
  const [committed, touched, added] = await Promise.all([
    committedChange(repository, range),
    touchedFiles(placeOf(worktree), range.head, signal),
    newFilesIn(placeOf(worktree), exclude, signal),
  ]);
  const suspects = [...new Set([...touched.keys(), ...added])];
  const root = join(await realpath(dirname(worktree.root)), basename(worktree.root));
  const files = new Map(committed.files.map(({ path, change }) => [path, change]));
  const uncommitted = new Map<string, LiveContent>();
  let roomBytes = liveLimits.totalBytes;
  for (const path of suspects.slice(0, liveLimits.files)) {
    const content = await contentOf(join(root, path), Math.min(roomBytes, liveLimits.fileBytes));
    const idAtHead = touched.get(path) ?? null;
    if (isBlob(content, idAtHead)) continue;
    uncommitted.set(path, content);
    if (typeof content !== "string") roomBytes -= content.length;
    const earlier = files.get(path);
    const isOnBase = earlier ? earlier !== "added" : idAtHead !== null;
    const isAsOnBase =
      typeof content === "string"
        ? content === "absent" && !isOnBase
        : earlier && (await readBlob(repository, range.base, path))?.equals(content);
    if (isAsOnBase) files.delete(path);
    else files.set(path, content === "absent" ? "deleted" : isOnBase ? "modified" : "added");
  }
  return {
    ...committed,
    files: [...files].map(([path, change]): ChangedFile => ({ path, change })).sort(byPath),
    uncommitted,
    unlisted: Math.max(suspects.length - liveLimits.files, 0),
  };
}

const byPath = (a: ChangedFile, b: ChangedFile) => (a.path < b.path ? -1 : 1);

/** The tracked files that may differ from `head`, each with the id that it has there. */
async function touchedFiles(place: GitPlace & { gitDir: string }, head: string, signal: AbortSignal) {
  const flags = ["--raw", "-z", "--no-renames", "--ignore-submodules=all"];
  const unfiltered = await withoutFilters(place);
  const fields = await gitList(place, [...unfiltered, "diff-index", ...flags, head, "--"], { signal });
  const ids = new Map<string, string | null>();
  for (let index = 0; index < fields.length; index += 2) {
    const [record = "", path = ""] = fields.slice(index, index + 2);
    const id = record.split(" ")[2] ?? "";
    ids.set(path, /^0*$/.test(id) ? null : id);
  }
  if (unfiltered.length > 0 && ids.size > 0)
    for (const path of await laidThroughFilters(place, [...ids.keys()], signal)) ids.delete(path);
  return ids;
}

/** Those that nobody has written since the index. Read with no filter, as of git-crypt or LFS, they only seem changed. */
async function laidThroughFilters(
  place: GitPlace & { gitDir: string },
  paths: string[],
  signal: AbortSignal,
) {
  const input = paths.map((path) => `${path}\0`).join("");
  const fields = await gitList(place, ["check-attr", "-z", "--stdin", "filter"], { input, signal });
  const statOf = (file: string) => lstat(file).catch(() => null);
  const index = await statOf(join(place.gitDir, "index"));
  const laid: string[] = [];
  for (const path of paths.filter((_, at) => fields[3 * at + 2] !== "unspecified")) {
    const file = await statOf(join(place.root, path));
    if (index && file && file.ctimeMs <= index.mtimeMs) laid.push(path);
  }
  return laid;
}

/** git sends a file that is as new as the index through whichever filter the worktree's attributes name. */
async function withoutFilters(place: GitPlace): Promise<string[]> {
  const { stdout } = await tryGit(place, ["config", "-z", "--name-only", "--get-regexp", "^filter\\."]);
  const filters = new Set(fieldsOf(stdout).map((key) => key.slice(0, key.lastIndexOf("."))));
  return [...filters].flatMap((filter) =>
    ["clean=", "process=", "required=false"].flatMap((setting) => ["-c", `${filter}.${setting}`]),
  );
}

function isBlob(content: LiveContent, id: string | null): boolean {
  if (id === null || typeof content === "string") return id === null && content === "absent";
  const hash = createHash(id.length === 40 ? "sha1" : "sha256");
  return hash.update(`blob ${content.length}\0`).update(content).digest("hex") === id;
}

/** As git stores it, so a link is the name of its target. `file` must have no link on the way to it. */
async function contentOf(file: string, maxBytes: number): Promise<LiveContent> {
  const isInPlace = async () => (await realpath(dirname(file))) === dirname(file);
  try {
    if (!(await isInPlace())) return "absent";
    const seen = await lstat(file);
    if (seen.isSymbolicLink()) return await readlink(file, "buffer");
    if (!seen.isFile()) return "absent";
    if (seen.size > maxBytes) return "unread";
    const opened = await open(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      // The file, or a folder above it, may have been swapped meanwhile.
      const [held, named] = [await opened.stat(), (await isInPlace()) && (await lstat(file))];
      if (!named || !held.isFile() || held.ino !== named.ino || held.dev !== named.dev) return "unread";
      const buffer = Buffer.alloc(Math.min(held.size, maxBytes));
      return buffer.subarray(0, (await opened.read(buffer, 0, buffer.length, 0)).bytesRead);
    } finally {
      await opened.close();
    }
  } catch (error) {
    return ["ENOENT", "ENOTDIR"].includes(errnoOf(error) ?? "") ? "absent" : "unread";
  }
}
