import type * as z from "zod";
import { appendLine, entriesIn, type Format, linesFromEnd } from "../../platform/jsonl.ts";

/** An append-only file of versioned records. */
export interface Log<Entry> {
  readonly file: string;
  append(entry: Entry): void;
  /** Lazily, so a reader pays only for what it takes. Lines that cannot be read are passed over. */
  newestFirst(): Generator<Entry>;
  /** Oldest first. */
  latest(limit: number): Entry[];
  /** The last entries before a position, oldest first. An entry's position never changes. */
  page(limit: number, before?: number): { entries: (Entry & { position: number })[]; hasEarlier: boolean };
}

interface LogOptions {
  /** For a log that a limit or a decision rests on. */
  durable?: boolean;
  warn?: (message: string) => void;
  /** For a log that is past its first version. */
  format?: (file: string) => Format;
}

export function openLog<Entry extends object>(
  file: string,
  schema: z.ZodType<Entry>,
  options: LogOptions = {},
): Log<Entry> {
  const { durable, warn } = options;
  const format = options.format?.(file) ?? { version: 1 };
  function* read(before?: number): Generator<{ entry: Entry; offset: number }> {
    for (const { entry, damage, offset } of entriesIn(linesFromEnd(file, before), schema, format)) {
      // A line that looks torn may still be on its way.
      if (damage === "mended") warn?.(`${file} has a damaged line, which was read from its copy.`);
      if (damage === "lost") warn?.(`${file} has a damaged line, which was skipped.`);
      if (entry) yield { entry, offset };
    }
  }
  function* newestFirst(): Generator<Entry> {
    for (const { entry } of read()) yield entry;
  }
  return {
    file,
    append: (entry) => appendLine(file, { version: format.version, ...entry }, { durable }),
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
      for (const { entry, offset } of read(before)) {
        if (entries.length >= limit) return { entries: entries.reverse(), hasEarlier: true };
        entries.push({ ...entry, position: offset });
      }
      return { entries: entries.reverse(), hasEarlier: false };
    },
  };
}
