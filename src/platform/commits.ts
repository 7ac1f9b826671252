import { isUtf8 } from "node:buffer";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { LRUCache } from "lru-cache";
import type { ChangedFile, FileStat } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import { fieldsOf, type GitPlace, type GitResult, git, gitBytes, outputOf, tryGit } from "./git.ts";
import { withTempFolder } from "./temp-folder.ts";
import { decodeUtf8 } from "./text.ts";

/** What an object's id stands for never changes, whereas a name such as HEAD can move. */
const objectId = /^[0-9a-f]{40,}$/;

/** Remembers what was read from the `size` git objects that were asked for last. A failure is not remembered. */
export function objectCache<T>(size: number) {
  let opening: Promise<LRUCache<string, Promise<T>>> | undefined;
  return async (place: GitPlace, revision: string, read: () => Promise<T>): Promise<T> => {
    opening ??= import("lru-cache").then((library) => new library.LRUCache({ max: size }));
    const results = await opening;
    if (!objectId.test(revision)) return read();
    const key = `${revision} ${place.root}`;
    const result = results.get(key) ?? read();
    results.set(key, result);
    return result.catch((error) => {
      results.delete(key);
      throw error;
    });
  };
}

const rememberedBytes = 2 ** 25;
let answers: Promise<LRUCache<string, Promise<GitResult>>> | undefined;

/** Where all `names` begin with an object's id, git is asked only once. A failure is not remembered. */
async function askOnce(place: GitPlace, names: string[], args: string[], input?: string): Promise<GitResult> {
  const ask = () => tryGit(place, args, { input });
  if (!names.every((name) => objectId.test(name.replace(/:.*/s, "")))) return ask();
  answers ??= import("lru-cache").then((library) => new library.LRUCache({ maxSize: rememberedBytes }));
  const known = await answers;
  // A batch may answer "missing", which is true only of this repository.
  const key = JSON.stringify([args, input && [place.root, input]]);
  const earlier = known.get(key);
  if (earlier) return earlier;
  const answer = ask();
  known.set(key, answer, { size: key.length });
  const { exitCode, stdout, stderr } = await answer.finally(() => known.delete(key));
  if (exitCode === 0 && !stderr) known.set(key, answer, { size: key.length + stdout.length });
  return answer;
}

/**
 * The output of a git command that depends on nothing but the objects `names`, each `REVISION` or `REVISION:PATH`.
 * The bytes are shared, and must not be changed.
 */
export async function readObjects(
  place: GitPlace,
  names: string[],
  args: string[],
  input?: string,
): Promise<Buffer> {
  return outputOf(args, await askOnce(place, names, args, input));
}

/** The records of `git ls-tree` for a commit or a tree, with paths from its top. */
export async function listTree(
  place: GitPlace,
  tree: string,
  flags: string[],
  paths: string[] = [],
): Promise<string[]> {
  return fieldsOf(
    await readObjects(place, [tree], ["ls-tree", "-z", "--full-tree", ...flags, tree, ...paths]),
  );
}

const assayIdentity = {
  GIT_AUTHOR_NAME: "Assay",
  GIT_AUTHOR_EMAIL: "assay@localhost",
  GIT_COMMITTER_NAME: "Assay",
  GIT_COMMITTER_EMAIL: "assay@localhost",
};

/** Null when the revision names no commit. */
export async function findCommit(place: GitPlace, revision: string): Promise<string | null> {
  const found = await tryGit(place, [
    "rev-parse",
    "-q",
    "--verify",
    "--end-of-options",
    `${revision}^{commit}`,
  ]);
  return found.exitCode === 0 ? found.stdout.toString().trim() : null;
}

export async function headCommit(place: GitPlace): Promise<string> {
  const head = await findCommit(place, "HEAD");
  if (head) return head;
  throw new AssayError(
    "no_commit",
    "This repository has no commit yet.",
    'Make one first: `git add -A && git commit --allow-empty -m "Start"`.',
  );
}

export async function treeOf(place: GitPlace, commit: string): Promise<string> {
  return (await readObjects(place, [commit], ["rev-parse", `${commit}^{tree}`])).toString().trim();
}

/** A commit counts as its own ancestor. */
export async function isAncestor(place: GitPlace, ancestor: string, commit: string): Promise<boolean> {
  return (
    ancestor === commit ||
    (await tryGit(place, ["merge-base", "--is-ancestor", ancestor, commit])).exitCode === 0
  );
}

export function emptyTree(place: GitPlace): Promise<string> {
  return git(place, ["hash-object", "-t", "tree", "--stdin"]);
}

/** Makes a commit in Assay's name, and moves no ref. */
export function commitTree(
  place: GitPlace,
  tree: string,
  parent: string,
  message: string,
  date?: string,
): Promise<string> {
  return git(place, ["commit-tree", "--no-gpg-sign", "-p", parent, tree], {
    input: message,
    env: { ...assayIdentity, ...(date && { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date }) },
  });
}

export function subjectOf(place: GitPlace, commit: string): Promise<string> {
  return git(place, ["log", "-1", "--no-show-signature", "--format=%s", commit, "--"]);
}

/** The subjects of the latest commits that people made, newest first, as examples of the project's style. */
export async function latestSubjects(place: GitPlace, commit: string, count = 5): Promise<string[]> {
  const flags = ["-z", "--no-merges", "--no-show-signature", `--max-count=${count + 20}`, "--format=%ce %s"];
  const entries = fieldsOf(await gitBytes(place, ["log", ...flags, commit, "--"]));
  return entries
    .filter((entry) => !entry.startsWith(`${assayIdentity.GIT_COMMITTER_EMAIL} `))
    .slice(0, count)
    .map((entry) => entry.slice(entry.indexOf(" ") + 1));
}

