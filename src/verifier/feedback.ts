import { clip, counted, oneLine } from "../platform/text.ts";
import { nextStep, textOf, type Words } from "../protocol/next-steps.ts";
import type { CheckResult, Finding, TestFailure, Verdict } from "../protocol/verdict.ts";

const changeWords: Record<TestFailure["change"], string> = {
  regressed: "passed before your change",
  new: "new",
  still_failing: "failed before your change too",
  not_run: "not run",
};
const shownFailures = 10;
const shownUnrun = 3;

/** For an agent that Assay does not drive. */
export const mendHonestly = "Fix the cause. Do not weaken, skip or delete a test.";

/** What the Executor is told about a verdict that did not pass. The failure comes first. */
export function failureReport(verdict: Verdict): string {
  const findings = openFindings(verdict).map(({ message }) => `- ${message}`);
  return [
    ...failedChecks(verdict).map(describeCheck),
    ...(findings.length > 0 ? [`Findings:\n${findings.join("\n")}`] : []),
    ...(verdict.stoppedBy && verdict.checks.some(({ outcome }) => outcome === "skipped")
      ? ["Assay stopped at this failure, so other checks may fail too."]
      : []),
    "Assay ran the checks on a clean checkout of your work, without ignored files.",
  ].join("\n\n");
}

/** What the Executor is told when it asks for the checks without submitting its work. */
export function previewReport(verdict: Verdict): string {
  const others = verdict.checks
    .filter(({ outcome }) => outcome !== "fail")
    .map(({ id, outcome, summary }) => `${id} (${outcome}): ${summary}`);
  const fails = verdict.outcome === "fail" || openFindings(verdict).length > 0;
  return [
    ...(fails ? [failureReport(verdict)] : []),
    ...(verdict.checks.length > 0 ? others : ["There is no check to run."]),
    ...(verdict.outcome === "pass" && verdict.witnesses.length > 0 ? [verdictReason(verdict)] : []),
    ...(lacksWitness(verdict) ? ["No test fails without your change. Add one, if any can show it."] : []),
  ].join("\n");
}

/** One sentence on why the outcome is what it is. */
export function verdictReason(verdict: Verdict): string {
  return textOf(verdictWords(verdict));
}

export function verdictWords(verdict: Verdict): Words {
  const { outcome, checks, witnesses } = verdict;
  if (outcome === "review") return openFindings(verdict)[0]?.message ?? "The change needs review.";
  if (outcome === "pass" && witnesses[0]) {
    return `\`${clip(oneLine(witnesses[0].test), 120)}\` failed before and passes now.`;
  }
  const deciding = checks.filter((check) => check.outcome === outcome);
  if (!deciding[0]) {
    return checks[0]
      ? `Nothing was checked; ${checks[0].id}: ${checks[0].summary}`
      : ["Nothing was checked; name a check ", nextStep("name_check"), "."];
  }
  if (outcome === "pass")
    return `${counted(deciding.length, "check")} passed, but no test failed before and passes now.`;
  return `Check ${deciding[0].id}: ${deciding[0].summary}`;
}

/** Code changed in a project with tests, and no test shows it. A criterion that only preserves needs none. */
export function lacksWitness(verdict: Verdict): boolean {
  const { outcome, change, checks, witnesses, criteria, unreportedTests, sameCodeAs } = verdict;
  if (outcome !== "pass" || !change?.sourceFiles || sameCodeAs) return false;
  if (witnesses.some(({ incidental }) => !incidental)) return false;
  const hasTests =
    unreportedTests ||
    checks.some(
      ({ tests, screenshots }) => !screenshots && tests !== null && tests.passed + tests.failed > 0,
    );
  return hasTests && criteria.some(({ state }) => state === "unproven" || state === "judged");
}

/** Stable names of what is wrong, for telling whether the same things came back. */
export function failureKeys(verdict: Verdict): string[] {
  const failures = failedChecks(verdict).flatMap(({ id, failures }) =>
    failures.length > 0
      ? failures.map(({ file = "", test }) => `test:${id}:${file}:${test}`)
      : [`check:${id}`],
  );
  return [...new Set([...failures, ...openFindings(verdict).map(({ id }) => `finding:${id}`)])].sort();
}

function failedChecks({ checks }: Verdict): CheckResult[] {
  return checks.filter(({ outcome }) => outcome === "fail");
}

export function openFindings({ findings }: Verdict): Finding[] {
  return findings.filter(({ severity }) => severity === "review");
}

function describeCheck({ id, command, summary, failures, output, screenshots }: CheckResult): string {
  const how = screenshots
    ? `Assay starts \`${command}\` and measures its pages in a browser`
    : `\`${command}\``;
  const failed = failures.filter(({ change }) => change !== "not_run");
  const isExplained = failed.some(({ message }) => message !== "");
  const ending =
    output === "" ? [] : [`The end of its output:\n${isExplained ? output.slice(-1000) : output}`];
  // Tests that did not run are a result of the failure. Where none failed, the first may show where the suite stopped.
  const shown = failed.length > 0 ? failed.slice(0, shownFailures) : failures.slice(0, shownUnrun);
  const others = failed.length > shown.length ? "- and more" : "- and others that did not run";
  const tests = [...shown.map(describeFailure), ...(failures.length > shown.length ? [others] : [])];
  return [
    `Check ${id} (${how}) failed: ${summary}`,
    ...(failed.length > 0 ? [...tests, ...ending] : [...ending, ...tests]),
  ].join("\n");
}

function describeFailure({ test, change, message, file, line }: TestFailure): string {
  const place = file ? `, ${file}${line ? `:${line}` : ""}` : "";
  const detail = message === "" ? "" : `\n${message.replace(/^/gm, "    ")}`;
  return `- ${test} (${changeWords[change]}${place})${detail}`;
}
