import { statSync } from "node:fs";
import type { Check, Contract } from "../contract/contract.ts";
import { commitTree } from "../platform/commits.ts";
import { git } from "../platform/git.ts";
import { mergeTrees } from "../platform/merge.ts";
import type { Repository } from "../platform/repository.ts";
import { latestCommit, removeWorktree } from "../platform/worktree.ts";
import type { Driving } from "../protocol/engine.ts";
import { isTaskLane, laneOf, type MilestoneAnswer } from "../protocol/milestone.ts";
import type { Question, RunStatus, RunView, StopReason } from "../protocol/run.ts";
import type { Evaluation, Verdict } from "../protocol/verdict.ts";
import type { Surroundings } from "./host.ts";
import { storeOf } from "./lane.ts";
import { executorPeak, tokensSpent } from "./machine/budget.ts";
import { prompts } from "./machine/prompts.ts";
import {
  attemptPolicy,
  branchOf,
  noWords,
  type Run,
  type RunOptions,
  type RunSeed,
  sawMasks,
  type Task,
  withWord,
} from "./machine/state.ts";
import type { Conflict } from "./machine/transition.ts";
import { baseUrlFor, withRoute } from "./options.ts";
import type { Controller } from "./runner/controller.ts";
import { commitLeftovers, standInOrWait, steer, worktreeOf } from "./runner/steer.ts";
import { laneNames } from "./store/lane-store.ts";
import { everyRun } from "./usage.ts";

export { verdictFromVersion1 } from "./store/format.ts";

/** The commits after `base`, up to `head`. */
interface Work {
  base: string;
  head: string;
}

/** All that a milestone knows of a run, and may do to it: one attempt at a task, as it stood when it was read. */
export interface Attempt extends Work {
  runId: string;
  task: Task;
  /** Why it is over. */
  failure: string | null;
  /** False once it has been cleared or replaced. */
  current: boolean;
  status: RunStatus;
  reason: StopReason | null;
  question: Question | null;
  /** A step has started and not yet settled. */
  inFlight: boolean;
  checks: Check[];
  /** Its Executor was shown masks in place of granted values. */
  sawMasks: boolean;
  /** The commit subject that its Executor proposed, if any. */
  subject: string;
  verdict: Verdict | null;
  evaluation: Evaluation | null;
  /** The peak is of the Executor alone, which is all that the estimate and the ceiling are for. */
  usage: { tokens: number; requests: number; costUsd: number | null; peakContext: number };
  /** The Executor's model, once it has written anything. */
  worker: { model: string; baseUrl: string | null } | null;
  isDriven(): boolean;
  steer(command: MilestoneAnswer | { type: "pause" | "stop" }): Promise<void>;
  /** Takes over from a driver that died, so that the journal tells how the attempt ended. */
  reclaim(): Promise<void>;
  /** Commits what the worktree still holds to the task's branch. */
  saveWork(): Promise<Work>;
  removeWorktree(): Promise<void>;
}

/** What an attempt works under. */
export interface Terms {
  task: Task & { outputCap: number | null };
  contract: Contract;
  options: RunOptions;
  /** The tip of the milestone's branch. */
  base: string;
}

/** Why the attempt before was turned down, and what it left. */
interface HandOff {
  failure: string;
  /** The Owner's reason, when it was they who turned it down. */
  rejection?: string;
  candidate: Work | null;
}

/** The process that drives attempts. */
export interface Driver {
  surroundings: Surroundings;
  driving: Driving;
  signal: AbortSignal;
  announce(text: string): void;
}

export type Outcome =
  /** Accepted, turned down, overtaken, or at a limit of the task's own. The `Attempt` tells which. */
  | { kind: "ended" }
  | { kind: "needs_owner" }
  /** This machine could not check it, which need not hold other tasks up. */
  | { kind: "unchecked"; reason: StopReason }
  /** By the Owner, the budget or the model's server, which would stop any other task too. */
  | { kind: "stopped"; status: RunStatus; reason: StopReason };

