import type { Lane } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import { isTaskLane, milestoneState } from "../protocol/milestone.ts";
import type { LaneSummary } from "../protocol/webview.ts";
import type { Workspace } from "./workspace.ts";

/** `main`, the shown lane, every other that holds a run, and the milestone. */
export function laneSummaries({ project, laneName, milestone, showsMilestone }: Workspace): LaneSummary[] {
  if (!project) return [];
  const names = new Set(["main", ...project.laneNames(), laneName]);
  const lanes = [...names]
    .filter((lane) => !isTaskLane(lane))
    .map((lane) => ({
      lane,
      ...standingOf(project.lane(lane)),
      isShown: !showsMilestone && lane === laneName,
    }))
    .filter(
      ({ lane, state, isShown }) => state !== "empty" || isShown || (lane === "main" && !showsMilestone),
    );
  if (!milestone) return lanes;
  const { name } = milestone;
  return [
    ...lanes,
    { lane: null, name, state: milestoneState(milestone), proven: false, isShown: showsMilestone },
  ];
}

function standingOf(lane: Lane): Pick<LaneSummary, "name" | "state" | "proven"> {
  try {
    const run = lane.status();
    const proven = run?.status === "complete" && run.verdict?.proven === true;
    return { name: run?.name ?? "", state: run?.state ?? "empty", proven };
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    return { name: "", state: "unreadable", proven: false };
  }
}
