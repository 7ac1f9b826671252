import { join } from "node:path";
import { commitTree } from "../../platform/commits.ts";
import { git, gitList } from "../../platform/git.ts";
import { pathMatcher } from "../../platform/globs.ts";
import type { Repository } from "../../platform/repository.ts";
import { withTempFolder } from "../../platform/temp-folder.ts";

export interface TreeFile {
  path: string;
  bytes: number;
  /** Its line for `git update-index --index-info`. */
  entry: string;
}

/** The files of one commit, listed once for all packets. */
export interface Tree {
  commit: string;
  files: TreeFile[];
  matching(inputs: string[]): Promise<TreeFile[]>;
}

export async function openTree(repository: Repository, commit: string): Promise<Tree> {
  const lines = await gitList(repository, ["ls-tree", "-r", "-z", "-l", "--full-tree", commit]);
  const files = lines.map(parseLine).sort((a, b) => (a.path < b.path ? -1 : 1));
  const known = new Map<string, TreeFile[]>();
  const matchingOne = async (input: string) => {
    const matches = await pathMatcher([input]);
    const prefix = input.replace(/\/?[*?[{(!+@|].*/s, "");
    const near = files.slice(firstFrom(files, prefix), firstFrom(files, `${prefix}\uffff`));
    return near.filter(({ path }) => matches(path));
  };
  return {
    commit,
    files,
    async matching(inputs) {
      for (const input of inputs) if (!known.has(input)) known.set(input, await matchingOne(input));
      return [...new Set(inputs.flatMap((input) => known.get(input) ?? []))];
    },
  };
}

/** A commit that holds only `files`. It moves no ref. */
export function commitOnly({ root }: Repository, parent: string, files: TreeFile[]): Promise<string> {
  return withTempFolder(async (folder) => {
    const place = { root, indexFile: join(folder, "index") };
    const input = files.map(({ entry }) => `${entry}\0`).join("");
    await git(place, ["update-index", "-z", "--index-info"], { input });
    return commitTree(place, await git(place, ["write-tree"]), parent, "A task's inputs");
  });
}

function parseLine(line: string): TreeFile {
  const tab = line.indexOf("\t");
  const [mode, , id, size] = line.slice(0, tab).split(/ +/);
  const path = line.slice(tab + 1);
  return { path, bytes: Number(size) || 0, entry: `${mode} ${id}\t${path}` };
}

/** The index of the first path that is not before `path`. */
function firstFrom(files: TreeFile[], path: string): number {
  let [low, high] = [0, files.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((files[middle]?.path ?? "") < path) low = middle + 1;
    else high = middle;
  }
  return low;
}