/** Every attempt at the milestone's tasks, oldest first. */
export function attemptsOf(surroundings: Surroundings, milestone: string): Attempt[] {
  const { repository } = surroundings;
  return everyRun(surroundings).flatMap(({ lane, run, current }): Attempt | [] => {
    const { task } = run.policy;
    if (task?.milestone !== milestone) return [];
    const { failure, status, reason, base, head, options } = run;
    const { verdict, evaluation } = run.evidence;
    const { usage } = run.spending;
    const { requests, costUsd } = usage;
    const { model } = options;
    const store = () => storeOf(surroundings, lane);
    return {
      runId: run.id,
      task,
      failure,
      current,
      status,
      reason,
      question: run.owner.question,
      inFlight: run.operation !== null,
      base,
      head,
      checks: run.contract.checks,
      sawMasks: sawMasks(run),
      subject: run.subjects[0]?.text ?? "",
      verdict,
      evaluation,
      usage: { tokens: tokensSpent(run), requests, costUsd, peakContext: executorPeak(run) },
      worker: usage.byRole.executor.output > 0 ? { model, baseUrl: baseUrlFor(options, model) } : null,
      isDriven: () => store().isDriven(),
      steer: (command) => steer(repository, store(), run, command),
      reclaim: () => standInOrWait(repository, store()),
      saveWork: async () => ({ base, head: await commitLeftovers(repository, run) }),
      removeWorktree: () => removeWorktree(worktreeOf(repository, run)),
    };
  });
}

/** Changes whenever an attempt does, and is cheap enough to poll. */
export function attemptsSignature(surroundings: Surroundings): string {
  return laneNames(surroundings.repository)
    .filter(isTaskLane)
    .map((lane) => statSync(storeOf(surroundings, lane).journalFile, { throwIfNoEntry: false })?.size)
    .join();
}

/** Refuses options under which no attempt could start. It spends nothing. */
export async function assertCanAttempt(surroundings: Surroundings, options: RunOptions): Promise<void> {
  const { assertMetered, equip } = await import("./runner/equipment.ts");
  assertMetered((await equip(surroundings, options)).agent);
}

/** Drives a new attempt until it stops. `onLaunch` is called when nothing can be refused any more, before any work. */
export async function launchAttempt(
  driver: Driver,
  { name, handOff, task, ...terms }: Terms & { name: string; handOff: HandOff | null },
  onLaunch: (runId: string) => void,
): Promise<Outcome> {
  const { surroundings, driving, signal } = driver;
  const { repository } = surroundings;
  const { launch } = await import("./runner/launch.ts");
  const store = storeOf(surroundings, laneOf(task.id));
  const { head, conflict } = handOff?.candidate
    ? await carriedOver(driver, handOff.candidate, terms.base)
    : { head: terms.base };
  const seed = {
    ...terms,
    ...handedOver(store.read(), task, handOff, conflict),
    name,
    planPath: null,
    head,
    policy: attemptPolicy(task),
  };
  const start = () =>
    launch(surroundings, store, seed, driving, {
      replace: true,
      uncommitted: false,
      async onLaunch(run) {
        // The task's branch may hold the Owner's commits on the attempt before.
        const latest = await latestCommit(worktreeOf(repository, run), run.head);
        if (latest !== run.head) await keep(repository, latest);
        await git(repository, ["update-ref", `refs/heads/${branchOf(run)}`, run.head]);
        onLaunch(run.id);
      },
    });
  return outcomeOf(await withRoute(terms.options.model, start, signal));
}

/** Drives the task's open attempt on, in its own session, under the terms as they are now. */
export async function resumeAttempt(driver: Driver, terms: Terms): Promise<Outcome> {
  const { surroundings, driving, signal } = driver;
  const { task, contract, options, base } = terms;
  const { carryOn } = await import("./runner/launch.ts");
  const resume = () =>
    carryOn(surroundings, storeOf(surroundings, laneOf(task.id)), driving, async (controller) => {
      const { run } = controller;
      // With the Owner's requests approved, more of the plan's checks may turn out to pass.
      const lacksChecks = contract.checks.length > run.contract.checks.length;
      if (lacksChecks || run.base !== base || run.policy.task?.binding !== task.binding)
        await reframe(driver, controller, terms);
      return options;
    });
  return outcomeOf(await withRoute(options.model, resume, signal));
}

