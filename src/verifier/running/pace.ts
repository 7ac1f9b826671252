// How long checks take: which should go first, and how far one has got.
import { join } from "node:path";
import * as z from "zod";
import type { Check } from "../../contract/contract.ts";
import { digest } from "../../platform/digest.ts";
import type { Repository } from "../../platform/repository.ts";
import { duration, grouped } from "../../protocol/numbers.ts";
import { readCached, writeCached } from "../checkout/slot.ts";
import type { Workbench } from "../workbench.ts";

const paceSchema = z.object({ ms: z.number(), tests: z.number() });
/** Of a check's last whole run, on any tree. It decides no result. */
type Pace = z.infer<typeof paceSchema>;

function paceFile({ cacheDir }: Repository, { run, cwd }: Check): string {
  return join(cacheDir, "results", `pace-${digest([run, cwd])}.json`);
}

export function paceOf(repository: Repository, check: Check): Pace | null {
  return readCached(paceFile(repository, check), paceSchema);
}

export function recordPace(repository: Repository, check: Check, pace: Pace): void {
  writeCached(paceFile(repository, check), pace);
}

const usualMs: Record<Check["kind"], number> = { lint: 5000, types: 15_000, build: 30_000, test: 60_000 };

export function quickestFirst(repository: Repository, checks: Check[]): Check[] {
  const times = new Map(checks.map((check) => [check, paceOf(repository, check)?.ms ?? guessMs(check)]));
  return checks.toSorted((a, b) => (times.get(a) ?? 0) - (times.get(b) ?? 0));
}

/** A declared check is known by the Owner's name for it. */
function guessMs({ id, kind, render }: Check): number {
  if (render) return 2 * usualMs.test;
  if (/^(lint|format|fmt)/i.test(id)) return usualMs.lint;
  return usualMs[/^type/i.test(id) ? "types" : kind];
}

/** A total that has been passed was an earlier suite's, and is left out. */
export function statusText(stage: string, done: number, total: number, elapsedMs: number): string {
  const counts = total > 0 && done <= total ? `${grouped(done)} of ${grouped(total)}` : grouped(done);
  // Some runners report only at their end, so none counted does not mean none done.
  const tests = done > 0 ? `${counts} ${Math.max(done, total) === 1 ? "test" : "tests"}, ` : "";
  return `${stage}: ${tests}${duration(elapsedMs)}`;
}

const tickMs = 1000;
const firstLineMs = 30_000;

/**
 * Tells how a command is getting on, until the returned function is called: every second as a status, and as a
 * line that stays after half a minute and then whenever the time has doubled.
 */
export function watchProgress(
  { onProgress, onStatus }: Workbench,
  { stage, total, count }: { stage: string; total: number; count(): Promise<number> },
): () => void {
  const startedAt = performance.now();
  let nextLineMs = firstLineMs;
  let stopped = false;
  let timer = setTimeout(tick, tickMs);

  async function tick(): Promise<void> {
    const countedAt = performance.now();
    const elapsedMs = countedAt - startedAt;
    const isLineDue = elapsedMs >= nextLineMs;
    try {
      const text = statusText(stage, onStatus || isLineDue ? await count() : 0, total, elapsedMs);
      if (stopped) return;
      if (isLineDue) {
        nextLineMs = 2 * elapsedMs;
        onProgress(text);
      }
      onStatus?.(text);
    } catch {
      // A report may be half written. Whatever is really wrong comes up when the command has ended.
    }
    // A large report takes time to read, which the tests need more.
    if (!stopped) timer = setTimeout(tick, Math.max(tickMs, 20 * (performance.now() - countedAt)));
  }

  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}
