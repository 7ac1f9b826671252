import {
  type Check,
  type Contract,
  contractHash,
  namedChecks,
  type Render,
  tiedCriteria,
} from "../../contract/contract.ts";
import type { LeftOut } from "../../contract/left-out.ts";
import { clip, clipMiddle, counted } from "../../platform/text.ts";
import { gapFields, noteGap, verdictGaps } from "../../protocol/gaps.ts";
import { fixedTests } from "../../protocol/receipt.ts";
import type {
  CheckResult,
  Finding,
  Gap,
  Outcome,
  ScreenshotPair,
  TestFailure,
  Verdict,
  Witness,
} from "../../protocol/verdict.ts";
import { isSourcePath } from "../change/paths.ts";
import { viewsOf } from "../render/measurements.ts";
import type { TestResult } from "../reports/report.ts";
import type { CheckRun } from "../running/check-run.ts";
import {
  type Change,
  type Comparison,
  compareRuns,
  idsWith,
  isGreen,
  settleFlaky,
  type TestChanges,
  testsOf,
} from "./comparison.ts";
import {
  allowedFindings,
  changeFindings,
  disarmedFindings,
  flakyFindings,
  goneFindings,
  guardedFindings,
  isOpen,
  laterStepFindings,
  unloadedFindings,
  unpackagedFindings,
  unreadBaseFindings,
  withAccepted,
  withGroups,
} from "./findings.ts";
import {
  checkGaps,
  choiceGaps,
  gapsWith,
  idleCheckGaps,
  interfaceGaps,
  redBaseGaps,
  unrunTestGaps,
  witnessGaps,
} from "./gaps.ts";
import { guardEffect, hidesOldFailure, judgesStyle, lacksOldTests } from "./guards.ts";
import {
  type Circumstances,
  hindranceOf,
  nothingPassed,
  type Ruling,
  ruleOn,
  stoppedBeforeTests,
  unlessDeprived,
  unlessUnbuilt,
  whyNothingRan,
} from "./outcome.ts";
import { criterionState, isProven, sharedChecks, sharersOf, witnessesOf } from "./proof.ts";

const listedWitnesses = 20;
const worstFirst: Outcome[] = ["fail", "inconclusive", "review"];

export interface Evidence {
  contract: Contract;
  /** The contract's checks or, when it has none, those detected on the candidate. */
  checks: Check[];
  /** One for each check that was due. */
  comparisons: Comparison[];
  change: Change;
  leftOut?: Pick<LeftOut, "gaps" | "untested">;
  /** What was read off the diff. */
  inspected: Finding[];
  /** The check whose failure ended the trials. */
  stoppedBy?: string;
  accepted: string[];
  /** The candidate holds files that are named like tests. */
  hasTestFiles: boolean;
  inRun: boolean;
  sandboxed: boolean;
}

export type Decision = Omit<
  Verdict,
  "version" | "base" | "commit" | "lines" | "challenge" | "unreportedTests" | "sandboxed" | "timing"
>;

