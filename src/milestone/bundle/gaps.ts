import { isDeepStrictEqual } from "node:util";
import type { Check } from "../../contract/contract.ts";
import { code } from "../../protocol/receipt-summary.ts";
import type { CriterionState } from "../../protocol/verdict.ts";
import type { BundleFacts, BundleTask } from "./facts.ts";

const weakStates: Partial<Record<CriterionState, string>> = {
  "self-tested": "rests on tests that came with the change",
  judged: "rests on the evaluator's judgement alone",
  unproven: "has no evidence",
};

/** What the branch's verdicts do not show, a sentence each. */
export function knownGaps(facts: BundleFacts): string[] {
  const verified = facts.tasks.filter(({ state }) => state === "verified");
  return [
    ...uncoveredCriteria(facts, verified),
    ...checksNotRun(facts, verified),
    ...unverifiedFiles(facts, verified),
    ...verified.flatMap(weakCriteria),
    ...verdictGaps(verified),
  ];
}

function uncoveredCriteria({ plan, tasks }: BundleFacts, verified: BundleTask[]): string[] {
  return (plan?.criteria ?? []).flatMap(({ id, text, human }) => {
    if (human) return [];
    const covering = tasks.filter(({ packet, state }) => state !== "split" && packet.covers.includes(id));
    const waiting = covering.filter((task) => !verified.includes(task)).map((task) => code(task.id));
    if (waiting.length > 0) return `The plan's ${id} waits for ${waiting.join(", ")}: ${text}`;
    return covering.length > 0 ? [] : `No task covers the plan's ${id}: ${text}`;
  });
}

function checksNotRun({ projectChecks }: BundleFacts, verified: BundleTask[]): string[] {
  return projectChecks
    .filter((check) => !verified.some((task) => ranCheck(task, check)))
    .map(({ id, run, origin }) => `No task ran the project's ${origin} check ${code(id)}: ${code(run)}`);
}

/** One command makes different checks in other folders, with hidden tests, or with other pages to measure. */
function ranCheck({ verdict, checks }: BundleTask, wanted: Check): boolean {
  const workOf = ({ run, cwd, hidden, render }: Check) => [run, cwd, hidden, render];
  return (verdict?.checks ?? []).some(({ id, command, outcome }) => {
    if (outcome === "skipped") return false;
    const declared = checks.find((check) => check.id === id);
    // A task that declares none gets the detected ones, under the project's own ids.
    if (!declared) return id === wanted.id && command === wanted.run;
    return isDeepStrictEqual(workOf(declared), workOf(wanted));
  });
}

/** A rejected task's work stays on the branch, and the Owner can commit to it. */
function unverifiedFiles({ files }: BundleFacts, verified: BundleTask[]): string[] {
  const covered = new Set(verified.flatMap(({ landed }) => landed ?? []).map(({ path }) => path));
  const others = files.filter(({ path }) => !covered.has(path)).map(({ path }) => code(path));
  return others.length > 0 ? [`Changed on the branch, but by no verified task: ${others.join(", ")}`] : [];
}

function weakCriteria({ id, verdict }: BundleTask): string[] {
  return (verdict?.criteria ?? []).flatMap((criterion) => {
    const weakness = weakStates[criterion.state];
    return weakness ? `${criterion.id} of ${code(id)} ${weakness}: ${criterion.text}` : [];
  });
}

/** A gap that several tasks share is told once. */
function verdictGaps(verified: BundleTask[]): string[] {
  const gaps = new Set(verified.flatMap(({ verdict }) => verdict?.gaps ?? []));
  return [...gaps].map((gap) => {
    const sharing = verified.filter(({ verdict }) => verdict?.gaps.includes(gap));
    return `${gap} (${sharing.map(({ id }) => code(id)).join(", ")})`;
  });
}
