import { join } from "node:path";
import { instructionsFor } from "../../contract/profiles.ts";
import { digest } from "../../platform/digest.ts";
import type { Repository } from "../../platform/repository.ts";
import { type SetupEntry, setupEntrySchema } from "../../protocol/doctor.ts";
import type { Run } from "../machine/state.ts";
import { type Log, openLog } from "./run-store.ts";

export function setupLog({ stateDir }: Repository): Log<SetupEntry> {
  return openLog(join(stateDir, "setup.jsonl"), setupEntrySchema);
}

/** Logs each value that differs from the last one logged under its name. */
export function logChanges(
  repository: Repository,
  kind: "tool" | "configuration",
  values: Record<string, string>,
): void {
  const log = setupLog(repository);
  const earlier = [...log.newestFirst()].filter((entry) => entry.kind === kind);
  for (const [name, value] of Object.entries(values)) {
    if (earlier.find((entry) => entry.name === name)?.value === value) continue;
    log.append({ at: Date.now(), kind, name, value });
  }
}

export function logWorkaround(repository: Repository, name: string, value: string): void {
  setupLog(repository).append({ at: Date.now(), kind: "workaround", name, value });
}

/** For a run that starts or resumes. */
export async function logLaunch(repository: Repository, run: Run): Promise<void> {
  await logConfiguration(repository, run);
  if (!run.options.sandbox) logWorkaround(repository, "sandbox", `Run ${run.id} went without a sandbox.`);
}

/** What could hold a key (a command, a file's text, the rest of a URL) is left out, or logged as a hash. */
export async function logConfiguration(
  repository: Repository,
  { base, contract, options }: Pick<Run, "base" | "contract" | "options">,
): Promise<void> {
  const { checks, setup, build, copy, env, reach, read = [], protect } = contract;
  const { model, judgeModel, baseUrl, executor, sandbox, settings } = options;
  const instructions = await Promise.all([
    instructionsFor(repository, base, "executor"),
    instructionsFor(repository, base, "evaluator"),
  ]);
  const checkIds = checks.map(({ id }) => id).join(", ") || "none";
  logChanges(repository, "configuration", {
    model,
    "judge model": judgeModel ?? model,
    server: baseUrl && URL.canParse(baseUrl) ? new URL(baseUrl).origin : "the provider's",
    ...(options.effort && { effort: options.effort }),
    executor,
    sandbox: sandbox ? "on" : "off",
    settings: JSON.stringify(settings),
    checks: `${checkIds} (hash ${digest([checks, setup, build, copy, env, reach, protect, ...read], 8)})`,
    instructions: instructions.some(Boolean) ? `hash ${digest(instructions, 8)}` : "none",
  });
}
