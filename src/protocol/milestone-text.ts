import type { FinalCheck, MilestoneView, TaskView } from "./milestone.ts";
import { nextStep, type Wording } from "./next-steps.ts";
import { code } from "./receipt-summary.ts";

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

/** How the final commit fared, in a sentence. */
export function finalCheckText({ commit, outcome, checks }: FinalCheck): string {
  const passed = checks.filter((check) => check.outcome === "pass").length;
  return `Final commit ${commit.slice(0, 10)}: ${outcome}, with ${passed} of ${checks.length} checks passing.`;
}

/** Why a final check that did not pass holds the milestone back, and the way forward. */
export function finalObstacle({ outcome, checks, failures }: FinalCheck, branch: string): Wording {
  const goOn = [" go on with ", nextStep("run_milestone"), "."];
  if (outcome === "inconclusive") {
    const undecided = checks
      .filter((check) => check.outcome === "inconclusive")
      .map(({ id, summary }) => `Check ${code(id)} could not decide on the final commit. ${summary}`);
    return [[...undecided, "Put that right, then"].join(" "), ...goOn];
  }
  const causes = failures.map(({ check, cause, task }) => {
    const why = {
      task: `task ${task} broke it`,
      other_commit: "a commit that belongs to no task broke it",
      never_passed: "no task made it pass",
    }[cause];
    return `Check ${code(check)} fails on the final commit: ${why}.`;
  });
  const retries = [...new Set(failures.flatMap(({ task }) => task ?? []))].flatMap((task) => [
    ", or ",
    nextStep("redo_task", task),
  ]);
  const first = [...causes, "You can add a packet that mends it to .assay/tasks/"].join(" ");
  return [first, ...retries, `, or commit a fix on ${branch}. Then`, ...goOn];
}
