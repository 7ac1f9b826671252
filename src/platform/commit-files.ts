import { join } from "node:path";
import { commitTree } from "./commits.ts";
import { git } from "./git.ts";
import { withTempFolder } from "./temp-folder.ts";

/** A child of `parent` with these files written, or deleted where null. It moves no ref. */
export function commitFiles(
  { root }: { root: string },
  parent: string,
  files: Record<string, string | null>,
  message: string,
): Promise<string> {
  return withTempFolder(async (folder) => {
    const place = { root, indexFile: join(folder, "index") };
    const entries: string[] = [];
    for (const [path, text] of Object.entries(files)) {
      const blob = text === null ? null : await git(place, ["hash-object", "-w", "--stdin"], { input: text });
      entries.push(blob ? `100644 ${blob}\t${path}\0` : `0 ${"0".repeat(parent.length)}\t${path}\0`);
    }
    await git(place, ["read-tree", parent]);
    await git(place, ["update-index", "-z", "--index-info"], { input: entries.join("") });
    return commitTree(place, await git(place, ["write-tree"]), parent, message);
  });
}
