import { basename, dirname, isAbsolute, join } from "node:path";
import { applicablePatch, changedFiles, patchStat } from "../../platform/commits.ts";
import { gitPath, pathMatcher, realPath } from "../../platform/paths.ts";
import type { Repository } from "../../platform/repository.ts";
import { someOf } from "../../platform/text.ts";
import type { Diff } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { Warn } from "../../protocol/next-steps.ts";
import type { Run } from "../machine/state.ts";

/** A shell's glob also names unchanged files, so those are an error only when no path is left. */
export async function diffOf(
  repository: Repository,
  { base, head }: Pick<Run, "base" | "head">,
  paths: string[],
  warn: Warn,
  whose: "run" | "milestone" = "run",
): Promise<Diff> {
  const all = await changedFiles(repository, base, head);
  const names = paths.map((path) => nameIn(repository.root, path));
  const wanted = await Promise.all(
    names.map(async (name) => {
      const matches = name === "" ? () => true : await pathMatcher([name]);
      return { name, found: all.filter(({ path }) => matches(path)) };
    }),
  );
  const chosen = new Set(paths.length > 0 ? wanted.flatMap(({ found }) => found) : all);
  const missed = wanted.flatMap(({ name, found }) => (found.length === 0 ? name : []));
  if (missed.length > 0 && all.length > 0) {
    const problem = `The ${whose} changes nothing in ${someOf(missed)}.`;
    const changes = `It changes ${someOf(all.map(({ path }) => path))}.`;
    if (chosen.size === 0) throw new AssayError("not_in_change", problem, changes);
    warn(problem);
  }
  const files = all.filter((file) => chosen.has(file));
  const only = files.length < all.length ? files.map(({ path }) => path) : [];
  const [patch, stat] = await Promise.all([
    applicablePatch(repository, base, head, only),
    patchStat(repository, base, head, only),
  ]);
  return { files, patch, stat };
}

/** As git spells it. The way to the repository may lead through links, and the file need not be there. */
function nameIn(root: string, path: string): string {
  for (const candidate of [path, throughLinks(path)]) {
    const name = gitPath(root, candidate);
    if (!/^\.\.(\/|$)/.test(name) && !isAbsolute(name)) return name;
  }
  throw new AssayError(
    "not_in_change",
    `${path} is outside the repository, ${root}.`,
    "Name a file or folder in it. Paths start from the folder that you are in.",
  );
}

function throughLinks(path: string): string {
  return dirname(path) === path ? path : realPath(join(throughLinks(dirname(path)), basename(path)));
}
