import { existsSync, lstatSync, readdirSync } from "node:fs";
import { homedir, tmpdir, userInfo } from "node:os";
import { basename, delimiter, dirname, join, relative, resolve, sep } from "node:path";
import { unlessMissing } from "../files.ts";
import { userFolders } from "../paths.ts";
import type { Repository } from "../repository.ts";
import type { Launch } from "../shell.ts";
import { readConfig } from "./addresses.ts";
import {
  entriesOf,
  inHome,
  isWithin,
  isWithinAny,
  type Link,
  linksOnWayTo,
  movableFolders,
  placesOf,
  real,
} from "./paths.ts";
import { credentialStores } from "./secrets.ts";
import {
  installationOf,
  isProgram,
  linkedPrograms,
  packageOf,
  pathsIn,
  settingsFiles,
  toolchainFolders,
} from "./toolchains.ts";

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
/** As WSL mounts them. */
const windowsHomes = "/mnt/c/Users";

/** Paths that the Owner or Assay wrote, and never an Executor. */
export interface Named {
  /** In a command line. */
  paths: string[];
  /** Of a program that Assay starts, such as an agent. */
  programs?: string[];
}

export function fileRules(repository: Repository, launch: Launch, named: Named): FileRules {
  const { commonDir } = repository;
  const writable = real(launch.writable);
  // What lies in a writable folder may be a link of an Executor's making, and must open nothing.
  const grants = [launch.cwd, ...(launch.readable ?? [])].filter(
    (path) => !isWithinAny(path, launch.writable),
  );
  const granted = real(grants);
  const shared = sharedFolders();
  const secrets = real([...credentialStores(), join(commonDir, "git-crypt"), ...privateState(repository)]);
  const homes = homeFolders().filter((path) => !shared.includes(path));
  const checkouts = ownerCheckouts(repository).filter((path) => !isWithinAny(path, secrets));
  const exposed = checkouts.filter((path) => !isWithinAny(dirname(path), [...homes, ...shared]));
  const others = [...real([windowsHomes]), ...projectsBeside(exposed, launch.env)];
  const personal = [...new Set([...homes, ...checkouts, ...others])];
  const closed = [...shared, ...secrets, ...personal];
  const isPersonal = (path: string) => isWithinAny(path, personal);
  const { searched, tools, parts } = findTools(launch, named, { closed, personal, secrets });

  const stores = borrowedObjects(join(commonDir, "objects"));
  const toolLinks = [...new Set([...tools, ...parts, ...stores, ...grants, ...launch.writable])]
    .flatMap(linksOnWayTo)
    .filter(({ link }) => isWithinAny(link, closed) && !isWithinAny(link, secrets));
  const places = [...real(tools), ...toolLinks.map(({ link }) => link), commonDir];
  const inShared = places.filter((path) => !isPersonal(path)).flatMap((path) => entryOf(shared, path));
  const surroundings = [
    ...inShared.filter((path) => !closed.includes(path) && !lstatSync(path).isSymbolicLink()),
    ...real(parts).filter((path) => isWithinAny(path, closed)),
  ].filter((path) => !isWithinAny(path, secrets));
  const copied = surroundings.filter((path) => shared.includes(dirname(path)) && isCopyable(path));
  const needed = [commonDir, ...real(stores), ...surroundings.filter((path) => !copied.includes(path))];
  const readable = outermost([...needed, ...granted], closed);

  // A folder on PATH may be a project's.
  const envFiles = real(searched)
    .filter((folder) => isPersonal(folder) && needed.includes(folder))
    .flatMap((folder) => entriesOf(folder, (entry) => entry.isFile() && /^\.env/.test(entry.name)));
  const sockets = listeningSockets().filter((path) => !isWithinAny(path, writable));
  // A readable folder is laid over the writable ones in it, unless they are hidden and so laid again.
  const covered = writable.filter((path) => isWithinAny(dirname(path), readable));
  const rules = {
    hidden: [
      ...[...closed, ...envFiles, ...sockets].filter((path) => ![...granted, ...writable].includes(path)),
      ...covered.filter((path) => lstatSync(path).isDirectory()),
    ],
    vaults: secrets,
    readable: readable.filter((path) => !writable.includes(path)),
    writable,
    frozen: writable
      .map((folder) => join(folder, ".git"))
      .filter((path) => unlessMissing(() => lstatSync(path))?.isFile()),
    copied: [...new Set(copied)],
  };
  return { ...rules, links: toolLinks.filter(({ link }) => !isShown(link, rules)) };
}

/**
 * The `tools` that a command is pointed at, the folders of its PATH that are `searched`, and the `parts` of
 * installations to show. `closed` is all that is hidden, and `personal` the home folders and checkouts in it.
 */
