import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../platform/repository.ts";
import { AssayError } from "../protocol/errors.ts";
import type { Check } from "./contract.ts";

/** They are held in memory while their check runs. */
const maxMegabytes = 64;

export interface HiddenFolder {
  path: string;
  /** Relative to it, with forward slashes. */
  files: string[];
}

/** The check's hidden tests, in Assay's private state. Null for a check that has none. */
export function hiddenFolder({ stateDir }: Repository, { id, hidden }: Check): HiddenFolder | null {
  if (hidden === null) return null;
  const path = join(stateDir, "hidden", hidden);
  const files = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? filesBelow(path) : [];
  const bytes = files.reduce((sum, file) => sum + statSync(join(path, file)).size, 0);
  if (bytes > maxMegabytes * 2 ** 20) {
    throw new AssayError(
      "hidden_too_large",
      `The hidden tests of the check ${id}, in ${path}, are larger than ${maxMegabytes} MB.`,
      "Keep only the tests there, without installed packages or large data.",
    );
  }
  if (files.length > 0) return { path, files };
  throw new AssayError(
    "hidden_missing",
    `The check ${id} has \`hidden: ${hidden}\`, but there is no folder with files at ${path}.`,
    "Put its tests in that folder, or take `hidden` out of the check.",
  );
}

/** The Owner's links are followed, so that the tests can live elsewhere. */
function filesBelow(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => name !== ".git")
    .sort()
    .flatMap((name) => {
      const found = statSync(join(folder, name), { throwIfNoEntry: false });
      if (found?.isDirectory()) return filesBelow(join(folder, name)).map((file) => `${name}/${file}`);
      return found?.isFile() ? [name] : [];
    });
}
