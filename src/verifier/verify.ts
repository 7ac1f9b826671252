import type { Check, Contract } from "../contract/contract.ts";
import { detectChecks } from "../contract/detect.ts";
import { changedFiles, treeOf } from "../platform/commits.ts";
import type { Shell } from "../platform/shell.ts";
import type { Verdict } from "../protocol/verdict.ts";
import type { Comparison } from "./compare/comparison.ts";
import { decide } from "./compare/verdict.ts";
import { forgetRun } from "./running/result-cache.ts";
import { runChecks } from "./running/run-checks.ts";
import type { Workbench } from "./workbench.ts";

export type { Workbench };

export interface VerifyInput extends Workbench {
  base: string;
  commit: string;
  /** Ids of the findings that the Owner has accepted. */
  accepted: string[];
  /** In a run the evaluator follows, so a change that no check covers may pass on to it. */
  inRun: boolean;
}

/** Runs the checks on the base and on the commit, and compares. What goes wrong with a check is in the verdict. */
export async function verify(input: VerifyInput): Promise<Verdict> {
  const startedAt = performance.now();
  const { repository, contract, base, commit, accepted, inRun } = input;
  const { shell, commandMs } = timed(input.shell);
  const [changed, baseTree, tree, checks] = await Promise.all([
    changedFiles(repository, base, commit),
    treeOf(repository, base),
    treeOf(repository, commit),
    contract.checks.length > 0 ? contract.checks : detectChecks(repository, commit),
  ]);
  const due = await dueChecks(
    checks,
    changed.map(({ path }) => path),
  );
  const comparisons = await runBothSides(
    { ...input, shell, contract: { ...contract, checks } },
    due,
    contract,
  );
  input.signal.throwIfAborted();

  const { sandboxed } = shell;
  const change = { files: changed, baseTree, tree };
  const decision = decide({ contract, checks, comparisons, change, accepted, inRun, sandboxed });
  for (const { check, base, candidate } of comparisons) {
    if (decision.checks.find(({ id }) => id === check.id)?.outcome !== "inconclusive") continue;
    forgetRun(repository, candidate);
    if (base) forgetRun(repository, base);
  }
  const timing = { totalMs: Math.round(performance.now() - startedAt), commandMs: commandMs() };
  return { version: 1, base, commit, ...decision, sandboxed, timing };
}

async function runBothSides(input: VerifyInput, checks: Check[], agreed: Contract): Promise<Comparison[]> {
  // Checks that were found only on the candidate have nothing to run on the base.
  const baseChecks = agreed.checks.length > 0 ? checks : [];
  const onBase = (some: Check[]) => runChecks(input, { commit: input.base, label: "the base" }, some);
  const baseRuns = await onBase(baseChecks);
  const candidateRuns = await runChecks(input, { commit: input.commit, label: "the change" }, checks);

  const comparisons: Comparison[] = [];
  for (const [check, candidate] of candidateRuns) {
    let base = baseRuns.get(check) ?? null;
    if (base && base.trouble === null && candidate.trouble === "tool_missing") {
      // The tool may have left the machine since the base's result was stored.
      forgetRun(input.repository, base);
      base = (await onBase([check])).get(check) ?? null;
    }
    comparisons.push({ check, base, candidate });
  }
  return comparisons;
}

async function dueChecks(checks: Check[], changedPaths: string[]): Promise<Check[]> {
  if (checks.every(({ when }) => when.length === 0)) return checks;
  const { default: picomatch } = await import("picomatch");
  return checks.filter(({ when }) => {
    if (when.length === 0) return true;
    const matches = picomatch(when, { dot: true });
    return changedPaths.some((path) => matches(path));
  });
}

function timed(shell: Shell): { shell: Shell; commandMs(): number } {
  let totalMs = 0;
  const run: Shell["run"] = async (command) => {
    const result = await shell.run(command);
    totalMs += result.durationMs;
    return result;
  };
  return { shell: { name: shell.name, sandboxed: shell.sandboxed, run }, commandMs: () => totalMs };
}
