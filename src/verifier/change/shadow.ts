import { posix } from "node:path";
import type { ReadText } from "./follow.ts";
import { nameOf } from "./paths.ts";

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
export async function isShadow(path: string, read: ReadText, checkFolders: string[]): Promise<boolean> {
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
  return requirementsOf(pyproject, lists).includes(name.toLowerCase());
}

function requirementsOf(pyproject: string, lists: string[]): string[] {
  const arrays = pyproject.matchAll(/^(?:dependencies|dev|tests?)\s*=\s*\[((?:"[^"]*"|'[^']*'|[^\]"'])*)/gm);
  const declared = [...arrays].flatMap(([, array = ""]) => array.match(/"[^"]*"|'[^']*'/g) ?? []);
  return [...declared, ...lists.flatMap((list) => list.split("\n"))].flatMap(
    (line) => /^["']?([\w-]+)/.exec(line)?.[1]?.toLowerCase().replaceAll("-", "_") ?? [],
  );
}
