import { existsSync, readFileSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { verdictFromVersion1 } from "../../objective/attempts.ts";
import { findCommit, isAncestor } from "../../platform/commits.ts";
import { replaceFile, unlessMissing } from "../../platform/files.ts";
import { git } from "../../platform/git.ts";
import { appendLine, entriesIn, linesFromEnd, untilAppended } from "../../platform/jsonl.ts";
import { assertNotLost } from "../../platform/lease.ts";
import type { Repository } from "../../platform/repository.ts";
import { counted } from "../../platform/text.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import { addUp, type Entry, entrySchema, type History } from "./history.ts";

const version = 2;

/** What a stored entry gets for a field that it lacks. */
const addedFields = { checksFinal: false };

const verdictHolderSchema = z.looseObject({ verdict: z.unknown().transform(verdictFromVersion1) });

function migrate(entry: Record<string, unknown>, storedAs: number): unknown {
  const key = entry.type === "verified" ? "acceptance" : "setback";
  const holder = storedAs === 1 && verdictHolderSchema.safeParse(entry[key], { jitless: true }).data;
  return { ...addedFields, ...entry, ...(holder && { [key]: holder }) };
}

/** A milestone's launches and decisions. Each is written before what it allows, and none is ever taken back. */
export interface Ledger {
  readonly id: string;
  readonly branch: string;
  readonly file: string;
  /** Damage that hides nothing goes to `warn`, once. Any other is refused. */
  read(warn?: (message: string) => void): History;
  append(entry: Entry): void;
}

function folderOf({ stateDir }: Repository): string {
  return join(stateDir, "milestones");
}

/** Held by the one process that dispatches in this repository. */
export function dispatcherLease(repository: Repository): string {
  return join(folderOf(repository), "dispatcher.json");
}

/** Version 1 kept a pause in this file. */
function haltFile(repository: Repository): string {
  return join(folderOf(repository), "halt");
}

/** While the Owner's pause holds, the dispatcher starts nothing. */
export function isPauseAsked(repository: Repository): boolean {
  try {
    return existsSync(haltFile(repository)) || (currentLedger(repository)?.read().pauseAsked ?? false);
  } catch (error) {
    // A ledger that cannot be read is refused wherever it is needed, and can still be replaced.
    if (error instanceof AssayError) return false;
    throw error;
  }
}

/** A pause is meant for the dispatcher that was at work, so each new one calls this first. */
export function liftPause(repository: Repository): void {
  rmSync(haltFile(repository), { force: true });
  if (isPauseAsked(repository)) currentLedger(repository)?.append({ type: "pause", asked: false });
}

export function currentLedger(repository: Repository): Ledger | null {
  const id = unlessMissing(() => readFileSync(join(folderOf(repository), "current"), "utf8").trim());
  return id ? openLedger(repository, id) : null;
}

export function requireLedger(repository: Repository): Ledger {
  const ledger = currentLedger(repository);
  if (ledger) return ledger;
  throw new AssayError("no_milestone", "This repository has no milestone.", nextStep("start_milestone"));
}

export function newLedger(
  repository: Repository,
  id: string,
  started: Extract<Entry, { type: "started" }>,
): Ledger {
  const ledger = openLedger(repository, id);
  ledger.append(started);
  if (isPauseAsked(repository)) ledger.append({ type: "pause", asked: true });
  makeCurrent(repository, ledger);
  return ledger;
}

export function makeCurrent(repository: Repository, ledger: Ledger | null): void {
  replaceFile(join(folderOf(repository), "current"), `${ledger?.id ?? ""}\n`);
}

// The dispatcher asks for it several times in each move.
const readOnce = untilAppended<ReturnType<typeof read>>();

function openLedger(repository: Repository, id: string): Ledger {
  const file = join(folderOf(repository), id, "ledger.jsonl");
  let warned = false;
  return {
    id,
    branch: `assay/milestone/${id}`,
    file,
    read(warn) {
      const { history, damaged } = readOnce(file, () => read(file));
      if (warn && damaged > 0 && !warned) {
        warned = true;
        warn(`Found ${counted(damaged, "damaged line")} in ${file}. Nothing that it recorded is lost.`);
      }
      return history;
    },
    append(entry) {
      assertNotLost(dispatcherLease(repository));
      appendLine(file, { version, at: Date.now(), ...entry }, { durable: true });
    },
  };
}

function read(file: string): { history: History; damaged: number } {
  const newer = () =>
    new AssayError(
      "newer_ledger",
      `${file} was written by a newer Assay, and has been left as it is.`,
      "Update Assay.",
    );
  const lines = [...entriesIn(linesFromEnd(file), entrySchema, { version, migrate, newer })].reverse();
  const history = addUp(lines.flatMap(({ entry }) => entry ?? []));
  if (history && lines.every(({ damage }) => damage !== "lost"))
    return { history, damaged: lines.filter(({ damage }) => damage).length };
  throw new AssayError(
    "damaged_ledger",
    `${file} is missing or damaged, so Assay cannot tell how often each task has been launched.`,
    ["Restore it, or ", nextStep("replace_milestone"), "."],
  );
}

/** The commit that counts: the branch's, if the Owner has added to it, else the ledger's. */
export async function tipOf(repository: Repository, ledger: Ledger): Promise<string> {
  const { tip } = ledger.read();
  const onBranch = await findCommit(repository, `refs/heads/${ledger.branch}`);
  if (!onBranch || (await isAncestor(repository, onBranch, tip))) return tip;
  if (await isAncestor(repository, tip, onBranch)) return onBranch;
  throw new AssayError(
    "branch_rewritten",
    `${ledger.branch} no longer holds the commits that were verified.`,
    [`Put it back with \`git branch -f ${ledger.branch} ${tip}\`, or `, nextStep("replace_milestone"), "."],
  );
}

/** Brings the branch up to the ledger, which is written first. So this also mends a crash or a deleted branch. */
export async function syncBranch(repository: Repository, ledger: Ledger): Promise<void> {
  const ref = `refs/heads/${ledger.branch}`;
  if (await git(repository, ["for-each-ref", "--format=%(worktreepath)", ref])) {
    throw new AssayError(
      "branch_checked_out",
      `${ledger.branch} is checked out, and Assay must not move it under you.`,
      "Switch to another branch, then run the milestone again.",
    );
  }
  // Only the dispatcher moves this ref, so a lock on it was left by one that was killed.
  await rm(join(repository.commonDir, `${ref}.lock`), { force: true });
  await git(repository, ["update-ref", ref, await tipOf(repository, ledger)]);
}
