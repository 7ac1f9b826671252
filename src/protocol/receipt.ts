import type { Evaluation } from "./evaluation.ts";
import { gapsOf, gapText } from "./gaps.ts";
import { nextStep, type StepWords, textOf } from "./next-steps.ts";
import { checkName, code, summaryOf } from "./receipt-summary.ts";
import type { CriterionView } from "./run.ts";
import type {
  CheckResult,
  Finding,
  Outcome,
  ScreenshotPair,
  TestFailure,
  Verdict,
  Witness,
} from "./verdict.ts";

export type Tone = "good" | "bad" | "attention" | "muted" | "strong";

/** Text and how to show it. The text may come from anywhere, so whoever shows it makes it safe. */
export interface Line {
  text: string;
  tone?: Tone;
  /** Levels of indentation, which hold for every row of the text. */
  depth?: number;
  /** The text is quoted material, whose rows and spaces matter. */
  block?: "text" | "diff";
}

type Criterion = Pick<CriterionView, "id" | "text" | "state">;

const witnessesShown = 5;
const screenshotsShown = 4;
const outputRowsShown = 15;

const outcomeTones: Record<Outcome | "skipped", Tone> = {
  pass: "good",
  fail: "bad",
  review: "attention",
  inconclusive: "attention",
  skipped: "muted",
};

const criterionTones: Record<Criterion["state"], Tone> = {
  proven: "good",
  "self-tested": "attention",
  judged: "attention",
  unproven: "attention",
  human: "attention",
  stale: "muted",
  failed: "bad",
};

export const failureWords: Record<TestFailure["change"], string> = {
  regressed: "passed before and fails now",
  new: "is new and fails",
  still_failing: "still fails",
  not_run: "did not run",
};

const witnessNotes: Record<Witness["origin"], string> = {
  base: "",
  owner: " (the Owner's test)",
  change: " (it came with the change)",
};

/** A whole verdict: the outcome and why, the evidence, what is left to decide, and what stays unknown. */
export function receipt(
  verdict: Verdict & { evaluation?: Evaluation | null },
  { forOwner = true, host }: { forOwner?: boolean; host?: StepWords } = {},
): Line[] {
  const { outcome, proven, base, commit, witnesses, evaluation } = verdict;
  const result = outcome === "pass" ? `pass, ${proven ? "proven" : "not proven"}` : outcome;
  const summaryNamesAll = outcome === "pass" && witnesses.length === 1;
  return [
    { text: `Verdict: ${result} (${base.slice(0, 7)}..${commit.slice(0, 7)})`, tone: outcomeTones[outcome] },
    { text: summaryOf(verdict), tone: "strong" },
    ...verdict.criteria.map(criterionLine),
    ...resultLines(verdict.checks, summaryNamesAll ? [] : witnesses),
    ...(evaluation ? [{ text: `Evaluator: ${evaluation.verdict}. ${evaluation.reason}`, depth: 1 }] : []),
    ...verdict.findings.flatMap((finding) => [
      findingLine(finding),
      ...decisionLines(finding, forOwner, host),
    ]),
    ...gapLines(verdict, host),
  ];
}

/** Lines for a reader that shows no colours. */
export function plainText(lines: Line[]): string {
  return lines.map(({ text, depth = 0 }) => text.replace(/^(?=.)/gm, "  ".repeat(depth))).join("\n");
}

/** A criterion may be a whole bug report, which its first line names. */
export function criterionLine({ id, state, text }: Criterion): Line {
  return {
    text: `${id} ${state}: ${text.trim().replace(/\s*\n.*/s, " …")}`,
    tone: criterionTones[state],
    depth: 1,
  };
}

/** What the checks showed, and what they could not. */
export function evidenceLines(verdict: Verdict): Line[] {
  return [
    ...resultLines(verdict.checks, verdict.witnesses),
    ...verdict.findings.map(findingLine),
    ...gapLines(verdict),
  ];
}

export function resultLines(checks: CheckResult[], witnesses: Witness[]): Line[] {
  return checks.flatMap((check) => [
    ...checkLines(check),
    ...witnessLines(witnesses.filter((witness) => witness.check === check.id)),
    ...screenshotLines(check.screenshots ?? []),
  ]);
}

function screenshotLines(pairs: ScreenshotPair[]): Line[] {
  const taken = pairs.filter(({ base, candidate }) => base ?? candidate);
  const side = (name: string, file: string | null): Line[] =>
    file ? [{ text: `${name}: ${code(file)}`, tone: "muted", depth: 3 }] : [];
  const lines = taken
    .slice(0, screenshotsShown)
    .flatMap(({ page, viewport, base, candidate }): Line[] => [
      { text: `Screenshots of ${code(page)} at ${viewport}`, tone: "muted", depth: 2 },
      ...side("before", base),
      ...side("after", candidate),
    ]);
  const more = taken.length - screenshotsShown;
  return more > 0 ? [...lines, { text: `and ${more} more in that folder`, tone: "muted", depth: 2 }] : lines;
}

function checkLines(check: CheckResult): Line[] {
  const { outcome, summary, failures, output, screenshots } = check;
  const heading: Line = {
    text: `${checkName(check)}: ${outcome}. ${summary}`,
    tone: outcomeTones[outcome],
    depth: 1,
  };
  const lines = [heading, ...failures.flatMap(failureLines)];
  // Only an app's output says why it showed no page.
  const showedNothing = screenshots?.every(({ candidate }) => candidate === null);
  if (failures.length > 0 && !showedNothing) return lines;
  // A check under review ran well enough: its findings say more than its output.
  if (outcome === "review") return lines;
  const ending = output.trimEnd().split("\n").slice(-outputRowsShown).join("\n");
  return ending ? [...lines, { text: ending, tone: "muted", depth: 2, block: "text" }] : lines;
}

function failureLines({ test, change, message, file, line }: TestFailure): Line[] {
  const place = file ? ` (${code(line ? `${file}:${line}` : file)})` : "";
  const heading: Line = { text: `${code(test)} ${failureWords[change]}${place}`, depth: 2 };
  return message.trim()
    ? [heading, { text: message.trim(), tone: "muted", depth: 3, block: "text" }]
    : [heading];
}

function witnessLines(witnesses: Witness[]): Line[] {
  const texts = witnesses
    .slice(0, witnessesShown)
    .map(({ test, origin }) => `${code(test)} failed before and passes now${witnessNotes[origin]}`);
  if (witnesses.length > witnessesShown) texts.push("and more");
  return texts.map((text) => ({ text, depth: 2 }));
}

function findingLine({ id, severity, message }: Finding): Line {
  if (severity === "review")
    return { text: `To review (${code(id)}): ${message}`, tone: "attention", depth: 1 };
  return { text: `${severity === "accepted" ? "Accepted" : "Note"}: ${message}`, tone: "muted", depth: 1 };
}

function decisionLines({ id, severity, detail }: Finding, forOwner: boolean, host?: StepWords): Line[] {
  if (severity !== "review") return [];
  const advice = forOwner
    ? [{ text: `If that is intended, ${textOf(nextStep("accept_finding", id), host)}`, depth: 2 }]
    : [];
  return detail?.trim() ? [{ text: detail.trimEnd(), depth: 2, block: "diff" }, ...advice] : advice;
}

function gapLines(verdict: Verdict, host?: StepWords): Line[] {
  return gapsOf(verdict).map((gap) => ({ text: `Gap: ${gapText(gap, host)}`, tone: "muted", depth: 1 }));
}
