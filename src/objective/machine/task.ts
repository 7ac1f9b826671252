import { clipMiddle } from "../../platform/text.ts";
import { sendBack } from "./guards.ts";
import type { Run } from "./state.ts";
import { halt, type Transition } from "./transition.ts";

const failureLength = 8000;

/** The candidate is not accepted. A run goes back to work; a task's attempt is over. */
export function turnDown(transition: Transition, prompt: string, obstacles: string[]): void {
  if (transition.run.task) return endAttempt(transition, prompt);
  sendBack(transition, prompt, obstacles);
}

/** Only the launch gate can start another, which gets `failure` in its hand-off. */
export function endAttempt(transition: Transition, failure: string): void {
  const { run } = transition;
  if (!run.task) return;
  run.task.failure = clipMiddle(failure, failureLength);
  halt(transition, "paused", { code: "attempt_failed", message: `Attempt ${run.task.attempt} is over.` });
}

/** The output that a task's session may still generate. */
export function outputLeft({ task, usage }: Run): number | null {
  return task?.outputCap == null ? null : task.outputCap - usage.byRole.executor.output;
}
