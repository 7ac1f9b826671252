import type { Lane, Project } from "../protocol/engine.ts";
import { AssayError } from "../protocol/errors.ts";
import type { RunView } from "../protocol/run.ts";

export function currentRun(lane: Lane): RunView {
  const run = lane.status();
  if (!run) throw new AssayError("no_run", "There is no run.", "Start an objective first.");
  return run;
}

/** The lane can change hands while a prompt is open. */
export function assertStillCurrent(lane: Lane, { id }: RunView): void {
  if (currentRun(lane).id === id) return;
  throw new AssayError("stale_run", "The run was replaced meanwhile.", "See where it stands now.");
}

/** A notification or a prompt can outlast its milestone, and the window's folder. */
export async function assertSameMilestone(
  { milestones }: Pick<Project, "milestones">,
  id: string,
): Promise<void> {
  if ((await milestones.status())?.id === id) return;
  throw new AssayError(
    "stale_run",
    "That milestone was replaced, or belongs to another folder.",
    "See where things stand now.",
  );
}
