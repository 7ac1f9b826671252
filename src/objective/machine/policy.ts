import { clipMiddle } from "../../platform/text.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import type { CommandName } from "../../protocol/run.ts";
import { sendBack } from "./guards.ts";
import type { Rebuff, Run } from "./state.ts";
import { halt, type Transition } from "./transition.ts";

const failureLength = 8000;
/** The rest would go round the dispatcher. */
const taskCommands: CommandName[] = ["pause", "stop", "say", "approve", "reject", "diff"];

/** The candidate is not accepted. */
export function turnDown(transition: Transition, prompt: string, obstacles: string[]): void {
  if (!endsAtSetback(transition, prompt)) sendBack(transition, prompt, obstacles);
}

/** Ends a run whose policy gives it one try, and says whether it did. The next attempt gets `failure` in its hand-off. */
export function endsAtSetback(transition: Transition, failure: string): boolean {
  const { run } = transition;
  if (!run.policy.endsAtSetback) return false;
  run.failure = clipMiddle(failure, failureLength);
  halt(transition, "paused", {
    code: "attempt_failed",
    message: `Attempt ${run.policy.task?.attempt} is over.`,
  });
  return true;
}

export function isOffered({ policy: { task } }: Run, command: CommandName): boolean {
  return !task || taskCommands.includes(command);
}

/** Why an attempt at a task cannot be treated so. Null for any other run. */
export function dispatcherOnly({ policy: { task } }: Run, verb: string): Rebuff | null {
  if (!task) return null;
  return {
    code: "task_run",
    message: `This run is an attempt at the task ${task.id}, and cannot be ${verb} on its own.`,
    nextStep: ["Edit its packet if need be, then go on with ", nextStep("run_milestone"), "."],
  };
}
