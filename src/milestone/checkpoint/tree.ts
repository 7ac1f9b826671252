import { listTree } from "../../platform/commits.ts";
import { pathMatcher } from "../../platform/paths.ts";
import type { Repository } from "../../platform/repository.ts";

export interface TreeFile {
  path: string;
  bytes: number;
  /** Its mode and object id. */
  entry: string;
}

/** The files of one commit, listed once for all packets. */
export interface Tree {
  commit: string;
  files: TreeFile[];
  matching(inputs: string[]): Promise<TreeFile[]>;
}

export async function openTree(repository: Repository, commit: string): Promise<Tree> {
  const lines = await listTree(repository, commit, ["-r", "-l"]);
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

function parseLine(line: string): TreeFile {
  const tab = line.indexOf("\t");
  const [mode, , id, size] = line.slice(0, tab).split(/ +/);
  const path = line.slice(tab + 1);
  return { path, bytes: Number(size) || 0, entry: `${mode} ${id}` };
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
