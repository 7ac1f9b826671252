import * as z from "zod";
import { appendLine, firstLine, linesFromEnd } from "../../platform/jsonl.ts";
import { AssayError } from "../../protocol/errors.ts";
import { type Run, runSchema } from "../machine/state.ts";

const version = 1;

const entrySchema = z.discriminatedUnion("type", [
  z.object({ version: z.literal(version), type: z.literal("put"), run: runSchema }),
  z.object({ version: z.literal(version), type: z.literal("clear"), id: z.string(), revision: z.number() }),
]);
/** zod would first compile each schema, which takes far longer than reading the one entry that is needed. */
const onlyOnce = { jitless: true };
const newerSchema = z.object({ version: z.number().gt(version) });

/** A lane's history: whole snapshots, and tombstones. Entries are only ever appended. */
export interface Journal {
  /** `damaged` counts the entries that had to be skipped to reach the run. */
  replay(): { run: Run | null; damaged: number };
  put(run: Run): void;
  clear(run: Run): void;
}

/** All that a journal needs of a disk. */
export interface JournalFile {
  readonly path: string;
  /** When it returns, the entry is durable. */
  append(entry: z.infer<typeof entrySchema>): void;
  linesFromEnd(): Iterable<{ value: unknown }>;
}

export function openJournal(path: string): Journal {
  return journalIn({
    path,
    append: (entry) => appendLine(path, entry, { durable: true }),
    linesFromEnd() {
      // Replay seldom reads as far back as the entry that began the file.
      refuseNewer(path, firstLine(path));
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
  for (const { value } of file.linesFromEnd()) {
    refuseNewer(file.path, value);
    const entry = entrySchema.safeParse(value, onlyOnce).data;
    if (!entry) damaged += 1;
    else if (entry.type === "clear") tombstones.push(entry);
    else {
      const cleared = tombstones.some(
        ({ id, revision }) => id === entry.run.id && revision === entry.run.revision,
      );
      return { run: cleared ? null : entry.run, damaged };
    }
  }
  return { run: null, damaged };
}

function refuseNewer(path: string, entry: unknown): void {
  if (!newerSchema.safeParse(entry).success) return;
  throw new AssayError(
    "newer_journal",
    `${path} was written by a newer Assay, and has been left as it is.`,
    "Update Assay, or use another lane with --lane.",
  );
}
