import type { Applied, ApplyOptions, Diff } from "./change.ts";
import { code } from "./columns.ts";
import type { Driving, RunChoices } from "./events.ts";
import type { Models } from "./models.ts";
import { nextStep, type StepWords, type Wording } from "./next-steps.ts";
import type { CheckpointFinding, PlanAnswer } from "./planning.ts";
import type { BranchPublishOptions, Published } from "./publishing.ts";
import type { CommandName, Question, RunState, RunStatus, RunView, StopReason } from "./run.ts";
import type { CheckedCommit, CheckResult, TestFailure, Verdict } from "./verdict.ts";

/**
 * `pending`: a dependency is not verified. `stale`: verified, but a pinned entry of the record has changed since.
 * `split`: other tasks name it as their parent, and do its work.
 */
export type TaskState =
  "pending" | "ready" | "running" | "paused" | "blocked" | "verified" | "stale" | "split";

/** An attempt that was turned down. */
export interface FailedAttempt {
  attempt: number;
  /** In a sentence or two. */
  why: string;
  /** The first few tests that it failed. */
  failures: TestFailure[];
}

export interface TaskView {
  id: string;
  objective: string;
  state: TaskState;
  /** Launches so far, of two at most. */
  attempts: number;
  /** Oldest first. They stay when a later attempt is verified. */
  failedAttempts: FailedAttempt[];
  /** The latest verdict, also of an attempt that failed. */
  verdict: Verdict | null;
  dependsOn: string[];
  parent: string | null;
  /** The lane that holds its run. */
  lane: string;
  /** The run of its latest attempt. */
  runId: string | null;
  question: Question | null;
  /** Of all its attempts together. */
  usage: { tokens: number; peakContext: number; costUsd: number | null };
  estimatedPeakContext: number | null;
}

/** Every check of the plan, of the tasks and of the project, run on the commit where the last task left the branch. */
export interface FinalCheck {
  commit: string;
  outcome: "pass" | "fail" | "inconclusive";
  checks: CheckResult[];
  /** `task` broke the check, or a commit of no task did, or it has never passed. */
  failures: { check: string; cause: "task" | "other_commit" | "never_passed"; task: string | null }[];
}

export interface MilestoneView {
  version: 1;
  id: string;
  name: string;
  status: RunStatus;
  reason: StopReason | null;
  /** A live process is dispatching. */
  driven: boolean;
  branch: string;
  base: string;
  tip: string;
  /** The path of the plan that it came from. */
  plan: string | null;
  /** Those that were chosen for it. Routes and the user config fill in the rest. */
  models: Models;
  /** In dependency order. */
  tasks: TaskView[];
  /** Absent until it has run on `tip`. */
  finalCheck?: FinalCheck;
  /** Every call made for the milestone: its tasks, its checkpoints and its Planner. */
  usage: { tokens: number; requests: number; costUsd: number | null };
}

export interface MilestoneDriving extends Driving {
  onMilestone?(milestone: MilestoneView): void;
  /** While tasks run side by side, gives each one listeners of its own, in place of these. */
  forTask?(id: string): Pick<Driving, "onActivity" | "onChange" | "onStatus">;
}

/** An answer to a task's question. Without an id, there must be only one question. */
export type MilestoneAnswer =
  | { type: "approve"; questionId?: string }
  | { type: "reject"; questionId?: string; why: string }
  | { type: "say"; questionId?: string; text: string };

/** Methods throw `AssayError` for anything that the Owner can put right. `tokens` is the milestone's total. */
export interface Milestones {
  /** Null when there is none. */
  status(): Promise<MilestoneView | null>;
  /** Calls back when the status may have changed, in any process. Returns the way to stop. */
  watch(onChange: () => void): () => void;
  /** The code layer of the second checkpoint, on the packets in the working tree. Needs no model. */
  check(options: RunChoices & { signal?: AbortSignal }): Promise<CheckpointFinding[]>;
  /** Has the Planner split the plan into packets, then runs them. The plan's path is absolute. */
  start(
    plan: string,
    choices: RunChoices & { replace?: boolean; reviewId?: string; answers?: PlanAnswer[] },
    driving?: MilestoneDriving,
  ): Promise<MilestoneView>;
  /** Goes on with the current milestone, or starts one from the packets in the working tree. */
  run(choices: RunChoices & { replace?: boolean }, driving?: MilestoneDriving): Promise<MilestoneView>;
  answer(answer: MilestoneAnswer): Promise<MilestoneView>;
  /** Asks the dispatching process to stop. `stop` also aborts the work in flight. */
  halt(how: "pause" | "stop"): Promise<MilestoneView>;
  /** Takes back the acceptance of a verified task. Returns the Planner's proposal for the missing check. */
  reject(
    task: string,
    why: string,
    choices: RunChoices,
  ): Promise<{ milestone: MilestoneView; proposal: string | null }>;
  /** Has the Planner draft smaller tasks in its place. Returns their files, for the Owner to read first. */
  split(task: string, choices: RunChoices, driving?: Driving): Promise<string[]>;
  /** What the milestone's branch changes, or its part in these absolute paths. */
  diff(paths?: string[]): Promise<Diff>;
  /** Brings that change into the working tree, as a lane's `apply` does. */
  apply(options: ApplyOptions): Promise<Applied>;
  /** The review bundle, as Markdown, with its next steps in the host's words. */
  bundle(host?: StepWords): Promise<string>;
  publish(options: BranchPublishOptions): Promise<Published>;
}

