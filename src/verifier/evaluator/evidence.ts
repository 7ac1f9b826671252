import type { Contract } from "../../contract/contract.ts";
import { clip } from "../../platform/text.ts";
import type { CitedEvidence } from "../../protocol/evaluation.ts";
import type { CheckResult, Witness } from "../../protocol/verdict.ts";
import { quoteDiff } from "./diff.ts";
import type { ToolEvidence } from "./input.ts";
import { fitting, inline, leftOut, quote } from "./quote.ts";

/** Makes something citable, and returns the label to put in front of it. */
export type Label = (evidence: Omit<CitedEvidence, "id">) => string;

/** As wide as a label can be. */
const labelRoom = " ".repeat(10);

export function checkLines(
  results: CheckResult[],
  contract: Contract,
  maxChars: number,
  label: Label,
): string[] {
  return results.flatMap((result) => {
    const { id, command, outcome, summary, coverage, tests } = result;
    const counts = tests
      ? `${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped`
      : "exit code only";
    const head = `Check ${inline(id, 80)}, ${inline(command, 200)}: ${outcome} (${counts})`;
    const decided = outcome !== "skipped" && outcome !== "inconclusive";
    // The evaluator's reason goes to the Executor, who may learn only the names of hidden tests.
    const hidden = contract.checks.some((check) => check.id === id && check.hidden !== null);
    const failures = result.failures.map(({ test, message }) => (hidden ? test : `${test}: ${message}`));
    const details = [summary, `Covers: ${coverage}`, ...failures, hidden ? "" : result.output];
    return [
      decided ? `${label({ kind: "check", label: `Check ${id}: ${outcome}`, check: id })} ${head}` : head,
      quote(details.join("\n"), Math.max(100, maxChars / results.length)),
    ];
  });
}

const origins: Record<Witness["origin"], string> = {
  base: "was already in the project",
  owner: "came from the Owner",
  change: "came with the change",
};

export function witnessLines(witnesses: Witness[], maxChars: number, label: Label): string[] {
  const show = ({ check, test, origin }: Witness) =>
    `${inline(test, 200)} in check ${inline(check, 80)}, which ${origins[origin]}`;
  const kept = fitting(witnesses, maxChars, (witness) => labelRoom + show(witness));
  return [
    ...kept.map((witness) => {
      const { check, test } = witness;
      return `${label({ kind: "witness", label: clip(test, 200), check, test })} ${show(witness)}`;
    }),
    ...leftOut(witnesses.length - kept.length, "more test"),
  ];
}

export function diffLines(diff: string, maxChars: number, label: Label): string[] {
  if (diff.trim() === "") return ["No file changed."];
  const head = `${label({ kind: "diff", label: "The diff" })} The diff shows what files contain, not how they behave.`;
  return [head, ...quoteDiff(diff, maxChars)];
}

const isBareExitStatus = (result: string) =>
  result.length < 40 && /^[\s[(]*(exit(ed with)?( code| status)?:? -?\d+[\s\]).]*)?$/i.test(result);

/** Pinned results are kept first, then citable ones, then the newest. They are shown in the order they ran. */
export function toolLines(tools: ToolEvidence[], maxChars: number, label: Label): string[] {
  const show = ({ name, summary, result, ok }: ToolEvidence) =>
    `${inline(`${name} ${summary}`, 1000)} ${ok ? "succeeded" : "failed"}:\n${quote(result, maxChars / 5)}`;
  const contextOnly = "(context only)";
  const ranked = tools
    .toReversed()
    .toSorted((a, b) => Number(b.pinned) - Number(a.pinned) || Number(b.citable) - Number(a.citable));
  const kept = new Set(fitting(ranked, maxChars, (tool) => `${contextOnly} ${show(tool)}`));
  const lines = tools
    .filter((tool) => kept.has(tool))
    .map((tool) => {
      const citable = tool.citable && !isBareExitStatus(tool.result);
      const mark = citable
        ? label({ kind: "tool", label: clip(`${tool.name} ${tool.summary}`, 200) })
        : contextOnly;
      return `${mark} ${show(tool)}`;
    });
  return [...leftOut(tools.length - lines.length, "other call"), ...lines];
}
