import { randomBytes } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { cp, rm, truncate } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { unlessMissing } from "../../platform/files.ts";
import { makeFolder, type Repository } from "../../platform/repository.ts";
import { type ModelCall, modelCallSchema } from "../../protocol/usage.ts";
import { momentSchema } from "../machine/moments.ts";
import { type Run, runSchema } from "../machine/state.ts";
import { runFormat } from "./format.ts";
import { type Log, openLog } from "./logs.ts";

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
