import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { locate } from "../../agent/workspace.ts";
import { changedFiles } from "../../platform/commits.ts";
import { pathMatcher } from "../../platform/paths.ts";
import type { Repository } from "../../platform/repository.ts";
import { filesToKeep, findingFor, standing } from "../../verifier/challenger/counter-examples.ts";
import { remove } from "../../verifier/checkout/slot.ts";
import { layOverlay } from "../../verifier/running/check-run.ts";
import type { Run } from "../machine/state.ts";

// The Challenger's upheld tests in a run's worktree, so that they are delivered with the change.
// No verdict rests on these copies: the Verifier runs its own.

/** Null unless a plain file is there, with no link on the way. */
async function textAt(worktree: string, path: string): Promise<string | null> {
  const place = await locate(worktree, path).catch(() => null);
  const isPlain =
    place?.relative === path && existsSync(place.absolute) && lstatSync(place.absolute).isFile();
  return isPlain ? readFileSync(place.absolute, "utf8") : null;
}

/** A formatter may have been over it. */
const isSameCode = (one: string, other: string) =>
  one.replace(/[\s"'`;,()]/g, "") === other.replace(/[\s"'`;,()]/g, "");

/** Puts back each that is missing or altered. True if there was one. */
export async function layKeptTests({ evidence, contract, worktree, reopened }: Run): Promise<boolean> {
  const { found, editable } = evidence.challenge;
  const files = filesToKeep(found);
  // A follow-up may ask for other behaviour, and its revision begins only after this turn.
  if (files.length === 0 || reopened.followUp !== null || !existsSync(worktree.path)) return false;
  const isProtected = await pathMatcher(contract.protect);
  let hasLaid = false;
  for (const { path, text } of files.filter(({ path }) => !isProtected(path))) {
    const present = await textAt(worktree.path, path);
    if (present !== null && (editable.includes(path) || isSameCode(present, text))) continue;
    layOverlay(worktree.path, [{ path, bytes: Buffer.from(text), mode: 0o644 }]);
    hasLaid = true;
  }
  return hasLaid;
}

/** Takes out those that the Owner has set aside. */
export async function removeSetAsideTests({ evidence, owner, worktree }: Run): Promise<void> {
  const { found, editable } = evidence.challenge;
  if (!found) return;
  for (const { path, text } of found.files ?? []) {
    const own = found.counterExamples.filter(({ file }) => file === path);
    if (!own.some((example) => owner.approvals.includes(findingFor(found, example).id))) continue;
    const present = await textAt(worktree.path, path);
    const isObsolete = editable.includes(path) && !standing(found).some(({ file }) => file === path);
    if (present !== null && (isObsolete || isSameCode(present, text))) remove(join(worktree.path, path));
  }
}

/** Whether `head` is still the work that failed an upheld test, but for the Challenger's own files. */
export async function isAsItFailed(
  repository: Repository,
  { evidence }: Run,
  head: string,
): Promise<boolean> {
  const { found, failing } = evidence.challenge;
  if (!failing) return false;
  const changes = await changedFiles(repository, failing.commit, head);
  return changes.every(
    ({ path, change }) => change === "added" && found?.files?.some((file) => file.path === path),
  );
}