export async function listFiles(place: GitPlace, commit: string): Promise<string[]> {
  return (await listTree(place, commit, ["-r"])).map((entry) => entry.slice(entry.indexOf("\t") + 1));
}

/** A file's stored bytes, with no filter applied. Null when the commit has no such file. */
export async function readBlob(place: GitPlace, commit: string, path: string): Promise<Buffer | null> {
  // Unlike `cat-file blob`, a batch succeeds for a missing file, so that answer is remembered too.
  const { stdout } = await askOnce(place, [commit], ["cat-file", "--batch", "-z"], `${commit}:${path}\0`);
  const start = stdout.indexOf("\n") + 1;
  const size = /^[0-9a-f]+ blob (\d+)\n$/.exec(stdout.toString("latin1", 0, start))?.[1];
  return size ? Buffer.from(stdout.subarray(start, start + Number(size))) : null;
}

/** "" when the commit has no such file. */
export async function readBlobText(place: GitPlace, commit: string, path: string): Promise<string> {
  return decodeUtf8((await readBlob(place, commit, path)) ?? undefined);
}

/** A rename is a deletion and an addition. */
export async function changedFiles(place: GitPlace, from: string, to: string): Promise<ChangedFile[]> {
  const flags = ["-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=none"];
  const fields = fieldsOf(await readObjects(place, [from, to], ["diff-tree", ...flags, from, to]));
  const files: ChangedFile[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const [status, path = ""] = fields.slice(index, index + 2);
    files.push({ path, change: status === "A" ? "added" : status === "D" ? "deleted" : "modified" });
  }
  return files;
}

/**
 * The change as a patch. It is made from inside git's own folder, where no `.gitattributes` applies,
 * so that neither side can hide a file behind `-diff` or a text converter.
 */
export async function patch(
  repository: { commonDir: string },
  from: string,
  to: string,
  paths: string[] = [],
  flags: string[] = [],
): Promise<string> {
  return (await patchBytes(repository, [], [...flags, from, to, "--", ...paths]))
    .toString()
    .replace(/\n$/, "");
}

/** A patch that `git apply` takes. A file that is not UTF-8 goes as a binary one, so that no byte is lost. */
export async function applicablePatch(
  repository: { commonDir: string },
  from: string,
  to: string,
  paths: string[] = [],
): Promise<string> {
  const range = ["--binary", from, to, "--", ...paths];
  const plain = await patchBytes(repository, [], range);
  if (isUtf8(plain)) return plain.toString();
  const binary = await withTempFolder(async (folder) => {
    const attributes = join(folder, "attributes");
    await writeFile(attributes, "* -diff\n");
    return patchBytes(
      repository,
      ["-c", `core.attributesFile=${attributes}`, "-c", "core.quotePath=true"],
      range,
    );
  });
  const byFile = (bytes: Buffer) =>
    bytes
      .toString("latin1")
      .split(/(?<=\n)(?=diff --git )/)
      .map((part) => Buffer.from(part, "latin1"));
  const binaryParts = byFile(binary);
  return byFile(plain)
    .map((part, index) => (isUtf8(part) ? part : binaryParts[index]))
    .join("");
}

/** The lines that each file of that patch gains and loses. */
export async function patchStat(
  repository: { commonDir: string },
  from: string,
  to: string,
  paths: string[] = [],
): Promise<FileStat[]> {
  const output = await patchBytes(repository, [], ["-z", from, to, "--", ...paths], "--numstat");
  const count = (text = "-") => (text === "-" ? null : Number(text));
  const records = output.toString().matchAll(/(\d+|-)\t(\d+|-)\t(?:\0([^\0]+)\0)?([^\0]+)\0/g);
  return [...records].map(([, added, removed, renamedFrom = null, path = ""]) => ({
    path,
    renamedFrom,
    added: count(added),
    removed: count(removed),
  }));
}

function patchBytes(
  { commonDir }: { commonDir: string },
  settings: string[],
  range: string[],
  form = "-p",
): Promise<Buffer> {
  return gitBytes(
    { root: commonDir, indexFile: `${commonDir}/assay/no-index` },
    [...settings, "diff-tree", "-r", form, "-M", "--no-ext-diff", "--no-textconv", "--no-color", ...range],
    { env: { GIT_DIR: commonDir, GIT_LITERAL_PATHSPECS: "1" } },
  );
}

/** A file's new text, null to delete it, or the mode and id of an object that git already has. */
export type FileContent = string | null | { entry: string };

/**
 * A child of `parent` with these files, laid in order over the parent's own, or `alone`. It moves no ref.
 * With a `date`, the same inputs give the same commit.
 */
export function commitFiles(
  { root }: { root: string },
  parent: string,
  files: Record<string, FileContent> | Map<string, FileContent>,
  message: string,
  { date, alone }: { date?: string; alone?: boolean } = {},
): Promise<string> {
  return withTempFolder(async (folder) => {
    const place = { root, indexFile: join(folder, "index") };
    const entryOf = async (content: FileContent) => {
      if (content === null) return `0 ${"0".repeat(parent.length)}`;
      if (typeof content !== "string") return content.entry;
      return `100644 ${await git(place, ["hash-object", "-w", "--no-filters", "--stdin"], { input: content })}`;
    };
    const lines: string[] = [];
    for (const [path, content] of files instanceof Map ? files : Object.entries(files))
      lines.push(`${await entryOf(content)}\t${path}\0`);
    if (!alone) await git(place, ["read-tree", "--no-sparse-checkout", parent]);
    await git(place, ["update-index", "--add", "--replace", "-z", "--index-info"], { input: lines.join("") });
    return commitTree(place, await git(place, ["write-tree"]), parent, message, date);
  });
}