/** Everything in a verdict that follows from the runs. */
export function decide(evidence: Evidence): Decision {
  const { contract, comparisons, change, inspected, accepted, hasTestFiles, inRun, sandboxed } = evidence;
  const groups = comparisons.flatMap((comparison) => witnessesOf(comparison, change));
  const named = new Set(namedChecks(contract));
  const styleChecks = comparisons.filter(judgesStyle).map(({ check }) => check.id);
  const isIncidental = ({ check }: Witness) => styleChecks.includes(check) && !named.has(check);
  const all = groups.flatMap(listed);
  const telling = all.filter((witness) => !isIncidental(witness));
  const witnesses = [
    ...telling,
    ...all.filter(isIncidental).map((witness) => ({ ...witness, incidental: true })),
  ];
  const changed = new Set(change.files.map(({ path }) => path));
  const circumstances = { witnessed: telling.length > 0, accepted, named, changed, hasTestFiles };
  const ruled = comparisons.map((comparison) => weighCheck(comparison, change, circumstances));

  const checks = evidence.checks.map(
    (check) =>
      ruled.find(({ result }) => result.id === check.id)?.result ??
      notRunResult(check, named.has(check.id), evidence.stoppedBy),
  );
  const findings = withGroups([
    ...ruled.flatMap(({ findings }) => findings),
    ...withAccepted([...changeFindings(contract, change), ...inspected], accepted),
  ]);
  const meant = findings.filter((found) => isOpen(found) && found.group && accepted.includes(found.group));
  if (meant.length > 0) return decide({ ...evidence, accepted: [...accepted, ...meant.map(({ id }) => id)] });
  const bent = ruled.filter(({ isBent }) => isBent).map(({ result }) => result.id);
  const tied = tiedCriteria(contract, evidence.checks);
  const criteria = tied.map((criterion) => {
    const fitting = witnesses.filter(({ check }) => !criterion.implicit || !styleChecks.includes(check));
    return {
      id: criterion.id,
      text: criterion.text,
      state: criterionState(criterion, checks, fitting, {
        bent,
        needed: Math.min(sharersOf(criterion, tied), listedWitnesses),
        shared: sharedChecks(criterion, tied),
      }),
    };
  });

  const outcomes = new Set(checks.map(({ outcome }) => outcome));
  if (findings.some(isOpen)) outcomes.add("review");
  // Checks that the Owner's own `when` left out are no reason to doubt.
  const noneDue = checks.length > 0 && ruled.length === 0;
  if (!inRun && !noneDue && checks.every(({ outcome }) => outcome === "skipped"))
    outcomes.add("inconclusive");
  if (!inRun && evidence.leftOut?.untested) outcomes.add("inconclusive");
  const outcome = worstOf([...outcomes]);
  // Where no check could start, it goes without saying that other tests did not run either.
  const noneStarted = ruled.length > 0 && comparisons.every(({ candidate }) => candidate.stage !== "check");
  const gaps = [
    ...(noneStarted ? [] : (evidence.leftOut?.gaps ?? [])).map(noteGap),
    ...ruled.flatMap(({ gaps }) => gaps),
    ...witnessGaps(witnesses),
    ...idleCheckGaps(tied, witnesses),
    ...(noneStarted ? [] : unrunTestGaps(change, comparisons)),
    ...(inRun ? interfaceGaps(change, comparisons) : []),
    ...choiceGaps(contract, evidence.checks),
    ...verdictGaps({ checks, criteria }, { sandboxed }),
  ];

  return {
    outcome,
    proven: isProven(outcome, criteria),
    contract: contractHash(contract),
    criteria,
    checks,
    witnesses,
    witnessCount: groups.flat().length,
    fixedCount: fixedTests(groups.flat().map((each) => ({ ...each, incidental: isIncidental(each) }))).length,
    change: sizeOf(change),
    findings,
    ...gapFields(gaps),
  };
}

/**
 * For work none of whose lines any test runs: whatever made its own tests pass, it was not what the code does.
 * `periods` are the `since` of the criteria that this work was for.
 */
export function withoutOwnWitnesses(
  verdict: Verdict,
  { contract, comparisons, change }: Pick<Evidence, "contract" | "comparisons" | "change">,
  periods: (string | undefined)[],
): Verdict {
  const witnesses = verdict.witnesses.filter(
    ({ origin, since }) => origin !== "change" || !periods.includes(since),
  );
  if (witnesses.length === verdict.witnesses.length) return verdict;
  const affected = contract.criteria.filter(({ since }) => periods.includes(since)).map(({ id }) => id);
  const criteria = verdict.criteria.map((shown) =>
    shown.state === "self-tested" && affected.includes(shown.id)
      ? { ...shown, state: "unproven" as const }
      : shown,
  );
  const unlisted = comparisons
    .flatMap((comparison) => witnessesOf(comparison, change)[0]?.slice(listedWitnesses) ?? [])
    .filter(({ check }) => witnesses.some((witness) => witness.check === check));
  const gaps = gapsWith(verdict, criteria).filter(({ kind }) => kind !== "own-witnesses");
  const isPart = !periods.includes(undefined);
  return {
    ...verdict,
    criteria,
    proven: isProven(verdict.outcome, criteria),
    witnesses,
    witnessCount: witnesses.length + unlisted.length,
    fixedCount: fixedTests([...witnesses, ...unlisted]).length,
    ...gapFields([{ kind: isPart ? "unrun-follow-up" : "unrun-change" }, ...witnessGaps(witnesses), ...gaps]),
  };
}

export function worstOf(outcomes: CheckResult["outcome"][]): Outcome {
  return worstFirst.find((worst) => outcomes.includes(worst)) ?? "pass";
}

function listed(witnesses: Witness[]): Witness[] {
  return witnesses
    .slice(0, listedWitnesses)
    .map((witness) => ({ ...witness, test: clip(witness.test, 300) }));
}

function sizeOf({ files, guarded }: Change): Verdict["change"] {
  const sourceFiles = files.filter(({ path }) => isSourcePath(path)).length;
  return { files: files.length, sourceFiles, guardedFiles: guarded.length };
}

