// What the dispatcher decides. It is pure, so the simulation runs it as it is.
import type { Spent } from "../../model/account.ts";
import type { Attempt, Outcome } from "../../objective/attempts.ts";
import { type Entry, type History, historyOfTask } from "../state/history.ts";
import { isComplete, type Situation, tasksAreDone } from "../state/situation.ts";
import { escalations, maxLaunches, type Standing } from "../state/standing.ts";

export type Move =
  | { kind: "launch" | "resume" | "turn_down"; task: Standing }
  | { kind: "land"; task: Standing; run: Attempt }
  | { kind: "conclude" };

/** Every move that could start now, at most one for each task. Tasks that are under way come first. */
export function schedule(situation: Situation): Move[] {
  if (tasksAreDone(situation)) return isComplete(situation) ? [] : [{ kind: "conclude" }];
  const isFresh = ({ history }: Standing) => Number(history.attempts === 0);
  return situation.tasks
    .toSorted((a, b) => isFresh(a) - isFresh(b))
    .flatMap((task): Move | [] => {
      const { next, run } = task;
      if (next !== "land") return next ? { kind: next, task } : [];
      // Work that was accepted on an earlier tip is carried over and verified again.
      return run?.base === situation.tip ? { kind: "land", task, run } : { kind: "resume", task };
    });
}

/** The number of the task's next attempt, by the ledger as it is now. */
export function nextLaunch(ledger: History, { packet, history }: Standing): number {
  const attempts = Math.max(historyOfTask(ledger, packet.id).attempts, history.attempts);
  if (attempts >= maxLaunches) throw new Error(`${packet.id} has no launch left.`);
  return attempts + 1;
}

type Limits = Record<keyof Spent, number | null>;

/** An attempt's limits: what it has spent itself, and what the milestone has left. */
export function shareOf(limits: Limits, spent: Spent, run: Attempt | null): Limits {
  const share = (what: keyof Spent): number | null =>
    limits[what] === null ? null : limits[what] - spent[what] + (run?.usage[what] ?? 0);
  return { tokens: share("tokens"), requests: share("requests"), costUsd: share("costUsd") };
}

/** What the ledger notes of an attempt that has stopped. Null when the attempt itself tells all. */
export function entryAfter({ packet, binding }: Standing, outcome: Outcome): Entry | null {
  switch (outcome.kind) {
    case "ended":
    case "needs_owner":
      return null;
    case "unchecked": {
      const escalation = { question: escalations.environment(packet, outcome.reason), binding, grants: null };
      return { type: "escalated", task: packet.id, escalation };
    }
    case "stopped":
      return { type: "stopped", status: outcome.status, reason: outcome.reason };
  }
}
