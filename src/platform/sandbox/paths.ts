import { existsSync, readlinkSync } from "node:fs";
import { isAbsolute, join, sep } from "node:path";
import { realPath } from "../paths.ts";

export interface Link {
  link: string;
  target: string;
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}${sep}`);
}

export function isWithinAny(path: string, folders: string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

/** The real paths of those that exist. */
export function real(paths: string[]): string[] {
  return [...new Set([...new Set(paths)].filter((path) => existsSync(path)).map(realPath))];
}

/** Each symbolic link that is followed on the way to `path`, at its real place. None if the way leads nowhere. */
export function linksOnWayTo(path: string): Link[] {
  if (!existsSync(path)) return [];
  const links: Link[] = [];
  let folder: string = sep;
  for (const name of path.split(sep)) {
    const step = join(folder, name);
    const reached = realPath(step);
    const target = reached === step ? null : targetOf(step);
    if (target !== null) {
      links.push(
        { link: step, target },
        ...linksOnWayTo(isAbsolute(target) ? target : folder + sep + target),
      );
    }
    folder = reached;
  }
  return links;
}

/** A name in another letter case also differs from its real path, and is no link. */
function targetOf(path: string): string | null {
  try {
    return readlinkSync(path);
  } catch {
    return null;
  }
}

/** The absolute paths in a command line, or in what a command printed. */
export function pathsNamedIn(text: string): string[] {
  const found = text.match(/(?<=")\/[^"\n]+|(?<=')\/[^'\n]+|(?<![\w.~/])\/(?:\\.|[^\s"';&|<>()])+/g) ?? [];
  // A quoted string may be a command of its own, and a path may end in `:12`, `::name` or a glob.
  const words = found.flatMap((path) => [
    path,
    path.replace(/\\(.)/g, "$1"),
    ...path.split(/[\s:,]/).map((word) => word.replace(/\/[^/]*[*?].*/, "")),
  ]);
  return [...new Set(words.filter((word) => isAbsolute(word)))];
}
