import { join } from "node:path";
import type { Check } from "../../contract/contract.ts";
import { withLease } from "../../platform/lease.ts";
import { prepareCheckout } from "../checkout/prepare.ts";
import { planCheckout, type Recipe } from "../checkout/recipe.ts";
import { type Slot, withSlot } from "../checkout/slot.ts";
import { runSteps, type StepFailure } from "../checkout/steps.ts";
import type { Workbench } from "../workbench.ts";
import type { Attempt, CheckRun } from "./check-run.ts";
import { findRun, recordRun, runKey } from "./result-cache.ts";
import { blamesReporter, runCheck } from "./run-check.ts";
import { troubleOf } from "./trouble.ts";

/** A tree to run checks on. Results are cached by the tree, so any commit of it will do. */
export interface Subject {
  commit: string;
  /** For progress, such as "the base". */
  label: string;
}

/** Each check's run on the tree, from the cache where it can. Callers for the same tree take turns. */
export async function runChecks(
  bench: Workbench,
  subject: Subject,
  checks: Check[],
): Promise<Map<Check, CheckRun>> {
  const runs = new Map<Check, CheckRun>();
  if (checks.length === 0) return runs;
  const { repository, signal } = bench;
  const recipe = await planCheckout(bench, subject.commit);

  const runAll = async (slot: Slot) => {
    const attempt = attempter(bench, slot, recipe);
    for (const check of checks) {
      const key = runKey(bench, recipe, check);
      const cached = findRun(repository, key);
      if (!cached) bench.onProgress(`Running ${check.id} on ${subject.label}`);
      runs.set(check, cached ?? recordRun(repository, key, await attempt(check)));
    }
  };
  const turn = join(repository.cacheDir, "results", `${recipe.tree}.lease`);
  await withLease(turn, () => withSlot(repository, runAll), signal).finally(() => signal.throwIfAborted());
  return runs;
}

/** Runs checks one after another in a slot, which it prepares on first use. */
function attempter(bench: Workbench, slot: Slot, recipe: Recipe): (check: Check) => Promise<Attempt> {
  let failure: StepFailure | null = null;
  let built = false;

  // Each check starts from a clean checkout, except that a tree's checks share its one build.
  const attempt = async (check: Check, observed: boolean): Promise<Attempt> => {
    if (!failure && !built) {
      const prepared = await prepareCheckout(bench, slot, recipe);
      failure = prepared.ok ? await runSteps(bench, slot, "build", bench.contract.build) : prepared.failure;
      built = bench.contract.build.length > 0;
    }
    return failure ? stoppedBy(failure, slot) : runCheck(bench, slot, check, { observed });
  };

  return async (check) => {
    const observed = await attempt(check, true);
    if (check.report || failure || !blamesReporter(observed, slot)) return observed;
    const plain = await attempt(check, false);
    return blamesReporter(plain, slot) ? observed : plain;
  };
}

function stoppedBy(failure: StepFailure, slot: Slot): Attempt {
  const { stage, command, exitCode, output } = failure;
  const trouble = troubleOf(failure, {
    reported: false,
    installs: stage === "setup",
    folder: slot.privateDir,
  });
  return { stage, command, exitCode, trouble, report: { state: "none" }, unobserved: false, output };
}
