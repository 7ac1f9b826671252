import { runName } from "../../contract/name.ts";
import { instructionsFor } from "../../contract/profiles.ts";
import { readUserConfig } from "../../contract/user-config.ts";
import type { Account } from "../../model/account.ts";
import {
  type Driver,
  launchAttempt,
  type Outcome,
  resumeAttempt,
  type Terms,
} from "../../objective/attempts.ts";
import type { RunOptions } from "../../objective/options.ts";
import { defectsIn, openJudge } from "../../planning/checkpoint.ts";
import { isOverBudget } from "../../protocol/codes.ts";
import { AssayError, errorWords } from "../../protocol/errors.ts";
import { grantText } from "../../protocol/grants.ts";
import { worded } from "../../protocol/next-steps.ts";
import type { CheckpointFinding, ContextEstimate } from "../../protocol/planning.ts";
import type { RunStatus, StopReason } from "../../protocol/run.ts";
import { examine, judgePacket } from "../checkpoint/check.ts";
import { type Entry, historyOfTask } from "../state/history.ts";
import { isPauseAsked } from "../state/ledger.ts";
import { readSituation, type Situation } from "../state/situation.ts";
import { escalations, maxLaunches, type Standing } from "../state/standing.ts";
import { viewOf } from "../state/view.ts";
import { withDependencies } from "./dependencies.ts";
import {
  announce,
  type Dispatch,
  milestoneAccount,
  pinModel,
  routeOptions,
  taskOptions,
} from "./dispatch.ts";
import { closeAttempt, conclude, land } from "./landing.ts";
import {
  afterEnd,
  afterStart,
  entryAfter,
  type Flight,
  newCrew,
  nextFlight,
  nextLaunch,
  ranShort,
  type Share,
  type Stopped,
  stoppedBy,
  taskOf,
} from "./schedule.ts";
import { taskContract } from "./verification.ts";

type Stop = { status: RunStatus; reason: StopReason };
const stopped = (stop: Stop): Stopped => ({ type: "stopped", ...stop });

/** Goes on until no task can, then checks the final commit. It is code throughout: no model chooses what comes next. */
export async function dispatchTasks(dispatch: Dispatch): Promise<void> {
  const { surroundings, ledger, driving, choices } = dispatch;
  await reclaim(dispatch);
  let crew = newCrew(Math.max(choices.parallel ?? 1, 1), readUserConfig().routes.local !== undefined);
  const endings = new Map<Flight, Promise<Ending>>();
  const failure = new AbortController();
  const shared = {
    ...dispatch,
    signal: either(dispatch.signal, failure),
    driving: { ...driving, signal: either(driving.signal, failure) },
  };

  function startAll(situation: Situation): void {
    for (;;) {
      const flight = nextFlight(situation, crew, ({ packet }) => routeOptions(dispatch, packet.route));
      if (!flight) return;
      const stop = ownersStop(dispatch);
      crew = stop ? stoppedBy(crew, stopped(stop)) : afterStart(crew, flight);
      if (!stop) endings.set(flight, fly(shared, situation, flight));
    }
  }

  try {
    for (;;) {
      // A flight leaves the crew only before a reading, so that the situation holds all that it did.
      const situation = await readSituation(surroundings, ledger);
      driving.onMilestone?.(viewOf(ledger, situation, true));
      try {
        startAll(situation);
      } catch (error) {
        crew = stoppedBy(crew, stopped(stopFor(dispatch, error)));
      }
      if (endings.size === 0) break;
      const ending = await Promise.race(endings.values());
      endings.delete(ending.flight);
      if ("error" in ending) throw ending.error;
      crew = afterEnd(crew, ending.flight, ending.stop);
      if (crew.isOver && endings.size === 0) break;
    }
    if (crew.stop) ledger.append(crew.stop);
  } finally {
    // No task may outlast the dispatcher's lease.
    if (endings.size > 0) failure.abort();
    await Promise.all(endings.values());
  }
}

function either(signal: AbortSignal | undefined, controller: AbortController): AbortSignal {
  return signal ? AbortSignal.any([signal, controller.signal]) : controller.signal;
}

type Ending = { flight: Flight } & ({ stop: Stopped | null } | { error: unknown });

