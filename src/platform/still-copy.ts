// git looks at a file and then opens it by name. A sandboxed process that put a link there in between would have git
// read, with the Owner's rights, whatever the sandbox hides. So while one may be running, git reads from a copy.
import {
  constants,
  createWriteStream,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  symlinkSync,
} from "node:fs";
import { open } from "node:fs/promises";
import { posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { errnoOf, unlessMissing } from "./files.ts";
import { type GitPlace, git, gitBytes, tryGit } from "./git.ts";
import { submodulePaths } from "./snapshot.ts";
import { withTempFolder } from "./temp-folder.ts";

// Paths are held as Latin-1 here, so that a name which is not UTF-8 keeps its bytes.
const bytesOf = (path: string) => Buffer.from(path, "latin1");
const latin1 = (path: string) => Buffer.from(path).toString("latin1");
const kindOf = (path: string) => unlessMissing(() => lstatSync(bytesOf(path)));

/** As `writeTree`, but no file's content comes from outside the worktree, whatever changes in it meanwhile. */
export async function writeTreeFromCopy(
  place: GitPlace & { gitDir: string },
  newFiles: string[],
): Promise<string> {
  const root = latin1(realpathSync.native(place.root));
  const submodules = (await submodulePaths(place)).map(latin1);
  const changed = await gitBytes(place, ["diff-files", "-z", "--name-only", "--ignore-submodules=all"]);
  const filled = submodules.filter((path) => kindOf(`${root}/${path}`)?.isDirectory());
  const paths = new Set([
    ...changed.toString("latin1").split("\0").slice(0, -1),
    ...submodules,
    ...newFiles.map(latin1),
  ]);
  for (const path of filled) paths.delete(path);
  const update = async (where: GitPlace, flags: string[], listed: string[]) => {
    const input = bytesOf(listed.map((path) => `${path}\0`).join(""));
    if (listed.length > 0) await git(where, ["update-index", ...flags, "-z", "--stdin"], { input });
  };
  await withTempFolder(async (folder) => {
    const copied = await copyAll(root, latin1(folder), paths);
    await update(
      place,
      ["--force-remove"],
      [...paths].filter((path) => !copied.has(path)),
    );
    await update({ ...place, root: folder }, ["--add", "--replace"], [...copied]);
  });
  await update(place, ["--remove"], filled);
  await tryGit(place, ["update-index", "-q", "--ignore-submodules", "--refresh"]);
  return git(place, ["write-tree"]);
}

/** Gives the paths that were files or links. Links are made last, so that nothing is written through one. */
async function copyAll(root: string, copy: string, paths: Set<string>): Promise<Set<string>> {
  const folders = new Set(["."]);
  const enter = (folder: string): boolean => {
    if (folders.has(folder)) return true;
    if (!enter(posix.dirname(folder)) || !kindOf(`${root}/${folder}`)?.isDirectory()) return false;
    mkdirSync(bytesOf(`${copy}/${folder}`), { recursive: true });
    folders.add(folder);
    return true;
  };
  const link = (target: Buffer | null, path: string) => {
    if (!target || kindOf(`${copy}/${path}`)) return false;
    symlinkSync(target, bytesOf(`${copy}/${path}`));
    return true;
  };
  const copied = new Set<string>();
  const links: string[] = [];
  for (const path of paths) {
    const kind = enter(posix.dirname(path)) ? kindOf(`${root}/${path}`) : null;
    if (kind?.isSymbolicLink()) links.push(path);
    else if (kind?.isFile() && (await copyInside(root, path, copy))) copied.add(path);
  }
  for (const path of links) if (link(targetOf(`${root}/${path}`), path)) copied.add(path);
  // The Owner's filters may name a script or a setting of the project. git has the attributes in its index.
  for (const folder of folders) {
    for (const name of unlessMissing(() => readdirSync(bytesOf(`${root}/${folder}`), "latin1")) ?? [])
      if (name !== ".git" && name !== ".gitattributes")
        link(bytesOf(`${root}/${folder}/${name}`), `${folder}/${name}`);
  }
  return copied;
}

/** The ways in which a path turns out to be something else than it was a moment ago. */
function unlessReplaced(error: unknown): null {
  if (["ENOENT", "ENOTDIR", "ELOOP", "EINVAL", "ENXIO"].includes(errnoOf(error) ?? "")) return null;
  throw error;
}

function targetOf(link: string): Buffer | null {
  try {
    return readlinkSync(bytesOf(link), "buffer");
  } catch (error) {
    return unlessReplaced(error);
  }
}

/** False unless what was opened is a file below `root`. Only Linux can tell that of the open file itself. */
export async function copyInside(root: string, path: string, copy: string): Promise<boolean> {
  const source = bytesOf(`${root}/${path}`);
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = constants;
  const file = await open(source, O_RDONLY | O_NOFOLLOW | O_NONBLOCK).catch(unlessReplaced);
  if (!file) return false;
  try {
    const opened =
      process.platform === "linux"
        ? readlinkSync(`/proc/self/fd/${file.fd}`, "latin1")
        : unlessMissing(() => realpathSync.native(source, "latin1"));
    const stats = await file.stat();
    if (!stats.isFile() || !opened?.startsWith(`${root}/`)) return false;
    const mode = stats.mode & 0o100 ? 0o700 : 0o600;
    await pipeline(
      file.createReadStream({ autoClose: false }),
      createWriteStream(bytesOf(`${copy}/${path}`), { mode }),
    );
    return true;
  } finally {
    await file.close();
  }
}