function outcomeOf({ status, reason }: RunView): Outcome {
  if (status === "blocked") return { kind: "needs_owner" };
  if (!reason) return { kind: "ended" };
  switch (reason.code) {
    case "attempt_failed":
    case "output_cap":
    case "context_ceiling":
    case "answered":
    case "overtaken":
      return { kind: "ended" };
    case "inconclusive":
    case "setup_failed":
      return { kind: "unchecked", reason };
    default:
      return { kind: "stopped", status, reason };
  }
}

/** What the Executor and the evaluator hear of the attempt before. */
function handedOver(
  earlier: Run | null,
  { milestone, binding }: Task,
  handOff: HandOff | null,
  conflict: Conflict | undefined,
): Pick<RunSeed, "queue" | "ownerWords" | "challenge" | "conflicts"> {
  const heard = earlier?.policy.task?.milestone === milestone ? earlier.conversation.ownerWords : noWords;
  const texts = [
    ...(heard.latest.length > 0 ? [prompts.saidBefore(heard.latest)] : []),
    ...(handOff ? [prompts.handOff(handOff.failure)] : []),
    ...(conflict ? [prompts.conflict(conflict)] : []),
  ];
  const question = "Is the earlier attempt accepted?";
  // What the Challenger showed of one attempt binds the next, while the same thing is asked for.
  const before =
    handOff && earlier?.policy.task?.milestone === milestone && earlier.policy.task.binding === binding;
  return {
    ...(before && { challenge: { ...earlier.evidence.challenge, paidIn: [] } }),
    conflicts: [
      ...new Set([...((handOff?.candidate && earlier?.conflicts) || []), ...(conflict?.files ?? [])]),
    ],
    queue: texts.map((text) => ({ from: "assay", text })),
    ownerWords: handOff?.rejection
      ? withWord(heard, { kind: "reject", question, text: handOff.rejection })
      : heard,
  };
}

async function reframe(
  driver: Driver,
  controller: Controller,
  { task, contract, base }: Terms,
): Promise<void> {
  const { repository } = driver.surroundings;
  const { run } = controller;
  const work = { base: run.base, head: await commitLeftovers(repository, run) };
  const { head, conflict } = await carriedOver(driver, work, base);
  await removeWorktree(worktreeOf(repository, run));
  await git(repository, ["update-ref", `refs/heads/${branchOf(run)}`, head]);
  controller.dispatch({
    type: "reframed",
    frame: {
      contract,
      base,
      head,
      policy: attemptPolicy(task),
      revised: task.binding !== run.policy.task?.binding,
      conflict,
    },
  });
}

/** Earlier work on top of the branch's tip. Where the two conflict, the files hold both for the Executor. */
async function carriedOver(
  driver: Driver,
  { base, head }: Work,
  tip: string,
): Promise<{ head: string; conflict?: Conflict }> {
  if (base === tip) return { head };
  if (base === head) return { head: tip };
  const { repository } = driver.surroundings;
  const keptAs = await keep(repository, head);
  const { tree, conflicts: files } = await mergeTrees(repository, base, tip, head);
  const merged = await commitTree(repository, tree, tip, "Carry over the work so far");
  if (files.length === 0) return { head: merged };
  driver.announce(
    `The work so far conflicts with the branch in ${files.join(", ")}. It goes back to the agent.`,
  );
  return { head: merged, conflict: { files, keptAs } };
}

async function keep(repository: Repository, commit: string): Promise<string> {
  const ref = `refs/assay/candidates/${commit.slice(0, 10)}`;
  await git(repository, ["update-ref", ref, commit]);
  return ref;
}