/** All that the runs of one check come to. */
function weighCheck(
  runs: Comparison,
  change: Change,
  circumstances: Circumstances,
): { result: CheckResult; findings: Finding[]; gaps: Gap[]; isBent: boolean } {
  const { check } = runs;
  const { candidate, flaky } = settleFlaky(runs);
  const comparison = { ...runs, candidate: check.hidden === null ? candidate : silenced(candidate) };
  const tests = compareRuns(comparison.base, comparison.candidate);
  const own = unlessExcused(
    comparison,
    tests,
    unlessDeprived(comparison, ruleOn(comparison, tests, circumstances)),
  );
  const hindrance = own.outcome === "pass" || own.outcome === "review" ? hindranceOf(runs, change) : null;
  const doubts = withAccepted(
    [
      ...disarmedFindings(runs, change),
      ...(hindrance || lacksOldTests(runs, change) || whyNothingRan(runs)
        ? []
        : guardFindings(runs, tests, change)),
      ...unreadBaseFindings(runs, change),
      ...unpackagedFindings(runs, change),
      ...(own.forgiven || own.outcome === "review"
        ? [...laterStepFindings(runs), ...unloadedFindings(runs, change)]
        : []),
      ...flakyFindings(check, flaky, change),
    ],
    circumstances.accepted,
  );
  const held = hindrance ?? heldBack(own, doubts);
  // Whatever was accepted or forgiven, a suite passes only if one of its tests does.
  const isHollow = candidate.report.state !== "none" && idsWith("passed", candidate).size === 0;
  const ruling =
    held.outcome === "pass" && isHollow
      ? nothingPassed(comparison)
      : unlessUnbuilt(runs, held, circumstances);
  return {
    result: checkResult(comparison, tests, ruling),
    findings: [...doubts, ...(own.findings ?? [])],
    gaps: [...redBaseGaps(comparison, ruling), ...checkGaps(comparison, ruling)],
    isBent: hidesOldFailure(runs),
  };
}

const lacksService = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|connection refused|could not connect|no such host/i;

/** Nobody chose an extra check, so it decides nothing where it cannot run, or was red and has got no worse. */
function unlessExcused({ check, base, candidate }: Comparison, tests: TestChanges, ruling: Ruling): Ruling {
  if (!check.extra || ruling.outcome === "pass" || ruling.outcome === "skipped") return ruling;
  const leftOut = (why: string): Ruling => ({ outcome: "skipped", summary: why + ruling.summary });
  const neverRan = !base && (candidate.stage === "setup" || candidate.trouble === "tool_missing");
  if (ruling.outcome === "inconclusive" || neverRan) return leftOut("");

  const { regressed, notRun, newlyFailing, stillPassing } = tests;
  const passed = idsWith("passed", base);
  const hasLostTest =
    [...regressed, ...notRun].some(({ id }) => passed.has(id)) ||
    (passed.size > 0 && (stillPassing.length === 0 || newlyFailing.some(({ loadFailure }) => loadFailure)));
  if (hasLostTest) return ruling;
  if (base && !isGreen(base)) return leftOut("It did not pass on the base either. ");
  const needsService =
    newlyFailing.length > 0 && newlyFailing.every(({ message = "" }) => lacksService.test(message));
  return needsService ? leftOut("Its new tests need a service that does not answer. ") : ruling;
}

function guardFindings(comparison: Comparison, tests: TestChanges, change: Change): Finding[] {
  const { dependent, gone, allowed } = guardEffect(comparison, tests, change);
  return [
    ...goneFindings(comparison, gone, change),
    ...guardedFindings(comparison, dependent, change),
    ...allowedFindings(comparison.check, allowed),
  ];
}

function heldBack(ruling: Ruling, doubts: Finding[]): Ruling {
  if (!doubts.some(isOpen) || ruling.outcome !== "pass") return ruling;
  return {
    ...ruling,
    outcome: "review",
    summary: `${ruling.summary} A finding needs review first.`,
  };
}

/** A hidden check's run without any text that could quote its files. */
function silenced(run: CheckRun): CheckRun {
  if (run.stage !== "check") return run;
  const { report } = run;
  const problem = "it was cut short or cannot be read";
  if (report.state === "none") return { ...run, output: "" };
  const tests = report.tests.map((test) => ({ ...test, message: undefined }));
  return { ...run, output: "", report: { ...report, tests, ...(report.state === "broken" && { problem }) } };
}

const listedFailures = 30;

