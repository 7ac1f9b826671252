import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { findCommit, listTree } from "../../platform/commits.ts";
import { digest } from "../../platform/digest.ts";
import { unlessMissing } from "../../platform/files.ts";
import {
  type GitPlace,
  git,
  gitBytes,
  gitList,
  gitNullFile,
  submodulesIn,
  tryGit,
} from "../../platform/git.ts";
import { AssayError } from "../../protocol/errors.ts";
import { ensureFolder, pacer, remove, removeTree, type Slot, strayPaths } from "./slot.ts";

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
    const [entries, [tags, filters]] = await Promise.all([listTree(source, commit, ["-r"]), shared]);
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

/**
 * Passes a checkout's files through the Owner's checkout filters, such as git-crypt, as their own git does.
 * A filter runs outside the sandbox, so the Owner's attributes must name it for a path as well as the commit's.
 */
async function applyFilters(
  owner: GitPlace,
  checkout: GitPlace,
  commit: string,
  names: Set<string>,
): Promise<void> {
  if (names.size === 0) return;
  const wanted = await filtersOf(checkout, await gitList(checkout, ["ls-files", "-z"]), names);
  for (const [path, name] of await filtersOf(owner, [...wanted.keys()], names)) {
    const file = join(checkout.root, path);
    if (wanted.get(path) !== name || !lstatSync(file).isFile()) continue;
    writeFileSync(file, await gitBytes(owner, ["cat-file", "--filters", `${commit}:${path}`]));
  }
}

/** A checkout has its own way to LFS files. */
async function filterNames(owner: GitPlace): Promise<Set<string>> {
  const query = ["config", "--name-only", "--get-regexp", "^filter\\..*\\.(smudge|process)$"];
  const names = (await tryGit(owner, query)).stdout.toString().match(/(?<=^filter\.).*(?=\.\w+$)/gm) ?? [];
  return new Set(names.filter((name) => name !== "lfs"));
}

async function filtersOf(place: GitPlace, paths: string[], names: Set<string>): Promise<Map<string, string>> {
  const input = paths.map((path) => `${path}\0`).join("");
  const fields = await gitList(place, ["check-attr", "-z", "--stdin", "filter"], { input });
  const filters = paths.map((path, index) => [path, fields[index * 3 + 2] ?? ""] as const);
  return new Map(filters.filter(([, name]) => names.has(name)));
}

/** Outranks every `.gitattributes`, so that a file's bytes are those of the commit. */
const rawAttributes = "* -text -eol -crlf -ident -working-tree-encoding\n";

interface GitFolder {
  /** The git folder whose objects are borrowed. */
  source: string;
  commit: string;
  /** Lines of `packed-refs`. */
  tags?: string;
}

/** Writes a git folder with HEAD at the commit. The source repository knows nothing of it. */
function writeGitFolder(folder: string, { source, commit, tags = "" }: GitFolder): void {
  const files = {
    HEAD: `${commit}\n`,
    config: config(source, commit),
    "packed-refs": tags,
    "info/attributes": rawAttributes,
    "objects/info/alternates": `${join(source, "objects")}\n`,
  };
  mkdirSync(join(folder, "refs"), { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    const file = join(folder, name);
    if (unlessMissing(() => readFileSync(file, "utf8")) === text) continue;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  unlessMissing(() => copyFileSync(join(source, "shallow"), join(folder, "shallow")));
}

/** LFS is the only filter, and it reads only the source's own store. */
function config(source: string, commit: string): string {
  const posix = process.platform !== "win32";
  return `[core]
repositoryformatversion = 1
filemode = ${posix}
symlinks = ${posix}
longpaths = true
[extensions]
objectformat = ${commit.length === 64 ? "sha256" : "sha1"}
[filter "lfs"]
process = git-lfs filter-process
required = true
[lfs]
storage = ${JSON.stringify(join(source, "lfs"))}
url = ${JSON.stringify(pathToFileURL(source).href)}
`;
}

/** The Owner's copy of a repository or submodule. */
interface Origin {
  root: string;
  gitDir: string;
}

/**
 * The Owner's copy of a submodule that holds the commit. A URL in the change is never fetched.
 * Null for a nested repository that was committed by accident: a clone leaves that empty too.
 */
async function findSubmodule(parent: Origin, path: string, commit: string): Promise<Origin | null> {
  const root = join(parent.root, path);
  const name = await submoduleName(parent, path);
  const copies = [await gitFolderOf(root), name && join(parent.gitDir, "modules", name)];
  for (const gitDir of copies) {
    if (gitDir && existsSync(gitDir) && (await findCommit({ root: gitDir, gitDir }, commit))) {
      return { root, gitDir };
    }
  }
  if (!name) return null;
  throw new AssayError(
    "submodule_missing",
    `The submodule ${path} has no local copy of commit ${commit.slice(0, 12)}.`,
    "Run `git submodule update --init --recursive`, or `git fetch` inside it.",
  );
}

async function gitFolderOf(root: string): Promise<string | null> {
  if (!existsSync(join(root, ".git"))) return null;
  const { exitCode, stdout } = await tryGit({ root }, [
    "rev-parse",
    "--path-format=absolute",
    "--git-common-dir",
  ]);
  return exitCode === 0 ? stdout.toString().trim() : null;
}

async function submoduleName({ root, gitDir }: Origin, path: string): Promise<string | null> {
  const listed = await submodulesIn({ root: gitDir, gitDir }, join(root, ".gitmodules"));
  return listed.find((submodule) => submodule.path === path)?.name ?? null;
}
