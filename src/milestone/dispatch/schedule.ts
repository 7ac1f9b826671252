// What the dispatcher decides. It is pure, so the simulation runs it as it is.
import type { Spent } from "../../model/account.ts";
import type { Attempt, Outcome } from "../../objective/attempts.ts";
import { isOverBudget } from "../../protocol/codes.ts";
import { type Entry, type History, historyOfTask } from "../state/history.ts";
import { isComplete, type Situation, tasksAreDone, withAttempts } from "../state/situation.ts";
import { escalations, maxLaunches, type Standing } from "../state/standing.ts";

export type Move =
  | { kind: "launch" | "resume"; task: Standing }
  | { kind: "turn_down"; task: Standing }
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
      // Work that passed on an earlier tip is carried over and verified again.
      const canLand = run?.base === situation.tip && run.status === "complete";
      return canLand ? { kind: "land", task, run } : { kind: "resume", task };
    });
}

export type Limits = Record<keyof Spent, number | null>;
/** What a move may spend, which no other can. `isPart`: the milestone has more left than that. */
export type Share = Limits & { isPart: boolean };
export type Stopped = Extract<Entry, { type: "stopped" }>;

/** A move that has started and not yet ended. */
export interface Flight {
  move: Move;
  /** Null for a move that asks no model. */
  share: Share | null;
  /** What its task had spent when it started. */
  before: Spent;
}

/** All that a dispatcher knows beside the situation. A crash loses it, and frees every share with it. */
export interface Crew {
  parallel: number;
  /** The user's local model serves one task at a time. */
  hasLocalModel: boolean;
  flights: Flight[];
  /** The tasks that have used up a part of the budget. Each goes on alone, with all that is left. */
  short: string[];
  /** Nothing more starts. */
  isOver: boolean;
  /** For the ledger, once the flights have ended. */
  stop: Stopped | null;
}

export function newCrew(parallel: number, hasLocalModel: boolean): Crew {
  return { parallel, hasLocalModel, flights: [], short: [], isOver: false, stop: null };
}

/** The move to start now, beside those in flight. Null: none, until one of those ends. */
export function nextFlight(
  situation: Situation,
  crew: Crew,
  limitsOf: (task: Standing) => Limits,
): Flight | null {
  const { flights, parallel, short } = crew;
  // A landing is brief, and whatever starts after it starts from the new tip.
  if (crew.isOver || flights.length >= parallel || flights.some(({ move }) => move.kind === "land"))
    return null;
  const open = schedule(situation)
    .filter((move) => flights.every((flight) => !clash(move, flight.move, crew)))
    .toSorted((a, b) => urgency(b) - urgency(a));
  const spenders = open.filter(spends);
  const needy = spenders.find(({ task }) => short.includes(task.packet.id));
  const [first] = open;
  if (!first) return null;
  if (!spends(first)) return { move: first, share: null, before: nothing };
  if (needy && flights.length > 0) return null;

  const move = needy ?? first;
  const free = unreserved(limitsOf(move.task), situation, flights);
  const amounts = Object.values(free).filter((amount) => amount !== null);
  if (flights.length > 0 && amounts.some((amount) => amount <= 0)) return null;
  const beside = spenders.filter((other) => !clash(other, move, crew));
  const ways = needy ? 1 : Math.min(parallel - flights.length, beside.length + 1);
  const part = mapLimits(free, (amount, what) =>
    what === "costUsd" ? amount / ways : Math.ceil(amount / ways),
  );
  const isPart = amounts.length > 0 && (ways > 1 || flights.length > 0);
  return { move, share: { ...part, isPart }, before: spentOn(situation, move) };
}

export function afterStart(crew: Crew, flight: Flight): Crew {
  const short = crew.short.filter((id) => id !== taskOf(flight.move));
  return { ...crew, flights: [...crew.flights, flight], short };
}

/** The milestone is out of budget only when a task that had all the rest of it is. */
export function ranShort({ share }: Flight, stop: Stopped | null): boolean {
  return share?.isPart === true && stop !== null && isOverBudget(stop.reason.code);
}

export function afterEnd(crew: Crew, flight: Flight, stop: Stopped | null): Crew {
  const rest = { ...crew, flights: crew.flights.filter((each) => each !== flight) };
  const task = taskOf(flight.move);
  if (task && ranShort(flight, stop)) return { ...rest, short: [...crew.short, task] };
  return stop || !task ? stoppedBy(rest, stop) : rest;
}

export function stoppedBy(crew: Crew, stop: Stopped | null): Crew {
  return { ...crew, isOver: true, stop: crew.stop ?? stop };
}

export function taskOf(move: Move): string | null {
  return move.kind === "conclude" ? null : move.task.packet.id;
}

function spends(move: Move): move is Extract<Move, { kind: "launch" | "resume" }> {
  return move.kind === "launch" || move.kind === "resume";
}

/** It lands a task, or verifies one again in order to. */
function isLanding(move: Move): boolean {
  return move.kind !== "conclude" && move.task.next === "land";
}

/** What is ready to land goes first, while the tip is still the one that it was verified on. */
function urgency(move: Move): number {
  return Number(move.kind === "land") + Number(isLanding(move));
}

/** Landings take turns, so that the tip stands still for a task that is being verified on it again. */
function clash(one: Move, other: Move, { hasLocalModel }: Crew): boolean {
  if (one.kind === "conclude" || other.kind === "conclude" || taskOf(one) === taskOf(other)) return true;
  const isLocal = (move: Move) => hasLocalModel && spends(move) && move.task.packet.route === "local";
  return [one, other].every(isLanding) || [one, other].every(isLocal);
}

const nothing: Spent = { tokens: 0, requests: 0, costUsd: 0 };

/** What is neither spent nor still held by a flight. */
function unreserved(limits: Limits, situation: Situation, flights: Flight[]): Limits {
  return mapLimits(limits, (limit, what) => {
    const held = flights.map(({ move, share, before }) =>
      Math.max(0, (share?.[what] ?? 0) + before[what] - spentOn(situation, move)[what]),
    );
    return held.reduce((left, amount) => left - amount, limit - situation.spent[what]);
  });
}

function spentOn({ attempts }: Situation, move: Move): Spent {
  const own = attempts.filter(({ task }) => task.id === taskOf(move));
  return withAttempts(nothing, own);
}

function mapLimits(limits: Limits, change: (amount: number, what: keyof Spent) => number): Limits {
  const changed = (what: keyof Spent) => (limits[what] === null ? null : change(limits[what], what));
  return { tokens: changed("tokens"), requests: changed("requests"), costUsd: changed("costUsd") };
}

/** The number of the task's next attempt, by the ledger as it is now. */
export function nextLaunch(ledger: History, { packet, history }: Standing): number {
  const attempts = Math.max(historyOfTask(ledger, packet.id).attempts, history.attempts);
  if (attempts >= maxLaunches) throw new Error(`${packet.id} has no launch left.`);
  return attempts + 1;
}

/** An attempt's limits: what it has spent itself, and its share. */
export function limitsFor(share: Limits, run: Attempt | null): Limits {
  return mapLimits(share, (amount, what) => amount + (run?.usage[what] ?? 0));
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
