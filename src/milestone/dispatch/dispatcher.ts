import { isOverBudget } from "../../protocol/codes.ts";
import { AssayError, errorWords } from "../../protocol/errors.ts";
import { worded } from "../../protocol/next-steps.ts";
import type { RunStatus, StopReason } from "../../protocol/run.ts";
import type { Entry } from "../state/history.ts";
import { isPauseAsked } from "../state/ledger.ts";
import { readSituation, type Situation } from "../state/situation.ts";
import { viewOf } from "../state/view.ts";
import { announce, type Dispatch } from "./dispatch.ts";
import { closeAttempt, conclude, land } from "./landing.ts";
import { clear, launchTask, resumeTask } from "./launch-gate.ts";
import { entryAfter, type Move, schedule } from "./schedule.ts";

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
