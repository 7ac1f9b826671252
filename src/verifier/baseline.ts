import { runChecks } from "./running/run-checks.ts";
import type { Workbench } from "./workbench.ts";

/** Fills the cache with the base's results. A `verify` that starts meanwhile waits for them. */
export async function runBaseline(bench: Workbench, base: string): Promise<void> {
  await runChecks(bench, { commit: base, label: "the base" }, bench.contract.checks);
}
