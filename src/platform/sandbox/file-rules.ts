import { lstatSync, readdirSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { delimiter, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { unlessMissing } from "../errno.ts";
import { userFolders } from "../folders.ts";
import { realPath } from "../paths.ts";
import type { Repository } from "../repository.ts";
import type { Launch } from "../shell.ts";
import { isWithin, isWithinAny, type Link, linksOnWayTo, real } from "./paths.ts";
import { readConfig } from "./registries.ts";
import { credentialStores } from "./secrets.ts";

/** Real paths. Whatever no rule names can be read and not written. The deepest rule wins. */
export interface FileRules {
  hidden: string[];
  /** Those of `hidden` that hold secrets. */
  vaults: string[];
  readable: string[];
  writable: string[];
  /** Inside what is writable. */
  frozen: string[];
  /** Links in hidden folders that lead to something needed, to be made again inside. */
  links: Link[];
  /** Files of the host's `/tmp` that the command gets a copy of, since it may mean to overwrite them. */
  copied: string[];
}

const copyLimitBytes = 8 * 1024 * 1024;

/** `named` are paths that the Owner or Assay wrote into a command, and never an Executor. */
export function fileRules(repository: Repository, launch: Launch, named: string[]): FileRules {
  const { root, commonDir } = repository;
  const writable = real(launch.writable);
  // What lies in a writable folder may be a link of an Executor's making, and must open nothing.
  const trusted = (paths: string[]) =>
    [...new Set(paths)].filter((path) => !isWithinAny(path, launch.writable));
  const granted = real(trusted([launch.cwd, ...(launch.readable ?? [])]));
  const ownerTree = isWithin(realPath(homedir()), root) ? [] : [root];
  const vaults = real([...credentialStores(), ...privateState(repository)]);
  const shared = sharedFolders();

  const tools = trusted([process.execPath, ...named, ...pathsIn(launch.env)]);
  const stores = borrowedObjects(join(commonDir, "objects"));
  const links = [...tools, ...stores, ...launch.writable]
    .flatMap(linksOnWayTo)
    .filter(({ link }) => isWithinAny(link, [...shared, ...ownerTree]) && !isWithinAny(link, vaults));
  const places = [...real(tools), ...links.map(({ link }) => link)];
  const surroundings = [
    ...[...places, commonDir].flatMap((path) => entryOf(shared, path)),
    ...places.filter((path) => isWithin(path, root)).map((path) => installationOf(path, root)),
  ].filter((path) => path !== root && !isWithinAny(path, vaults) && !lstatSync(path).isSymbolicLink());
  const copied = surroundings.filter((path) => shared.includes(dirname(path)) && isCopyable(path));
  const needed = [commonDir, ...real(stores), ...surroundings.filter((path) => !copied.includes(path))];
  const closed = [...shared, ...vaults, ...ownerTree];
  const readable = outermost([...needed, ...granted], closed);

  const sockets = listeningSockets().filter((path) => !isWithinAny(path, writable));
  // A readable folder is laid over the writable ones in it, unless they are hidden and so laid again.
  const covered = writable.filter((path) => isWithinAny(dirname(path), readable));
  return {
    hidden: [
      ...[...closed, ...sockets].filter((path) => ![...granted, ...writable].includes(path)),
      ...covered.filter((path) => lstatSync(path).isDirectory()),
    ],
    vaults,
    readable: readable.filter((path) => !writable.includes(path)),
    writable,
    frozen: writable
      .map((folder) => join(folder, ".git"))
      .filter((path) => unlessMissing(() => lstatSync(path))?.isFile()),
    links,
    copied: [...new Set(copied)],
  };
}

/** The object stores that a clone made with `--shared` or `--reference` reads from. git follows five levels. */
function borrowedObjects(store: string, levels = 5): string[] {
  if (levels === 0) return [];
  return (readConfig(join(store, "info/alternates")).match(/^[^#\n].*/gm) ?? [])
    .map((line) => resolve(store, line))
    .flatMap((other) => [other, ...borrowedObjects(other, levels - 1)]);
}

/** Only on Linux has a command a `/tmp` of its own. */
function isCopyable(path: string): boolean {
  const found = lstatSync(path);
  return process.platform === "linux" && found.isFile() && found.size <= copyLimitBytes;
}

function privateState({ stateDir }: Repository): string[] {
  return [stateDir, ...linksBelow(join(stateDir, "hidden")), ...Object.values(userFolders())];
}

/** Hidden checks may be links to tests that live elsewhere. */
function linksBelow(folder: string): string[] {
  const entries = unlessMissing(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  const below = entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return linksBelow(path);
    return entry.isSymbolicLink() ? path : [];
  });
  return [folder, ...below];
}

/** Where other programs keep their sockets and temporary files, deepest first. */
function sharedFolders(): string[] {
  const usual = ["/tmp", "/var/tmp", "/run", `/run/user/${process.getuid?.()}`];
  return real([...usual, tmpdir()]).sort((a, b) => b.length - a.length);
}

/** The entry of a shared folder that holds `path`, so that a tool which lives there still runs. */
function entryOf(shared: string[], path: string): string[] {
  const folder = shared.find((each) => isWithin(path, each));
  if (!folder || folder === path) return [];
  const [name = ""] = relative(folder, path).split(sep);
  return [join(folder, name)];
}

/** A program in `.venv/bin` needs the rest of `.venv`, and a package the rest of `node_modules`. */
function installationOf(path: string, root: string): string {
  const [, packages, programs] =
    /^(.*?\bnode_modules)(?:\/|$)|^(.+)\/(?:bin|shims)(?:\/[^/]+)?$/.exec(relative(root, path)) ?? [];
  const installation = packages ?? programs;
  return installation ? join(root, installation) : path;
}

function pathsIn(env: Record<string, string>): string[] {
  return Object.values(env).flatMap((value) => value.split(delimiter).filter((path) => isAbsolute(path)));
}

/** Drops each path that another one already shows, since every rule costs a mount. */
function outermost(paths: string[], hidden: string[]): string[] {
  const shows = (outer: string, path: string) =>
    outer !== path &&
    isWithin(path, outer) &&
    !hidden.some((between) => isWithin(path, between) && isWithin(between, outer));
  return [...new Set(paths)].filter((path) => !paths.some((outer) => shows(outer, path)));
}

/** A read-only mount does not keep a process from connecting to a socket on it. Only Linux has this list. */
function listeningSockets(): string[] {
  const paths = readConfig("/proc/net/unix").match(/(?<= )\/.*$/gm) ?? [];
  return real(paths).filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isSocket());
}
