import { loadavg } from "node:os";
import { isolateEnvironment, removeScratch } from "../../test/support/scratch.ts";

/** A measured value, or a multiple of one. */
export interface Amount {
  name: string;
  value: number;
}

export interface Figure extends Amount {
  unit: string;
  /** Peers and baselines from the same run. */
  beside?: Amount[];
  /** The value must be at most each of these. */
  goals?: (number | Amount)[];
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

export async function elapsedMs(work: () => unknown): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** Gives the results of `rounds` calls, one after another. */
export async function repeat<T>(rounds: number, work: (round: number) => T | Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let round = 0; round < rounds; round++) results.push(await work(round));
  return results;
}

/** Prints one line. A goal that is missed makes the bench fail. */
export function report({ name, value, unit, beside = [], goals = [] }: Figure): void {
  const shown = (amount: number) =>
    `${amount.toLocaleString("en", { maximumFractionDigits: amount < 20 ? 1 : 0 })} ${unit}`;
  const verdicts = goals.map((goal) => {
    const limit = typeof goal === "number" ? goal : goal.value;
    const holds = value <= limit;
    if (!holds) process.exitCode = 1;
    return `goal ${shown(limit)}${typeof goal === "number" ? "" : ` (${goal.name})`}: ${holds ? "holds" : "MISSED"}`;
  });
  const peers = beside.map((peer) => `${peer.name} ${shown(peer.value)}`);
  console.log([`${name}: ${shown(value)}`, ...peers, ...verdicts].join(" | "));
}

/** Runs a bench in scratch folders of its own, and ends with the machine's load, by which to judge the times. */
export async function isolated(bench: () => Promise<void>): Promise<void> {
  isolateEnvironment();
  await bench().finally(removeScratch);
  console.log(`Load: ${loadavg()[0].toFixed(1)}`);
}
