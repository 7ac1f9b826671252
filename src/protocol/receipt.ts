import {
  challengeSentence,
  counterWords,
  heldSentence,
  looseReason,
  placeOf,
  untriedClause,
} from "./beyond-tests.ts";
import { type Cause, causesOf, detailOf, openCauses, sideBySide } from "./causes.ts";
import { code, fitted, isSandboxNote, wrapped } from "./columns.ts";
import { gapsOf, gapText } from "./gaps.ts";
import { nextStep, type StepWords, textOf } from "./next-steps.ts";
import { grouped } from "./numbers.ts";
import type { CriterionView } from "./run.ts";
import {
  type CheckResult,
  type CounterExample,
  type Evaluation,
  type Finding,
  type Gap,
  looseCount,
  type Outcome,
  type TestFailure,
  type Verdict,
  type Witness,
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

type Judged = Verdict & { evaluation?: Evaluation | null };

interface Reader {
  /** False for a reader who can neither accept a finding nor ask for more, and so gets every gap. */
  forOwner?: boolean;
  host?: StepWords;
}

/** How much each part of a receipt may say. */
interface Room extends Reader {
  /** The length of a list that bears on the outcome. Other lists get half. */
  shown: number;
  /** Whole outputs and diffs are wanted. */
  quotes?: boolean;
}

const screenRows = 25;
const screenColumns = 100;
/** What is longer than this holds more than Assay's sentences and a short quotation. */
const longestOwn = { text: 500, sentence: 230 };
const all = Number.POSITIVE_INFINITY;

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

const originNotes: Record<Witness["origin"], string> = {
  base: "",
  owner: " (your hidden test)",
  change: " (it came with the change)",
  challenger: " (the Challenger wrote it)",
};

/** A verdict on one screen. Its lists get shorter until it fits, so a new part needs only to heed its `Room`. */
export function receipt(verdict: Judged, reader: Reader = {}): Line[] {
  let lines: Line[] = [];
  for (const shown of [8, 6, 4, 3, 2, 1]) {
    lines = layout(verdict, { forOwner: true, ...reader, shown }).map(inColumns);
    if (rowsOf(lines) <= screenRows || reader.forOwner === false) break;
  }
  return lines;
}

/** All that a verdict holds. */
export function fullReceipt(verdict: Judged, reader: Reader = {}): Line[] {
  return layout(verdict, { forOwner: true, ...reader, shown: all, quotes: true });
}

/** The outcome and what stands in the way, what to do about it, and then what else is known and unknown. */
function layout(verdict: Judged, room: Room): Line[] {
  const causes = causesOf(verdict, Math.min(few(room), room.quotes ? 10 : 2));
  const open = causes.filter(({ severity }) => severity === "review");
  const paragraphs: Line[][] = [
    [...headline(verdict), ...obstacleLines(verdict, room)],
    upheldLines(verdict, room),
    reviewLines(verdict, open, room),
    stepLines(verdict, open.slice(0, room.shown), room),
    unheldLines(verdict, room),
    [
      ...criteriaLines(verdict, room),
      ...passedLines(verdict, room),
      ...challengeLines(verdict, room),
      ...noteLines(verdict, causes, room),
      ...gapLines(verdict, room),
      ...moreLines(verdict, room),
    ],
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? [{ text: "" }, ...lines] : lines));
}

/** What the checks showed, and what they could not, to go under a heading of the caller's. */
export function evidenceLines(verdict: Verdict, { forOwner }: Reader = {}): Line[] {
  const room = { shown: all };
  const causes = causesOf(verdict);
  const open = causes.filter(({ severity }) => severity === "review");
  const rest = [
    ...upheldLines(verdict, room),
    ...heldLines(verdict),
    ...unheldLines(verdict, { shown: 10, forOwner }),
    ...challengeLines(verdict, room),
    ...reviewLines(verdict, open, room),
    ...noteLines(verdict, causes, room),
    ...gapLines(verdict, room),
  ];
  return [...resultLines(verdict.checks), ...indented([...fixedLines(verdict, 5), ...rest])];
}

