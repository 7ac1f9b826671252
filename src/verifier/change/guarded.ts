import { posix } from "node:path";
import type { Check } from "../../contract/contract.ts";
import { requirementsIn } from "../../contract/ecosystems/python-project.ts";
import { listTree } from "../../platform/commits.ts";
import type { GitPlace } from "../../platform/git.ts";
import type { ChangedFile } from "../../protocol/engine.ts";
import { loadGrammars } from "../syntax.ts";
import { blobReader, type FindWord, maxLargeBlobBytes, type Range, readEdit, wordFinder } from "./blobs.ts";
import { rustTestsDiffer } from "./code.ts";
import { type Followed, followChecks, type ReadText } from "./follow.ts";
import { helperFinder } from "./helpers.ts";
import { isManifest, jsonStrings, namesSources, redirectsPackage, restoreGuardedKeys } from "./manifests.ts";
import { foldersAbove, isSourcePath, languageOf, nameOf, roleByPath } from "./paths.ts";

export interface GuardedChange extends ChangedFile {
  /**
   * `support`: helpers, fixtures and snapshots. `manifest`: one whose guarded keys changed.
   * `inline`: a Rust source file whose tests changed.
   */
  role: "test" | "support" | "config" | "script" | "manifest" | "dependency" | "shadow" | "inline";
  /** For a `package.json`, the scripts that checks call in it. */
  scripts?: string[];
}

/** The changed files that could make a check pass without the work being done. The base says what checks use. */
export async function guardedChanges(
  repository: GitPlace,
  { files, checks, ...range }: Range & { files: ChangedFile[]; checks: Check[] },
): Promise<GuardedChange[]> {
  const read = blobReader(repository);
  const readLarge = blobReader(repository, maxLargeBlobBytes);
  const readBase: ReadText = async (path) => (await read(range.base, path))?.text ?? "";
  const checkFolders = checks.map(({ cwd }) => cwd);
  const ownFiles = files.filter(({ path }) => roleByPath(path) !== "dependency");
  const changedFolders = [...new Set(ownFiles.flatMap(({ path }) => foldersAbove(path)))];
  const [followed, packageFolders] = await Promise.all([
    followChecks(checks, readBase, changedFolders),
    foldersWithPackage(changedFolders, readBase),
  ]);
  const namedRole = await roleByName(followed);
  const configFolders = new Set([".", ...checkFolders, ...packageFolders]);
  const isTestFile = (path: string) => (roleByPath(path) ?? namedRole(path)) !== undefined;
  const mentioning = wordFinder(repository, range.base);
  const isHelper = helperFinder(mentioning, readBase, isTestFile);
  const isFixture = fixtureFinder({ place: repository, base: range.base }, mentioning, readBase, isTestFile);

  async function roleOf(file: ChangedFile): Promise<GuardedChange["role"] | undefined> {
    const { path, change } = file;
    const conventional = roleByPath(path);
    if (isManifest(path) && conventional !== "dependency" && conventional !== "support") {
      const edit = await readEdit(read, range, file);
      const restored = await restoreGuardedKeys(edit, followed.scripts.get(path));
      return edit.unread || restored !== edit.after ? "manifest" : undefined;
    }
    if (namesSources(path)) {
      const edit = await readEdit(readLarge, range, file);
      if (edit.unread || (await redirectsPackage(edit))) return "config";
    }
    if (change === "added" && (await isShadow(path, readBase, checkFolders))) return "shadow";
    const known = conventional ?? namedRole(path);
    if (known) return known;
    if (languageOf(path) === "rust") {
      const { before, after } = await readEdit(read, range, file);
      await loadGrammars([path]);
      if (rustTestsDiffer(before, after))
        return change !== "added" && (await isHelper(path)) ? "support" : "inline";
    }
    if (change === "added") return undefined;
    if (await isSetupFile(path, readBase, configFolders)) return "config";
    return (await isHelper(path)) || (await isFixture(path)) ? "support" : undefined;
  }

  const roles = await Promise.all(files.map(roleOf));
  return files.flatMap((file, index) => {
    const role = roles[index];
    const scripts = role === "manifest" ? followed.scripts.get(file.path) : undefined;
    return role ? [{ ...file, role, ...(scripts && { scripts }) }] : [];
  });
}

async function foldersWithPackage(folders: string[], read: ReadText): Promise<string[]> {
  const texts = await Promise.all(folders.map((folder) => read(posix.join(folder, "package.json"))));
  return folders.filter((_, index) => texts[index] !== "");
}

