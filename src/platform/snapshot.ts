import { existsSync, lstatSync } from "node:fs";
import { copyFile, readFile, stat, utimes } from "node:fs/promises";
import { join, posix } from "node:path";
import { commitTree, emptyTree, findCommit, headCommit, readBlob, treeOf } from "./commits.ts";
import { digest } from "./digest.ts";
import { draftName } from "./files.ts";
import { type GitPlace, git, gitList } from "./git.ts";
import { isKeyStore } from "./masking.ts";
import { type FileChange, scannable, secretsAdded } from "./secret-scanner.ts";
import { withTempFolder } from "./temp-folder.ts";
import { clip, unmistakable } from "./text.ts";

export const snapshotMessage = "Uncommitted work";

/** Left by tools and never anyone's work, even in a project that forgot to ignore them. */
const toolLitter = ["/node_modules", "/.venv", "__pycache__/", ".pytest_cache/", "*.egg-info/", draftName];

/** Untracked files that are not ignored. A nested repository is listed as `folder/`. */
export function untrackedFiles(
  place: GitPlace,
  exclude: string[] = [],
  signal?: AbortSignal,
): Promise<string[]> {
  const patterns = [...toolLitter, ...exclude].map((pattern) => `--exclude=${pattern}`);
  return gitList(place, ["ls-files", "-z", "--others", "--exclude-standard", ...patterns], { signal });
}

/** Brings the place's index up to date with its tracked files and `newFiles`, but for `frozen`, and returns the tree. */
export async function writeTree(place: GitPlace, newFiles: string[], frozen: string[] = []): Promise<string> {
  // `git add` would run `git status` in a submodule, and with it any filter that an Executor configured there.
  const submodules = await submodulePaths(place);
  await git(place, [
    "add",
    "--update",
    "--sparse",
    "--",
    ...[...submodules, ...frozen].map((path) => `:(exclude,literal)${path}`),
  ]);
  const listed = [...submodules, ...newFiles];
  if (listed.length > 0) {
    const input = listed.map((path) => `${path}\0`).join("");
    await git(place, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input });
  }
  return git(place, ["write-tree"]);
}

/** Without those that a sparse tree leaves out, which `update-index` would take for deleted. */
export async function submodulePaths(place: GitPlace): Promise<string[]> {
  const entries = await gitList(place, ["ls-files", "-z", "--stage", "-t"]);
  return entries.flatMap((entry) =>
    /^[^S] 160000 /.test(entry) ? entry.slice(entry.indexOf("\t") + 1) : [],
  );
}

type IndexCopy = GitPlace & { indexFile: string };

/** Lends `work` a copy of the index, whose cached file times make a snapshot quick. A run's worktree names its `gitDir`. */
export async function withIndexCopy<T>(
  root: string,
  work: (place: IndexCopy) => Promise<T>,
  gitDir?: string,
): Promise<T> {
  const index = await git({ root, gitDir }, ["rev-parse", "--path-format=absolute", "--git-path", "index"]);
  return withTempFolder(async (folder) => {
    const indexFile = join(folder, "index");
    if (existsSync(index)) {
      // git rereads files that are as new as the index, so the copy must not look newer.
      const { atime, mtimeMs } = await stat(index);
      await copyFile(index, indexFile);
      await utimes(indexFile, atime, Math.floor(mtimeMs / 1000));
    }
    return work({ root, gitDir, indexFile });
  });
}

/** The Owner's files as a tree, without uncommitted secrets and other repositories that lie among them. */
export async function workingTree(place: IndexCopy): Promise<string> {
  const head = (await findCommit(place, "HEAD")) ?? (await emptyTree(place));
  return (await treeWithoutSecrets(place, head, () => false)).tree;
}

