import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { unlessMissing } from "../platform/files.ts";
import { gitList } from "../platform/git.ts";
import { parseJson } from "../platform/jsonl.ts";
import { maskGranted } from "../platform/masking.ts";
import { expandHome } from "../platform/paths.ts";
import { makeFolder, type Repository } from "../platform/repository.ts";
import { grantText, subjectsOf } from "../protocol/grants.ts";
import { accessKinds, type Contract } from "./contract.ts";

const approvalsSchema = z.object({ version: z.literal(1), approved: z.array(z.string()) });

/** What the contract asks of the Owner's machine and they have not yet approved, such as `env DATABASE_URL`. */
export function pendingAccess(repository: Repository, contract: Contract): string[] {
  const approved = approvedAccess(repository);
  return accessKinds
    .flatMap((kind) => (contract[kind] ?? []).map((subject) => grantText({ kind, subject })))
    .filter((grant) => !approved.includes(grant));
}

/** Approves them for this repository, from now on. */
export function approveAccess(repository: Repository, contract: Contract): void {
  const pending = pendingAccess(repository, contract);
  if (pending.length === 0) return;
  const file = approvalsFile(repository);
  const draft = `${file}.${process.pid}`;
  const approvals = { version: 1, approved: [...approvedAccess(repository), ...pending] };
  makeFolder(repository.stateDir);
  writeFileSync(draft, `${JSON.stringify(approvals, null, 2)}\n`, { mode: 0o600 });
  renameSync(draft, file);
}

/** Every variable and file that the Owner has granted in this repository. */
export function approvedGrants(repository: Repository): Pick<Contract, "copy" | "env"> {
  const approved = approvedAccess(repository);
  return { copy: subjectsOf(approved, "copy"), env: subjectsOf(approved, "env") };
}

/** A file that cannot be understood approves nothing, so the Owner is asked again. */
function approvedAccess(repository: Repository): string[] {
  const text = unlessMissing(() => readFileSync(approvalsFile(repository), "utf8"));
  return approvalsSchema.safeParse(parseJson(text ?? "")).data?.approved ?? [];
}

function approvalsFile({ stateDir }: Repository): string {
  return join(stateDir, "requests.json");
}

/** The Owner's untracked files that the patterns of `copy` name. */
export async function filesToCopy(root: string, patterns: string[]): Promise<string[]> {
  if (patterns.length === 0) return [];
  const pathspecs = patterns.map((pattern) => `:(glob)${pattern}`);
  const paths = await gitList({ root }, ["ls-files", "-z", "--others", "--", ...pathspecs]);
  return paths.filter((path) => statSync(join(root, path), { throwIfNoEntry: false })?.isFile());
}

/** Has this process mask what `env` and `copy` grant. Call it before anything runs with them. */
export async function maskGrants(
  root: string,
  { copy, env }: { copy: string[]; env: string[] },
): Promise<void> {
  await maskGranted(root, env, await filesToCopy(root, copy));
}

/** A warning for each thing that the checks are said to need and would not get. */
export async function unmetNeeds(
  root: string,
  { copy, env, read = [] }: { copy: string[]; env: string[]; read?: string[] },
): Promise<string[]> {
  const matches = await Promise.all(copy.map((pattern) => filesToCopy(root, [pattern])));
  return [
    ...copy
      .filter((_, index) => matches[index]?.length === 0)
      .map(
        (pattern) =>
          `\`copy: ${pattern}\` matches no ignored or untracked file, so nothing is copied for it.`,
      ),
    ...env
      .filter((name) => process.env[name] === undefined)
      .map((name) => `\`env: ${name}\` is not set here, so the checks run without it.`),
    ...read
      .filter((path) => !existsSync(expandHome(path)))
      .map((path) => `\`read: ${path}\` does not exist here, so the checks run without it.`),
  ];
}
