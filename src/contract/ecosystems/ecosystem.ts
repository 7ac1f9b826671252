import { posix } from "node:path";
import type * as z from "zod";
import type { Check } from "../contract.ts";

export interface Setup {
  /** Shell lines. */
  commands: string[];
  /** Tracked files whose content decides what the commands install. */
  manifests: string[];
  managers?: PackageManager[];
}

export const managerNames = ["npm", "pnpm", "yarn", "bun"] as const;

/** A JavaScript package manager that the project's commands need. */
export interface PackageManager {
  name: (typeof managerNames)[number];
  /** The pinned version, or else the major one that reads the lockfile. */
  version: string;
  pinned: boolean;
  hash?: { algorithm: string; hex: string };
}

export interface Machine {
  windows: boolean;
  hasVirtualEnv: boolean;
  hasProgram(name: string): boolean;
}

type Commands = Partial<Record<Check["kind"], string>>;

/** One command that runs some of a project's tests. */
export interface Suite {
  name: string;
  run: string;
  /** Why Assay does not run it unasked. Null when it may. */
  refusal: "restless" | "needs_services" | "optional" | null;
}

/** Recognises one kind of project. Commands and paths are relative to the folder. */
export interface Ecosystem {
  name: string;
  checks(folder: Folder, machine: Machine): Promise<Commands>;
  setup?(folder: Folder, machine: Machine): Promise<Setup | null>;
  suites?(folder: Folder): Promise<Suite[]>;
  /** Whether the folder's `test` check also runs the tests of the project in `inner`. */
  reaches?(folder: Folder, inner: Folder): Promise<boolean>;
}

/** Text from a repository as one word of a shell line. */
export function quote(word: string, { windows }: Machine): string {
  if (/^[\w./-]+$/.test(word)) return word;
  return windows ? `"${word.replaceAll('"', "'")}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

const restless = [
  /--(watch(All)?|fix|write|apply(-unsafe)?|updateSnapshot|(test-)?update(-snapshots?)?)(?![\w-]|[= ]false)/,
  /\b(nodemon|chokidar|onchange|watchexec|tsc-watch|ptw|(vitest|cargo) (watch|dev)|cypress open)\b/,
  /\b(tsc|mocha|ava|vitest|rollup|webpack|babel|prettier|gofmt|goimports)\b[^&|;\n]* -w\b/,
  /\b(jest|vitest|ava)\b[^&|;\n]* -u\b/,
];

/** Such a command never ends, or changes the files that it should judge. */
export function watchesOrRewrites(command: string): boolean {
  return restless.some((pattern) => pattern.test(command));
}

/** One folder of a commit. Paths are relative to it, with forward slashes. */
export interface Folder {
  /** From the repository's root; `.` for the root. */
  path: string;
  /** Every file below it. */
  files: string[];
  has(file: string): boolean;
  /** Empty when there is no such file. */
  read(file: string): Promise<string>;
  at(path: string): Folder;
}

/** Reads each file at most once. */
export function rootFolder(files: string[], read: (path: string) => Promise<string>): Folder {
  const tracked = new Set(files);
  const texts = new Map<string, Promise<string>>();
  const folders = new Map<string, Folder>();
  const readOnce = (path: string) => {
    const text = texts.get(path) ?? (tracked.has(path) ? read(path) : Promise.resolve(""));
    texts.set(path, text);
    return text;
  };
  const open = (path: string): Folder => {
    const prefix = path === "." ? "" : `${path}/`;
    const folder = folders.get(path) ?? {
      path,
      files: files.filter((file) => file.startsWith(prefix)).map((file) => file.slice(prefix.length)),
      has: (file: string) => tracked.has(prefix + file),
      read: (file: string) => readOnce(prefix + file),
      at: (other: string) => open(posix.join(path, other)),
    };
    folders.set(path, folder);
    return folder;
  };
  return open(".");
}

/** The folders above this one, nearest first. */
export function ancestors(folder: Folder): Folder[] {
  return folder.path === "." ? [] : [folder.at(".."), ...ancestors(folder.at(".."))];
}

/** In a folder whose manifests and tests are not the project's own. */
export function isAuxiliary(path: string): boolean {
  return /(^|\/)(\.[^/]+|node_modules|vendor|third[-_]party|venv|examples?|docs?|_*fixtures?_*|testdata)\//.test(
    path,
  );
}

/** A missing or broken file declares nothing, so `schema` must accept an empty table. */
export async function readToml<T>(text: string, schema: z.ZodType<T>): Promise<T> {
  const { parse } = await import("smol-toml");
  try {
    return schema.parse(parse(text));
  } catch {
    return schema.parse({});
  }
}
