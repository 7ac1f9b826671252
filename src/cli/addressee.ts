import type { Project } from "../protocol/engine.ts";
import type { MilestoneView } from "../protocol/milestone.ts";
import type { CommandName } from "../protocol/run.ts";
import type { Flags } from "./flags.ts";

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
