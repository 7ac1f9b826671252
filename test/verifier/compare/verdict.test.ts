import fc from "fast-check";
import { expect, test } from "vitest";
import type { Check } from "../../../src/contract/contract.ts";
import { compareTests } from "../../../src/verifier/compare/tests.ts";
import { decide } from "../../../src/verifier/compare/verdict.ts";
import type { TestResult } from "../../../src/verifier/reports/report.ts";
import type { CheckRun } from "../../../src/verifier/running/check-run.ts";
import { testCheck, testContract } from "../../support/contract.ts";

const result = (id: string, status: TestResult["status"]): TestResult => ({
  id,
  name: id,
  status,
  file: "a.test.js",
});
const suites = fc
  .dictionary(fc.constantFrom(..."abcd"), fc.constantFrom("passed", "passed", "failed", "skipped"))
  .map((statuses) => Object.entries(statuses).map(([id, status]) => result(id, status)));
const checks = fc
  .record({
    origin: fc.constantFrom("declared", "detected"),
    expect: fc.constantFrom("pass", "no-new-failures"),
  })
  .map((fields) => testCheck(fields));
const statusOf = (tests: TestResult[], id: string) => tests.find((found) => found.id === id)?.status;
const often = { numRuns: 1000 };

function runOf(tests: TestResult[]): CheckRun {
  const exitCode = tests.some(({ status }) => status === "failed") ? 1 : 0;
  const report = { state: "whole" as const, runners: ["node:test"], tests };
  return {
    key: "",
    stage: "check",
    command: "",
    exitCode,
    trouble: null,
    report,
    unobserved: false,
    output: "",
    log: "",
  };
}

function decision(check: Check, base: CheckRun, candidate: CheckRun) {
  return decide({
    contract: testContract({ checks: [check] }),
    checks: [check],
    comparisons: [{ check, base, candidate }],
    change: { files: [{ path: "a.js", change: "modified" }], baseTree: "1", tree: "2" },
    accepted: [],
    inRun: false,
    sandboxed: true,
  });
}

test("every test that ran on either side lands in exactly one group", () => {
  fc.assert(
    fc.property(suites, suites, fc.boolean(), (base, candidate, finished) => {
      const grouped = Object.values(compareTests(base, candidate, finished)).flat();
      const ran = new Set(
        [...base, ...candidate].filter(({ status }) => status !== "skipped").map(({ id }) => id),
      );
      expect(grouped.map(({ id }) => id).sort()).toEqual([...ran].sort());
    }),
    often,
  );
});

test("a pass keeps every test that ran and adds no failure; a proof turns one green", () => {
  fc.assert(
    fc.property(checks, suites, suites, (check, base, candidate) => {
      const { outcome, proven } = decision(check, runOf(base), runOf(candidate));
      const fixed = base.some(
        ({ id, status }) => status === "failed" && statusOf(candidate, id) === "passed",
      );
      expect(proven).toBe(outcome === "pass" && fixed);
      if (outcome !== "pass") return;
      for (const { id } of base.filter(({ status }) => status !== "skipped")) {
        expect(statusOf(candidate, id)).toMatch(/passed|failed/);
      }
      for (const { id } of candidate.filter(({ status }) => status === "failed")) {
        expect([check.expect, statusOf(base, id)]).toEqual(["no-new-failures", "failed"]);
      }
    }),
    often,
  );
});

test("making every test pass and adding one always passes", () => {
  fc.assert(
    fc.property(checks, suites, (check, base) => {
      const candidate = [...base.map(({ id }) => id), "new"].map((id) => result(id, "passed"));
      expect(decision(check, runOf(base), runOf(candidate)).outcome).toBe("pass");
    }),
  );
});

test("a report that is cut short or at odds with the exit code never passes", () => {
  fc.assert(
    fc.property(checks, suites, suites, (check, base, tests) => {
      const honest = runOf(tests);
      const cut: CheckRun = {
        ...honest,
        report: { state: "broken", runners: [], tests, problem: "cut short" },
      };
      const atOdds = { ...honest, exitCode: honest.exitCode === 0 ? 1 : 0 };
      expect(decision(check, runOf(base), cut).outcome).toBe("fail");
      expect(decision(check, runOf(base), atOdds).outcome).toBe("fail");
    }),
    often,
  );
});

test("a verdict on 100,000 tests stays small", () => {
  const many = Array.from({ length: 100_000 }, (_, index) => result(`test ${index}`, "failed"));
  const candidate = many.slice(30_000).map((old, index) => (index % 2 ? old : result(old.id, "passed")));
  const verdict = decision(testCheck({ origin: "detected" }), runOf(many), runOf(candidate));
  expect(verdict.checks[0]?.tests).toEqual({ passed: 35_000, failed: 35_000, skipped: 0 });
  expect(JSON.stringify(verdict).length).toBeLessThan(20_000);
});
