import * as z from "zod";
import { appendLine, entriesIn, firstVersion, type Line, linesFromEnd } from "../../platform/jsonl.ts";
import { tokensSpent } from "../machine/budget.ts";
import { type Run, runSchema } from "../machine/state.ts";
import { newerJournal, runFormat, version } from "./format.ts";

const entrySchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("put"), run: runSchema }),
  z.object({ type: z.literal("clear"), id: z.string(), revision: z.number() }),
]);

/** A lane's history: whole snapshots, and tombstones. Entries are only ever appended. */
export interface Journal {
  /** `damaged` counts the damaged lines that were met on the way to the run. */
  replay(): { run: Run | null; damaged: number };
  put(run: Run): void;
  clear(run: Run): void;
}

/** All that a journal needs of a disk. */
interface JournalFile {
  readonly path: string;
  /** When it returns, the entry is durable. */
  append(entry: { version: number } & z.infer<typeof entrySchema>): void;
  linesFromEnd(): Iterable<Line>;
}

export function openJournal(path: string): Journal {
  return journalIn({
    path,
    append: (entry) => appendLine(path, entry, { durable: true }),
    linesFromEnd() {
      // Replay seldom reads as far back as the entry that began the file.
      if ((firstVersion(path) ?? 0) > version) throw newerJournal(path);
      return linesFromEnd(path);
    },
  });
}

export function journalIn(file: JournalFile): Journal {
  return {
    replay: () => replay(file),
    put: (run) => file.append({ version, type: "put", run }),
    clear: ({ id, revision }) => file.append({ version, type: "clear", id, revision }),
  };
}

/** Reads backwards to the last good snapshot, so the journal's length does not matter. */
function replay(file: JournalFile): ReturnType<Journal["replay"]> {
  const tombstones: { id: string; revision: number }[] = [];
  let damaged = 0;
  let lost = false;
  for (const { entry, damage } of entriesIn(file.linesFromEnd(), entrySchema, runFormat(file.path))) {
    if (damage) damaged += 1;
    // What is lost just before a tombstone is the snapshot that it was for.
    if (damage === "lost" && tombstones.length > 0) break;
    lost ||= damage === "lost";
    if (entry?.type === "clear") tombstones.push(entry);
    if (entry?.type !== "put") continue;
    const { run } = entry;
    if (tombstones.some(({ id, revision }) => id === run.id && revision === run.revision)) break;
    return { run: lost ? atWorst(run) : run, damaged };
  }
  return { run: null, damaged };
}

/** Later snapshots are lost. They may have spent the budgets, stopped the run, or taken an approval back. */
function atWorst(run: Run): Run {
  const { options, policy } = run;
  const { usage } = run.spending;
  const message =
    "The run's latest state was lost to damage in its journal. Its approvals have lapsed, and any budget must be given again.";
  const spent = (limit: number | null, used: number) => (limit === null ? null : Math.min(limit, used));
  return {
    ...run,
    ...(run.status === "active" && { status: "paused", reason: { code: "damaged_journal", message } }),
    owner: { ...run.owner, approvals: [], approvedTests: null },
    failure:
      run.failure ?? (policy.endsAtSetback ? "Its latest state was lost to damage in its journal." : null),
    options: {
      ...options,
      approveCommands: false,
      tokens: spent(options.tokens, tokensSpent(run)),
      requests: spent(options.requests, usage.requests),
      costUsd: spent(options.costUsd, usage.costUsd ?? 0),
    },
  };
}
