import { expect, test } from "vitest";
import { receipt } from "../../src/protocol/receipt.ts";
import type { CheckResult, Verdict } from "../../src/protocol/verdict.ts";

function receiptOf(check: Partial<CheckResult>, fields: Partial<Verdict> = {}) {
  const verdict: Verdict = {
    version: 1,
    outcome: "pass",
    proven: false,
    base: "a".repeat(40),
    commit: "b".repeat(40),
    contract: "",
    criteria: [],
    checks: [
      {
        id: "test",
        command: "npm test",
        outcome: "pass",
        summary: "",
        coverage: "",
        tests: null,
        failures: [],
        output: "",
        log: null,
        ...check,
      },
    ],
    witnesses: [],
    findings: [],
    gaps: [],
    sandboxed: false,
    timing: { totalMs: 0, commandMs: 0 },
    ...fields,
  };
  return receipt(verdict)
    .map(({ text }) => text)
    .join("\n");
}

test("a pass with no witness says that it is not proven", () => {
  expect(receiptOf({})).toMatch(/^Verdict: pass, not proven \(aaaaaaa\.\.bbbbbbb\)/);
});

test("a few witnesses are named with where they came from, and the rest are counted", () => {
  const witnesses = [..."abcdefg"].map((name) => ({ check: "test", test: name, origin: "change" as const }));

  expect(receiptOf({}, { witnesses })).toMatch(/"e" failed before .*came with the change\)\nand 2 more$/);
});

test("a check's output is shown only when nothing else explains it", () => {
  const output = "Segmentation fault";
  const failures = [{ test: "adds", change: "regressed" as const, message: "1 !== 5" }];

  expect(receiptOf({ outcome: "fail", output })).toContain(output);
  expect(receiptOf({ outcome: "fail", output, failures })).toMatch(
    /"adds" passed before and fails now\n1 !== 5$/,
  );
  expect(receiptOf({ outcome: "review", output })).not.toContain(output);
});