/** Clears the marks that hide a file's edits from git, and returns the files that had one. */
async function watchAgain(place: IndexCopy): Promise<Set<string>> {
  const entries = await gitList(place, ["ls-files", "-z", "-v"]);
  const assumed = entries.flatMap((entry) => (/^[hs]/.test(entry) ? entry.slice(2) : []));
  await mark(place, "--no-assume-unchanged", assumed);
  if (entries.some((entry) => /^[Ss]/.test(entry))) await takeInWritten(place);
  return new Set(entries.flatMap((entry) => (/^[hSs]/.test(entry) ? entry.slice(2) : [])));
}

/** The Owner's submodules with uncommitted work. A snapshot holds only the commit that each one is at. */
export async function dirtySubmodules({ root }: { root: string }): Promise<string[]> {
  if (!existsSync(join(root, ".gitmodules"))) return [];
  const options = ["--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=none"];
  const entries = await gitList({ root }, ["status", ...options]);
  return entries.flatMap((entry) => /^1 \S+ S.(?:M.|.U)(?: \S+){5} (.+)$/s.exec(entry)?.[1] ?? []);
}

/** `hidden`: an edit behind skip-worktree or assume-unchanged. */
export interface Uncommitted {
  path: string;
  state: "new" | "edited" | "hidden";
}

/** Uncommitted work that a snapshot leaves out, because it holds a secret. */
export interface Withheld extends Uncommitted {
  line: number;
  kind: string;
  /** Names exactly this content. */
  key: string;
}

const maxScannedBytes = 16 * 2 ** 20;
const filesNamed = 10;

/**
 * The Owner's present state as a commit: HEAD itself when nothing is uncommitted. Touches nothing of theirs.
 * A file that has gained a secret stays as HEAD has it, unless the caller `keeps` it, and git stores none of it.
 */
export async function snapshot(
  { root }: { root: string },
  keeps: (file: Uncommitted) => boolean = () => false,
): Promise<{ commit: string; uncommitted: boolean; withheld: Withheld[] }> {
  const head = await headCommit({ root });
  const [{ tree, withheld }, headTree] = await Promise.all([
    withIndexCopy(root, (place) => treeWithoutSecrets(place, head, keeps)),
    treeOf({ root }, head),
  ]);
  if (tree === headTree) return { commit: head, uncommitted: false, withheld };
  return { commit: await commitTree({ root }, tree, head, snapshotMessage), uncommitted: true, withheld };
}

/** The Owner's own commit that a snapshot was taken on. That is the snapshot itself, if nothing was uncommitted. */
export async function commitUnder(place: GitPlace, commit: string): Promise<string> {
  const made = await git(place, ["log", "-1", "--no-show-signature", "--format=%ce %s", commit, "--"]);
  return (made === `assay@localhost ${snapshotMessage}` && (await findCommit(place, `${commit}^`))) || commit;
}

async function treeWithoutSecrets(place: IndexCopy, head: string, keeps: (file: Uncommitted) => boolean) {
  const [listed, marked] = await Promise.all([untrackedFiles(place), watchAgain(place)]);
  const untracked = listed.filter((path) => !path.endsWith("/"));
  const options = ["--name-status", "-z", "--no-renames", "--ignore-submodules=all", "--diff-filter=d"];
  const fields = await gitList(place, ["diff", ...options, head, "--"]);
  const tracked = fields.flatMap((path, index): Uncommitted[] => {
    if (index % 2 === 0) return [];
    return [{ path, state: marked.has(path) ? "hidden" : fields[index - 1] === "A" ? "new" : "edited" }];
  });
  const files = [...tracked, ...untracked.map((path): Uncommitted => ({ path, state: "new" }))];
  const withheld = await holdingSecrets(
    place,
    head,
    files.filter((file) => !keeps(file)),
  );
  const paths = new Set(withheld.map(({ path }) => path));
  const frozen = tracked.map(({ path }) => path).filter((path) => paths.has(path));
  // The secret may be staged already.
  if (frozen.length > 0)
    await git(place, ["reset", "-q", head, "--", ...frozen.map((path) => `:(literal)${path}`)]);
  const newFiles = untracked.filter((path) => !paths.has(path));
  return { tree: await writeTree(place, newFiles, frozen), withheld };
}