export function resultLines(checks: CheckResult[]): Line[] {
  return indented(checkLines(checks, { shown: 15 }));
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

function few({ shown }: Room): number {
  return Math.ceil(shown / 2);
}

function indented(lines: Line[]): Line[] {
  return lines.map((line) => ({ ...line, depth: (line.depth ?? 0) + 1 }));
}

/** The lines of the first few items, and a count of the rest. */
function firstOf<T>(
  items: T[],
  shown: number,
  linesOf: (item: T) => Line[],
  noun: string,
  count = items.length,
) {
  const listed = items.slice(0, shown);
  const others = count - listed.length;
  const text = `and ${counted(others, `more ${noun}`)}`;
  return [...listed.flatMap(linesOf), ...(others > 0 ? [{ text, tone: "muted" as const }] : [])];
}

function inColumns(line: Line): Line {
  const columns = screenColumns - 2 * (line.depth ?? 0);
  if (!line.block) return { ...line, text: wrapped(line.text, columns) };
  const rows = line.text
    .split("\n")
    .map((row) => (isSandboxNote(row) ? wrapped(row, columns) : fitted(row.replaceAll("\t", "  "), columns)));
  return { ...line, text: rows.join("\n") };
}

function rowsOf(lines: Line[]): number {
  const rows = plainText(lines).split("\n");
  return rows.reduce((sum, row) => sum + Math.max(Math.ceil(row.length / screenColumns), 1), 0);
}

/** Sentences that may quote any amount from a repository. Quotations are cut first, and Assay's own words stay. */
function prose(text: string, { shown }: Room): string {
  const columns = 60 + 120 * shown;
  if (text.length <= columns) return text;
  const quotation = /(?<=`)[^`]+(?=`)|(?<=\()[^()]+(?=\))/;
  const shorter = text.replace(/(`+).+?\1|\([^()]+\)/g, (part) =>
    part.replace(quotation, (words) => fitted(words, Math.max(80, columns / 3))),
  );
  const isOwn =
    shorter.length <= longestOwn.text &&
    shorter.split(/[.;] /).every(({ length }) => length <= longestOwn.sentence);
  return isOwn ? shorter : fitted(shorter, columns);
}

function headline(verdict: Judged): Line[] {
  const { outcome, proven, base, commit, checks } = verdict;
  const result = outcome === "pass" ? `pass, ${proven ? "proven" : "not proven"}` : outcome;
  const checksSayIt = isObstacle(verdict) && checksWith(outcome, checks).length > 0;
  return [
    { text: `Verdict: ${result} (${base.slice(0, 7)}..${commit.slice(0, 7)})`, tone: outcomeTones[outcome] },
    ...(checksSayIt ? [] : [{ text: summaryOf(verdict), tone: "strong" as const }]),
    ...heldLines(verdict),
  ];
}

function heldLines({ lines }: Verdict): Line[] {
  const text = heldSentence(lines);
  return text ? [{ text, tone: lines?.held === lines?.changed ? "good" : "attention" }] : [];
}

/** The verdict lists the worst first. */
function unheldLines({ lines }: Verdict, room: Room): Line[] {
  if (!lines) return [];
  const count = looseCount(lines);
  const lead = `${counted(count, "line")} could break with no test noticing:`;
  const loose = firstOf(
    lines.loose,
    room.shown,
    (line) => [{ text: `${placeOf(line)}: ${prose(looseReason(line), room)}` }],
    "loose line",
    count,
  );
  const step =
    room.forOwner && !lines.isExhausted ? ` Allow ${textOf(nextStep("give_mutate_time"), room.host)}.` : "";
  return [
    ...(count > 0 ? [{ text: lead, tone: "attention" as const }, ...indented(loose)] : []),
    ...(lines.untried > 0 ? [{ text: `${untriedClause(lines)}.${step}`, tone: "muted" as const }] : []),
  ];
}

function isAbout({ kind, file, tests }: Finding, example: CounterExample): boolean {
  return kind === "counter-example" && file === example.file && tests?.names[0] === example.test;
}

/** One that is a finding too is shown among those to review. */
function upheldLines({ challenge, findings }: Verdict, room: Room): Line[] {
  const upheld = (challenge?.counterExamples ?? []).filter(
    (example) => example.upheld && !findings.some((finding) => isAbout(finding, example)),
  );
  return firstOf(upheld, few(room), (example) => counterLines(example, room), "counter-example");
}

