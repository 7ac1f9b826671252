import { lstatSync } from "node:fs";
import { join } from "node:path";
import { changedFiles, headCommit } from "../platform/commits.ts";
import { unlessMissing } from "../platform/errno.ts";
import { type GitPlace, git } from "../platform/git.ts";
import { mergeTrees } from "../platform/merge.ts";
import type { Repository } from "../platform/repository.ts";
import { withIndexCopy, workingTree } from "../platform/snapshot.ts";
import type { Applied } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import { branchOf, type Run } from "./machine/state.ts";

/** Brings what is not yet applied into the Owner's working tree. On a conflict, nothing changes. */
export function applyRun(repository: Repository, run: Run, { commit = false }): Promise<Applied> {
  return withIndexCopy(repository.root, async (place) => {
    const before = await workingTree(place);
    const after = await withChange(place, run, run.applied ?? run.base, before);
    const changes = await changedFiles(place, before, after);
    // git would overwrite an ignored file without a word.
    const inTheWay = changes.filter(
      ({ path, change }) => change === "added" && isFile(join(place.root, path)),
    );
    if (inTheWay.length > 0)
      throw conflict(
        run,
        inTheWay.map(({ path }) => path),
      );

    const finishCommit = commit ? await prepareCommit(repository, run) : null;
    await git(place, ["read-tree", "-m", "-u", before, after]);
    return { files: changes.map(({ path }) => path), commit: (await finishCommit?.()) ?? null };
  });
}

/**
 * Commits the run's change alone: the Owner's other edits stay staged or unstaged as they were.
 * Whatever can be refused is refused here, before the returned function changes anything.
 */
async function prepareCommit(repository: Repository, run: Run): Promise<(() => Promise<string>) | null> {
  const place = { root: repository.root };
  const head = await headCommit(place);
  const headTree = await git(place, ["rev-parse", `${head}^{tree}`]);
  const since = run.committed ?? run.base;
  const tree = await withChange(place, run, since, headTree);
  if (tree === headTree) return null;
  const staged = await withIndexCopy(place.root, (copy) => git(copy, ["write-tree"]));
  const nextStaged = await withChange(place, run, since, staged);
  const message = `${run.name}\n\n${run.planPath ? `Carries out ${run.planPath}.` : run.contract.objective}\n`;
  const commit = await git(place, ["commit-tree", "-p", head, tree], { input: message });
  return async () => {
    await git(place, ["read-tree", "-i", "-m", staged, nextStaged]);
    await git(place, ["update-ref", "-m", `assay apply: ${run.name}`, "HEAD", commit, head]);
    return commit;
  };
}

async function withChange(place: GitPlace, run: Run, since: string, tree: string): Promise<string> {
  const merge = await mergeTrees(place, since, tree, `${run.head}^{tree}`);
  if ("conflicts" in merge) throw conflict(run, merge.conflicts);
  return merge.tree;
}

function isFile(path: string): boolean {
  return unlessMissing(() => !lstatSync(path).isDirectory()) ?? false;
}

function conflict(run: Run, files: string[]): AssayError {
  return new AssayError(
    "apply_conflict",
    `Nothing was changed, because the run's change conflicts with yours in: ${files.join(", ")}.`,
    `Undo or set aside your edits there and apply again, or merge the branch ${branchOf(run)} yourself.`,
  );
}
