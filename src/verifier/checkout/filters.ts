import { lstatSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type GitPlace, gitBytes, gitList, tryGit } from "../../platform/git.ts";

/**
 * Passes a checkout's files through the Owner's checkout filters, such as git-crypt, as their own git does.
 * A filter runs outside the sandbox, so the Owner's attributes must name it for a path as well as the commit's.
 */
export async function applyFilters(
  owner: GitPlace,
  checkout: GitPlace,
  commit: string,
  names: Set<string>,
): Promise<void> {
  if (names.size === 0) return;
  const wanted = await filtersOf(checkout, await gitList(checkout, ["ls-files", "-z"]), names);
  for (const [path, name] of await filtersOf(owner, [...wanted.keys()], names)) {
    const file = join(checkout.root, path);
    if (wanted.get(path) !== name || !lstatSync(file).isFile()) continue;
    writeFileSync(file, await gitBytes(owner, ["cat-file", "--filters", `${commit}:${path}`]));
  }
}

/** A checkout has its own way to LFS files. */
export async function filterNames(owner: GitPlace): Promise<Set<string>> {
  const query = ["config", "--name-only", "--get-regexp", "^filter\\..*\\.(smudge|process)$"];
  const names = (await tryGit(owner, query)).stdout.toString().match(/(?<=^filter\.).*(?=\.\w+$)/gm) ?? [];
  return new Set(names.filter((name) => name !== "lfs"));
}

async function filtersOf(place: GitPlace, paths: string[], names: Set<string>): Promise<Map<string, string>> {
  const input = paths.map((path) => `${path}\0`).join("");
  const fields = await gitList(place, ["check-attr", "-z", "--stdin", "filter"], { input });
  const filters = paths.map((path, index) => [path, fields[index * 3 + 2] ?? ""] as const);
  return new Map(filters.filter(([, name]) => names.has(name)));
}
