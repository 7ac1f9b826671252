import { failureWords, summaryOf } from "../../protocol/receipt.ts";
import type { CheckResult, TestFailure, Verdict } from "../../protocol/verdict.ts";

/** One row of the Testing view. */
export interface TestNode {
  id: string;
  /** All of the row's words: a screen reader is given a description in place of the label, not after it. */
  label: string;
  /** Null for a row that takes its children's. */
  state: "passed" | "failed" | "errored" | "skipped" | null;
  message: string;
  check?: CheckResult;
  failure?: TestFailure;
  children: TestNode[];
}

/** The view has no state for "undecided", and any but `errored` would let a passing child turn it green. */
const states = {
  pass: "passed",
  fail: "failed",
  review: "errored",
  inconclusive: "errored",
  skipped: "skipped",
} as const;

/** A verdict, its checks, and under each the tests that it names: failures and witnesses. */
export function testTree(id: string, label: string, verdict: Verdict): TestNode {
  const { outcome, proven, checks } = verdict;
  const checksShowIt = outcome === "pass" || checks.some((check) => check.outcome === outcome);
  return {
    id,
    label: `${label}: ${outcome === "pass" ? `pass, ${proven ? "proven" : "not proven"}` : outcome}`,
    state: checksShowIt ? null : states[outcome],
    message: summaryOf(verdict),
    children: checks.map((check) => checkNode(check, verdict)),
  };
}

function checkNode(check: CheckResult, { witnesses }: Verdict): TestNode {
  const failures = check.failures.map((failure) => ({
    label: `${failure.test} ${failureWords[failure.change]}`,
    state: "failed" as const,
    message: failure.message || `It ${failureWords[failure.change]}.`,
    failure,
  }));
  const proofs = witnesses
    .filter((witness) => witness.check === check.id)
    .map(({ test }) => ({ label: `${test} is a witness`, state: "passed" as const, message: "" }));
  // The view counts every row that has a state as a test.
  const testsShowIt =
    check.outcome === "pass" ? proofs.length > 0 : check.outcome === "fail" && failures.length > 0;
  return {
    id: `check:${check.id}`,
    label: `${check.id}: ${check.summary}`,
    state: testsShowIt ? null : states[check.outcome],
    message: check.summary,
    check,
    // Two tests can have one name.
    children: [...failures, ...proofs].map((test, index) => ({
      ...test,
      id: `test:${index}:${test.label}`,
      check,
      children: [],
    })),
  };
}
