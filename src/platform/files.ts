import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";

/** The system's code for a failed call, such as `ENOENT`. */
export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** The result of a synchronous read, or null when there is no such file. */
export function unlessMissing<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return null;
    throw error;
  }
}

/** One name for each folder, so that drafts left by crashes cannot pile up. It is never committed. */
export const draftName = ".assay-draft";

/** After a crash or on a full disk, the file is either whole or as it was. One writer to a folder. */
export function replaceFile(file: string, content: string): void {
  const draft = join(dirname(file), draftName);
  const old = statSync(file, { throwIfNoEntry: false });
  if (old) accessSync(file, constants.W_OK);
  rmSync(draft, { force: true });
  try {
    const opened = openSync(draft, "wx");
    try {
      writeFileSync(opened, content);
      if (old) fchmodSync(opened, old.mode);
    } finally {
      closeSync(opened);
    }
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** `a/b/c` gives `a` and `a/b`. */
export function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
