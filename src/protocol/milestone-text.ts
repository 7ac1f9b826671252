import type { MilestoneView, TaskView } from "./milestone.ts";

/** `1 of 2 tasks verified`. A task that was split is counted through its parts. */
export function progressOf({ tasks }: MilestoneView): string {
  const total = tasks.filter(({ state }) => state !== "split").length;
  const verified = tasks.filter(({ state }) => state === "verified").length;
  return `${verified} of ${total} ${total === 1 ? "task" : "tasks"} verified`;
}

/** `blocked, 2 attempts, depends on dates`. */
export function standingText({ state, attempts, dependsOn, parent }: TaskView): string {
  return [
    state,
    ...(attempts > 0 ? [`${attempts} ${attempts === 1 ? "attempt" : "attempts"}`] : []),
    ...(parent ? [`part of ${parent}`] : []),
    ...(dependsOn.length > 0 ? [`depends on ${dependsOn.join(" and ")}`] : []),
  ].join(", ");
}
