import { join } from "node:path";
import type { Check } from "../../src/contract/contract.ts";
import { commandEnvironment } from "../../src/platform/environment.ts";
import { hostShell } from "../../src/platform/shell.ts";
import type { Scope } from "../../src/verifier/reports/report.ts";
import { observe } from "../../src/verifier/runners/observe.ts";
import { testCheck } from "./contract.ts";
import { scratchFolder, writeFiles } from "./scratch.ts";

/** Really runs a command among `files`. `statuses` maps each test's identity to its result. */
export async function observed(
  run: string,
  files: Record<string, string>,
  {
    checkout = scratchFolder(),
    scope,
    ...fields
  }: Partial<Check> & { checkout?: string; scope?: Scope } = {},
) {
  writeFiles(checkout, files);
  const check = testCheck({ run, ...fields });
  const scratch = scratchFolder("Owner's scratch é");
  const { env, collect } = await observe({ check, checkout, scratch, env: commandEnvironment(), scope });
  const cwd = join(checkout, check.cwd);
  const result = await hostShell.run({ line: run, cwd, env, timeoutMs: check.timeoutMs, writable: [] });
  const report = await collect(result.output);
  const tests = report.state === "none" ? [] : report.tests;
  const statuses = Object.fromEntries(
    tests.map((test) => [test.id, test.loadFailure ? "load" : test.status]),
  );
  return { ...result, ...report, tests, statuses };
}
