import type * as z from "zod";
import { freshGuards, type Run, runSchema, unlaidWorktree } from "./state.ts";

/** The part of a run that goes back in time. What was spent, granted or applied stays as it is. */
export const momentSchema = runSchema.pick({
  revision: true,
  name: true,
  planPath: true,
  contract: true,
  phase: true,
  head: true,
  turn: true,
  conversation: true,
  todos: true,
  evidence: true,
  reopened: true,
  progress: true,
});
export type Moment = z.infer<typeof momentSchema>;

/** The run at `moment`, paused. */
export function asOf(run: Run, moment: Moment, news: string): Run {
  return {
    ...run,
    ...structuredClone(moment),
    status: "paused",
    reason: { code: "rewound", message: `${news} Resume to go on.` },
    owner: { ...run.owner, question: null },
    answer: null,
    retry: null,
    guards: freshGuards(),
  };
}

/** A new run that goes on from `moment`. Its budget starts with what the original has spent. */
export function forkOf(
  original: Run,
  moment: Moment,
  place: { id: string; worktree: string },
  now: number,
): Run {
  const run = asOf(original, moment, `Forked from run ${original.id} at turn ${moment.turn}.`);
  return {
    ...run,
    id: place.id,
    operation: null,
    ending: null,
    worktree: unlaidWorktree(place.worktree),
    delivery: { ...run.delivery, applied: null, committed: null },
    owner: { ...run.owner, acknowledgements: [] },
    spending: { ...run.spending, inherited: run.spending.usage },
    startedAt: now,
    updatedAt: now,
  };
}
