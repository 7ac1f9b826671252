import type { Spent } from "../../model/account.ts";
import { type Attempt, attemptsOf } from "../../objective/attempts.ts";
import { preferences, type Surroundings } from "../../objective/host.ts";
import type { FinalCheck } from "../../protocol/milestone.ts";
import { type Backlog, loadBacklog, readSources, type Sources } from "../backlog.ts";
import type { Packet } from "../packet/packet.ts";
import { type History, historyOfTask } from "./history.ts";
import { type Ledger, tipOf } from "./ledger.ts";
import { type Standing, standings } from "./standing.ts";

const defaultContextCeiling = 65_536;

/** A milestone as its ledger, its branch and its tasks' journals have it at one moment. */
export interface Situation {
  history: History;
  tip: string;
  sources: Sources;
  backlog: Backlog;
  tasks: Standing[];
  /** Past ones too. */
  attempts: Attempt[];
  spent: Spent;
}

export function contextCeilingFor({ host }: Surroundings): number {
  return preferences(host).settings.contextCeiling ?? defaultContextCeiling;
}

/** Leaves out the packets that earlier milestones verified. To depend on one is to depend on nothing. */
export function ownBacklog(sources: Sources, inherited: string[]): Backlog {
  const backlog = loadBacklog(sources);
  const isDone = ({ id, hash }: Packet, above: string[] = []): boolean => {
    const parts = backlog.packets.filter(({ parent }) => parent === id && !above.includes(id));
    return (
      inherited.includes(hash) || (parts.length > 0 && parts.every((part) => isDone(part, [...above, id])))
    );
  };
  const done = backlog.packets.filter((packet) => isDone(packet)).map(({ id }) => id);
  const packets = backlog.packets
    .filter(({ id }) => !done.includes(id))
    .map((packet) => ({ ...packet, dependsOn: packet.dependsOn.filter((id) => !done.includes(id)) }));
  return { ...backlog, packets };
}

export async function readSituation(surroundings: Surroundings, ledger: Ledger): Promise<Situation> {
  const { repository } = surroundings;
  const tip = await tipOf(repository, ledger);
  const sources = await readSources(repository, tip);
  const history = ledger.read(surroundings.host.onWarning);
  const backlog = ownBacklog(sources, history.inherited);
  const attempts = attemptsOf(surroundings, ledger.id);
  return situationOf({ history, tip, sources, backlog, attempts }, contextCeilingFor(surroundings));
}

/** What follows from that which was read. */
export function situationOf(read: Omit<Situation, "tasks" | "spent">, contextCeiling: number): Situation {
  const { history, backlog, attempts } = read;
  const facts = backlog.packets.map((packet) => {
    const recorded = historyOfTask(history, packet.id);
    // Each attempt knows its number too, so even a line that has vanished from the ledger wins no launch.
    const numbers = attempts.flatMap(({ task }) => (task.id === packet.id ? task.attempt : []));
    const task = { ...recorded, attempts: Math.max(recorded.attempts, ...numbers) };
    const open = attempts.find(({ runId, current }) => current && task.open && runId === task.launch?.runId);
    return { packet, history: task, run: open ?? null, driven: open?.isDriven() ?? false };
  });
  const spent = withAttempts(history.spent, attempts);
  return { ...read, spent, tasks: standings(facts, backlog.record, contextCeiling) };
}

export function withAttempts(spent: Spent, attempts: Attempt[]): Spent {
  return attempts.reduce(
    ({ tokens, requests, costUsd }, { usage }) => ({
      tokens: tokens + usage.tokens,
      requests: requests + usage.requests,
      costUsd: costUsd + (usage.costUsd ?? 0),
    }),
    spent,
  );
}

export function isComplete(situation: Situation): boolean {
  const { history, tip } = situation;
  return (
    tasksAreDone(situation) && (finalCheckOf(situation)?.outcome === "pass" || history.uncheckedTip === tip)
  );
}

/** A final check holds for one commit, and for its own update of the record. */
export function finalCheckOf({ history: { final, finalTip }, tip }: Situation): FinalCheck | undefined {
  return final && finalTip === tip ? final : undefined;
}

export function tasksAreDone({ tasks }: Situation): boolean {
  return tasks.length > 0 && tasks.every(({ state }) => state === "verified" || state === "split");
}
