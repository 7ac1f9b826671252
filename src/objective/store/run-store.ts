import { randomBytes } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { cp, rm, truncate } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { unlessMissing } from "../../platform/files.ts";
import { appendLine, entriesIn, type Format, linesFromEnd } from "../../platform/jsonl.ts";
import { makeFolder, type Repository } from "../../platform/repository.ts";
import { type ModelCall, modelCallSchema } from "../../protocol/usage.ts";
import { momentSchema, type Run, runSchema } from "../machine/state.ts";
import { runFormat } from "./format.ts";

/** A session's files only grow, so their sizes say how the conversation stood. */
const keptMomentSchema = z.object({
  at: z.number(),
  moment: momentSchema,
  sizes: z.record(z.string(), z.number()),
});
export type KeptMoment = z.infer<typeof keptMomentSchema>;

const archivedSchema = z.object({ lane: z.string(), run: runSchema });

export function newRunId(): string {
  return randomBytes(4).toString("hex");
}

export function runFolder({ stateDir }: Repository, runId: string): string {
  return join(stateDir, "runs", runId);
}

export function sessionFolder(
  repository: Repository,
  runId: string,
  { conversation }: { conversation: { session: number } },
): string {
  return join(runFolder(repository, runId), "sessions", String(conversation.session));
}

/** The last state of each run that was cleared or replaced. A crash can leave one there twice. */
export function archiveOf(
  { stateDir }: Repository,
  warn?: (message: string) => void,
): Log<z.infer<typeof archivedSchema>> {
  return openLog(join(stateDir, "archive.jsonl"), archivedSchema, { durable: true, warn, format: runFormat });
}

export function callsOutsideRuns({ stateDir }: Repository): Log<ModelCall> {
  return openLog(join(stateDir, "calls.jsonl"), modelCallSchema);
}

export function momentLog(repository: Repository, runId: string): Log<KeptMoment> {
  return openLog(join(runFolder(repository, runId), "turns.jsonl"), keptMomentSchema, { format: runFormat });
}

export function keepMoment(repository: Repository, run: Run): void {
  const folder = sessionFolder(repository, run.id, run);
  const logs = (unlessMissing(() => readdirSync(folder)) ?? []).filter((name) => name.endsWith(".jsonl"));
  const sizes = Object.fromEntries(logs.map((name) => [name, statSync(join(folder, name)).size]));
  momentLog(repository, run.id).append({ at: run.updatedAt, moment: momentSchema.parse(run), sizes });
}

/** The moments of one history, in order: a turn that is taken again replaces itself and all after it. */
export function momentsOf(repository: Repository, run: Run): KeptMoment[] {
  const history: KeptMoment[] = [];
  for (const kept of momentLog(repository, run.id).newestFirst()) {
    if (kept.moment.turn < (history.at(-1)?.moment.turn ?? Number.POSITIVE_INFINITY)) history.push(kept);
  }
  return history.reverse();
}

/** Copies a session's folder to `target`, with its logs cut back to how they stood. */
export async function copySession(source: string, target: string, sizes: KeptMoment["sizes"]): Promise<void> {
  await rm(target, { recursive: true, force: true });
  makeFolder(target);
  for (const name of unlessMissing(() => readdirSync(source)) ?? []) {
    await cp(join(source, name), join(target, name), { recursive: true });
    if (name.endsWith(".jsonl")) await truncate(join(target, name), sizes[name] ?? 0);
  }
}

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
  function take(limit: number, before?: number) {
    const taken: { entry: Entry; offset: number }[] = [];
    for (const line of read(before)) {
      if (taken.length >= limit) return { taken: taken.reverse(), hasEarlier: true };
      taken.push(line);
    }
    return { taken: taken.reverse(), hasEarlier: false };
  }
  return {
    file,
    append: (entry) => appendLine(file, { version: format.version, ...entry }, { durable }),
    *newestFirst() {
      for (const { entry } of read()) yield entry;
    },
    latest: (limit) => take(limit).taken.map(({ entry }) => entry),
    page(limit, before) {
      const { taken, hasEarlier } = take(limit, before);
      return { entries: taken.map(({ entry, offset }) => ({ ...entry, position: offset })), hasEarlier };
    },
  };
}
