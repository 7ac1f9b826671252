// Which tests may hold a line, and what one run of them says.
import { stripVTControlCharacters } from "node:util";
import type { CheckResult } from "../../protocol/verdict.ts";
import {
  type Comparison,
  failuresOf,
  filesOf,
  idsWith,
  isExitCodeOnly,
  isGreen,
  isWhole,
  ranToEnd,
  testsOf,
  wholeCheck,
} from "../compare/comparison.ts";
import { judgesStyle } from "../compare/guards.ts";
import type { CheckRun } from "../running/check-run.ts";
import type { Result } from "./schedule.ts";

/** Not lint, pages or hidden tests: which lines those hold would tell the Executor what they ask for. */
export function canHoldLines(comparison: Comparison, results: CheckResult[]): boolean {
  const { check, candidate } = comparison;
  if (check.hidden !== null || check.render || judgesStyle(comparison)) return false;
  if (!results.some(({ id, outcome }) => id === check.id && outcome === "pass")) return false;
  return isExitCodeOnly(candidate) ? isGreen(candidate) : idsWith("passed", candidate).size > 0;
}

/** The tests that failed in any run on the candidate, or failed on the base and then passed there. */
export function unsteadyTests({ base, baseAgain, candidate, again }: Comparison): string[] {
  const onCandidate = [candidate, again ?? null].flatMap((run) => [...idsWith("failed", run)]);
  const passedOnBase = idsWith("passed", base);
  const onBase = [...idsWith("failed", baseAgain ?? null)].filter((id) => passedOnBase.has(id));
  return [...new Set([...onCandidate, ...onBase])];
}

const listedFailures = 50;
const timeout = /\btime(d)?[ -]?out\b/i;

/** How compilers, loaders, linters and coverage thresholds speak. An exit code beside these words is no test's. */
const otherThanTests =
  /^\S+:\d+(:\d+)?:? (fatal )?error\b|\berror( TS\d+|\[E\d+\])|\b(syntax|parse|compil\w+) ?(error|failed|failure)|could not compile|undefined reference|\b(Indentation|Import|ModuleNotFound|Load)Error\b|ERR_MODULE_NOT_FOUND|does not provide an export|Cannot find module|\[build failed\]|\d+ problems? \(\d+ errors?|Code style issues|would (be )?reformat|\bSC\d{4}\b|coverage\b.*\b(threshold|not met|not reached|less than)/im;

/** `files` are those that were asked for. A check with no report is one test. */
export function resultOf(
  run: CheckRun,
  { check, candidate }: Comparison,
  files: string[] | undefined,
): Omit<Result, "ms"> {
  const { scope } = run.report;
  const facts = { failures: [], isWhole: !scope?.files, isCutShort: false };
  if (run.stage !== "check") return { ...facts, kind: "silent" };
  if (isExitCodeOnly(candidate)) {
    if (run.trouble === "timed_out") return { ...facts, kind: "hung" };
    if (isGreen(run)) return { ...facts, kind: "passed" };
    if (!ranToEnd(run) || otherThanTests.test(stripVTControlCharacters(run.output)))
      return { ...facts, kind: "silent" };
    return { ...facts, kind: "failed", failures: [{ id: wholeCheck(check).id, isTimeout: false }] };
  }

  const [passed, failedAnyway] = [idsWith("passed", candidate), idsWith("failed", candidate)];
  const failed = failuresOf(run).filter(({ id }) => !failedAnyway.has(id));
  const failures = failed
    .filter(({ id, loadFailure }) => !loadFailure && passed.has(id))
    .slice(0, listedFailures)
    .map(({ id, file, message = "" }) => ({ id, file, isTimeout: timeout.test(message) }));
  if (failures.length > 0 && (run.trouble === null || run.trouble === "timed_out"))
    return { ...facts, kind: "failed", failures, isCutShort: Boolean(scope?.untilFailure) || !isWhole(run) };
  if (run.trouble === "timed_out") return { ...facts, kind: "hung" };

  const ran = filesOf(testsOf(run));
  const due = testsOf(candidate).filter(({ status }) => status === "passed");
  const lacksFile = [...filesOf(due)].some(
    (file) => !ran.has(file) && (facts.isWhole || files?.includes(file)),
  );
  return { ...facts, kind: isWhole(run) && failed.length === 0 && !lacksFile ? "passed" : "silent" };
}
