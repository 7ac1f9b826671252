import type { CommandResult } from "../../platform/shell.ts";
import { projectEnvironment, type Workbench } from "../workbench.ts";
import type { Slot } from "./slot.ts";

const stepTimeoutMs = 30 * 60_000;

export type StepFailure = CommandResult & {
  stage: "checkout" | "setup" | "build";
  command: string;
  /** A cause that is known, and need not be read from the output. */
  trouble?: "wrong_node";
};

/** Runs setup or build commands from the checkout's root, up to the first that fails. */
export async function runSteps(
  bench: Workbench,
  { root }: Slot,
  stage: "setup" | "build",
  lines: string[],
  timeoutMs = stepTimeoutMs,
): Promise<StepFailure | null> {
  for (const line of lines) {
    bench.onProgress(`Running ${stage}: ${line}`);
    const result = await runStep(bench, root, stage, line, timeoutMs);
    if (!succeeded(result)) return result;
  }
  return null;
}

export async function runStep(
  { contract, shell, signal }: Workbench,
  root: string,
  stage: "setup" | "build",
  line: string,
  timeoutMs = stepTimeoutMs,
): Promise<StepFailure> {
  // Made anew for each line, since one may create the virtualenv for the next.
  const env = projectEnvironment(contract, root);
  const result = await shell.run({
    line,
    cwd: root,
    env,
    timeoutMs,
    writable: [root],
    signal,
  });
  signal.throwIfAborted();
  return { ...result, stage, command: line };
}

export function succeeded({ ended, exitCode }: CommandResult): boolean {
  return ended === "exited" && exitCode === 0;
}
