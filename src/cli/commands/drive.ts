import type { Driving, Lane, ObjectiveSource } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { RunView } from "../../protocol/run.ts";
import { approvesAccess } from "../access.ts";
import { addressedMilestone } from "../addressee.ts";
import { contractFlags, type Flags, runChoices } from "../flags.ts";
import { follow } from "../follow.ts";
import { interruptible } from "../interruption.ts";
import { chosenLane, chosenProject, typedPath } from "../open.ts";
import { withProgress } from "../progress.ts";
import { exitCodes, type Result, runExitCodes } from "../result.ts";
import { runLines } from "../run-text.ts";
import { run as runMilestone } from "./milestone.ts";

export function run(flags: Flags, objective: string): Promise<Result> {
  return interruptible(async (signal) => {
    const source = objectiveSource(flags, objective);
    const request = { ...source, ...contractFlags(flags), ...runChoices(flags), replace: flags.replace };
    const lane = await chosenLane(flags);
    return driveAsking(lane, signal, (driving) => lane.start(request, driving));
  });
}

export function resume(flags: Flags): Promise<Result> {
  return interruptible(async (signal) => {
    const project = await chosenProject(flags);
    if (await addressedMilestone(project, flags, "resume")) return runMilestone(flags);
    const lane = project.lane(flags.lane);
    return driveAsking(lane, signal, (driving) => lane.resume(runChoices(flags), driving));
  });
}

/** A run that blocks on the config's requests goes on if the person at the terminal approves them. */
async function driveAsking(
  lane: Lane,
  signal: AbortSignal,
  pursue: (driving: Driving) => Promise<RunView>,
): Promise<Result> {
  const result = await drive(signal, pursue);
  const { question, reason } = result.document;
  const asksAccess = question && reason?.code === "requests";
  if (!asksAccess || !(await approvesAccess(question.message, signal))) return result;
  await lane.steer({ type: "approve", questionId: question.id });
  return drive(signal, (driving) => lane.resume({}, driving));
}

/** Shows a run's progress until it stops. */
export async function drive(
  signal: AbortSignal,
  pursue: (driving: Driving) => Promise<RunView>,
): Promise<Result & { document: RunView }> {
  const stopped = await withProgress((progress) => pursue({ signal, ...follow(progress) }));
  const interrupted = signal.aborted && stopped.status !== "complete";
  return {
    exitCode: interrupted ? exitCodes.interrupted : runExitCodes[stopped.status],
    document: stopped,
    remarks: [{ text: "" }],
    lines: runLines(stopped),
  };
}

function objectiveSource(flags: Flags, objective: string): ObjectiveSource {
  if (flags.plan === undefined) return { objective };
  if (!objective) return { plan: typedPath(flags, flags.plan) };
  throw new AssayError("usage", "A run takes an objective or --plan, not both.", "Leave one of them out.");
}