/** What the Challenger did that holds nothing back. */
function challengeLines({ challenge }: Verdict, room: Room): Line[] {
  if (!challenge) return [];
  const dismissed = challenge.counterExamples.filter(({ upheld }) => !upheld);
  const shown = room.shown > 1 ? few(room) : 0;
  return [
    { text: challengeSentence(challenge) },
    ...indented(firstOf(dismissed, shown, (example) => counterLines(example, room), "dismissed test")),
  ];
}

function counterLines({ test, file, kind, upheld, failure, why }: CounterExample, room: Room): Line[] {
  const label = upheld ? "Counter-example" : "Dismissed";
  return [
    {
      text: `${label}: ${nameIn(room, test)} ${counterWords[kind]} (${nameIn(room, file)})`,
      tone: upheld ? "bad" : "muted",
    },
    ...indented([
      ...messageLines(failure, upheld ? room : { ...room, shown: few(room) }),
      ...(why ? [{ text: prose(`Ruling: ${why}`, room) }] : []),
    ]),
  ];
}

function isObstacle({ outcome }: Pick<CheckResult, "outcome">): boolean {
  return outcome === "fail" || outcome === "inconclusive";
}

function obstacleLines({ checks, evaluation, findings }: Judged, room: Room): Line[] {
  const reasons = [
    ...(evaluation ? [`Evaluator: ${evaluation.verdict}. ${evaluation.reason}`] : []),
    ...findings.filter(({ kind }) => kind === "below_requirement").map(({ message }) => message),
  ];
  return [
    ...checkLines([...checksWith("fail", checks), ...checksWith("inconclusive", checks)], room),
    ...reasons.map((reason) => ({ text: prose(reason, room) })),
  ];
}

/** A failure that several checks share is listed under the first, and so is a setup that failed for them all. */
function checkLines(obstacles: CheckResult[], room: Room): Line[] {
  const firstWith = (check: CheckResult) =>
    obstacles.find((other) => other === check || (check.setupFailed && other.summary === check.summary));
  const checks = obstacles.filter((check) => firstWith(check) === check);
  const alsoStopped = (check: CheckResult): Line[] => {
    const names = obstacles.filter((other) => other !== check && firstWith(other) === check).map(checkName);
    return names.length > 0 ? [{ text: `That also stopped ${names.join(", ")}.` }] : [];
  };
  const linesOf = (check: CheckResult): Line[] => {
    const { outcome, failures, tests } = check;
    const earlier = checks.slice(0, checks.indexOf(check)).flatMap((each) => each.failures);
    const own = failures.filter(
      ({ test, file }) => !earlier.some((other) => other.test === test && other.file === file),
    );
    const count = own.length > 0 ? own.length + Math.max((tests?.failed ?? 0) - failures.length, 0) : 0;
    return [
      { text: checkSentence(check, room), tone: outcomeTones[outcome] },
      ...indented([
        ...firstOf(own, room.shown, (failure) => failureLines(failure, room), "test", count),
        ...outputLines(check, room),
        ...screenshotLines(check, room),
        ...alsoStopped(check),
      ]),
    ];
  };
  return firstOf(checks, room.shown, linesOf, "check");
}

