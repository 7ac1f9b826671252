import { expect, test } from "vitest";
import { findingSchema } from "../../../src/protocol/verdict.ts";
import { allowedFindings, mayHaveLost } from "../../../src/verifier/compare/findings.ts";
import { testCheck } from "../../support/contract.ts";

function stored(...names: string[]) {
  const tests = names.map((name) => ({ id: name, name, file: "a.js", status: "passed" as const }));
  return findingSchema.parse(allowedFindings(testCheck(), tests)[0]);
}

test("a finding knows its tests by their whole names, whatever its detail says", () => {
  const found = { ...stored("sum: adds"), detail: "a.js: rounds" };
  expect(["sum: adds", "adds", "rounds"].filter((name) => mayHaveLost(found, name))).toEqual(["sum: adds"]);
});

test("a finding that was stored without its tests has them in its detail", () => {
  const found = { ...stored("adds"), tests: undefined };
  expect(["adds", "rounds"].filter((name) => mayHaveLost(found, name))).toEqual(["adds"]);
});

test.each([
  ["many tests", Array.from({ length: 51 }, (_, index) => `test ${index}`)],
  ["a long name", ["x".repeat(250)]],
])("a list that was cut for %s may hide any test", (_, names) => {
  expect(mayHaveLost(stored(...names), "adds")).toBe(true);
  expect(mayHaveLost({ ...stored(...names), tests: undefined }, "adds")).toBe(true);
});