function checkResult(
  comparison: Comparison,
  changes: TestChanges,
  { outcome, summary, needs }: Ruling,
): CheckResult {
  const { check, candidate } = comparison;
  const count = (status: TestResult["status"]) =>
    testsOf(candidate).filter((test) => test.status === status).length;
  // It goes without saying that nothing was measured on a page that did not load, or run after an earlier step failed.
  const shown = check.render || stoppedBeforeTests(comparison) ? { ...changes, notRun: [] } : changes;
  const reported = candidate.report.state !== "none";
  return {
    id: check.id,
    command: check.run,
    outcome,
    summary,
    coverage: [check.covers, coverage(comparison), ...furtherRuns(comparison)].filter(Boolean).join("; "),
    tests: reported ? { passed: count("passed"), failed: count("failed"), skipped: count("skipped") } : null,
    stillPassing: changes.stillPassing.length,
    failures: check.hidden === null ? failures(shown) : failures(shown).map(nameOnly),
    output: outcome === "pass" ? "" : candidate.output,
    log: check.hidden === null ? candidate.log : null,
    ...(needs && { needs }),
    ...(candidate.stage === "setup" && { setupFailed: true }),
    ...(check.render && { screenshots: screenshots(check.render, comparison) }),
  };
}

function screenshots(render: Render, { base, candidate }: Comparison): ScreenshotPair[] {
  return viewsOf(render).map(({ page, viewport }) => {
    const fileOf = (run: CheckRun | null) =>
      run?.screenshots?.find((each) => each.page === page && each.viewport === viewport)?.file ?? null;
    return { page, viewport, base: fileOf(base), candidate: fileOf(candidate) };
  });
}

/** For a check whose `when` matches no changed file, which excuses none that a criterion names, or that comes after a failure. */
function notRunResult({ id, run, when }: Check, isNamed: boolean, stoppedBy?: string): CheckResult {
  const nothing = { id, command: run, coverage: "not run", tests: null, failures: [], output: "", log: null };
  if (stoppedBy) return { ...nothing, outcome: "skipped", summary: `It waits until ${stoppedBy} passes.` };
  const outcome = isNamed ? "inconclusive" : "skipped";
  const summary = isNamed
    ? "A criterion names it, and it did not run."
    : `No changed file matches ${when.join(", ")}.`;
  return { ...nothing, outcome, summary };
}

function coverage({ check, base, candidate }: Comparison): string {
  const { stage, report, unobserved } = candidate;
  if (stage !== "check") return `not run: ${stage} failed`;
  if (check.render && report.state === "none") return "no page was measured";
  if (unobserved) return "exit code only: Assay's reporter broke the command, so it ran without";
  if (report.state === "none") return "exit code only: the command gave no report of its tests";
  const read = `${counted(report.tests.length, "test")} read from ${report.runners.join(", ")}`;
  return testsOf(base).length > 0
    ? `${read}, each compared with the base`
    : `${read}; the base reported none`;
}

function furtherRuns({ check, oldTests, newTests }: Comparison): string[] {
  return [
    ...(check.render ? renderScope(check.render) : []),
    ...(check.hidden === null ? [] : ["with the hidden tests"]),
    ...(oldTests && !oldTests.known
      ? ["also run with the tests and their settings as they were before"]
      : []),
    ...(newTests ? ["the change's tests also run on the base"] : []),
  ];
}

function renderScope({ pages, viewports, skip, ignore }: Render): string[] {
  return [
    `${clip(pages.join(", "), 300)} at ${viewports.join(", ")}, as loaded, with nothing clicked or typed`,
    ...(skip.length > 0 ? [`not measured: ${skip.join(", ")}`] : []),
    ...(ignore.length > 0 ? [`ignored: ${clip(ignore.join(", "), 300)}`] : []),
  ];
}

function nameOnly({ test, change }: TestFailure): TestFailure {
  return { test, change, message: "" };
}

function failures({ regressed, newlyFailing, stillFailing, notRun }: TestChanges): TestFailure[] {
  const listed = (tests: TestResult[], change: TestFailure["change"]) =>
    tests.slice(0, listedFailures).map(({ name, message = "", file, line }) => ({
      test: clip(name, 300),
      change,
      message: change === "not_run" ? "" : clipMiddle(message, 800),
      file,
      line,
    }));
  return [
    ...listed(regressed, "regressed"),
    ...listed(newlyFailing, "new"),
    ...listed(stillFailing, "still_failing"),
    ...listed(notRun, "not_run"),
  ].slice(0, listedFailures);
}
