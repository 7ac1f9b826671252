import type { Driving, Lane, ObjectiveSource, Project } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { MilestoneView } from "../../protocol/milestone.ts";
import type { Line } from "../../protocol/receipt.ts";
import type { RunView, Steering } from "../../protocol/run.ts";
import { contractFlags, type Flags, runChoices } from "../flags.ts";
import { addressedMilestone, chosenLane, chosenProject, typedPath } from "../open.ts";
import { answersTo } from "../plan-answers.ts";
import { follow, withProgress } from "../progress.ts";
import { done, interruptible, type Result, stoppedAt } from "../result.ts";
import { nextLine, runLines, standingLines, stateLines } from "../run-text.ts";
import { approvesAccess, canAsk, isInBackground, remark } from "../terminal.ts";
import { run as runMilestone, shown } from "./milestone.ts";
import { emptyLane } from "./read.ts";
import { offerToAnswer } from "./talk.ts";

export function run(flags: Flags, objective: string): Promise<Result> {
  return interruptible(async (signal) => {
    const source = await objectiveSource(flags, objective, signal);
    const request = { ...source, ...contractFlags(flags), ...runChoices(flags), replace: flags.replace };
    const lane = await chosenLane(flags);
    return driveAsking(lane, flags, signal, (driving) => lane.start(request, driving));
  });
}

export function resume(flags: Flags): Promise<Result> {
  return interruptible(async (signal) => {
    const project = await chosenProject(flags);
    if (await addressedMilestone(project, flags, "resume")) return runMilestone(flags);
    const lane = project.lane(flags.lane);
    return driveAsking(lane, flags, signal, (driving) => lane.resume(runChoices(flags), driving));
  });
}

/** A run that blocks goes on if the person at the terminal answers its question. */
async function driveAsking(
  lane: Lane,
  flags: Flags,
  signal: AbortSignal,
  pursue: (driving: Driving) => Promise<RunView>,
): Promise<Result> {
  const result = await drive(signal, pursue);
  const run = result.document;
  const { question } = run;
  if (!question || signal.aborted) return result;
  if (run.reason?.code === "requests") {
    if (!(await approvesAccess(question.message, signal))) return result;
    await lane.steer({ type: "approve", questionId: question.id });
  } else {
    // A script that takes the output must not be kept waiting.
    if (flags.json || !process.stdout.isTTY || !canAsk() || (await isInBackground())) return result;
    remark([{ text: "" }, ...standingLines(run), { text: "" }]);
    const answer = await offerToAnswer(lane, question, signal);
    if (!answer) return { ...result, lines: [nextLine(lane.status() ?? run)] };
    await lane.steer(answer);
  }
  return driveAsking(lane, flags, signal, (driving) => lane.resume({}, driving));
}

/** Shows a run's progress until it stops. */
export async function drive(
  signal: AbortSignal,
  pursue: (driving: Driving) => Promise<RunView>,
): Promise<Result & { document: RunView }> {
  const stopped = await withProgress((progress) => pursue({ signal, ...follow(progress) }));
  return { ...stoppedAt(stopped.status, signal), document: stopped, lines: runLines(stopped) };
}

async function objectiveSource(
  flags: Flags,
  objective: string,
  signal: AbortSignal,
): Promise<ObjectiveSource> {
  if (flags.plan === undefined) {
    if (!flags.answer?.length && !flags.leaveOpen) return { objective };
    throw new AssayError("usage", "--answer and --leave-open are for a plan's questions.", "Give --plan.");
  }
  if (objective)
    throw new AssayError("usage", "A run takes an objective or --plan, not both.", "Leave one of them out.");
  const plan = typedPath(flags, flags.plan);
  return { plan, answers: await answersTo(plan, flags, signal) };
}

const acknowledgements: Record<Steering["type"], string | null> = {
  pause: null,
  stop: null,
  clear: "Cleared. The run's branch stays.",
  edit: "The objective is changed.",
  say: "The agent gets your message next.",
  todos: "The Todo list is changed.",
  approve: "Approved.",
  reject: "Rejected.",
};

/** A command that sends one steering to the run or the milestone, whichever process drives it. */
export function steer(steeringFrom: (flags: Flags, text: string) => Steering) {
  return async (flags: Flags, text: string): Promise<Result> => {
    const project = await chosenProject(flags);
    const steering = steeringFrom(flags, text);
    const acknowledgement = acknowledgements[steering.type];
    const lines = acknowledgement ? [{ text: acknowledgement }] : [];
    const milestone = await steerMilestone(project, flags, steering);
    if (milestone) {
      if (!flags.resume || milestone.driven) return shown(milestone, lines);
      remark(lines);
      return runMilestone(flags);
    }
    const lane = project.lane(flags.lane);
    if (steering.type === "say" && flags.id !== undefined && flags.id !== lane.status()?.question?.id)
      throw new AssayError("stale_question", `${flags.id} is no pending question.`, "See `assay status`.");
    const run = await lane.steer(steering);
    if (!run) return { ...emptyLane(lane), lines };
    // A run that is going on elsewhere needs no resume.
    if (!flags.resume || (run.status === "active" && run.driven)) return steered(run, lines);
    remark(lines);
    return resume({ ...flags, lane: lane.name });
  };
}

/** Null when the steering is not for the milestone. */
async function steerMilestone(
  project: Project,
  flags: Flags,
  steering: Steering,
): Promise<MilestoneView | null> {
  if (steering.type === "clear" || steering.type === "edit" || steering.type === "todos") return null;
  if (!(await addressedMilestone(project, flags, steering.type))) return null;
  if (steering.type === "pause" || steering.type === "stop") return project.milestones.halt(steering.type);
  return project.milestones.answer({ ...steering, questionId: flags.id });
}

function steered(run: RunView, lines: Line[] = []): Result {
  return done(run, [...lines, ...stateLines(run), nextLine(run)]);
}

export async function rewind(flags: Flags, turn: string): Promise<Result> {
  return steered(await (await chosenLane(flags)).rewind(Number(turn)));
}

export async function fork(flags: Flags, target: string): Promise<Result> {
  return steered(await (await chosenLane(flags)).fork(target, flags.at));
}

export async function remember(flags: Flags): Promise<Result> {
  const { path, added } = await (await chosenLane(flags)).remember();
  const headline =
    added.length > 0
      ? `Added to ${path}. A model wrote these, so read them before you commit:`
      : `The run has no lesson that ${path} lacks.`;
  return done({ version: 1, path, added }, [
    { text: headline },
    ...added.map((text) => ({ text, depth: 1 })),
  ]);
}