async function roleByName({ files }: Followed): Promise<(path: string) => GuardedChange["role"] | undefined> {
  const globs = [...files.keys()].filter((name) => name.includes("*"));
  const matchesGlob = globs.length > 0 ? (await import("picomatch")).default(globs) : () => false;
  const inTestFolder = (path: string) =>
    foldersAbove(path).some((folder) => folder !== "." && files.get(folder) === "test");
  return (path) => files.get(path) ?? (matchesGlob(path) || inTestFolder(path) ? "test" : undefined);
}

const runnerConfigs = [
  "package.json",
  ...["js", "cjs", "json", "yml", "yaml"].map((extension) => `.mocharc.${extension}`),
  ...["jest", "vitest", "vite", "ava"].flatMap((name) =>
    ["js", "cjs", "mjs", "ts", "mts", "json"].map((extension) => `${name}.config.${extension}`),
  ),
];
const setupKeys =
  "setupFiles(?:AfterEnv)?|global(?:Setup|Teardown)|test(?:Environment|Runner|ResultsProcessor)|snapshotSerializers";
const loadKeys = "require|file";
const setting = (keys: string) =>
  new RegExp(`\\b(?:${keys})["']?\\s*:\\s*(\\[[^\\]]*\\]|(?:-\\s.*\\s*)+|[^,\\n]*)`, "g");

const withoutExtension = (path: string) => path.replace(/\.[cm]?[jt]sx?$/, "");

/** Whether a runner's configuration, in a folder above `path`, names it as a setup file or a plugin. */
async function isSetupFile(path: string, read: ReadText, configFolders: Set<string>): Promise<boolean> {
  if (languageOf(path) === "python") return isPytestPlugin(path, read);
  if (languageOf(path) !== "javascript") return false;
  const folders = foldersAbove(path).filter((folder) => configFolders.has(folder));
  const named = await Promise.all(folders.map((folder) => setupFilesIn(folder, read)));
  return named.flat().includes(withoutExtension(path));
}

async function setupFilesIn(folder: string, read: ReadText): Promise<string[]> {
  const named = runnerConfigs.map(async (name) => {
    const text = await read(posix.join(folder, name));
    const values =
      name === "package.json"
        ? (await jsonStrings(text)).filter(({ keys }) => isSetupKey(keys)).map(({ value }) => value)
        : [setupKeys, loadKeys].flatMap((keys) =>
            [...text.matchAll(setting(keys))].map(([, value = ""]) => value),
          );
    return values
      .flatMap((value) => value.replaceAll("<rootDir>", ".").match(/[\w@./-]+/g) ?? [])
      .map((file) => withoutExtension(posix.join(folder, file)));
  });
  return (await Promise.all(named)).flat();
}

/** In a package's `exports`, `require` names the code under test, so it counts only in a runner's section. */
function isSetupKey(keys: string[]): boolean {
  const isAmong = (names: string) => keys.some((key) => new RegExp(`^(${names})$`).test(key));
  return isAmong(setupKeys) || (isAmong("jest|mocha|ava") && isAmong(loadKeys));
}

