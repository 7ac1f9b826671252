import type { Lane, Project } from "../../protocol/engine.ts";
import { isTaskLane, milestoneState } from "../../protocol/milestone.ts";
import type { LaneSummary } from "../../protocol/webview.ts";
import type { Workspace } from "../workspace.ts";

/** A lane warns of damage once each time it is opened, and these are read again and again. */
const opened = new WeakMap<Project, Map<string, Lane>>();

/** `main`, the shown lane, every other that holds a run, and the milestone. */
export function laneSummaries({ project, laneName, milestone, showsMilestone }: Workspace): LaneSummary[] {
  if (!project) return [];
  const names = new Set(["main", ...project.laneNames(), laneName]);
  const lanes = [...names]
    .filter((lane) => !isTaskLane(lane))
    .map((lane) => ({
      lane,
      ...standingOf(laneOf(project, lane)),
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

function laneOf(project: Project, name: string): Lane {
  const lanes = opened.get(project) ?? new Map<string, Lane>();
  const lane = lanes.get(name) ?? project.lane(name);
  opened.set(project, lanes.set(name, lane));
  return lane;
}

function standingOf(lane: Lane): Pick<LaneSummary, "name" | "state" | "proven"> {
  try {
    const run = lane.status();
    const proven = run?.status === "complete" && run.verdict?.proven === true;
    return { name: run?.name ?? "", state: run?.state ?? "empty", proven };
  } catch {
    // Showing the lane says why.
    return { name: "", state: "unreadable", proven: false };
  }
}
