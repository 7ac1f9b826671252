import type { Evaluation } from "./evaluation.ts";
import { grouped } from "./numbers.ts";
import type { CheckResult, Outcome, Verdict } from "./verdict.ts";

/** A name on one line, between more backticks than it holds in a row, as in Markdown. */
export function code(name: string): string {
  const longestRun = (name.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = "`".repeat(longestRun + 1);
  const padding = longestRun > 0 ? " " : "";
  return [fence, name.replace(/\s+/g, " ").trim() || " ", fence].join(padding);
}

/** A rendered check's command only starts the app. */
export function checkName({ command, screenshots }: CheckResult): string {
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
