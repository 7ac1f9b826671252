import { setImmediate } from "node:timers/promises";
import { readObjects } from "../../platform/commits.ts";
import { type GitPlace, tryGit } from "../../platform/git.ts";
import { decodeUtf8 } from "../../platform/text.ts";
import type { ChangedFile } from "../../protocol/engine.ts";

export interface Range {
  base: string;
  commit: string;
}

export interface Blob {
  id: string;
  size: number;
  /** With LF line ends. Null when the file is binary or too large to read. */
  text: string | null;
  /** The text with its own line ends and byte-order mark, where that differs. */
  saved?: string;
  tooLarge: boolean;
}

/** Null when the commit has no such file. */
export type ReadBlob = (commit: string, path: string) => Promise<Blob | null>;

/** A changed file with both its texts. A side that is absent or cannot be read is empty. */
export interface Edit extends ChangedFile {
  before: string;
  after: string;
  blobs: Record<"before" | "after", Blob | null>;
  /** A side is too large, binary or a submodule, so the texts do not show the change. */
  unread: boolean;
  /** Names exactly this change of this file. */
  key: string;
}

export const maxBlobBytes = 4 * 2 ** 20;
/** For the few files that are worth reading at any usual size. */
export const maxLargeBlobBytes = 64 * 2 ** 20;
const maxBatchBytes = 64 * 2 ** 20;

/** Reads each file once. Files that are asked for in the same tick share their git processes. */
export function blobReader(place: GitPlace, maxBytes = maxBlobBytes): ReadBlob {
  const known = new Map<string, Promise<Blob | null>>();
  let open: { names: string[]; blobs: Promise<(Blob | null)[]> } | undefined;
  const openBatch = () => {
    const names: string[] = [];
    const blobs = setImmediate().then(() => {
      open = undefined;
      return readBatch(place, names, maxBytes);
    });
    return { names, blobs };
  };
  const request = async (name: string) => {
    open ??= openBatch();
    const index = open.names.push(name) - 1;
    return (await open.blobs)[index] ?? null;
  };
  return (commit, path) => {
    const name = `${commit}:${path}`;
    const blob = known.get(name) ?? request(name);
    known.set(name, blob);
    return blob;
  };
}

export async function readEdit(read: ReadBlob, { base, commit }: Range, file: ChangedFile): Promise<Edit> {
  const { path, change } = file;
  const [before, after] = await Promise.all([
    change === "added" ? null : read(base, path),
    change === "deleted" ? null : read(commit, path),
  ]);
  return {
    path,
    change,
    before: before?.text ?? "",
    after: after?.text ?? "",
    blobs: { before, after },
    unread: before?.text === null || after?.text === null || (change !== "deleted" && !after),
    key: `${path} ${before?.id} ${after?.id}`,
  };
}

async function readBatch(place: GitPlace, names: string[], maxBytes: number): Promise<(Blob | null)[]> {
  const found = await findBlobs(place, names);
  const wanted = new Map<string, number>();
  let totalBytes = 0;
  for (const { id, size } of found.filter((blob) => blob !== null).sort((a, b) => a.size - b.size)) {
    totalBytes += size;
    if (size <= maxBytes && totalBytes <= maxBatchBytes) wanted.set(id, size);
  }
  const texts = await readTexts(place, wanted);
  return found.map((blob) => {
    if (!blob) return null;
    const saved = texts.get(blob.id);
    const text = saved?.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n") ?? null;
    return {
      ...blob,
      text,
      ...(text !== null && text !== saved && { saved }),
      tooLarge: !wanted.has(blob.id),
    };
  });
}

async function findBlobs(place: GitPlace, names: string[]): Promise<({ id: string; size: number } | null)[]> {
  const input = `${names.join("\0")}\0`;
  const output = (await readObjects(place, names, ["cat-file", "--batch-check", "-z"], input)).toString();
  let offset = 0;
  return names.map((name) => {
    // git repeats a name that it cannot find, and a name may hold a line break.
    const missing = output.startsWith(`${name} `, offset);
    const end = output.indexOf("\n", missing ? offset + name.length : offset);
    const [id = "", type, size] = output.slice(offset, end).split(" ");
    offset = end + 1;
    return !missing && type === "blob" ? { id, size: Number(size) } : null;
  });
}

async function readTexts(place: GitPlace, sizes: Map<string, number>): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  if (sizes.size === 0) return texts;
  const ids = [...sizes.keys()];
  const output = await readObjects(place, ids, ["cat-file", "--batch"], `${ids.join("\n")}\n`);
  let offset = 0;
  for (const [id, size] of sizes) {
    const start = output.indexOf("\n", offset) + 1;
    const bytes = output.subarray(start, start + size);
    offset = start + size + 1;
    if (bytes.subarray(0, 8000).includes(0)) continue;
    texts.set(id, decodeUtf8(bytes, { ignoreBOM: true }));
  }
  return texts;
}

export type FindWord = (word: string) => Promise<string[]>;

/** Finds the code files of a commit that hold a word. Words that are asked for in the same tick share one search. */
export function wordFinder(place: GitPlace, commit: string): FindWord {
  const searches = new Map<string, Promise<Map<string, Set<string>>>>();
  let open: { words: string[]; found: Promise<Map<string, Set<string>>> } | undefined;
  const search = async (words: string[]) => {
    await setImmediate();
    open = undefined;
    const kinds = ["*.[jt]s", "*.[cm][jt]s", "*.[jt]sx", "*.py", "*.go", "*.rs", "*.java", "*.kt"];
    const { stdout } = await tryGit(
      place,
      [
        "grep",
        "-zowF",
        "--text",
        "--no-line-number",
        "--no-column",
        "--no-color",
        "-f",
        "-",
        commit,
        "--",
        ...kinds,
      ],
      { input: words.join("\n") },
    );
    const found = new Map(words.map((word) => [word, new Set<string>()]));
    for (const [, path = "", word = ""] of stdout.toString().matchAll(/([^\0]*)\0(.*)\n/g)) {
      found.get(word)?.add(path.slice(commit.length + 1));
    }
    return found;
  };
  return async (word) => {
    if (!searches.has(word)) {
      const words: string[] = [];
      open ??= { words, found: search(words) };
      open.words.push(word);
      searches.set(word, open.found);
    }
    return [...((await searches.get(word))?.get(word) ?? [])];
  };
}
