import { runName } from "../../contract/name.ts";
import { instructionsFor } from "../../contract/profiles.ts";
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
import { announce, type Dispatch, milestoneAccount, routeOptions, taskOptions } from "./dispatch.ts";
import { closeAttempt, conclude, land } from "./landing.ts";
import { entryAfter, type Move, nextLaunch, schedule } from "./schedule.ts";
import { taskContract } from "./verification.ts";

type Stop = { status: RunStatus; reason: StopReason };
const stopped = (stop: Stop): Entry => ({ type: "stopped", ...stop });

/** One task at a time, until none can go on, then the final check. It is code throughout: no model chooses what comes next. */
export async function dispatchTasks(dispatch: Dispatch): Promise<void> {
  const { surroundings, ledger, driving } = dispatch;
  await reclaim(dispatch);
  for (;;) {
    const situation = await readSituation(surroundings, ledger);
    driving.onMilestone?.(viewOf(ledger, situation, true));
    const [move] = schedule(situation);
    if (!move) return;
    const stop = ownersStop(dispatch);
    const entry = stop
      ? stopped(stop)
      : await make(dispatch, situation, move).catch((error) => stopped(stopFor(dispatch, error)));
    if (entry) ledger.append(entry);
    if (entry?.type === "stopped" || move.kind === "conclude") return;
  }
}

/** Takes over the runs that a dead dispatcher left, so that their journals tell how they ended. */
async function reclaim({ surroundings, ledger }: Dispatch): Promise<void> {
  const { tasks } = await readSituation(surroundings, ledger);
  for (const { run } of tasks) if (run?.inFlight) await run.reclaim();
}

/** Returns what is left for the ledger to note. */
async function make(dispatch: Dispatch, situation: Situation, move: Move): Promise<Entry | null> {
  if (move.kind === "conclude") await conclude(dispatch, situation);
  else if (move.kind === "turn_down") await closeAttempt(dispatch, move.task);
  else if (move.kind === "land") await land(dispatch, situation, move.task, move.run);
  else {
    const { kind, task } = move;
    const estimate = await clear(dispatch, situation, task);
    const stop = ownersStop(dispatch);
    if (!estimate || stop) return stop && stopped(stop);
    // The judgement has spent some of the budget.
    const cleared = await readSituation(dispatch.surroundings, dispatch.ledger);
    const outcome =
      kind === "resume"
        ? await resumeTask(dispatch, cleared, task)
        : await launchTask(dispatch, cleared, task, estimate);
    if (outcome.kind === "needs_owner") announce(dispatch, `Task ${task.packet.id} needs you.`);
    return entryAfter(task, outcome);
  }
  return null;
}

function ownersStop({ surroundings, signal, driving }: Dispatch): Stop | null {
  const code = signal.aborted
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
  estimate: ContextEstimate,
): Promise<Outcome> {
  const { ledger } = dispatch;
  const { packet } = standing;
  const history = ledger.read();
  const attempt = nextLaunch(history, standing);
  const { setback } = historyOfTask(history, packet.id);
  const terms = await termsOf(dispatch, situation, standing, attempt);
  const name = runName(packet.objective);
  return launchAttempt(driverOf(dispatch), { ...terms, name, handOff: setback }, (runId) => {
    ledger.append({ type: "launched", task: packet.id, attempt, launch: { runId, estimate } });
    announce(dispatch, `Task ${packet.id}: attempt ${attempt} of ${maxLaunches}`);
  });
}

/** Goes on with the open attempt. That is no launch. */
async function resumeTask(dispatch: Dispatch, situation: Situation, standing: Standing): Promise<Outcome> {
  const { packet, history } = standing;
  const terms = await termsOf(dispatch, situation, standing, history.attempts);
  announce(dispatch, `Task ${packet.id}: going on with attempt ${history.attempts}`);
  return resumeAttempt(driverOf(dispatch), terms);
}

async function termsOf(
  dispatch: Dispatch,
  situation: Situation,
  standing: Standing,
  attempt: number,
): Promise<Terms> {
  const { packet, binding } = standing;
  return {
    task: { milestone: dispatch.ledger.id, id: packet.id, attempt, binding, outputCap: packet.outputCap },
    options: taskOptions(dispatch, situation, standing),
    contract: await taskContract(dispatch, situation, packet),
    base: situation.tip,
  };
}

function driverOf(dispatch: Dispatch): Driver {
  return { ...dispatch, announce: (text) => announce(dispatch, text) };
}

/** The second checkpoint, once more, on the branch as it is now. Null when the task was escalated instead. */
async function clear(
  dispatch: Dispatch,
  situation: Situation,
  task: Standing,
): Promise<ContextEstimate | null> {
  const { surroundings, ledger, signal } = dispatch;
  const { packet, binding, history } = task;
  const options = routeOptions(dispatch, packet.route);
  const { findings, estimates } = await examine(surroundings, {
    commit: situation.tip,
    backlog: situation.backlog,
    plan: situation.history.plan,
    tasks: [packet.id],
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
  const doubts = await judge(dispatch, situation, task, options);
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
  { tip, backlog, spent }: Situation,
  { packet }: Standing,
  options: RunOptions,
): Promise<CheckpointFinding[]> {
  const { repository, host } = dispatch.surroundings;
  const account = milestoneAccount(dispatch, options, spent);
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