export function laneOf(taskId: string): string {
  return `task-${taskId}`;
}

/** Only the dispatcher drives the run in such a lane. */
export function isTaskLane(lane: string): boolean {
  return lane.startsWith("task-");
}

/** The commands that are valid now. */
export function milestoneCommands({ status, driven, base, tip }: MilestoneView): CommandName[] {
  const diff: CommandName[] = tip === base ? [] : ["diff"];
  if (status === "complete") return ["apply", ...diff];
  if (!driven) return ["resume", ...diff];
  return status === "paused" ? ["stop", ...diff] : ["pause", "stop", ...diff];
}

/** Such as "1 of 3 verified". A task that was split counts through its parts. */
export function progressOf({ tasks }: MilestoneView): string {
  const counted = tasks.filter(({ state }) => state !== "split");
  const verified = counted.filter(({ state }) => state === "verified");
  return `${verified.length} of ${counted.length} verified`;
}

/** An active milestone is in the state of the task at work. */
export function milestoneState({ status }: MilestoneView, atWork?: RunView): RunState {
  if (status === "active") return atWork?.status === "active" ? atWork.state : "running";
  return status === "budget_limited" ? "budget limited" : status;
}

/** `1 of 2 tasks verified`. A task that was split is counted through its parts. */
export function tasksVerifiedText({ tasks }: MilestoneView): string {
  const total = tasks.filter(({ state }) => state !== "split").length;
  const verified = tasks.filter(({ state }) => state === "verified").length;
  return `${verified} of ${total} ${total === 1 ? "task" : "tasks"} verified`;
}

/** `blocked, 2 attempts, depends on dates`. */
export function standingText({ state, attempts, dependsOn, parent }: TaskView): string {
  return [
    state,
    ...(attempts > 0 ? [`${attempts} ${attempts === 1 ? "attempt" : "attempts"}`] : []),
    ...(parent ? [`part of ${parent}`] : []),
    ...(dependsOn.length > 0 ? [`depends on ${dependsOn.join(" and ")}`] : []),
  ].join(", ");
}

/** The final check in the shape of a verdict, so that its logs and failures open as those of any other. */
export function finalVerdict({ base, finalCheck }: MilestoneView): CheckedCommit | null {
  return finalCheck
    ? { base, commit: finalCheck.commit, contract: "final", checks: finalCheck.checks }
    : null;
}

/** How the final commit fared, in a sentence. */
export function finalCheckText({ commit, outcome, checks }: FinalCheck): string {
  const passed = checks.filter((check) => check.outcome === "pass").length;
  return `Final commit ${commit.slice(0, 10)}: ${outcome}, with ${passed} of ${checks.length} checks passing.`;
}

/** Why a final check that did not pass holds the milestone back, and the way forward. */
export function finalObstacle({ outcome, checks, failures }: FinalCheck, branch: string): Wording {
  const goOn = [" go on with ", nextStep("run_milestone"), "."];
  if (outcome === "inconclusive") {
    const undecided = checks
      .filter((check) => check.outcome === "inconclusive")
      .map(({ id, summary }) => `Check ${code(id)} could not decide on the final commit. ${summary}`);
    return [[...undecided, "Put that right, then"].join(" "), ...goOn];
  }
  const causes = failures.map(({ check, cause, task }) => {
    const why = {
      task: `task ${task} broke it`,
      other_commit: "a commit that belongs to no task broke it",
      never_passed: "no task made it pass",
    }[cause];
    return `Check ${code(check)} fails on the final commit: ${why}.`;
  });
  const retries = [...new Set(failures.flatMap(({ task }) => task ?? []))].flatMap((task) => [
    ", or ",
    nextStep("redo_task", task),
  ]);
  const first = [...causes, "You can add a packet that mends it to .assay/tasks/"].join(" ");
  return [first, ...retries, `, or commit a fix on ${branch}. Then`, ...goOn];
}
