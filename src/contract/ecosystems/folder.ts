import { posix } from "node:path";
import type * as z from "zod";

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
