import { expect, test } from "vitest";
import { gapFields, verdictGaps } from "../../../src/protocol/gaps.ts";
import type { CheckResult, CitedEvidence, CriterionState } from "../../../src/protocol/verdict.ts";
import { judgeVerdict, shortfall } from "../../../src/verifier/evaluator/judge.ts";
import { testContract } from "../../support/contract.ts";
import { checkResult, passingVerdict } from "./fixtures.ts";

const witness: CitedEvidence = { id: "E2", kind: "witness", label: "adds", check: "test", test: "adds" };
const wholeCheck: CitedEvidence = { id: "E1", kind: "check", label: "test", check: "test" };

interface Case {
  checks?: string[];
  cited?: CitedEvidence;
  met?: boolean;
  implicit?: true;
  outcome?: CheckResult["outcome"];
}

function judge(
  state: CriterionState,
  { checks = ["test"], cited = witness, met = true, outcome = "pass", implicit }: Case,
) {
  const criteria = [
    { id: "C1", text: "Adds", state },
    { id: "C2", text: "Reads well", state: "human" as const },
  ];
  const results = [checkResult({ outcome }), checkResult({ id: "other" })];
  const gaps = gapFields(verdictGaps({ criteria, checks: results }, { sandboxed: false }));
  return judgeVerdict(
    passingVerdict({ criteria, checks: results, ...gaps, sandboxed: false }),
    testContract({ criteria: [{ id: "C1", text: "Adds", human: false, checks, preserves: [], implicit }] }),
    {
      verdict: met ? "met" : "continue",
      reason: "",
      checks: [{ criterion: "C1", requirement: "Adds", met, failureMode: "It subtracts", evidence: [cited] }],
      unmet: [],
      failure: null,
    },
  );
}

test.each<[string, CriterionState, Case, CriterionState]>([
  ["a cited witness from the change proves", "self-tested", {}, "proven"],
  ["a criterion that names no check can use any witness", "unproven", { checks: [] }, "proven"],
  ["another check's witness does not prove", "unproven", { checks: ["other"] }, "judged"],
  ["citing the check is not citing its witness", "self-tested", { cited: wholeCheck }, "self-tested"],
  ["met without a witness is judged", "unproven", { checks: [], cited: wholeCheck }, "judged"],
  ["an unmet entry takes a proof away", "proven", { met: false }, "unproven"],
  ["an unmet entry lifts nothing", "self-tested", { met: false }, "self-tested"],
  ["a check that did not pass lifts nothing", "unproven", { outcome: "inconclusive" }, "unproven"],
  ["a named check that was skipped does not hold", "unproven", { outcome: "skipped" }, "unproven"],
  [
    "an unnamed one may be, but holds no witness",
    "unproven",
    { outcome: "skipped", implicit: true },
    "judged",
  ],
  ["failed stays failed", "failed", {}, "failed"],
  ["a human check stays one", "human", {}, "human"],
])("%s", (_, before, situation, after) => {
  const { criteria, proven } = judge(before, situation);
  expect([criteria[0]?.state, proven]).toEqual([after, after === "proven"]);
});

test("the gap for a missing witness closes only when the criterion is proven", () => {
  const [noWitness, noSandbox] = [
    expect.stringMatching(/C1 failed before/),
    expect.stringContaining("sandbox"),
  ];
  expect(judge("unproven", { checks: [] }).gaps).toEqual([noSandbox]);
  expect(judge("unproven", { checks: [], cited: wholeCheck }).gaps).toEqual([noWitness, noSandbox]);
});

test("the shortfall names each criterion below the requirement", () => {
  const states: CriterionState[] = ["proven", "self-tested", "judged", "human"];
  const verdict = passingVerdict({
    criteria: states.map((state, n) => ({ id: `C${n + 1}`, text: "x", state })),
  });
  expect(shortfall(verdict, "proven").map((line) => line.slice(0, 2))).toEqual(["C2", "C3"]);
  expect(shortfall(verdict, "self-tested")).toEqual([expect.stringContaining("C3 (x) is judged")]);
});