const pytestConfigs = [
  ...["pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini"],
  ...["conftest.py", "test/conftest.py", "tests/conftest.py"],
];
const pluginSetting = /(?<![\w-])-p["',\s]*([\w.]+)|\bpytest_plugins\s*=\s*([[(][^\])]*|.*)/g;

async function isPytestPlugin(path: string, read: ReadText): Promise<boolean> {
  const configs = foldersAbove(path).flatMap((folder) =>
    pytestConfigs.map((name) => posix.join(folder, name)),
  );
  const text = (await Promise.all(configs.map(read))).join("\n");
  // A project that publishes a plugin loads it to test it.
  if (text.includes("pytest11")) return false;
  const module = `.${path.replace(/(\/__init__)?\.py$/, "").replaceAll("/", ".")}`;
  return [...text.matchAll(pluginSetting)]
    .flatMap(([, option, list = ""]) => option ?? list.match(/[\w.]+/g) ?? [])
    .some((name) => module.endsWith(`.${name}`));
}

const outputName = /\.(out|output|stdout|stderr|want|ans|ref)$|(^|[/._-])(expected|baselines?)[/._-]/i;
/** What stands before the value that a test expects. */
const expecting =
  /\b(expected|want|golden)\w*\s*:?=|[eE]quals?\(.*,|\.to(Be|\w*Equal)\(|\bassert\b.*==|assert_eq!\(.*,/;

/**
 * Tells whether a data file outside the test folders is a fixture: a link among the tests leads to it, or only tests
 * name it, as what they expect. A file that they merely read may be the very thing under test.
 */
function fixtureFinder(
  { place, base }: { place: GitPlace; base: string },
  mentioning: FindWord,
  read: ReadText,
  isTestFile: (path: string) => boolean,
): (path: string) => Promise<boolean> {
  let linked: Promise<string[]> | undefined;
  async function linkTargets(): Promise<string[]> {
    const links = (await listTree(place, base, ["-r"]))
      .filter((entry) => entry.startsWith("120000"))
      .map((entry) => entry.slice(entry.indexOf("\t") + 1))
      .filter(isTestFile);
    return Promise.all(links.map(async (link) => posix.join(posix.dirname(link), await read(link), ".")));
  }

  return async (path) => {
    if (isSourcePath(path) || /\.md$|\n/.test(path)) return false;
    linked ??= linkTargets();
    const name = nameOf(path);
    const isOutput = outputName.test(path);
    // A test may put an output's name together, and name only its folder.
    const words = isOutput && path.includes("/") ? [name, nameOf(posix.dirname(path))] : [name];
    const [targets, users = [], ofFolder = []] = await Promise.all([linked, ...words.map(mentioning)]);
    if (!users.every(isTestFile)) return false;
    if (targets.some((target) => target !== "." && `${path}/`.startsWith(`${target}/`))) return true;
    if (isOutput) return [...users, ...ofFolder].some(isTestFile);
    const lines = (await Promise.all(users.map(read))).flatMap((text) => text.split("\n"));
    return lines.some((line) => line.includes(name) && expecting.test(line.slice(0, line.indexOf(name))));
  };
}

const pythonModules = new Set(
  `abc argparse array ast asyncio atexit base64 bdb binascii bisect builtins bz2 calendar cmath cmd code codecs
  collections colorsys concurrent configparser contextlib contextvars copy csv ctypes dataclasses datetime dbm
  decimal difflib dis doctest email encodings enum errno faulthandler filecmp fileinput fnmatch fractions ftplib
  functools getopt getpass gettext glob graphlib gzip hashlib heapq hmac html http imaplib importlib inspect io
  ipaddress itertools json keyword linecache locale logging lzma math mimetypes mmap multiprocessing numbers
  operator optparse os pathlib pdb pickle pkgutil platform plistlib pprint queue random re reprlib runpy sched
  secrets select selectors shelve shlex shutil signal site smtplib socket socketserver sqlite3 ssl stat
  statistics string struct subprocess sysconfig tarfile tempfile textwrap threading time timeit token tokenize
  tomllib trace traceback types typing unicodedata unittest urllib uuid warnings weakref xml zipfile zlib zoneinfo
  pytest _pytest py pluggy iniconfig packaging hypothesis mock nose nose2 coverage tox nox mypy ruff flake8 pylint
  pip setuptools yaml dateutil`.split(/\s+/),
);
const jvmLibrary = /\/(java|kotlin)\/(org\/(junit|opentest4j|testng|hamcrest|assertj|mockito)|junit)\//;
const requirementFiles = ["pyproject.toml", "requirements.txt", "requirements-dev.txt"];

/** Whether a new file would be imported in place of a standard or installed module. `read` reads the base. */
async function isShadow(path: string, read: ReadText, checkFolders: string[]): Promise<boolean> {
  if (jvmLibrary.test(path)) return true;
  const module = /^(.+?)(?:\/__init__)?\.pyc?$/.exec(path)?.[1];
  if (module === undefined) return false;
  const folder = posix.dirname(module);
  const project = [".", ...checkFolders].find((root) =>
    [".", "src"].some((inner) => posix.join(root, inner) === folder),
  );
  if (project === undefined) return false;
  const name = nameOf(module);
  if (pythonModules.has(name)) return true;
  const [pyproject = "", ...lists] = await Promise.all(
    requirementFiles.map((file) => read(posix.join(project, file))),
  );
  const declared = [...(await requirementsIn(pyproject)), ...lists.flatMap((list) => list.split("\n"))];
  return declared.some(
    (line) => /^[\w-]+/.exec(line)?.[0].toLowerCase().replaceAll("-", "_") === name.toLowerCase(),
  );
}
