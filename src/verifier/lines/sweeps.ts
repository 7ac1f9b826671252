// Starting Mocha or Jest is most of a mutant's time. So one process first tries many, each with the project's modules loaded
// anew (runners/hooks/node/sweep.cjs). It settles only those that a test plainly catches. The rest get their own trials.
import type { Range } from "../change/blobs.ts";
import { type Comparison, idsWith, testsOf } from "../compare/comparison.ts";
import type { Sweep } from "../runners/runner.ts";
import { paceOf } from "../running/pace.ts";
import type { TrialRunner } from "../running/trial.ts";
import type { Workbench } from "../workbench.ts";
import { overlayFor, type Source } from "./plan.ts";
import type { Result, Step, TrialStep } from "./schedule.ts";

/** Fewer would not repay the unbroken runs that a sweep needs. */
const leastMutants = 3;
/** Up to so many, one process is quicker than two. */
const usualMutants = 12;
/** Node keeps every ES module that it has loaded. */
const maxMutants = 50;
/** A sweep has the time of this many ordinary trials, which a hang or slow tests waste. Cut off, it keeps its finds. */
const trialsWorth = 4;
const leastMs = 5000;
const maxCredit = 2;

export interface Sweeps {
  /** The steps to sweep together, with the first of `due`. None if that one needs a trial of its own. */
  choose(due: Step[], freeCheckouts: number): TrialStep[];
  /** The results of those that were caught. */
  run(comparison: Comparison, steps: TrialStep[], leftMs: number): Promise<[TrialStep, Result][]>;
}

export function canSweep({ contract }: Workbench, { check, candidate: { report } }: Comparison): boolean {
  const hasHook = report.state !== "none" && ["mocha", "jest"].includes(report.runners.join());
  return hasHook && !check.report && contract.build.length === 0;
}

export function openSweeps(bench: Workbench & Range, trials: TrialRunner, sources: Source[]): Sweeps {
  const begun = new Set<string>();
  const bySuite = new Map<string, { caught: Sweep["caught"]; credit: number }>();

  function choose(due: Step[], freeCheckouts: number): TrialStep[] {
    const open = due.filter(
      (step): step is TrialStep =>
        step.kind === "trial" &&
        step.untilFailure &&
        !begun.has(step.key) &&
        new Set(step.breakage?.splices.map(({ path }) => path)).size === 1,
    );
    const [first] = open;
    if (!first || first !== due[0] || (bySuite.get(first.suite)?.credit ?? 0) < 0) return [];
    const alike = open.filter(({ suite, files }) => suite === first.suite && `${files}` === `${first.files}`);
    const parts = Math.min(freeCheckouts, Math.ceil(alike.length / usualMutants));
    const share = Math.min(Math.ceil(alike.length / parts), maxMutants);
    return share < leastMutants ? [] : alike.slice(0, share);
  }

  const run: Sweeps["run"] = async ({ check, candidate }, steps, leftMs) => {
    const suite = bySuite.get(check.id) ?? { caught: [], credit: 0 };
    bySuite.set(check.id, suite);
    const mutants = steps.flatMap(({ breakage }) =>
      overlayFor(sources, breakage).map(({ path, bytes }) => ({
        path,
        start: breakage?.splices[0]?.start ?? 0,
        base64: bytes.toString("base64"),
      })),
    );
    const { files, usualMs = paceOf(bench.repository, check)?.ms ?? 0 } = steps[0] ?? {};
    const dueMs = Math.max(leastMs, trialsWorth * usualMs);
    const ran = await trials.run({
      ...{ check, commit: bench.commit, label: "a broken line", isMutant: true, files, untilFailure: true },
      timeoutMs: Math.min(check.timeoutMs, dueMs, Math.ceil(leftMs / 3)),
      sweep: { mutants, caught: suite.caught },
    });
    const passed = idsWith("passed", candidate);
    const results = steps.flatMap((step, index): [TrialStep, Result][] => {
      const told = testsOf(ran).filter(({ name, file }) => !file && name === String(index));
      if (told.length > 0) begun.add(step.key);
      const [id, mutant] = [told.find(({ status }) => status === "failed")?.message, mutants[index]];
      if (!id || !mutant || !passed.has(id)) return [];
      suite.caught.push({ path: mutant.path, start: mutant.start, test: id });
      const failures = [
        { id, file: testsOf(candidate).find((test) => test.id === id)?.file, isTimeout: false },
      ];
      return [[step, { kind: "failed", failures, isWhole: !files, isCutShort: true, ms: 0 }]];
    });
    // A suite is swept for as long as most of its latest sweeps save a start.
    suite.credit = Math.min(suite.credit + (results.length > 1 ? 1 : -1), maxCredit);
    return results;
  };

  return { choose, run };
}
