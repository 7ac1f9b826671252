import type { Activity } from "../../protocol/activity.ts";
import type { Lane } from "../../protocol/engine.ts";
import type { Line } from "../../protocol/receipt.ts";
import { activityLine } from "../activity-text.ts";
import type { Flags } from "../flags.ts";
import { chosenLane } from "../open.ts";
import { exitCodes, type Result } from "../result.ts";
import { runLines } from "../run-text.ts";

export async function status(flags: Flags): Promise<Result> {
  const lane = await chosenLane(flags);
  const run = lane.status();
  return run ? { exitCode: exitCodes.ok, document: run, lines: runLines(run) } : emptyLane(lane);
}

export async function log(flags: Flags): Promise<Result> {
  const lane = await chosenLane(flags);
  const activity = lane.activity(flags.limit ?? Number.MAX_SAFE_INTEGER);
  return {
    exitCode: exitCodes.ok,
    document: { version: 1, activity },
    lines: lane.status() ? activity.flatMap((entry) => logLines(entry, flags)) : emptyLane(lane).lines,
  };
}

export async function diff(flags: Flags): Promise<Result> {
  const lane = await chosenLane(flags);
  const [text, files] = await Promise.all([lane.diff(), lane.changedFiles()]);
  // `git apply` takes a patch with no final newline for a corrupt one.
  const patch = text === "" || text.endsWith("\n") ? text : `${text}\n`;
  return {
    exitCode: exitCodes.ok,
    document: { version: 1, files, patch },
    verbatim: patch,
    remarks: patch ? [] : [{ text: "The run has changed nothing." }],
  };
}

export function emptyLane({ name }: Lane): Result {
  return {
    exitCode: exitCodes.ok,
    document: { version: 1, lane: name, id: null, status: null },
    lines: [{ text: `No run in lane ${name}. Start one with \`assay run <objective>\`.` }],
  };
}

function logLines(activity: Activity, { details }: Flags): Line[] {
  const line = activityLine(activity);
  const time = new Date(activity.at).toTimeString().slice(0, 8);
  const rows = line.text.replace(/^/gm, `${time} ${"  ".repeat(line.depth ?? 0)}`);
  const entry: Line = { text: rows, tone: line.tone };
  return details && activity.detail ? [entry, { text: activity.detail, tone: "muted", depth: 7 }] : [entry];
}
