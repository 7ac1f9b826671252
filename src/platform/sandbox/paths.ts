import { type Dirent, existsSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, relative, sep } from "node:path";
import { realPath } from "../paths.ts";

export interface Link {
  link: string;
  target: string;
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || (path[folder.length] === sep && path.startsWith(folder));
}

export function isWithinAny(path: string, folders: string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

/** What each kind of look has found at each path, while `inOneLook` lasts. */
let seen: Map<string, unknown> | null = null;

/** Runs synchronous `work`, which asks about the same folders hundreds of times. Nothing is remembered after it. */
export function inOneLook<T>(work: () => T): T {
  seen = new Map();
  try {
    return work();
  } finally {
    seen = null;
  }
}

function remembered<T>(kind: string, look: (path: string) => T): (path: string) => T {
  return (path) => {
    if (!seen) return look(path);
    const key = `${kind} ${path}`;
    if (!seen.has(key)) seen.set(key, look(path));
    return seen.get(key) as T;
  };
}

export const exists = remembered("exists", existsSync);
const resolved = remembered("real", realPath);

/** The real paths of those that exist. */
export function real(paths: string[]): string[] {
  return [...new Set([...new Set(paths)].filter(exists).map(resolved))];
}

/** None if the folder cannot be listed, since a command could not list it either. */
export function entriesOf(folder: string, wanted: (entry: Dirent) => boolean = () => true): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter(wanted)
      .map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}

/** The parts of a home folder that a variable can move. */
export const movableFolders = {
  XDG_CONFIG_HOME: ".config",
  XDG_DATA_HOME: ".local/share",
  XDG_CACHE_HOME: ".cache",
};

function movedFolders(): { name: string; path: string }[] {
  return Object.entries(movableFolders).flatMap(([variable, name]) => {
    const path = process.env[variable];
    return path && isAbsolute(path) ? { name, path } : [];
  });
}

/** Where the user keeps what is usually at `name` in a home folder. */
export function inHome(name: string): string {
  const moved = movedFolders().find((folder) => isWithin(name, folder.name));
  return moved ? join(moved.path, relative(moved.name, name)) : join(homedir(), name);
}

/** The reverse of `inHome`. Null for a path that is no part of the home folder. */
export function nameInHome(path: string): string | null {
  const folder = [...movedFolders(), { name: "", path: homedir() }].find((each) => isWithin(path, each.path));
  return folder ? join(folder.name, relative(folder.path, path)) : null;
}

/** Each symbolic link that is followed on the way to `path`, at its real place. None if the way leads nowhere. */
export function linksOnWayTo(path: string): Link[] {
  if (!exists(path) || resolved(path) === path) return [];
  const links: Link[] = [];
  let folder: string = sep;
  for (const name of path.split(sep)) {
    const step = join(folder, name);
    const reached = resolved(step);
    const target = reached === step ? null : targetOf(step);
    if (target !== null) {
      links.push(
        { link: step, target },
        ...linksOnWayTo(isAbsolute(target) ? target : folder + sep + target),
      );
    }
    folder = reached;
  }
  return links;
}

/** Where `path` really is, and where each link to it is if it is a file. */
export function placesOf(path: string): string[] {
  const links = isFile(path) ? linksOnWayTo(path).map(({ link }) => link) : [];
  return [...links.filter(isFile), ...real([path])];
}

export const isFile = remembered("file", (path) => exists(path) && statSync(path).isFile());

/** A name in another letter case also differs from its real path, and is no link. */
const targetOf = remembered("target", (path) => {
  try {
    return readlinkSync(path);
  } catch {
    return null;
  }
});

/** The absolute paths in a command line, or in what a command printed. */
export function pathsNamedIn(text: string): string[] {
  const found = text.match(/(?<=")\/[^"\n]+|(?<=')\/[^'\n]+|(?<![\w.~/])\/(?:\\.|[^\s"';&|<>()])+/g) ?? [];
  // A quoted string may be a command of its own, and a path may end in `:12`, `::name` or a glob.
  const words = found.flatMap((path) => [
    path,
    path.replace(/\\(.)/g, "$1"),
    ...path.split(/[\s:,]/).map((word) => word.replace(/\/[^/]*[*?].*/, "")),
  ]);
  return [...new Set(words.filter((word) => isAbsolute(word)))];
}
