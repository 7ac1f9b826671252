import { existsSync, lstatSync, readdirSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { delimiter, dirname, isAbsolute, join, relative, sep } from "node:path";
import { unlessMissing } from "../errno.ts";
import { userFolders } from "../folders.ts";
import type { Repository } from "../repository.ts";
import type { Launch } from "../shell.ts";
import { readConfig } from "./registries.ts";
import { credentialStores } from "./secrets.ts";

/** Real paths. Whatever no rule names can be read and not written. The deepest rule wins. */
export interface FileRules {
  hidden: string[];
  readable: string[];
  writable: string[];
  /** Inside what is writable. */
  frozen: string[];
}

/** `named` are paths that the Owner or Assay wrote into the command, and never an Executor. */
export function fileRules(repository: Repository, launch: Launch, named: string[]): FileRules {
  const writable = real(launch.writable);
  // What lies in a writable folder may be a link of an Executor's making, and must open nothing.
  const trusted = (paths: string[]) =>
    real(paths.filter((path) => !launch.writable.some((folder) => isWithin(path, folder))));
  const granted = trusted([launch.cwd, ...(launch.readable ?? [])]);
  const { root, commonDir } = repository;
  const ownerTree = isWithin(realPath(homedir()), root) ? [] : [root];
  const vaults = real([...credentialStores(), ...privateState(repository)]);
  const secret = [...vaults, ...ownerTree];
  const shared = sharedFolders();

  const tools = trusted([process.execPath, ...named, ...pathsIn(launch.env)]);
  const neighbours = [...tools, commonDir].flatMap((path) => entryOf(shared, path));
  const ownerTools = tools.filter((path) => isWithin(path, root)).map((path) => installationOf(path, root));
  const needed = [commonDir, ...neighbours, ...ownerTools].filter(
    (path) => path === commonDir || (path !== root && !vaults.some((vault) => isWithin(path, vault))),
  );
  const readable = outermost([...needed, ...granted], [...secret, ...shared]);

  const sockets = listeningSockets().filter((path) => !writable.some((folder) => isWithin(path, folder)));
  const closed = [...shared, ...secret, ...sockets].filter(
    (path) => ![...granted, ...writable].includes(path),
  );
  // A readable folder is laid over the writable ones in it, unless they are hidden and so laid again.
  const covered = writable.filter((path) => readable.some((folder) => isWithin(dirname(path), folder)));
  return {
    hidden: [...closed, ...covered.filter((path) => lstatSync(path).isDirectory())],
    readable: readable.filter((path) => !writable.includes(path)),
    writable,
    frozen: writable
      .map((folder) => join(folder, ".git"))
      .filter((path) => unlessMissing(() => lstatSync(path))?.isFile()),
  };
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}${sep}`);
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

/** Programs in `.venv/bin` need the rest of `.venv`. */
function installationOf(path: string, root: string): string {
  const programs = /[/](\.?bin|shims)$/.test(path) && dirname(path) !== root;
  return programs ? dirname(path) : path;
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

function real(paths: string[]): string[] {
  return [...new Set([...new Set(paths)].filter((path) => existsSync(path)).map(realPath))];
}

function realPath(path: string): string {
  return unlessMissing(() => realpathSync.native(path)) ?? path;
}