async function holdingSecrets(place: GitPlace, head: string, files: Uncommitted[]): Promise<Withheld[]> {
  const withheld = new Map<string, Withheld>();
  let batch: (Uncommitted & FileChange)[] = [];
  let batchBytes = 0;
  const withhold = ({ path, state, after }: Uncommitted & FileChange, line: number, kind: string) => {
    if (!withheld.has(path)) withheld.set(path, { path, state, line, kind, key: digest([path, after]) });
  };
  const scanBatch = async () => {
    // Most files hold none, so the committed text is fetched only for those that do.
    for (const file of new Set((await secretsAdded(batch)).map((found) => found.file))) {
      const before = file.state === "new" ? null : await readBlob(place, head, file.path);
      const [added] = await secretsAdded([{ ...file, before: before ? scannable(before) : "" }]);
      if (added) withhold(file, added.line, added.kind);
    }
    [batch, batchBytes] = [[], 0];
  };
  for (const { path, state } of files) {
    const stats = lstatSync(join(place.root, path), { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > maxScannedBytes) continue;
    const after = scannable(await readFile(join(place.root, path)));
    const file = { path, state, before: "", after, isPrivate: state === "hidden" };
    if (isKeyStore(path)) withhold(file, 1, "key store");
    else batch.push(file);
    batchBytes += stats.size;
    if (batchBytes > maxScannedBytes) await scanBatch();
  }
  await scanBatch();
  return [...withheld.values()];
}

/** Tells the Owner what a snapshot lacks, and how to put that right. */
export function withheldNotices(withheld: Withheld[]): string[] {
  const notices = withheld
    .slice(0, filesNamed)
    .map(({ path, state, line }) =>
      state === "new"
        ? `${unmistakable(path)} is left out, because line ${line} looks like a secret. If the checks need it, keep it untracked and list it under \`copy\` in .assay/config.yaml.`
        : `Your edits to ${unmistakable(path)} are left out, because line ${line} looks like a secret. If the checks need it, grant it with \`env\` or \`copy\` in .assay/config.yaml.`,
    );
  const others = withheld.slice(filesNamed).map(({ path }) => unmistakable(path));
  return others.length > 0 ? [...notices, `So are ${clip(others.join(", "), 1000)}.`] : notices;
}

/** All that a run or a plan starts without. */
export async function leftOutNotices(owner: { root: string }, withheld: Withheld[]): Promise<string[]> {
  const submodules = (await dirtySubmodules(owner)).map(
    (path) =>
      `Your uncommitted work in the submodule ${unmistakable(path)} is left out. Commit it there if it is needed.`,
  );
  return [...withheldNotices(withheld), ...submodules];
}

// Skip-worktree bits are set by hand, because `git sparse-checkout` changes the Owner's repository config.

/** Marks the files of the place's index that `keeps` does not want, so that git never sees them as deleted. */
export async function leaveOut(place: GitPlace, keeps: (path: string) => boolean): Promise<void> {
  const files = await gitList(place, ["ls-files", "-z"]);
  await mark(
    place,
    "--skip-worktree",
    files.filter((path) => !keeps(path)),
  );
}

/** A file that was left out and has been written all the same is work like any other. */
export async function takeInWritten(place: GitPlace): Promise<void> {
  const entries = await gitList(place, ["ls-files", "-z", "-t"]);
  const folders = new Map<string, boolean>();
  const written = entries
    .flatMap((entry) => (entry.startsWith("S ") ? entry.slice(2) : []))
    .filter((path) => {
      const folder = posix.dirname(path);
      if (!folders.has(folder)) folders.set(folder, existsSync(join(place.root, folder)));
      return folders.get(folder) && existsSync(join(place.root, path));
    });
  await mark(place, "--no-skip-worktree", written);
}

export async function mark(place: GitPlace, flag: string, paths: string[]): Promise<void> {
  if (paths.length > 0)
    await git(place, ["update-index", flag, "-z", "--stdin"], { input: `${paths.join("\0")}\0` });
}
