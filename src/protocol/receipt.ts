import { gapsOf, gapText } from "./gaps.ts";
import { nextStep, type StepWords, textOf } from "./next-steps.ts";
import { grouped } from "./numbers.ts";
import type { CriterionView } from "./run.ts";
import type {
  CheckResult,
  Evaluation,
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

/** A name on one line, between more backticks than it holds in a row, as in Markdown. */
export function code(name: string): string {
  const longestRun = (name.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = "`".repeat(longestRun + 1);
  const padding = longestRun > 0 ? " " : "";
  return [fence, name.replace(/\s+/g, " ").trim() || " ", fence].join(padding);
}

/** A rendered check's command only starts the app. */
function checkName({ command, screenshots }: CheckResult): string {
  return screenshots ? `Rendering with ${code(command)}` : code(command);
}

/** The verdict in one sentence. Each clause is left out unless the verdict shows it. */
export function summaryOf(verdict: Verdict & { evaluation?: Evaluation | null }): string {
  const { outcome, checks, findings, evaluation } = verdict;
  if (outcome === "pass") {
    return `${[witnessClause(verdict), passingClause(verdict), ...weakeningClause(verdict)].join("; ")}.`;
  }
  if (outcome === "review") {
    const open = findings.filter(({ severity }) => severity === "review");
    return `${subject(open.length, "finding", "need")} your decision.`;
  }
  const deciding = checksWith(outcome, checks).map(checkName);
  if (deciding.length > 0)
    return `${deciding.join(", ")} ${outcome === "fail" ? "failed" : "could not decide"}.`;
  if (evaluation?.verdict === "unavailable") return "No check failed, but the evaluator gave no answer.";
  if (evaluation && evaluation.verdict !== "met")
    return "No check failed, but the evaluator finds the work unfinished.";
  return outcome === "fail" ? "No check failed, but the work falls short." : "Nothing was checked.";
}

function witnessClause({ witnesses, witnessCount = witnesses.length }: Verdict): string {
  const [first] = witnesses;
  if (!first) return "Nothing is shown to fail before and pass now";
  const what =
    witnessCount > 1
      ? `${code(first.test)} and ${grouped(witnessCount - 1)} more failed before and pass now`
      : `${code(first.test)} failed before and passes now`;
  if (witnesses.some(({ origin }) => origin !== "change")) return what;
  return `${what} (${witnessCount > 1 ? "they" : "it"} came with the change)`;
}

function passingClause({ checks, witnesses, witnessCount = witnesses.length }: Verdict): string {
  const passing = checksWith("pass", checks);
  const [sole, ...further] = passing.filter(({ tests }) => tests !== null);
  // Two checks may run the same tests, so their counts cannot be added.
  if (!sole?.tests || further.length > 0) {
    return passing.length > 0 ? subject(passing.length, "check", "pass") : "no check was due";
  }
  const own = witnessCount - witnesses.filter(({ check }) => check !== sole.id).length;
  const { passed, failed } = sole.tests;
  const verb = sole.stillPassing === passed - own ? "still pass" : "pass";
  const clauses = [
    ...(passed > own ? [subject(passed - own, own > 0 ? "other test" : "test", verb)] : []),
    ...(failed > 0 ? [`${subject(failed, "test", "fail")} as before`] : []),
  ];
  return clauses.join(" and ") || "no other test ran";
}

function weakeningClause({ change, checks, findings }: Verdict): string[] {
  const hasTests = checksWith("pass", checks).some(({ tests }) => tests !== null);
  if (!change || !hasTests || findings.length > 0) return [];
  return [change.guardedFiles === 0 ? "no test was weakened" : "no weakened test was found"];
}

function checksWith(outcome: Outcome, checks: CheckResult[]): CheckResult[] {
  return checks.filter((check) => check.outcome === outcome);
}

/** `1 test passes`, `2 tests pass`. */
function subject(count: number, noun: string, verb: string): string {
  if (count !== 1) return `${grouped(count)} ${noun}s ${verb}`;
  return `1 ${noun} ${verb}${verb.endsWith("s") ? "es" : "s"}`;
}
