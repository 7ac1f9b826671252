import { untilAppended } from "../platform/jsonl.ts";
import {
  addTokens,
  type ModelCall,
  noTokens,
  type Role,
  type TokenBuckets,
  type UsageReport,
  type UsageTotals,
} from "../protocol/usage.ts";
import type { Surroundings } from "./host.ts";
import { storeOf } from "./lane.ts";
import { charge } from "./machine/budget.ts";
import { noUsage, type Run, type Usage } from "./machine/state.ts";
import { laneNames } from "./store/lane-store.ts";
import { archiveOf, callsOutsideRuns } from "./store/run-store.ts";

export function usageReport(surroundings: Surroundings, onlyLane?: string): UsageReport {
  const runs = everyRun(surroundings)
    .filter(({ lane }) => onlyLane === undefined || lane === onlyLane)
    .map(({ lane, run }) => ({
      id: run.id,
      lane,
      name: run.name,
      own: combine(run.spending.usage, run.spending.inherited, -1),
    }));
  const total = runs.reduce((sum, { own }) => combine(sum, own, 1), noUsage());
  for (const call of onlyLane === undefined ? callsOutsideRuns(surroundings.repository).newestFirst() : []) {
    total.requests += 1;
    charge(total, call);
  }
  return {
    version: 1,
    ...totalsOf(total),
    byRole: total.byRole,
    runs: runs.map(({ own, ...run }) => ({ ...run, ...totalsOf(own) })),
  };
}

/** Counts a call that no run made, such as the Planner's. */
export function chargeOutsideRuns({ repository }: Surroundings, call: ModelCall): void {
  callsOutsideRuns(repository).append(call);
}

// A milestone asks for every run several times in each task.
const currentRuns = untilAppended<Run | null>();
const pastRuns = untilAppended<{ lane: string; run: Run }[]>();

/** Current and past runs, each once, oldest first. */
export function everyRun(surroundings: Surroundings): { lane: string; run: Run; current: boolean }[] {
  const current = laneNames(surroundings.repository).flatMap((lane) => {
    const store = storeOf(surroundings, lane);
    const run = currentRuns(store.journalFile, store.read);
    return run ? [{ lane, run, current: true }] : [];
  });
  // Read second, because a run is archived before it leaves its lane.
  const archive = archiveOf(surroundings.repository, surroundings.host.onWarning);
  const past = pastRuns(archive.file, () => [...archive.newestFirst()]).map((entry) => ({
    ...entry,
    current: false,
  }));
  const byId = new Map([...past.reverse(), ...current].map((entry) => [entry.run.id, entry]));
  return [...byId.values()].sort((a, b) => a.run.startedAt - b.run.startedAt);
}

function combine(a: Usage, b: Usage, sign: 1 | -1): Usage {
  const forRole = (role: Role): TokenBuckets => {
    const { input, cacheRead, cacheWrite, output } = b.byRole[role];
    const signed = {
      input: sign * input,
      cacheRead: sign * cacheRead,
      cacheWrite: sign * cacheWrite,
      output: sign * output,
    };
    return addTokens(a.byRole[role], signed);
  };
  return {
    byRole: {
      executor: forRole("executor"),
      evaluator: forRole("evaluator"),
      planner: forRole("planner"),
      challenger: forRole("challenger"),
    },
    requests: a.requests + sign * b.requests,
    peakContext: Math.max(a.peakContext, b.peakContext),
    costUsd: b.costUsd === null ? a.costUsd : (a.costUsd ?? 0) + sign * b.costUsd,
    estimated: a.estimated || b.estimated,
    selfReported: a.selfReported || b.selfReported,
    unpriced: a.unpriced || b.unpriced,
  };
}

function totalsOf({ byRole, costUsd, requests, estimated, selfReported, unpriced }: Usage): UsageTotals {
  const { input, cacheRead, cacheWrite, output } = Object.values(byRole).reduce(addTokens, noTokens);
  return {
    inputTokens: input + cacheRead + cacheWrite,
    outputTokens: output,
    cacheReadTokens: cacheRead,
    cacheWriteTokens: cacheWrite,
    costUsd,
    requests,
    estimated,
    selfReported,
    unpriced,
  };
}
