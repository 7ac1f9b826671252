import { AssayError } from "../../protocol/errors.ts";
import type { Repository } from "../repository.ts";
import { type Shell, withReach } from "../shell.ts";
import { findPrograms, trialFailure } from "./programs.ts";
import type { SandboxUser } from "./sandbox.ts";

/** This process's trial that has passed or is under way, and the PATH that it had. */
let trial: { path: string | undefined; passed: Promise<void> } | undefined;

/** A shell that confines whatever it runs. Throws `sandbox_unavailable`, with the cause and the fix. */
export async function openSandbox(
  repository: Repository,
  { reach, user = "executor" }: { reach: string[]; user?: SandboxUser },
): Promise<Shell> {
  const problem = await sandboxProblem();
  if (problem) throw problem;
  const { sandboxShell } = await import("./sandbox.ts");
  return withReach(sandboxShell(repository, user, findPrograms()), reach);
}

/** Why no sandbox can start here, found by trying one. Null when one can. */
export async function sandboxProblem(): Promise<AssayError | null> {
  try {
    const path = process.env.PATH;
    if (!trial || trial.path !== path) {
      const programs = findPrograms();
      trial = { path, passed: import("./sandbox.ts").then(({ runTrial }) => runTrial(programs)) };
    }
    await trial.passed;
    return null;
  } catch (error) {
    trial = undefined;
    return error instanceof AssayError ? error : trialFailure(String(error));
  }
}
