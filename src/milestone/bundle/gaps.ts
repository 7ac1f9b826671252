import { runsAlike } from "../../contract/checks.ts";
import type { Check } from "../../contract/contract.ts";
import { gapsOf, gapText } from "../../protocol/gaps.ts";
import { code } from "../../protocol/receipt-summary.ts";
import type { CriterionState, Gap } from "../../protocol/verdict.ts";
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
    ...finalGaps(facts),
    ...checksNotRun(facts, verified),
    ...criteriaLostInSplits(facts),
    ...unverifiedFiles(facts, verified),
    ...verified.flatMap(weakCriteria),
    ...verdictGaps(facts, verified),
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

function finalGaps({ milestone: { status, finalCheck } }: BundleFacts): string[] {
  if (!finalCheck)
    return status === "complete"
      ? ["The checks of the plan and the tasks never ran on the final commit."]
      : [];
  return finalCheck.checks
    .filter(({ outcome }) => outcome === "skipped")
    .map(({ id, summary }) => `Check ${code(id)} decided nothing on the final commit. ${summary}`);
}

/** The final check runs a split task's checks, but only a part that repeats a criterion has it judged. */
function criteriaLostInSplits({ tasks }: BundleFacts): string[] {
  const stated = new Set(
    tasks.flatMap(({ state, packet }) => (state === "split" ? [] : packet.criteria.map(({ text }) => text))),
  );
  return tasks
    .filter(({ state }) => state === "split")
    .flatMap(({ id, packet }) =>
      packet.criteria
        .filter(({ human, text }) => !human && !stated.has(text))
        .map((criterion) => `${code(id)} was split, and no part has its ${criterion.id}: ${criterion.text}`),
    );
}

function checksNotRun({ projectChecks }: BundleFacts, verified: BundleTask[]): string[] {
  return projectChecks
    .filter((check) => !verified.some((task) => ranCheck(task, check)))
    .map(({ id, run, origin }) => `No task ran the project's ${origin} check ${code(id)}: ${code(run)}`);
}

function ranCheck({ verdict, checks }: BundleTask, wanted: Check): boolean {
  return (verdict?.checks ?? []).some(({ id, command, outcome }) => {
    if (outcome === "skipped") return false;
    const declared = checks.find((check) => check.id === id);
    // A task that declares none gets the detected ones, under the project's own ids.
    if (!declared) return id === wanted.id && command === wanted.run;
    return runsAlike(declared, wanted);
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

/** A gap that several tasks share is told once. A check that a task left out is none, once the final commit passed it. */
function verdictGaps({ milestone }: BundleFacts, verified: BundleTask[]): string[] {
  const passed = milestone.finalCheck?.checks.filter(({ outcome }) => outcome === "pass") ?? [];
  const isClosed = (gap: Gap) => gap.kind === "skipped-check" && passed.some(({ id }) => id === gap.check);
  const sharing = new Map<string, Set<string>>();
  for (const { id, verdict } of verified) {
    const open = verdict ? gapsOf(verdict).filter((gap) => !isClosed(gap)) : [];
    for (const text of open.map((gap) => gapText(gap)))
      sharing.set(text, (sharing.get(text) ?? new Set<string>()).add(code(id)));
  }
  return [...sharing].map(([text, tasks]) => `${text} (${[...tasks].join(", ")})`);
}
