import { needsRemedy, needsText } from "./grants.ts";
import { nextStep, type StepWords, textOf } from "./next-steps.ts";
import { grouped } from "./numbers.ts";
import type { CriterionState, Gap, Verdict } from "./verdict.ts";

export function gapText(gap: Gap, host?: StepWords): string {
  switch (gap.kind) {
    case "exit-code-only":
      return `Check ${gap.check} counts by its exit code alone, so a test that no longer runs would go unseen.`;
    case "base-unfinished":
      return `Check ${gap.check} did not run to its end on the base, so the comparison is incomplete.`;
    case "red-base": {
      const red = `Check ${gap.check} fails on the base too`;
      if (gap.needs.length === 0)
        return `${red}, and nothing points to Assay's environment. If it passes for you, give it what it lacks with \`copy\`, \`env\`, \`reach\` or \`read\`.`;
      return `${red}, ${gap.isCertain ? "in part" : "perhaps"} because it runs without ${needsText(gap.needs)}. ${needsRemedy(gap.needs)}`;
    }
    case "own-witnesses":
      return `Check ${gap.check} has tests that came with the change: its author chose what they test.`;
    case "forgiven":
      return `Check ${gap.check} still fails ${gap.tests}, forgiven because the base did too.`;
    case "unloaded":
      return `Check ${gap.check} cannot load ${gap.tests}, as on the base, so no test there ran.`;
    case "idle-tests":
      return `Check ${gap.check} has new tests that are skipped or todo, and show nothing: ${gap.tests}.`;
    case "skipped-check":
      return `Check ${gap.check} was left out. ${gap.summary}`;
    case "replaced-check":
      return `Check ${gap.check} (\`${gap.command}\`) was not run: a check that was named for this work took its place.`;
    case "late-checks": {
      const commands = gap.commands.map((command) => `\`${command}\``);
      return `The base has no checks, so these were detected on the change: ${commands.join(", ")}.`;
    }
    case "no-witness":
      return `No test in a passing check shows that ${gap.criterion} failed before and holds now.`;
    case "self-tested":
      return `${gap.criterion} rests on the change's own tests, and no evaluator has found them to the point.`;
    case "idle-checks":
      return `${gap.criterion} also names ${gap.checks.join(", ")}, in which nothing failed before and passes now.`;
    case "unrun-tests": {
      const more = gap.others > 0 ? ` and ${gap.others} more` : "";
      const verb = gap.isCertain ? "ran" : "is known to have run";
      return `No check ${verb} a test in ${gap.paths.join(", ")}${more}, which the change adds or alters.`;
    }
    case "unseen-interface": {
      const more =
        gap.others > 0 ? ` and ${grouped(gap.others)} more UI file${gap.others > 1 ? "s" : ""}` : "";
      return `${gap.path}${more} changed, and no rendered check looked at a page.`;
    }
    case "dirty-submodule":
      return `The submodule ${gap.path} has uncommitted work, which no check saw. Commit it there first.`;
    case "no-checks":
      return `No check was declared or detected, so nothing was run. Name one ${textOf(nextStep("name_check"), host)}.`;
    case "no-sandbox":
      return "The checks ran without a sandbox.";
    case "unrun-change":
      return "No test runs any of the changed lines, so the tests that came with the change prove nothing.";
    case "unrun-follow-up":
      return "No test runs any line that changed since you asked for more, so the tests that came with that work prove nothing.";
    case "note":
      return gap.text;
  }
}

export function noteGap(text: string): Gap {
  return { kind: "note", text };
}

/** The two fields of a verdict that hold its gaps, which change only together. */
export function gapFields(typedGaps: Gap[]): Pick<Verdict, "gaps" | "typedGaps"> {
  return { gaps: typedGaps.map((gap) => gapText(gap)), typedGaps };
}

export function gapsOf({ gaps, typedGaps }: Verdict): Gap[] {
  return typedGaps ?? gaps.map(noteGap);
}

/** What the verdict as a whole leaves unknown. */
export function verdictGaps(
  { checks, criteria }: Pick<Verdict, "checks" | "criteria">,
  { sandboxed }: { sandboxed: boolean },
): Gap[] {
  const gaps = checks
    .filter(({ outcome }) => outcome === "skipped")
    .map(({ id, summary }): Gap => ({ kind: "skipped-check", check: id, summary }));
  if (checks.length === 0) gaps.push({ kind: "no-checks" });
  gaps.push(...criterionGaps(criteria));
  if (!sandboxed && checks.length > 0) gaps.push({ kind: "no-sandbox" });
  return gaps;
}

export function criterionGaps(criteria: Verdict["criteria"]): Gap[] {
  const inState = (wanted: CriterionState, kind: "no-witness" | "self-tested") =>
    criteria.filter(({ state }) => state === wanted).map(({ id }) => ({ kind, criterion: id }));
  return [...inState("unproven", "no-witness"), ...inState("self-tested", "self-tested")];
}
