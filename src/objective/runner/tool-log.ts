import { lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import type { ToolRecord } from "../../executor/executor.ts";
import { changedFiles, listFiles } from "../../platform/commits.ts";
import { unlessMissing } from "../../platform/files.ts";
import type { Repository } from "../../platform/repository.ts";
import { clipMiddle } from "../../platform/text.ts";
import type { ToolEvidence } from "../../verifier/evaluator/evaluate.ts";
import type { Run } from "../machine/state.ts";
import { type Log, openLog } from "../store/logs.ts";

const recentCalls = 40;
const resultLength = 8000;

const toolCallSchema = z.object({
  number: z.number(),
  startedAt: z.number(),
  name: z.string(),
  summary: z.string(),
  result: z.string(),
  ok: z.boolean(),
  ranByAssay: z.boolean(),
});
type ToolCall = z.infer<typeof toolCallSchema>;

/** A session's tool calls with their results, kept for the evaluator. */
export class ToolLog {
  readonly #log: Log<ToolCall>;
  #lastNumber: number | null;

  constructor(sessionDir: string) {
    this.#log = openLog(join(sessionDir, "tools.jsonl"), toolCallSchema);
    this.#lastNumber = this.#log.latest(1)[0]?.number ?? null;
  }

  get lastNumber(): number | null {
    return this.#lastNumber;
  }

  add({ name, summary, result, ok, ranByAssay }: ToolRecord, startedAt: number): void {
    const number = (this.#lastNumber ?? 0) + 1;
    this.#log.append({
      number,
      startedAt,
      name,
      summary,
      result: clipMiddle(result, resultLength),
      ok,
      ranByAssay,
    });
    this.#lastNumber = number;
  }

  /** The recent calls and those that an `Evidence:` note keeps, oldest first. */
  async evidence(repository: Repository, run: Run): Promise<ToolEvidence[]> {
    const pinned = run.todos.lessons.flatMap(({ toolCall }) => toolCall ?? []);
    const { changedAt, sparse } = await worktreeState(repository, run);
    const evidence: ToolEvidence[] = [];
    let edited = false;
    for (const { number, startedAt, ...call } of this.#log.newestFirst()) {
      if (evidence.length >= recentCalls && pinned.every((kept) => kept > number)) break;
      edited ||= call.ok && (call.name === "write" || call.name === "edit");
      if (evidence.length >= recentCalls && !pinned.includes(number)) continue;
      const stale = edited || startedAt < Math.floor(changedAt);
      evidence.push({ ...call, stale, sparse, pinned: pinned.includes(number) });
    }
    return evidence.reverse();
  }
}

/** When the candidate's files last changed, and whether any is absent. No command can set a change time back. */
async function worktreeState(repository: Repository, { base, head, worktree }: Run) {
  const [files, changes] = await Promise.all([
    listFiles(repository, head),
    changedFiles(repository, base, head),
  ]);
  const changeTime = (path: string) => unlessMissing(() => lstatSync(join(worktree.path, path)).ctimeMs) ?? 0;
  const times = files.map(changeTime);
  const emptied = changes.filter(({ change }) => change === "deleted").map(({ path }) => dirname(path));
  return {
    changedAt: [...times, ...emptied.map(changeTime)].reduce((latest, time) => Math.max(latest, time), 0),
    sparse: times.includes(0),
  };
}
