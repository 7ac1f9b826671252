import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { Check } from "../../contract/contract.ts";
import { hiddenFolder } from "../../contract/hidden.ts";
import type { Repository } from "../../platform/repository.ts";
import { ensureParents, remove } from "../checkout/files.ts";

/** Files to lay over a checkout. */
export type Overlay = { path: string; bytes: Buffer; mode: number }[];

const namesScriptNext = /^(run|run-script|yarn|pnpm|make|just|task|-[mke])$/;

/** A check's hidden files, read once so that the cache key and the run see the same bytes. */
export function readOverlay(repository: Repository, check: Check): Overlay {
  const folder = hiddenFolder(repository, check);
  if (!folder) return [];
  const place = placeFor(check, folder.files);
  return folder.files.map((file) => {
    const source = join(folder.path, file);
    return { path: posix.join(place, file), bytes: readFileSync(source), mode: statSync(source).mode };
  });
}

/** The checkout's root, unless the command looks for a folder of the overlay's name that would then be missing. */
function placeFor({ run, cwd, hidden }: Check, files: string[]): string {
  const name = hidden ?? ".";
  const holds = (folder: string) => files.some((file) => file.startsWith(`${folder}/`));
  const words = run.split(/[\s"'=;&|()]+/).map((word) => posix.normalize(word.replaceAll("\\", "/")));
  const isNamed = words.some(
    (word, index) =>
      word.startsWith(`${name}/`) || (word === name && !namesScriptNext.test(words[index - 1] ?? "")),
  );
  if (!isNamed || holds(posix.join(cwd, name))) return ".";
  return holds(name) ? cwd : posix.join(cwd, name);
}

/** Replaces whatever is in the way, so that no link of the candidate leads a file elsewhere. */
export function layOverlay(checkout: string, overlay: Overlay): void {
  for (const { path, bytes, mode } of overlay) {
    ensureParents(checkout, path);
    remove(join(checkout, path));
    writeFileSync(join(checkout, path), bytes, { mode });
  }
}
