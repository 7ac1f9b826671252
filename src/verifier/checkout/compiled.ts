// What Cargo compiled from downloaded crates, kept from a run of the base for the trials after it. Nothing of the
// project's own is kept, so nothing can be stale, and no run of a change ever adds to it, so nothing can be planted.
import { constants, existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { cp, rename } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { unlessMissing } from "../../platform/files.ts";
import { makeFolder } from "../../platform/repository.ts";
import { ensureParents, removeTree, type Slot } from "./slot.ts";

/** Cargo compares the times of a crate's files with those of its dependencies. */
const copying = {
  recursive: true,
  preserveTimestamps: true,
  verbatimSymlinks: true,
  mode: constants.COPYFILE_FICLONE,
};

/** Call it only after a check of the base, whose tree is `base`. `cwd` is the check's. */
export async function keepCompiled(slot: Slot, base: string, cwd: string): Promise<void> {
  const store = join(slot.privateDir, "compiled");
  for (const folder of cargoFolders(slot, cwd)) {
    const lockfile = join(slot.root, folder, "Cargo.lock");
    if (!existsSync(lockfile)) continue;
    for (const tree of namesIn(store)) if (tree !== base) await removeTree(join(store, tree));
    const target = join(slot.root, folder, "target");
    const kept = join(store, base, encodeURIComponent(`${folder}/`));
    const draft = join(store, "draft");
    try {
      for (const path of downloadedOutputs(target, readFileSync(lockfile, "utf8"))) {
        if (existsSync(join(kept, path))) continue;
        await cp(join(target, path), draft, copying);
        makeFolder(dirname(join(kept, path)));
        await rename(draft, join(kept, path));
      }
    } catch {
      // Without space for the copy, the trials compile for themselves.
      await removeTree(store);
    }
  }
}

/** Lays what was kept of `base` into a clean checkout. */
export async function layCompiled(slot: Slot, base: string, cwd: string): Promise<void> {
  for (const folder of cargoFolders(slot, cwd)) {
    const kept = join(slot.privateDir, "compiled", base, encodeURIComponent(`${folder}/`));
    if (!existsSync(kept) || namesIn(join(slot.root, folder)).includes("target")) continue;
    ensureParents(slot.root, posix.join(folder, "target"));
    const target = join(slot.root, folder, "target");
    await cp(kept, target, copying).catch(() => removeTree(target));
  }
}

/** The base of which this slot has kept anything. */
export function compiledBase(slot: Slot): string | undefined {
  return namesIn(join(slot.privateDir, "compiled")).find((name) => name !== "draft");
}

/**
 * What one mutant may leave for the next of the same tree. Cargo compiles again whatever is newer than its last
 * build, so none is kept where the file system's clock counts whole seconds.
 */
export function incrementalOutputs(slot: Slot, cwd: string): string[] {
  return cargoFolders(slot, cwd)
    .map((folder) => posix.join(folder, "target"))
    .filter((path) => {
      const found = lstatSync(join(slot.root, path), { throwIfNoEntry: false });
      return found?.isDirectory() && found.ctimeMs % 1000 !== 0;
    });
}

/** None where Cargo is told to take downloaded crates from the checkout, since it does not watch those for edits. */
function cargoFolders({ root }: Slot, cwd: string): string[] {
  const parts = posix
    .normalize(cwd)
    .split("/")
    .filter((part) => part !== "." && part !== "");
  const folders = [".", ...parts.map((_, index) => parts.slice(0, index + 1).join("/"))];
  const replacesSources = (file: string) => {
    const found = unlessMissing(() => lstatSync(file));
    return found && (!found.isFile() || /\b(source|paths|include)\b/.test(readFileSync(file, "utf8")));
  };
  const crates = folders.filter((folder) => existsSync(join(root, folder, "Cargo.toml")));
  const settings = folders.flatMap((folder) =>
    ["config", "config.toml"].map((name) => join(root, folder, ".cargo", name)),
  );
  return crates.length > 0 && settings.some(replacesSources) ? [] : crates;
}

/** Paths in `target`. Fingerprints come last, since Cargo believes a crate is there once it has one. */
function downloadedOutputs(target: string, lockfile: string): string[] {
  const packages = lockfile.split("[[package]]").map((entry) => ({
    name: /^name = "(.*)"/m.exec(entry)?.[1],
    isDownloaded: /^source = /m.test(entry),
  }));
  const isDownloaded = (unit: string) => {
    const named = packages.filter(({ name }) => name === unit.replace(/-\w+$/, ""));
    return named.length > 0 && named.every((each) => each.isDownloaded);
  };
  const hashOf = (name: string) => /-([\da-f]{16})(\.|$)/.exec(name)?.[1] ?? name;
  return namesIn(target).flatMap((profile) => {
    const hashes = new Set(
      namesIn(join(target, profile, ".fingerprint"))
        .filter(isDownloaded)
        .map(hashOf),
    );
    return ["deps", "build", ".fingerprint"].flatMap((part) =>
      namesIn(join(target, profile, part))
        .filter((name) => hashes.has(hashOf(name)))
        .map((name) => join(profile, part, name)),
    );
  });
}

function namesIn(folder: string): string[] {
  return unlessMissing(() => readdirSync(folder)) ?? [];
}
