import type { CheckResult, Verdict } from "../../../src/protocol/verdict.ts";
import type { EvaluationInput } from "../../../src/verifier/evaluator/input.ts";
import { testContract } from "../../support/contract.ts";

export const checkResult = (fields: Partial<CheckResult> = {}): CheckResult => ({
  id: "test",
  command: "npm test",
  outcome: "pass",
  summary: "2 tests pass.",
  coverage: "2 tests",
  tests: { passed: 2, failed: 0, skipped: 0 },
  failures: [],
  output: "",
  log: null,
  ...fields,
});

export const passingVerdict = (fields: Partial<Verdict> = {}): Verdict => ({
  version: 1,
  outcome: "pass",
  proven: false,
  base: "a",
  commit: "b",
  contract: "c",
  criteria: [{ id: "C1", text: "Make sum add", state: "self-tested" }],
  checks: [checkResult()],
  witnesses: [{ check: "test", test: "adds", origin: "change" }],
  findings: [],
  gaps: [],
  sandboxed: true,
  timing: { totalMs: 0, commandMs: 0 },
  ...fields,
});

export const fileDiff = (path: string, added: string) =>
  `diff --git a/${path} b/${path}\n@@ -0,0 +1 @@\n+${added}\n`;

/** Its evidence is E1, the check; E2, the witness; and E3, the diff. */
export const evaluationInput = (fields: Partial<EvaluationInput> = {}): EvaluationInput => ({
  purpose: "completion",
  contract: testContract(),
  verdict: passingVerdict(),
  diff: fileDiff("sum.js", "a + b"),
  reached: [],
  todos: [{ id: "1", content: "Fix sum", status: "completed" }],
  lessons: [],
  previouslyUnmet: [],
  tools: [],
  claim: null,
  ...fields,
});
