import type { Attempt } from "../../objective/attempts.ts";
import type { Surroundings } from "../../objective/host.ts";
import { isLeased } from "../../platform/lease.ts";
import { code } from "../../protocol/columns.ts";
import {
  type FailedAttempt,
  finalObstacle,
  laneOf,
  type MilestoneView,
  type TaskView,
} from "../../protocol/milestone.ts";
import { modelsOf } from "../../protocol/models.ts";
import { nextStep, worded } from "../../protocol/next-steps.ts";
import { peakOf } from "../../protocol/planning.ts";
import type { TaskHistory } from "./history.ts";
import { dispatcherLease, type Ledger } from "./ledger.ts";
import { finalCheckOf, isComplete, readSituation, type Situation, tasksAreDone } from "./situation.ts";
import type { Standing } from "./standing.ts";

export async function milestoneView(surroundings: Surroundings, ledger: Ledger): Promise<MilestoneView> {
  return viewOf(
    ledger,
    await readSituation(surroundings, ledger),
    isLeased(dispatcherLease(surroundings.repository)),
  );
}

export function viewOf(ledger: Ledger, situation: Situation, driven: boolean): MilestoneView {
  const { history, tip, tasks, attempts, spent } = situation;
  return {
    version: 1,
    id: ledger.id,
    name: history.name,
    ...statusOf(situation, driven, ledger.branch),
    driven,
    branch: ledger.branch,
    base: history.base,
    tip,
    plan: history.plan?.path ?? null,
    models: modelsOf(history.choices),
    tasks: tasks.map((task) => taskView(task, attempts)),
    finalCheck: finalCheckOf(situation),
    usage: { ...spent, costUsd: spent.costUsd || null },
  };
}

function statusOf(
  situation: Situation,
  driven: boolean,
  branch: string,
): Pick<MilestoneView, "status" | "reason"> {
  const { history, tasks } = situation;
  if (isComplete(situation)) return { status: "complete", reason: null };
  if (history.stop) return { status: history.stop.status, reason: history.stop.reason };
  // A pause shows at once, while the task's last step is still settling.
  const settling = tasks.find(({ driven, run }) => driven && run?.status === "paused" && run.inFlight)?.run;
  if (settling) return { status: "paused", reason: settling.reason };
  if (driven && history.pauseAsked && !tasks.some((task) => task.driven)) {
    const step =
      history.plan && tasks.length === 0 ? "the Planner has finished" : "the step in flight is done";
    const why = worded(`Pausing once ${step}. `, nextStep("stop_run"));
    return { status: "paused", reason: { code: "paused", ...why } };
  }
  if (driven) return { status: "active", reason: null };
  const final = finalCheckOf(situation);
  if (final && tasksAreDone(situation)) {
    const why = worded(finalObstacle(final, branch));
    return final.outcome === "fail"
      ? { status: "blocked", reason: { code: "final_check_failed", ...why } }
      : { status: "paused", reason: { code: "inconclusive", ...why } };
  }
  if (tasks.length === 0 || tasksAreDone(situation) || tasks.some(({ next }) => next)) {
    return {
      status: "paused",
      reason: {
        code: "idle",
        ...worded("Nothing is dispatching. Go on with ", nextStep("run_milestone"), "."),
      },
    };
  }
  const asking = tasks.filter(({ question }) => question).map(({ packet }) => packet.id);
  return {
    status: "blocked",
    reason: { code: "escalated", message: `These tasks need you: ${asking.join(", ")}.` },
  };
}

function taskView({ packet, history, run, state, question }: Standing, attempts: Attempt[]): TaskView {
  const own = attempts.filter(({ task }) => task.id === packet.id);
  const costs = own.flatMap(({ usage }) => usage.costUsd ?? []);
  return {
    id: packet.id,
    objective: packet.objective,
    state,
    attempts: history.attempts,
    failedAttempts: history.setbacks.map(failedAttempt),
    verdict: history.acceptance?.verdict ?? run?.verdict ?? history.setback?.verdict ?? null,
    dependsOn: packet.dependsOn,
    parent: packet.parent,
    lane: laneOf(packet.id),
    runId: history.launch?.runId ?? null,
    question,
    usage: {
      tokens: own.reduce((sum, { usage }) => sum + usage.tokens, 0),
      peakContext: Math.max(0, ...own.map(({ usage }) => usage.peakContext)),
      costUsd: costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) : null,
    },
    estimatedPeakContext: history.launch ? peakOf(history.launch.estimate) : null,
  };
}

/** A setback's `failure` is written for the next attempt. Only its first paragraph is a reason, and the rest is advice. */
function failedAttempt({
  attempt,
  failure,
  rejection,
  verdict,
}: TaskHistory["setbacks"][number]): FailedAttempt {
  if (rejection !== undefined) return { attempt, why: `You rejected it: ${rejection}`, failures: [] };
  const failing = verdict?.checks.filter(({ outcome }) => outcome === "fail") ?? [];
  const reasons = failing.map(({ command, summary, failures }) =>
    failures.length > 0 ? `${code(command)} failed.` : `${code(command)} failed. ${summary}`,
  );
  const why = reasons.join(" ") || failure.split(/\n\n/, 1).join();
  return { attempt, why, failures: failing.flatMap(({ failures }) => failures) };
}
