import { listTree, readObjects } from "../platform/commits.ts";
import type { Repository } from "../platform/repository.ts";
import { AssayError } from "../protocol/errors.ts";
import type { Role } from "../protocol/usage.ts";
import { decodeText, maxFileBytes, nameInAnyCase } from "./owner-file.ts";

/** It is in every worktree, however few its inputs. */
export const agentsPath = "AGENTS.md";

export const profilePath = (role: Role): string => `.assay/profiles/${role}.md`;

interface GitObject {
  id: string;
  type: string;
  bytes: number;
}

/** A role's instructions and memory, or "". It is only ever text for a prompt, and chooses nothing. */
export async function readProfile(repository: Repository, base: string, role: Role): Promise<string> {
  return (await readCommitted(repository, base, profilePath(role))) ?? "";
}

/** All that the repository tells a role. AGENTS.md is about doing the work, so the evaluator does not get it. */
export async function instructionsFor(repository: Repository, base: string, role: Role): Promise<string> {
  const texts = await Promise.all([
    role === "evaluator" ? "" : readCommitted(repository, base, agentsPath),
    readProfile(repository, base, role),
  ]);
  return texts.filter(Boolean).join("\n\n");
}

/** Refuses the instructions that a run could not use, and warns of those that it would go without. */
export async function checkInstructions(repository: Repository, base: string): Promise<string[]> {
  const paths = [agentsPath, profilePath("executor"), profilePath("evaluator")];
  const texts = await Promise.all(paths.map((path) => readCommitted(repository, base, path)));
  return paths
    .filter((_, index) => texts[index] === null)
    .map((path) => `${path} is not used: it leads to no file of this repository. Put the text itself there.`);
}

/** "" when there is no such path. Null when it is there, but is no file inside the commit. */
async function readCommitted(repository: Repository, base: string, path: string): Promise<string | null> {
  const spelled: string[] = [];
  let found: GitObject | null = { id: base, type: "tree", bytes: 0 };
  for (const part of path.split("/")) {
    if (found?.type !== "tree") return null;
    const name = nameInAnyCase(await listTree(repository, found.id, ["--name-only"]), part);
    if (!name) return "";
    spelled.push(name);
    found = await followLinks(repository, `${base}:${spelled.join("/")}`);
  }
  if (found?.type !== "blob") return null;
  if (found.bytes > maxFileBytes) {
    throw new AssayError(
      "instructions_too_large",
      `${spelled.join("/")} is larger than ${maxFileBytes / 1024} KB, and it goes with every request.`,
      "Shorten it, and move the details to files that it points to.",
    );
  }
  const bytes = await readObjects(repository, [found.id], ["cat-file", "blob", found.id]);
  return decodeText(bytes, spelled.join("/")).trim();
}

/** Null for a link that dangles, loops or leaves the commit. */
async function followLinks(repository: Repository, name: string): Promise<GitObject | null> {
  const answer = await readObjects(
    repository,
    [name],
    ["cat-file", "--batch-check", "--follow-symlinks"],
    name,
  );
  const [, id, type, bytes] = /^([0-9a-f]{40,}) (\w+) (\d+)\n$/.exec(answer.toString()) ?? [];
  return id && type ? { id, type, bytes: Number(bytes) } : null;
}