function findTools(
  launch: Launch,
  named: Named,
  { closed, personal, secrets }: Record<"closed" | "personal" | "secrets", string[]>,
) {
  const isPersonal = (path: string) => isWithinAny(path, personal);
  const broad = [...closed, ...real([".local", "Library", "Library/Application Support"].map(inHome))];
  const isBroad = (folder: string) => folder === sep || broad.some((path) => isWithin(path, folder));

  // An Executor may have made links in Assay's own checkouts, even where this command cannot write.
  const untrusted = [...launch.writable, ...secrets, ...Object.values(userFolders())];
  const usable = (paths: string[]) => [...new Set(paths)].filter((path) => !isWithinAny(path, untrusted));
  const isHidden = (path: string) => real([path]).some((found) => isWithinAny(found, closed));
  const searched = usable((launch.env.PATH ?? "").split(delimiter).filter((path) => path.startsWith(sep)));
  const pointedAt = usable([
    process.execPath,
    ...pathsIn(launch.env),
    ...[...searched.filter(isHidden), "/usr/local/bin"].flatMap(linkedPrograms),
    ...[...named.paths, ...(named.programs ?? [])].filter(
      (path) => !real([path]).some(isPersonal) || isProgram(path),
    ),
  ]);
  const installed = (paths: string[]) =>
    [...new Set(paths.flatMap(placesOf))].filter(isPersonal).flatMap((path) => installationOf(path, isBroad));
  const installations = installed(pointedAt);
  // A virtualenv's Python is a link to another installation.
  const pythons = installations.flatMap((path) =>
    basename(path) === "pyvenv.cfg" ? join(dirname(path), "bin/python") : [],
  );
  const packages = usable(named.programs ?? [])
    .filter((path) => real([path]).some(isPersonal))
    .flatMap((path) => packageOf(path, isBroad));
  const parts = [
    ...toolchainFolders(),
    ...settingsFiles(),
    ...installations,
    ...installed(pythons),
    ...packages,
  ];
  return {
    searched,
    tools: [...pointedAt, ...pythons],
    parts: parts.filter((path) => !real([path]).some(isBroad)),
  };
}

export function isShown(path: string, rules: Omit<FileRules, "links">): boolean {
  const depth = (folders: string[]) =>
    Math.max(0, ...folders.filter((folder) => isWithin(path, folder)).map(({ length }) => length));
  return depth([...rules.readable, ...rules.writable, ...rules.copied]) >= depth(rules.hidden);
}

/** With the account's own if HOME names another, and the parts that were moved out. A service's may be `/`. */
export function homeFolders(): string[] {
  const homes = [homedir(), ...accountHome(), ...Object.values(movableFolders).map(inHome)];
  return real(homes).filter((path) => !holdsSystem(path));
}

function accountHome(): string[] {
  try {
    return [userInfo().homedir];
  } catch {
    // A container may run as a user that has no account.
    return [];
  }
}

function holdsSystem(folder: string): boolean {
  return (
    folder === sep || real(["/usr/bin", "/usr/sbin", "/bin", "/dev"]).some((path) => isWithin(path, folder))
  );
}

/** The main working tree and every linked one, as git's own files record them. */
function ownerCheckouts({ root, commonDir }: Repository): string[] {
  const [, configured] =
    /^[ \t]*worktree[ \t]*=[ \t]*"?([^"\r\n]+)/m.exec(readConfig(join(commonDir, "config"))) ?? [];
  const main = configured ?? (basename(commonDir) === ".git" ? ".." : null);
  const linked = entriesOf(join(commonDir, "worktrees")).flatMap((entry) => {
    const gitFile = readConfig(join(entry, "gitdir")).trim();
    return gitFile ? dirname(resolve(entry, gitFile)) : [];
  });
  return real([root, ...(main ? [resolve(commonDir, main)] : []), ...linked]).filter(
    (path) => !holdsSystem(path),
  );
}

/** The other repositories in the checkouts' folders. One that holds a tool, as nvm's or Flutter's does, is left out. */
export function projectsBeside(checkouts: string[], env: Record<string, string>): string[] {
  const projects = [...new Set(checkouts.map(dirname))]
    .flatMap((folder) => entriesOf(folder, (entry) => entry.isDirectory()))
    .filter((folder) => !checkouts.includes(folder) && existsSync(join(folder, ".git")));
  if (projects.length === 0) return [];
  const tools = real([process.execPath, ...pathsIn(env), ...linkedPrograms("/usr/local/bin")]);
  return projects.filter((folder) => !holdsSystem(folder) && !tools.some((tool) => isWithin(tool, folder)));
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
  const folders = userFolders();
  const others = entriesOf(join(folders.data, "worktrees")).flatMap(stateBehind);
  return [stateDir, ...linksBelow(join(stateDir, "hidden")), ...Object.values(folders), ...others];
}

/** The state of the repository whose runs' worktrees are in `folder`. It may lie outside the home folder. */
function stateBehind(folder: string): string[] {
  return entriesOf(folder)
    .slice(0, 1)
    .flatMap(
      (worktree) => /(?<=^gitdir: )\/.*(?=\/worktrees\/)/.exec(readConfig(join(worktree, ".git"))) ?? [],
    )
    .map((commonDir) => join(commonDir, "assay"));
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
