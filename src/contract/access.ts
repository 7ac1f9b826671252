import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { unlessMissing } from "../platform/files.ts";
import { parseJson } from "../platform/jsonl.ts";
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
