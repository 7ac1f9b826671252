import { expect, test } from "vitest";
import { verdictFromVersion1 } from "../../../src/objective/store/format.ts";
import { findingSchema, verdictSchema } from "../../../src/protocol/verdict.ts";
import { allowedFindings, mayHaveLost } from "../../../src/verifier/compare/findings.ts";
import { testCheck } from "../../support/contract.ts";

function stored(...names: string[]) {
  const tests = names.map((name) => ({ id: name, name, file: "a.js", status: "passed" as const }));
  return findingSchema.parse(allowedFindings(testCheck(), tests)[0]);
}

/** As version 1 stored it, with its tests only in its detail, and then read today. */
function migrated(...names: string[]) {
  const verdict = {
    ...{ version: 1, outcome: "pass", proven: false, base: "a", commit: "b", contract: "", sandboxed: false },
    ...{ criteria: [], checks: [], witnesses: [], gaps: [], timing: { totalMs: 0, commandMs: 0 } },
    findings: [{ ...stored(...names), tests: undefined }],
  };
  return verdictSchema.parse(verdictFromVersion1(verdict)).findings[0];
}

test("a finding knows its tests by their whole names, whatever its detail says", () => {
  const found = { ...stored("sum: adds"), detail: "a.js: rounds" };
  expect(["sum: adds", "adds", "rounds"].filter((name) => mayHaveLost(found, name))).toEqual(["sum: adds"]);
});

test("a finding that was stored without its tests has them in its detail", () => {
  const found = migrated("adds");
  expect(["adds", "rounds"].filter((name) => mayHaveLost(found, name))).toEqual(["adds"]);
});

test.each([
  ["many tests", Array.from({ length: 51 }, (_, index) => `test ${index}`)],
  ["a long name", ["x".repeat(250)]],
])("a list that was cut for %s may hide any test", (_, names) => {
  expect(mayHaveLost(stored(...names), "adds")).toBe(true);
  expect(mayHaveLost(migrated(...names), "adds")).toBe(true);
});