/** Makes one move, and notes how it ended. It never rejects, since nobody may be waiting for it yet. */
async function fly(shared: Dispatch, situation: Situation, flight: Flight): Promise<Ending> {
  try {
    const task = taskOf(flight.move);
    const own = task && (shared.choices.parallel ?? 1) > 1 ? shared.driving.forTask?.(task) : null;
    // Node warns of a leak when many listen to one signal.
    const signal = AbortSignal.any([shared.signal]);
    const dispatch = { ...shared, signal, driving: { ...shared.driving, ...own } };
    const entry = await make(dispatch, situation, flight).catch((error) => stopped(stopFor(dispatch, error)));
    const stop = entry?.type === "stopped" ? entry : null;
    if (entry && !stop) dispatch.ledger.append(entry);
    if (ranShort(flight, stop))
      announce(
        dispatch,
        `Task ${task} has used its share of the budget. It will go on alone, with the rest.`,
      );
    return { flight, stop };
  } catch (error) {
    return { flight, error };
  }
}

/** Takes over the runs that a dead dispatcher left, so that their journals tell how they ended. */
async function reclaim({ surroundings, ledger }: Dispatch): Promise<void> {
  const { tasks } = await readSituation(surroundings, ledger);
  for (const { run } of tasks) if (run?.inFlight) await run.reclaim();
}

/** Returns what is left for the ledger to note. */
async function make(
  dispatch: Dispatch,
  situation: Situation,
  { move, share }: Flight,
): Promise<Entry | null> {
  if (move.kind === "conclude") await conclude(dispatch, situation);
  else if (move.kind === "turn_down") await closeAttempt(dispatch, move.task);
  else if (move.kind === "land") await land(dispatch, situation, move.task, move.run);
  else if (share) {
    const { kind, task } = move;
    const account = milestoneAccount(dispatch, share);
    // Finished work is for the Verifier to judge, and no longer for the checkpoint.
    const cleared = task.next === "land" ? task.history.launch?.estimate : undefined;
    const estimate = cleared ?? (await clear(dispatch, situation, task, account));
    const stop = ownersStop(dispatch);
    if (!estimate || stop) return stop && stopped(stop);
    // The judgement may have spent some of the share.
    const left = { ...account.headroom(), isPart: share.isPart };
    const outcome =
      kind === "resume"
        ? await resumeTask(dispatch, situation, task, left)
        : await launchTask(dispatch, situation, task, left, estimate);
    if (outcome.kind === "needs_owner") announce(dispatch, `Task ${task.packet.id} needs you.`);
    return entryAfter(task, outcome);
  }
  return null;
}

function ownersStop({ surroundings, driving }: Dispatch): Stop | null {
  const code = driving.signal?.aborted
    ? (driving.abortCode ?? "interrupted")
    : isPauseAsked(surroundings.repository) && "paused";
  return code
    ? { status: "paused", reason: { code, message: "The milestone is paused. Run it again to go on." } }
    : null;
}

function stopFor(dispatch: Dispatch, error: unknown): Stop {
  const stop = ownersStop(dispatch);
  if (stop) return stop;
  if (!(error instanceof AssayError)) throw error;
  const status = isOverBudget(error.code) ? "budget_limited" : "paused";
  return { status, reason: { code: error.code, ...worded(errorWords(error)) } };
}

/** The only way to start an Executor for a task. The ledger is written first, so a crash cannot win a launch. */
async function launchTask(
  dispatch: Dispatch,
  situation: Situation,
  standing: Standing,
  share: Share,
  estimate: ContextEstimate,
): Promise<Outcome> {
  const { ledger } = dispatch;
  const { packet } = standing;
  const history = ledger.read();
  const attempt = nextLaunch(history, standing);
  const { setback } = historyOfTask(history, packet.id);
  const terms = await termsOf(dispatch, situation, standing, share, attempt);
  const name = runName(packet.objective);
  return launchAttempt(driverOf(dispatch, situation), { ...terms, name, handOff: setback }, (runId) => {
    pinModel(dispatch, standing, terms.options);
    ledger.append({ type: "launched", task: packet.id, attempt, launch: { runId, estimate } });
    announce(dispatch, `Task ${packet.id}: attempt ${attempt} of ${maxLaunches}`);
  });
}

