import { resolve } from "node:path";
import type { Host } from "../assay.ts";
import type { Lane, Project } from "../protocol/engine.ts";
import type { MilestoneView } from "../protocol/milestone.ts";
import type { CommandName } from "../protocol/run.ts";
import type { Flags } from "./flags.ts";
import { remark } from "./terminal.ts";

export const cliHost: Host = {
  onWarning: (message) => remark([{ text: `Warning: ${message}`, tone: "attention" }]),
};

/** A path as typed. Like git, `-C` moves where relative paths start. */
export function typedPath({ C: folder = "." }: Flags, path: string): string {
  return resolve(folder, path);
}

export async function projectAt(folder: string): Promise<Project> {
  const { openProject } = await import("../assay.ts");
  return openProject(folder, cliHost);
}

export function chosenProject(flags: Flags): Promise<Project> {
  return projectAt(typedPath(flags, "."));
}

export async function chosenLane(flags: Flags): Promise<Lane> {
  return laneIn(await chosenProject(flags), flags);
}

/** An alias may carry `--lane`, so `--run` beats it. */
export function laneIn(project: Project, { run, lane }: Flags): Lane {
  return run === undefined ? project.lane(lane) : project.run(run);
}

/** The unfinished milestone, when a plain command is for it: no lane is named, and the main one has no use for it. */
export async function addressedMilestone(
  project: Project,
  { lane, id }: Flags,
  command: CommandName,
): Promise<MilestoneView | null> {
  if (lane !== undefined) return null;
  const run = project.lane().status();
  const isForRun =
    id === undefined
      ? run?.commands.includes(command) || (command === "resume" && run?.status === "active")
      : run?.question?.id === id;
  const milestone = isForRun ? null : await project.milestones.status();
  return milestone?.status === "complete" ? null : milestone;
}
