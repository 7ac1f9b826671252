import { isDeepStrictEqual } from "node:util";
import { type Check, type Contract, type Criterion, lateChecks } from "../../contract/contract.ts";
import { clip } from "../../platform/text.ts";
import { criterionGaps, gapsOf, gapText } from "../../protocol/gaps.ts";
import type { Gap, Verdict, Witness } from "../../protocol/verdict.ts";
import { isInterfacePath, isTestPath, nameOf } from "../change/paths.ts";
import { type Change, type Comparison, namesFile, ranToEnd, testsOf } from "./comparison.ts";
import { named } from "./findings.ts";
import { judgesStyle } from "./guards.ts";
import type { Ruling } from "./outcome.ts";

const listedFiles = 10;

/** What a check that ran leaves unknown. */
export function checkGaps({ check, base, candidate }: Comparison, { outcome, forgiven = [] }: Ruling): Gap[] {
  if (outcome === "skipped" || outcome === "inconclusive" || candidate.stage !== "check") return [];
  const gaps: Gap[] = [];
  if (check.kind === "test" && candidate.report.state === "none" && testsOf(base).length === 0) {
    gaps.push({ kind: "exit-code-only", check: check.id });
  }
  if (base && (!ranToEnd(base) || base.report.state === "broken")) {
    gaps.push({ kind: "base-unfinished", check: check.id });
  }
  // A suite whose hook fails is a load failure too, in a file whose other tests may have run.
  const loaded = new Set(testsOf(candidate).flatMap(({ file, loadFailure }) => (loadFailure ? [] : file)));
  const unloaded = forgiven.filter(({ file, loadFailure }) => loadFailure && !loaded.has(file));
  const failing = forgiven.filter((test) => !unloaded.includes(test));
  if (failing.length > 0) gaps.push({ kind: "forgiven", check: check.id, tests: named(failing, 20) });
  const files = unloaded.map((test) => ({ ...test, name: test.file ?? test.name }));
  if (files.length > 0) gaps.push({ kind: "unloaded", check: check.id, tests: named(files, 20) });
  const known = new Set(testsOf(base).map(({ id }) => id));
  const idle = testsOf(candidate).filter(({ id, status }) => status === "skipped" && !known.has(id));
  if (idle.length > 0) gaps.push({ kind: "idle-tests", check: check.id, tests: named(idle) });
  return gaps;
}

/** Whether Assay's environment may be why the check is red. An inconclusive one says so itself. */
export function redBaseGaps({ check, shortage }: Comparison, { outcome }: Ruling): Gap[] {
  if (!shortage || outcome === "inconclusive") return [];
  const { needs, explains } = shortage;
  // What decides nothing is worth a further line only with a suspect.
  if (needs.length === 0 && outcome !== "fail" && outcome !== "review") return [];
  return [{ kind: "red-base", check: check.id, needs, isCertain: explains !== "none" }];
}

/** One witness carries a criterion, so the other checks that it names may show nothing of it. */
export function idleCheckGaps(criteria: Criterion[], witnesses: Witness[]): Gap[] {
  return criteria.flatMap(({ id, checks, implicit }) => {
    const idle = checks.filter((named) => !witnesses.some(({ check }) => check === named));
    if (implicit || idle.length === 0 || idle.length === checks.length) return [];
    return { kind: "idle-checks", criterion: id, checks: idle };
  });
}

export function witnessGaps(witnesses: Witness[]): Gap[] {
  const checks = witnesses.filter(({ origin }) => origin === "change").map(({ check }) => check);
  return [...new Set(checks)].map((check) => ({ kind: "own-witnesses", check }));
}

/** Test files that the change adds or alters, and of which no test ran. */
export function unrunTestGaps({ files }: Change, comparisons: Comparison[]): Gap[] {
  const suites = comparisons.filter((each) => ranToEnd(each.candidate) && !judgesStyle(each));
  const ran = suites
    .flatMap(({ candidate }) => testsOf(candidate))
    .filter(({ status }) => status !== "skipped");
  const reported = new Set(ran.map(({ file }) => file));
  const unplaced = ran.filter(({ file }) => file === undefined);
  const silent = suites.filter(({ candidate }) => candidate.report.state === "none");
  const wasRun = (path: string) => {
    const stem = nameOf(path).replace(/\.\w+$/, "");
    return (
      reported.has(path) ||
      unplaced.some(({ id }) => id.includes(stem)) ||
      silent.some(({ check }) => namesFile(check, path))
    );
  };
  const unrun = files.filter(({ path, change }) => change !== "deleted" && isTestPath(path) && !wasRun(path));
  if (unrun.length === 0) return [];
  const isCertain = silent.length === 0 && unplaced.length === 0;
  const paths = unrun.slice(0, listedFiles).map(({ path }) => clip(path, 200));
  return [{ kind: "unrun-tests", paths, others: unrun.length - paths.length, isCertain }];
}

/** The change alters what people see, and no check looked at it. */
export function interfaceGaps({ files }: Change, comparisons: Comparison[]): Gap[] {
  const [first, ...others] = files.map(({ path }) => path).filter(isInterfacePath);
  if (!first || comparisons.some(({ check }) => check.render)) return [];
  return [{ kind: "unseen-interface", path: clip(first, 200), others: others.length }];
}

/** Where the checks that ran are not the base's own. */
export function choiceGaps(contract: Contract, checks: Check[]): Gap[] {
  const gaps = (contract.replaced ?? []).map(
    ({ id, run }): Gap => ({ kind: "replaced-check", check: id, command: clip(run, 200) }),
  );
  const late = lateChecks(contract, checks).filter(({ extra }) => !extra);
  if (late.length > 0) gaps.push({ kind: "late-checks", commands: late.map(({ run }) => run) });
  return gaps;
}

/** The verdict's gaps, had its criteria been these. Only a criterion's open or close once the checks are decided. */
export function gapsWith(verdict: Verdict, criteria: Verdict["criteria"]): Gap[] {
  const [before, after] = [criterionGaps(verdict.criteria), criterionGaps(criteria)];
  const isIn = (gaps: Gap[], gap: Gap) => gaps.some((other) => isDeepStrictEqual(other, gap));
  return [
    ...gapsOf(verdict).filter((gap) => isIn(after, gap) || !isIn(before, gap)),
    ...after.filter((gap) => !isIn(before, gap)),
  ];
}

/** Without the gaps that say only that the evaluator has yet to judge, or to tie a witness to a criterion. */
export function gapsBeyondJudgement(verdict: Verdict): string[] {
  return gapsOf(verdict)
    .filter(({ kind }) => kind !== "self-tested" && (kind !== "no-witness" || verdict.witnesses.length === 0))
    .map((gap) => gapText(gap));
}
