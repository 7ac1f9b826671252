import { createHash } from "node:crypto";
import {
  constants,
  copyFileSync,
  type Dirent,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  type Stats,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join, sep } from "node:path";
import { ensureFolder, ensureParents, pacer, remove, removeTree } from "./slot.ts";

/** What setup left behind. */
export interface Installed {
  /** The folder that holds `paths` now. */
  from: string;
  /** The checkout in which they were made. Links and launchers in them may name it. */
  origin: string;
  paths: string[];
}

/** Each copied file's change time, size and inode. No program can set a change time back. */
export type Stamps = Map<string, string>;

/** What each folder held, and its stamp then. While the stamp is the same, nothing has come or gone there. */
export type Listings = Map<string, { stamp: string; entries: Dirent[] }>;

/** Files in which installers write the absolute path of the project or of its virtualenv. */
const holdsPaths =
  /(^|\/)(\.?bin\/[^/]+|Scripts\/[^/]+|pyvenv\.cfg|direct_url\.json|\.modules\.yaml|__editable__[^/]*\.py|[^/]+\.(pth|egg-link))$/;
const filesAtOnce = 100;
const launcherLimitBytes = 256 * 1024;

/**
 * Makes `paths` under `root` a private copy that refers to `root` alone. Only what differs from `known`
 * is copied or removed, so repairing after a check costs little more than a listing. What a check added
 * stays only if `spares` says so. `listings` is read and brought up to date, and spares listing a folder again.
 */
export async function mirror(
  { from, origin, paths }: Installed,
  root: string,
  known: Stamps,
  spares: (extra: string) => boolean = () => false,
  listings?: Listings,
): Promise<{ stamps: Stamps; changed: boolean }> {
  const stamps: Stamps = new Map();
  let changed = false;
  const pace = pacer();

  const mirrorFile = (path: string) => {
    const target = `${root}/${path}`;
    let stamp = stampOf(target);
    if (stamp === "" || stamp !== known.get(path)) {
      if (stamp !== "") remove(target);
      copyEntry(join(from, path), target, { origin, root, rewrite: holdsPaths.test(path) });
      stamp = stampOf(target);
      changed = true;
    }
    stamps.set(path, stamp);
  };
  const clearFolder = async (path: string) => {
    ensureFolder(join(root, path));
    const entries = readdirSync(join(from, path), { withFileTypes: true });
    const wanted = new Set(entries.map(({ name }) => name));
    for (const extra of readdirSync(join(root, path)).filter((name) => !wanted.has(name))) {
      if (spares(`${path}/${extra}`)) continue;
      await removeTree(join(root, path, extra), pace);
      changed = true;
    }
    return entries;
  };
  const mirrorFolder = async (path: string) => {
    const listed = listings?.get(path);
    const stamp = listings && stampOf(`${root}/${path}`);
    const entries = listed && listed.stamp === stamp ? listed.entries : await clearFolder(path);
    // A clock that counts whole seconds could hide a change.
    if (stamp && !/^\d*000:/.test(stamp)) listings.set(path, { stamp, entries });
    for (const [index, entry] of entries.entries()) {
      if (index % filesAtOnce === 0 || changed) await pace();
      if (entry.isDirectory()) await mirrorFolder(`${path}/${entry.name}`);
      else mirrorFile(`${path}/${entry.name}`);
    }
  };

  for (const path of paths) {
    ensureParents(root, path);
    if (lstatSync(join(from, path)).isDirectory()) await mirrorFolder(path);
    else mirrorFile(path);
  }
  return { stamps, changed };
}

/** Compilers' caches whose entries are found by the source's content, and so are never stale. */
const contentCache = /\/\.cache\/(jiti|node-jiti|@babel|babel-loader|terser-webpack-plugin|prettier)$/;

async function eachFile(root: string, paths: string[], take: (file: string) => void): Promise<void> {
  const pace = pacer();
  const visit = async (path: string) => {
    await pace();
    if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) take(path);
    else if (!contentCache.test(path)) for (const name of readdirSync(path)) await visit(`${path}/${name}`);
  };
  for (const path of paths) await visit(join(root, path));
}

