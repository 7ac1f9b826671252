import * as z from "zod";
import { appendLine, linesFromEnd } from "../../platform/jsonl.ts";

/** An append-only file of versioned records. Unlike the journal, it decides nothing. */
export interface Log<Entry> {
  readonly file: string;
  append(entry: Entry): void;
  /** Lazily, so a reader pays only for what it takes. Torn lines are passed over. */
  newestFirst(): Generator<Entry>;
  /** Oldest first. */
  latest(limit: number): Entry[];
  /** The last entries before a position, oldest first. An entry's position never changes. */
  page(limit: number, before?: number): { entries: (Entry & { position: number })[]; hasEarlier: boolean };
}

const versionSchema = z.object({ version: z.literal(1) });

export function openLog<Entry extends object>(file: string, schema: z.ZodType<Entry>): Log<Entry> {
  const parse = (value: unknown) =>
    versionSchema.safeParse(value).success ? schema.safeParse(value).data : undefined;
  function* newestFirst(): Generator<Entry> {
    for (const { value } of linesFromEnd(file)) {
      const entry = parse(value);
      if (entry) yield entry;
    }
  }
  return {
    file,
    append: (entry) => appendLine(file, { version: 1, ...entry }),
    newestFirst,
    latest(limit) {
      const entries: Entry[] = [];
      for (const entry of newestFirst()) {
        if (entries.length >= limit) break;
        entries.push(entry);
      }
      return entries.reverse();
    },
    page(limit, before) {
      const entries: (Entry & { position: number })[] = [];
      for (const { value, offset } of linesFromEnd(file, before)) {
        const entry = parse(value);
        if (!entry) continue;
        if (entries.length >= limit) return { entries: entries.reverse(), hasEarlier: true };
        entries.push({ ...entry, position: offset });
      }
      return { entries: entries.reverse(), hasEarlier: false };
    },
  };
}
