import { existsSync } from "node:fs";
import { join } from "node:path";
import { clip, counted, unmistakable } from "../platform/text.ts";

export interface Sparse {
  worktree: string;
  /** The repository's files that a sparse worktree was laid without, from its root. */
  leftOut?: string[];
}

const maxNamed = 10;

export const howToSee = "If the work needs one, the command `git show HEAD:PATH` prints it.";

/** The left-out files at or under a path from the root. One that has been written since is there. */
export function leftOutAt({ worktree, leftOut = [] }: Sparse, path: string): string[] {
  return leftOut.filter(
    (file) =>
      (path === "." || file === path || file.startsWith(`${path}/`)) && !existsSync(join(worktree, file)),
  );
}

export function leftOutSentence(files: string[]): string {
  const names = files.slice(0, maxNamed).map((file) => unmistakable(clip(file, 200)));
  const more = files.length > maxNamed ? ` and ${files.length - maxNamed} more` : "";
  return `This sparse worktree leaves out ${counted(files.length, "file")} that the repository has: ${names.join(", ")}${more}.`;
}

/** Any command may have missed files. Those that it or its output spells out are named. */
export function commandNotes(place: Sparse, said: string): string[] {
  const { worktree, leftOut = [] } = place;
  if (leftOut.length === 0) return [];
  const words = said.replaceAll(`${worktree}/`, " ").split(/[\s"'`;:&|<>()=,]+/);
  const paths = new Set(words.map((word) => word.replace(/^\.\/|\/$/g, "")));
  const met = leftOutAt({ worktree, leftOut: leftOut.filter((file) => paths.has(file)) }, ".");
  const named = met.length > 0 ? leftOutSentence(met) : "The worktree is sparse.";
  return [`[${named} A test run or listing here is partial; run_checks sees every file.]`];
}