/** The names that end a summary such as "2 tests failed: …", which the list under it gives again. */
const summaryNames = /^(\d[^:`]*): `.*?`(?: and \d+ more)?(?=\.(?:\s|$))/;

function checkSentence(check: CheckResult, room: Room): string {
  const namesItself = isObstacle(check) && check.summary.startsWith(code(check.command));
  return namesItself ? prose(check.summary, room) : checkName(check) + prose(checkWords(check), room);
}

function checkWords({ outcome, summary, failures, tests }: CheckResult): string {
  const said = failures.length > 0 ? summary.replace(summaryNames, "$1") : summary;
  if (outcome === "inconclusive") return ` could not decide. ${said}`;
  if (outcome === "skipped") return ` was left out. ${said}`;
  if (outcome === "fail") return /^\d/.test(said) ? `: ${said}` : ` failed. ${said}`;
  if (!tests) return outcome === "pass" ? " passed." : " ran.";
  const failing = tests.failed > 0 ? ` and ${subject(tests.failed, "test", "fail")}` : "";
  return `: ${subject(tests.passed, "test", "pass")}${failing}.`;
}

function failureLines({ test, change, message, file, line }: TestFailure, room: Room): Line[] {
  const place = file ? ` (${nameIn(room, line ? `${file}:${line}` : file)})` : "";
  return [
    { text: `${nameIn(room, test)} ${failureWords[change]}${place}` },
    ...indented(messageLines(message, room)),
  ];
}

function nameIn({ quotes }: Room, name: string): string {
  return code(quotes ? name : fitted(name, 80));
}

function messageLines(message: string, { quotes, shown }: Room): Line[] {
  const rows = message.split("\n").filter((row) => row.trim());
  return quoted(quotes ? message.trim() : rows.slice(0, shown).join("\n"));
}

function quoted(text: string, block: Line["block"] = "text"): Line[] {
  return text.trim() ? [{ text, block, ...(block === "text" && { tone: "muted" }) }] : [];
}

function outputLines(check: CheckResult, room: Room): Line[] {
  const { outcome, summary, failures, output, screenshots, log } = check;
  const whole = log && room.forOwner ? [{ text: `Log: ${code(log)}`, tone: "muted" as const }] : [];
  // Only an app's output says why it showed no page.
  const isExplained = failures.length > 0 && !screenshots?.every(({ candidate }) => candidate === null);
  if (room.quotes)
    return [...(isExplained || outcome === "review" ? [] : quoted(output.trimEnd())), ...whole];
  if (isExplained || !isObstacle({ outcome })) return [];
  const rows = output.split("\n").filter((row) => !summary.includes(row.trim()));
  const errors = check.setupFailed ? errorRows(rows, room.shown + 1) : [];
  return quoted((errors.length > 0 ? errors : rows.slice(-room.shown - 1)).join("\n"));
}

const namesError = /\bERR[_!]|error\b|\bfatal\b|\bfailed\b|×|couldn't|could not/i;
const installerChatter = /^\W*((npm )?warn|Progress:|Downloading|Collecting|Requirement already)/i;

/** An installer's rows that name the error, then those that follow the last of them. What the sandbox refused stays. */
function errorRows(rows: string[], shown: number): string[] {
  const said = rows.filter((row) => !installerChatter.test(row) && !isSandboxNote(row));
  const last = said.findLastIndex((row) => namesError.test(row));
  if (last < 0) return [];
  const telling = new Set(said.filter((row, index) => index > last || namesError.test(row)));
  return [...[...telling].slice(0, shown), ...rows.filter(isSandboxNote)];
}

function screenshotLines({ screenshots = [] }: CheckResult, room: Room): Line[] {
  const taken = screenshots.filter(({ base, candidate }) => base ?? candidate);
  const side = (name: string, file: string | null): Line[] =>
    file ? [{ text: `${name}: ${code(file)}`, tone: "muted", depth: 1 }] : [];
  return firstOf(
    taken,
    room.quotes ? all : Math.min(room.shown - 1, 4),
    ({ page, viewport, base, candidate }) => [
      { text: `Screenshots of ${code(page)} at ${viewport}`, tone: "muted" },
      ...side("before", base),
      ...side("after", candidate),
    ],
    "screenshot pair",
  );
}

function reviewLines(verdict: Verdict, open: Cause[], room: Room): Line[] {
  const tabled = open.find(({ isTestChange }) => isTestChange);
  const linesOf = (cause: Cause): Line[] => {
    const details = room.quotes ? detailLines(cause) : [];
    const example = verdict.challenge?.counterExamples.find((each) =>
      cause.findings.some((finding) => isAbout(finding, each)),
    );
    if (example) return [...counterLines(example, room), ...indented(details)];
    const [lead, ...rest] = cause.sentences.map((text) => prose(text, room));
    return [
      { text: `To review: ${lead}`, tone: "attention" },
      ...indented([
        ...firstOf(rest, room.shown + 1, (text) => [{ text }], "finding"),
        ...(cause === tabled ? tableLines(verdict, room.shown, room) : []),
        ...details,
      ]),
    ];
  };
  return firstOf(open, room.shown, linesOf, "finding");
}

function tableLines({ rewrites }: Verdict, shown: number, { quotes }: Room): Line[] {
  if (!rewrites?.lines.length) return [];
  return [{ text: sideBySide(rewrites, shown, quotes ? all : screenColumns - 2), block: "text" }];
}

function detailLines(cause: Cause): Line[] {
  return quoted(detailOf(cause), "diff");
}

/** One step accepts all that is shown, and nothing that is not. */
function stepLines({ outcome, checks }: Verdict, shown: Cause[], { forOwner, host }: Room): Line[] {
  if (!forOwner) return [];
  const accept = textOf(nextStep("accept_finding", shown.map(({ id }) => id).join(" ")), host);
  const steps = [
    ...(checksWith("fail", checks).length > 0 ? ["Fix what fails, and verify again."] : []),
    ...(shown.length > 0
      ? [`${outcome === "review" ? "If that is intended" : "To accept what is listed for review"}, ${accept}`]
      : []),
  ];
  return steps.map((text) => ({ text, tone: "strong" }));
}

/** The headline speaks for a sole criterion. Those that fall short come first when not all fit. */
function criteriaLines({ criteria }: Verdict, room: Room): Line[] {
  if (criteria.length === 1 && criteria[0]?.state !== "human" && !room.quotes) return [];
  const rank = ({ state }: Criterion) => (state === "failed" ? 0 : state === "proven" ? 2 : 1);
  const ordered = criteria.length > room.shown ? criteria.toSorted((a, b) => rank(a) - rank(b)) : criteria;
  const lines = ordered.slice(0, room.shown).map(criterionLine);
  const others = criteria.length - lines.length;
  const proven = ordered.slice(room.shown).filter(({ state }) => state === "proven").length;
  const more = `and ${others} more ${others > 1 ? "criteria" : "criterion"}, ${proven} proven`;
  return [
    ...lines.map(({ text, tone }) => ({ text: room.quotes ? text : fitted(text, screenColumns), tone })),
    ...(others > 0 ? [{ text: more, tone: "muted" as const }] : []),
  ];
}

/** The checks and tests that are not in the way. */
function passedLines(verdict: Verdict, room: Room): Line[] {
  const { outcome, checks, witnesses } = verdict;
  const others = checks.filter((check) => !isObstacle(check));
  if (room.quotes) return [...checkLines(others, room), ...fixedLines(verdict, all)];
  const ran = others.filter((check) => check.outcome !== "skipped");
  const isCounted = outcome === "pass" && ran.filter(({ tests }) => tests).length === 1;
  const names = ran.slice(0, room.shown).map((check) => {
    const { passed = 0, failed = 0 } = check.tests ?? {};
    const count = ` (${failed > 0 ? `${grouped(passed)} of ` : ""}${counted(passed + failed, "test")})`;
    return checkName(check) + (check.tests && !isCounted ? count : "");
  });
  const more = ran.length > names.length ? ` and ${ran.length - names.length} more` : "";
  const hasFailures = ran.some((check) => check.outcome === "review" && check.failures.length > 0);
  return [
    ...(outcome !== "pass" && witnesses.length > 0 && room.shown > 1
      ? [{ text: `${fixedClause(verdict)}.` }]
      : []),
    ...(ran.length > 0 ? [{ text: `${hasFailures ? "Ran" : "Passed"}: ${names.join(", ")}${more}.` }] : []),
    ...indented(
      ran.flatMap((check) => screenshotLines(check, { shown: few(room) })).slice(0, 2 * room.shown),
    ),
  ];
}

/** A test that several checks run is one. A lint or types check counts only where no test does. */
export function fixedTests(witnesses: Witness[]): Witness[] {
  const telling = witnesses.filter(({ incidental }) => !incidental);
  const firstCheck = new Map(witnesses.toReversed().map(({ test, check }) => [test, check]));
  return (telling.length > 0 ? telling : witnesses).filter(
    ({ test, check }) => firstCheck.get(test) === check,
  );
}

/** A verdict lists only so many of them. */
function countFixed({ witnesses, witnessCount = 0, fixedCount = witnessCount }: Verdict): number {
  return witnessCount > witnesses.length ? fixedCount : fixedTests(witnesses).length;
}

function fixedLines(verdict: Verdict, shown: number): Line[] {
  const lineOf = ({ test, origin }: Witness) => [
    { text: `${code(test)} failed before and passes now${originNotes[origin]}` },
  ];
  return firstOf(fixedTests(verdict.witnesses), shown, lineOf, "test", countFixed(verdict));
}

/** What holds nothing back. Rewritten expectations come first: no run can tell that one is weaker. */
function noteLines(verdict: Verdict, causes: Cause[], room: Room): Line[] {
  const notes = causes.filter(
    ({ severity, findings }) => severity !== "review" && findings[0]?.kind !== "below_requirement",
  );
  const table = causes.some(({ isTestChange }) => isTestChange) ? [] : tableLines(verdict, few(room), room);
  const lead = "Note: The change rewrites what existing tests expect. Check that none is weaker.";
  const lineOf = ({ severity, sentences }: Cause): Line[] => [
    {
      text: prose(`${severity === "accepted" ? "Accepted" : "Note"}: ${sentences.join(" ")}`, room),
      tone: "muted",
    },
  ];
  return [
    ...(table.length > 0 ? [{ text: lead, tone: "attention" as const }, ...indented(table)] : []),
    ...firstOf(notes, room.shown > 1 ? few(room) : 0, lineOf, "note"),
  ];
}

/** The headline and the criteria already tell of these. */
const toldGaps: Gap["kind"][] = ["no-witness", "self-tested", "own-witnesses"];

function gapLines(verdict: Verdict, room: Room): Line[] {
  // Where every check has a line of its own, so has one that was left out.
  const told: Gap["kind"][] = room.shown === all ? ["skipped-check"] : toldGaps;
  const isUrgent = ({ kind }: Gap) => Number(kind === "no-checks" || kind === "no-sandbox");
  const gaps = gapsOf(verdict).filter(({ kind }) => !told.includes(kind));
  const lineOf = (gap: Gap): Line[] => [
    { text: prose(`Gap: ${gapText(gap, room.host)}`, room), tone: "muted" },
  ];
  return firstOf(
    gaps.sort((a, b) => isUrgent(b) - isUrgent(a)),
    room.forOwner ? few(room) : all,
    lineOf,
    "gap",
  );
}

function moreLines({ base, commit, findings, rewrites }: Verdict, { forOwner, host, quotes }: Room): Line[] {
  if (!forOwner) return [];
  if (!quotes) return [{ text: textOf(nextStep("show_details"), host), tone: "muted" }];
  const command = code(`git diff ${base.slice(0, 12)} ${commit.slice(0, 12)}`);
  return findings.length > 0 || rewrites ? [{ text: `The whole change: ${command}`, tone: "muted" }] : [];
}

/** A rendered check's command only starts the app. */
function checkName({ command, screenshots }: CheckResult): string {
  return `${screenshots ? "Rendering with " : ""}${code(fitted(command, 70))}`;
}

/** The verdict in one sentence. Each clause is left out unless the verdict shows it. */
export function summaryOf(verdict: Judged): string {
  const { outcome, checks, evaluation } = verdict;
  if (outcome === "pass") {
    return `${[fixedClause(verdict), passingClause(verdict), ...weakeningClause(verdict)].join("; ")}.`;
  }
  if (outcome === "review") {
    const open = openCauses(verdict);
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

function fixedClause(verdict: Verdict): string {
  const listed = fixedTests(verdict.witnesses);
  const [first] = listed;
  if (!first) return "Nothing is shown to fail before and pass now";
  const count = countFixed(verdict);
  const name = code(fitted(first.test, 80));
  const what =
    count > 1
      ? `${name} and ${grouped(count - 1)} more failed before and pass now`
      : `${name} failed before and passes now`;
  if (listed.some(({ origin }) => origin !== "change")) return what;
  return `${what} (${count > 1 ? "they" : "it"} came with the change)`;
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

function weakeningClause({ change, checks, findings, rewrites }: Verdict): string[] {
  if (rewrites?.count) return [`${counted(rewrites.count, "line")} of existing tests changed`];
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

function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}