/** Goes on with the open attempt. That is no launch. */
async function resumeTask(
  dispatch: Dispatch,
  situation: Situation,
  standing: Standing,
  share: Share,
): Promise<Outcome> {
  const { packet, history } = standing;
  const terms = await termsOf(dispatch, situation, standing, share, history.attempts);
  const doing =
    standing.next === "land"
      ? "verifying it again, on the branch's new tip"
      : `going on with attempt ${history.attempts}`;
  announce(dispatch, `Task ${packet.id}: ${doing}`);
  pinModel(dispatch, standing, terms.options);
  return resumeAttempt(driverOf(dispatch, situation), terms);
}

async function termsOf(
  dispatch: Dispatch,
  situation: Situation,
  standing: Standing,
  share: Share,
  attempt: number,
): Promise<Terms> {
  const { packet, binding } = standing;
  const contract = await taskContract(dispatch, situation, packet);
  return {
    task: { milestone: dispatch.ledger.id, id: packet.id, attempt, binding, outputCap: packet.outputCap },
    options: taskOptions(dispatch, situation, standing, share),
    contract: await withDependencies(dispatch.surroundings.repository, situation, packet, contract),
    base: situation.tip,
  };
}

/** `halt` tells the runs that it finds at work. One that starts after it has looked finds the pause in the ledger. */
function driverOf(dispatch: Dispatch, { history }: Situation): Driver {
  const { surroundings, ledger, driving } = dispatch;
  const isOvertaken = () => ledger.read().tip !== history.tip;
  const late = new AbortController();
  let hasLooked = false;
  const onChange: Driver["driving"]["onChange"] = (run) => {
    if (!hasLooked && isPauseAsked(surroundings.repository)) late.abort();
    hasLooked = true;
    driving.onChange?.(run);
  };
  return {
    ...dispatch,
    driving: { ...driving, onChange, isOvertaken, signal: either(driving.signal, late) },
    announce: (text) => announce(dispatch, text),
  };
}

/** The second checkpoint, once more, on the branch as it is now. Null when the task was escalated instead. */
async function clear(
  dispatch: Dispatch,
  situation: Situation,
  task: Standing,
  account: Account,
): Promise<ContextEstimate | null> {
  const { surroundings, ledger, signal } = dispatch;
  const { packet, binding, history } = task;
  const options = routeOptions(dispatch, packet.route);
  const { findings, estimates } = await examine(surroundings, {
    commit: situation.tip,
    backlog: situation.backlog,
    plan: situation.history.plan,
    tasks: [packet.id],
    admitted: [packet.id],
    options,
    sandbox: options.sandbox ? "on" : "off",
    signal,
  });
  const estimate = estimates[packet.id];
  if (defectsIn(findings).length > 0 || !estimate) {
    const question = escalations.defective(packet, defectsIn(findings));
    ledger.append({ type: "escalated", task: packet.id, escalation: { question, binding, grants: null } });
    return null;
  }

  // The judgement is asked for once for each packet and set of pins.
  const grant = grantText({ kind: "judged", subject: binding });
  if (history.grants.includes(grant)) return estimate;
  announce(dispatch, `Asking the evaluator whether ${packet.id} stands alone`);
  const doubts = await judge(dispatch, situation, task, options, account);
  if (doubts.length === 0) {
    ledger.append({ type: "granted", task: packet.id, grant });
    return estimate;
  }
  const escalation = { question: escalations.doubted(packet, doubts), binding, grants: grant };
  ledger.append({ type: "escalated", task: packet.id, escalation });
  return null;
}

async function judge(
  dispatch: Dispatch,
  { tip, backlog }: Situation,
  { packet }: Standing,
  options: RunOptions,
  account: Account,
): Promise<CheckpointFinding[]> {
  const { repository, host } = dispatch.surroundings;
  const answer = await judgePacket(
    await openJudge(
      { repository, host, signal: dispatch.signal, onActivity: dispatch.driving.onActivity },
      options,
      account,
    ),
    { packet, record: backlog.record, instructions: await instructionsFor(repository, tip, "executor") },
  );
  if (Array.isArray(answer)) return answer;
  const code = answer.kind === "refusal" ? answer.limit : answer.code;
  throw new AssayError(
    code,
    `${packet.id} could not be judged. ${answer.message}`,
    "Then run the milestone again.",
  );
}