/** Differs once any file under `paths` has been written, added or removed. */
export async function fingerprint(root: string, paths: string[]): Promise<string> {
  const hash = createHash("sha256");
  await eachFile(root, paths, (file) => hash.update(`${file}\0${stampOf(file)}\0`));
  return hash.digest("hex");
}

/** The files under `paths` that were made or written after `time`. A new mode does not count. */
export async function writtenSince(root: string, paths: string[], time: number): Promise<string[]> {
  const files: string[] = [];
  await eachFile(root, paths, (file) => {
    const { mtimeMs, birthtimeMs } = lstatSync(file);
    if (Math.max(mtimeMs, birthtimeMs) > time) files.push(file);
  });
  return files;
}

function stampOf(path: string): string {
  const found = lstatSync(path, { throwIfNoEntry: false });
  return found ? `${found.ctimeMs}:${found.size}:${found.ino}` : "";
}

interface Move {
  origin: string;
  root: string;
  rewrite: boolean;
}

function copyEntry(source: string, target: string, move: Move): void {
  const found = lstatSync(source);
  if (found.isSymbolicLink()) copyLink(source, target, move);
  else if (found.isFile()) copyFile(source, target, found, move);
}

function copyLink(source: string, target: string, { origin, root }: Move): void {
  const link = readlinkSync(source);
  const moved = `${link}${sep}`.startsWith(`${origin}${sep}`) ? root + link.slice(origin.length) : link;
  // Only Windows reads the type, and there a junction needs no special rights.
  const isFile = process.platform === "win32" && statSync(source, { throwIfNoEntry: false })?.isFile();
  symlinkSync(moved, target, isFile ? "file" : "junction");
}

function copyFile(source: string, target: string, found: Stats, { origin, root, rewrite }: Move): void {
  const bytes = rewrite && origin !== root && found.size < launcherLimitBytes ? readFileSync(source) : null;
  if (bytes?.includes(origin) && !bytes.includes(0)) {
    writeFileSync(target, relocated(bytes.toString(), origin, root), { mode: found.mode });
    return;
  }
  if (bytes && source.endsWith(".exe")) {
    writeFileSync(target, relocatedLauncher(bytes, origin, root), { mode: found.mode });
    return;
  }
  copyFileSync(source, target, constants.COPYFILE_FICLONE);
  // Python trusts compiled files by their source's time.
  utimesSync(target, found.atimeMs / 1000, found.mtimeMs / 1000);
}

function relocated(text: string, origin: string, root: string): string {
  const moved = text.split(origin).join(root);
  if (!moved.startsWith(`#!${root}`) || !root.includes(" ")) return moved;
  // A `#!` line cannot hold a space. These lines are a command to sh and a string to Python.
  return moved.replace(
    /^#!(.*python[\d.]*)$/m,
    (_, python) => `#!/bin/sh\n'''exec' "${python}" "$0" "$@"\n' '''`,
  );
}

/** A virtualenv's launcher on Windows is a program, the path of its Python and a zipped script. */
export function relocatedLauncher(launcher: Buffer, origin: string, root: string): Buffer {
  // One character for each byte.
  const asBytes = (text: string) => Buffer.from(text).toString("latin1");
  const from = asBytes(`${origin}\\`).toLowerCase();
  const pythons = /(#!"?)?([A-Za-z]:\\[^\0\r\n":]*\\Scripts\\(pythonw?\.exe))"?(?=([^\0\n]*\n(?:\r\n)?PK)?)/g;
  const moved = launcher.toString("latin1").replace(pythons, (whole, shebang, python, name, zipFollows) => {
    if (!python.toLowerCase().startsWith(from)) return whole;
    // pip's reads the line before the archive, at any length.
    if (shebang) return zipFollows ? `#!"${asBytes(root)}${python.slice(from.length - 1)}"` : whole;
    // uv's records the length elsewhere, and takes a path from its own folder, so a relative one is padded to fit.
    const room = python.length - name.length;
    return whole.replace(python, `${".\\".repeat(Math.floor(room / 2)).padEnd(room, "\\")}${name}`);
  });
  return Buffer.from(moved, "latin1");
}
