import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { join, posix } from "node:path";
import which from "which";
import { filesToCopy } from "../../contract/access.ts";
import { detectSetup } from "../../contract/detect.ts";
import type { PackageManager } from "../../contract/ecosystems/ecosystem.ts";
import { readBlobText, treeOf } from "../../platform/commits.ts";
import { digest } from "../../platform/digest.ts";
import { git } from "../../platform/git.ts";
import { maskGranted } from "../../platform/masking.ts";
import type { Workbench } from "../workbench.ts";
import { installSettings, sourcesKey } from "./python-builds.ts";

/** Raise it when a stored setup may be wrong. */
const formatVersion = 3;

/** Everything that goes into a checkout before its build. */
export interface Recipe {
  commit: string;
  tree: string;
  setup: string[];
  manifests: string[];
  managers: PackageManager[];
  /** The Owner's untracked files that the contract's `copy` names. */
  copied: string[];
  /** The same for two trees that can share their setup. */
  setupKey: string;
  /** With `setupKey`, the same for two trees that can share what a Python install builds. */
  sources: string | null;
}

export async function planCheckout(
  { repository, contract, shell }: Workbench,
  commit: string,
): Promise<Recipe> {
  const [tree, { commands, manifests, managers = [] }, copied] = await Promise.all([
    treeOf(repository, commit),
    detectSetup(repository, commit, contract),
    filesToCopy(repository.root, contract.copy),
  ]);
  await maskGranted(repository.root, contract.env, copied);
  const pyprojects = manifests.filter((path) => posix.basename(path) === "pyproject.toml");
  const settings: unknown[] = [];
  for (const path of pyprojects)
    settings.push(await installSettings(await readBlobText(repository, commit, path), commands));
  const input = manifests
    .filter((path) => !pyprojects.includes(path))
    .map((path) => `${tree}:${path}\n`)
    .join("");
  const manifestIds =
    input && (await git(repository, ["cat-file", "--batch-check=%(objectname)"], { input }));
  const copiedHashes: string[][] = [];
  for (const path of copied) copiedHashes.push([path, await hashOf(join(repository.root, path))]);
  const setupKey = digest([
    formatVersion,
    commands,
    manifests,
    settings,
    manifestIds,
    shell.sandboxed,
    // What was not fetched must still be on the machine.
    ...managers.map(({ name }) => [name, which.sync(name, { nothrow: true })]),
    copiedHashes,
    [...contract.env, "VIRTUAL_ENV"].map((name) => [name, process.env[name]]),
  ]);
  const sources = commands.length > 0 ? await sourcesKey(repository, tree, manifests) : null;
  return { commit, tree, setup: commands, manifests, managers, copied, setupKey, sources };
}

/** Piece by piece, since a file to copy may be a database. */
async function hashOf(file: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const bytes of createReadStream(file)) hash.update(bytes);
  return hash.digest("hex");
}
