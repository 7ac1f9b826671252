import { setTimeout as delay } from "node:timers/promises";
import type { ErrorCode } from "../protocol/codes.ts";
import type { Lane, Project } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import { isTaskLane } from "../protocol/milestone.ts";
import type { RunView } from "../protocol/run.ts";
import { reportingErrors } from "./notifications.ts";
import type { Workspace } from "./workspace.ts";

/** After a reload, the old window's process may still be letting go of its runs. */
const handoverMs = 30_000;
const handoverPollMs = 200;

/** Another window or the user came first, which is no news. */
const overtaken: ErrorCode[] = ["stale_run", "already_running", "no_run"];

/** Carries on with each run that a closed window or a dead process left behind. */
export async function autoResume(workspace: Workspace): Promise<void> {
  // The sidebar says why a workspace does not open, as when it is not trusted.
  const opened = await workspace.open().catch(() => null);
  if (!opened) return;
  const { project } = opened;
  const lanes = project.laneNames().filter((name) => !isTaskLane(name));
  await Promise.all(lanes.map((name) => reportingErrors(() => resumeLane(workspace, project, name))));
}

async function resumeLane(workspace: Workspace, project: Project, name: string): Promise<void> {
  const lane = project.lane(name);
  const seen = lane.status();
  if (!seen || !isCutShort(seen) || !project.settings().autoResume) return;
  if (!(await isLetGo(lane))) return;
  const onlyIf = (run: RunView) => run.id === seen.id && run.revision === seen.revision && isCutShort(run);
  // Its driver may have been alive, and have ended it.
  const now = lane.status();
  if (!now || !onlyIf(now)) return;
  try {
    await workspace.drives.drive((driving) => lane.resume({}, { ...driving, onlyIf }));
  } catch (error) {
    if (!(error instanceof AssayError && overtaken.includes(error.code))) throw error;
  }
}

function isCutShort({ status, reason, question }: RunView): boolean {
  return !question && (status === "active" || (status === "paused" && reason?.code === "window_closed"));
}

async function isLetGo(lane: Lane): Promise<boolean> {
  const deadline = Date.now() + handoverMs;
  while (lane.status()?.driven) {
    if (Date.now() > deadline) return false;
    await delay(handoverPollMs);
  }
  return true;
}
