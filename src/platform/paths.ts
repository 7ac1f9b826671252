import { realpathSync } from "node:fs";
import { relative, sep } from "node:path";
import { unlessMissing } from "./errno.ts";

/** With its links followed. A path that leads nowhere stays as it is. */
export function realPath(path: string): string {
  return unlessMissing(() => realpathSync.native(path)) ?? path;
}

/** As git spells it: from `root`, with forward slashes. */
export function gitPath(root: string, path: string): string {
  return relative(root, path).replaceAll(sep, "/");
}
