import { preferences, type Surroundings } from "../objective/host.ts";
import { storeOf } from "../objective/lane.ts";
import { tokensSpent } from "../objective/machine/budget.ts";
import type { Run } from "../objective/machine/state.ts";
import { everyRun } from "../objective/usage.ts";
import { isLeased } from "../platform/lease.ts";
import { peakOf } from "../protocol/checkpoint.ts";
import type { MilestoneView, TaskView } from "../protocol/milestone.ts";
import { type Backlog, loadBacklog, readSources, type Sources } from "./backlog.ts";
import { tipOf } from "./branch.ts";
import { type History, historyOfTask } from "./history.ts";
import { dispatcherLease, type Ledger } from "./ledger.ts";
import type { Packet } from "./packet/packet.ts";
import { type Standing, standings } from "./standing.ts";

const defaultContextCeiling = 65_536;

/** A milestone as its ledger, its branch and its tasks' journals have it at one moment. */
export interface Situation {
  history: History;
  tip: string;
  sources: Sources;
  backlog: Backlog;
  tasks: Standing[];
  /** Of every attempt, past ones too. */
  runs: Run[];
  spent: { tokens: number; requests: number };
}

export function laneOf(taskId: string): string {
  return `task-${taskId}`;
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
  const history = ledger.read();
  const backlog = ownBacklog(sources, history.inherited);
  const known = everyRun(surroundings).filter(({ run }) => run.task?.milestone === ledger.id);
  const facts = backlog.packets.map((packet) => {
    const task = historyOfTask(history, packet.id);
    const open = known.find(({ run, current }) => current && task.open && run.id === task.launch?.runId);
    const driven = open !== undefined && storeOf(surroundings, open.lane).isDriven();
    return { packet, history: task, run: open?.run ?? null, driven };
  });
  const runs = known.map(({ run }) => run);
  const spent = runs.reduce(
    ({ tokens, requests }, run) => ({
      tokens: tokens + tokensSpent(run),
      requests: requests + run.usage.requests,
    }),
    history.spent,
  );
  return {
    history,
    tip,
    sources,
    backlog,
    runs,
    spent,
    tasks: standings(facts, backlog.record, contextCeilingFor(surroundings)),
  };
}

export function isComplete({ tasks }: Situation): boolean {
  return tasks.length > 0 && tasks.every(({ state }) => state === "verified" || state === "split");
}

export async function milestoneView(surroundings: Surroundings, ledger: Ledger): Promise<MilestoneView> {
  return viewOf(
    ledger,
    await readSituation(surroundings, ledger),
    isLeased(dispatcherLease(surroundings.repository)),
  );
}

export function viewOf(ledger: Ledger, situation: Situation, driven: boolean): MilestoneView {
  const { history, tip, tasks, runs, spent } = situation;
  return {
    version: 1,
    id: ledger.id,
    name: history.name,
    ...statusOf(situation, driven),
    driven,
    branch: ledger.branch,
    base: history.base,
    tip,
    plan: history.plan?.path ?? null,
    tasks: tasks.map((task) => taskView(task, runs)),
    usage: spent,
  };
}

function statusOf(situation: Situation, driven: boolean): Pick<MilestoneView, "status" | "reason"> {
  const { history, tasks } = situation;
  if (isComplete(situation)) return { status: "complete", reason: null };
  if (history.stop) return { status: history.stop.status, reason: history.stop.reason };
  // A pause shows at once, while the task's last step is still settling.
  const settling = tasks.find(({ driven, run }) => driven && run?.status === "paused" && run.operation)?.run;
  if (settling) return { status: "paused", reason: settling.reason };
  if (driven) return { status: "active", reason: null };
  if (tasks.length === 0 || tasks.some(({ next }) => next)) {
    return {
      status: "paused",
      reason: { code: "idle", message: "Nothing is dispatching. Go on with `assay milestone run`." },
    };
  }
  const asking = tasks.filter(({ question }) => question).map(({ packet }) => packet.id);
  return {
    status: "blocked",
    reason: { code: "escalated", message: `These tasks need you: ${asking.join(", ")}.` },
  };
}

function taskView({ packet, history, run, state, question }: Standing, runs: Run[]): TaskView {
  const own = runs.filter(({ task }) => task?.id === packet.id);
  const costs = own.flatMap(({ usage }) => usage.costUsd ?? []);
  return {
    id: packet.id,
    objective: packet.objective,
    state,
    attempts: history.attempts,
    verdict: history.acceptance?.verdict ?? run?.verdict ?? history.setback?.verdict ?? null,
    dependsOn: packet.dependsOn,
    parent: packet.parent,
    lane: laneOf(packet.id),
    question,
    usage: {
      tokens: own.reduce((sum, attempt) => sum + tokensSpent(attempt), 0),
      peakContext: Math.max(0, ...own.map(({ usage }) => usage.peakContext)),
      costUsd: costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) : null,
    },
    estimatedPeakContext: history.launch ? peakOf(history.launch.estimate) : null,
  };
}
