import type { Repository } from "../platform/repository.ts";
import type { Role } from "../protocol/usage.ts";
import { leadsNowhere, readCommitted, rootInstructions } from "./instructions.ts";

export const profilePath = (role: Role): string => `.assay/profiles/${role}.md`;

/** A role's instructions and memory, or "". It is only ever text for a prompt, and chooses nothing. */
export async function readProfile(repository: Repository, base: string, role: Role): Promise<string> {
  return (await readCommitted(repository, base, profilePath(role)))?.text ?? "";
}

/** All that the repository tells a role. AGENTS.md is about doing the work, so the evaluator does not get it. */
export async function instructionsFor(repository: Repository, base: string, role: Role): Promise<string> {
  const [root, profile] = await Promise.all([
    role === "evaluator" ? null : rootInstructions(repository, base),
    readProfile(repository, base, role),
  ]);
  return [root?.text, profile].filter(Boolean).join("\n\n");
}

/** Refuses the instructions that a run could not use, and warns of those that it would go without. */
export async function checkInstructions(repository: Repository, base: string): Promise<string[]> {
  const paths = [profilePath("executor"), profilePath("evaluator")];
  const [{ warnings }, ...profiles] = await Promise.all([
    rootInstructions(repository, base),
    ...paths.map((path) => readCommitted(repository, base, path)),
  ]);
  return [...warnings, ...paths.filter((_, index) => profiles[index] === null).map(leadsNowhere)];
}
