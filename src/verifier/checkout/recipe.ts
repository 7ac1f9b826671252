import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { join, posix } from "node:path";
import which from "which";
import * as z from "zod";
import { filesToCopy } from "../../contract/access.ts";
import { detectSetup } from "../../contract/detect.ts";
import { type PackageManager, readToml } from "../../contract/ecosystems/ecosystem.ts";
import { readBlobText, treeOf } from "../../platform/commits.ts";
import { digest } from "../../platform/digest.ts";
import { git } from "../../platform/git.ts";
import { parseJson } from "../../platform/jsonl.ts";
import { maskGranted } from "../../platform/masking.ts";
import { nodeCheckers, pythonRunners } from "../change/manifests.ts";
import type { Workbench } from "../workbench.ts";
import { sourcesKey } from "./python-builds.ts";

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
  const withTools = manifests.filter((path) =>
    /^(pyproject\.toml|package\.json)$/.test(posix.basename(path)),
  );
  const settings: unknown[] = [];
  for (const path of withTools)
    settings.push(await installSettings(path, await readBlobText(repository, commit, path), commands));
  const input = manifests
    .filter((path) => !withTools.includes(path))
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

const tableSchema = z.record(z.string(), z.unknown()).catch({});
const pyprojectSchema = z.looseObject({ tool: tableSchema });

/** A manifest without the settings of the checking tools that `setup` does not call. Its text, if it does not parse. */
async function installSettings(path: string, text: string, setup: string[]): Promise<unknown> {
  const without = (tools: string, table: Record<string, unknown>) =>
    Object.entries(table).filter(([name]) => !tools.split(" ").includes(name) || setup.join().includes(name));
  const kept = path.endsWith(".json")
    ? without(nodeCheckers, tableSchema.parse(parseJson(text)))
    : await readToml(text, pyprojectSchema).then(({ tool, ...rest }) => [
        ...Object.entries(rest),
        ...without(pythonRunners, tool).map(([name, value]) => [`tool.${name}`, value] as const),
      ]);
  return kept.length > 0 ? sorted(Object.fromEntries(kept)) : text;
}

/** A manifest that was written anew has its keys in another order. */
function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (typeof value !== "object" || value === null || value instanceof Date) return value;
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, inner]) => [key, sorted(inner)]));
}

/** Piece by piece, since a file to copy may be a database. */
async function hashOf(file: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const bytes of createReadStream(file)) hash.update(bytes);
  return hash.digest("hex");
}
