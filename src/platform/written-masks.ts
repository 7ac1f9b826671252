import { readBlob } from "./commits.ts";
import { type GitPlace, gitList } from "./git.ts";
import { countMasks } from "./masking.ts";

/** An agent that rewrites a file may put the mask that it read in place of the Owner's value. */
export async function gainingMasks(place: GitPlace, before: string, after: string): Promise<string[]> {
  const options = ["-r", "-z", "--name-only", "--diff-filter=M", "-S[masked "];
  const gaining: string[] = [];
  for (const path of await gitList(place, ["diff-tree", ...options, before, after])) {
    const countIn = async (tree: string) => countMasks(String(await readBlob(place, tree, path)));
    if ((await countIn(after)) > (await countIn(before))) gaining.push(path);
  }
  return gaining;
}
