import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { errnoOf } from "../../platform/errno.ts";
import { remove } from "../../verifier/checkout/files.ts";

export function isRealFolder(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** Nothing, for a folder that is missing or is a link. */
export function pathsIn(folder: string): string[] {
  return isRealFolder(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

/** Removes each path in order, following no link. Returns the size of the files that went. */
export function discard(paths: string[]): number {
  let bytes = 0;
  for (const path of paths) {
    bytes += bytesIn(path);
    remove(path);
  }
  return bytes;
}

function bytesIn(path: string): number {
  try {
    const found = lstatSync(path, { throwIfNoEntry: false });
    if (!found?.isDirectory()) return found?.size ?? 0;
    return pathsIn(path).reduce((sum, child) => sum + bytesIn(child), 0);
  } catch (error) {
    // A check can leave a folder unreadable. It is still removed, but goes uncounted.
    if (errnoOf(error) === "EACCES") return 0;
    throw error;
  }
}
