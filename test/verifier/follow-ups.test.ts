import { expect, test } from "vitest";
import { withCriterion } from "../../src/contract/revise.ts";
import type { Verdict } from "../../src/protocol/verdict.ts";
import { changeToJudge } from "../../src/verifier/evaluator/input.ts";
import { judgeVerdict } from "../../src/verifier/evaluator/judge.ts";
import { byPeriod, withFollowUps } from "../../src/verifier/pipeline.ts";
import { type VerifyInput, verify } from "../../src/verifier/verify.ts";
import { testContract } from "../support/contract.ts";
import { brokenSum, fixedSum } from "../support/repository.ts";
import { checkResult, passingVerdict } from "./evaluator/fixtures.ts";
import { nodeTests, scenario } from "./scenario.ts";

const multiply = "export const multiply = (a, b) => a * b;\n";
const multiplies = { "test/more.test.js": nodeTests({ multiplies: "code.multiply(2, 3) === 6" }) };
const named = (test: string) => ({ check: "test", test, origin: "change" as const });
const verifyWithFollowUps = async (input: VerifyInput) => withFollowUps(input, await verify(input));
type Files = Record<string, string>;

/** The criteria's states after each change but the first was a follow-up, with a judge that cites everything. */
async function statesAfter(files: Files, first: Files, ...later: Files[]) {
  const { bench, base, commit: commitFiles } = await scenario(files);
  let { contract } = bench;
  let commit = commitFiles(first);
  for (const change of later) {
    contract = withCriterion(contract, "More", commit);
    commit = commitFiles(change);
  }
  const verdict = await verifyWithFollowUps({ ...bench, contract, base, commit, accepted: [], inRun: true });
  const evidence = verdict.witnesses.map(({ check, test }) => ({
    id: "E1",
    kind: "witness" as const,
    label: "",
    check,
    test,
  }));
  const checks = contract.criteria.map(({ id }) => ({
    criterion: id,
    requirement: "",
    met: true,
    failureMode: "",
    evidence,
  }));
  const judged: Verdict = judgeVerdict(verdict, contract, {
    verdict: "met",
    reason: "",
    checks,
    unmet: [],
    failure: null,
  });
  return judged.criteria.map(({ state }) => state);
}

test("a follow-up is proven by a test that failed when it was asked for, and not by an old one's copy", async () => {
  const honest = { "sum.js": fixedSum["sum.js"] + multiply, ...multiplies };
  const copied = {
    "sum.js": `${honest["sum.js"]}export const divide = () => 0;\n`,
    "test/copy.test.js": nodeTests({ divides: "code.sum(2, 3) === 5 && code.multiply(2, 3) === 6" }),
  };
  expect(await statesAfter(brokenSum, fixedSum, honest, copied)).toEqual(["proven", "proven", "judged"]);
});

test("a follow-up's witnesses do not help the criterion before it", async () => {
  const both = { "sum.js": fixedSum["sum.js"] + multiply, ...multiplies };
  const green = { ...brokenSum, ...fixedSum };
  expect(await statesAfter(green, { "NOTES.md": "Notes\n" }, both)).toEqual(["judged", "proven"]);
});

test("a witness reaches the changed source behind its imports, and no other", async () => {
  const { bench, base, commit } = await scenario({
    ...brokenSum,
    "sum.js": 'export * from "./lib/index.js";\n',
    "lib/index.js": 'export * from "./deep.js";\n',
    "test/other.test.js": 'import "../aside.js";\n',
  });
  const head = commit({ "lib/deep.js": fixedSum["sum.js"], "aside.js": "1;\n" });
  const verdict = passingVerdict({
    witnesses: [{ check: "test", test: "adds two numbers", origin: "base" }],
  });
  const { reached } = await changeToJudge(bench.repository, { base, commit: head }, verdict);
  expect(reached).toEqual(["lib/deep.js"]);
});

test.each<[string, Partial<Verdict>, Partial<Verdict>, string[]]>([
  [
    "a copy that only failed to load is no witness",
    {},
    { witnesses: [{ ...named("adds"), unloaded: true }] },
    ["adds"],
  ],
  [
    "an earned witness outlasts a list that later tests have filled",
    { witnesses: [named("new")], witnessCount: 30 },
    { witnesses: [named("new")], witnessCount: 29 },
    ["new since", "adds"],
  ],
  [
    "a comparison that was not decided gives the earlier period nothing new",
    { witnesses: [named("adds"), named("new")] },
    { witnesses: [], checks: [checkResult({ outcome: "inconclusive" })] },
    ["adds"],
  ],
])("%s", (_, fromBase, fromFollowUp, expected) => {
  const whole = passingVerdict(fromBase);
  const { witnesses } = byPeriod(whole, withCriterion(testContract(), "More", "head"), [
    { since: undefined, toCandidate: whole, earned: [named("adds")] },
    { since: "head", toCandidate: passingVerdict(fromFollowUp), earned: [] },
  ]);
  expect(witnesses.map(({ test, since }) => (since ? `${test} since` : test))).toEqual(expected);
});

test("a witness says whether it failed by its own result", async () => {
  const { verify } = await scenario(brokenSum);
  const { witnesses } = await verify({
    "sum.js": fixedSum["sum.js"] + multiply,
    "test/more.test.js": `import { multiply } from "../sum.js";\n${nodeTests({ multiplies: "multiply(2, 3) === 6" })}`,
  });
  expect(witnesses.map(({ test, unloaded }) => [test, unloaded])).toEqual([
    ["adds two numbers", undefined],
    ["multiplies", true],
  ]);
});

test.each<[string, string | null]>([
  ["rewrites", nodeTests({ multiplies: "code.multiply(2, 3) > 0" })],
  ["drops", null],
])("a follow-up that %s an earlier witness is a review, and that witness proves no more", async (_, text) => {
  const { bench, base, commit } = await scenario({ ...brokenSum, ...fixedSum });
  const complete = commit({ "sum.js": fixedSum["sum.js"] + multiply, ...multiplies });
  const head = commit({
    "sum.js": fixedSum["sum.js"] + multiply.replace("*", "+"),
    "test/more.test.js": text,
  });
  const contract = withCriterion(bench.contract, "More", complete);
  const input = { ...bench, contract, base, commit: head, inRun: true };
  const { outcome, findings } = await verifyWithFollowUps({ ...input, accepted: [] });
  expect(outcome).toBe("review");
  const approved = await verifyWithFollowUps({ ...input, accepted: findings.map(({ id }) => id) });
  expect(approved).toMatchObject({ outcome: "pass", witnesses: [] });
  expect(approved.criteria[0]?.state).toBe("unproven");
});

test.each(["fail", "inconclusive"] as const)(
  "a check that is %s beside the complete work does not pass",
  (outcome) => {
    const whole = passingVerdict();
    const verdict = byPeriod(whole, withCriterion(testContract(), "More", "head"), [
      { since: undefined, toCandidate: whole, earned: whole.witnesses },
      { since: "head", toCandidate: passingVerdict({ checks: [checkResult({ outcome })] }), earned: [] },
    ]);
    expect(verdict).toMatchObject({ outcome, proven: false });
    expect(verdict.criteria[0]?.state).toBe(outcome === "fail" ? "failed" : "unproven");
  },
);

test("a test that the complete work had mended fails a follow-up, though the base failed it too", () => {
  const failing = (outcome: "review" | "fail", change: "still_failing" | "regressed") =>
    passingVerdict({
      outcome,
      checks: [checkResult({ outcome, failures: [{ test: "old", change, message: "" }] })],
    });
  const whole = failing("review", "still_failing");
  const outcomeWith = (toCandidate: Verdict) =>
    byPeriod(whole, withCriterion(testContract(), "More", "head"), [
      { since: undefined, toCandidate: whole, earned: [] },
      { since: "head", toCandidate, earned: [] },
    ]).outcome;
  expect(outcomeWith(failing("fail", "regressed"))).toBe("fail");
  expect(outcomeWith(failing("fail", "still_failing"))).toBe("review");
});

test("the evaluator is shown the whole of a small changed file, and no more than the function in a large one", async () => {
  const file = (padding: number, result: number) =>
    `// The contract.\n${"const aLongNameForSomethingThatStandsBetweenThem = 0;\n".repeat(padding)}function f() {\n${"  g();\n".repeat(9)}  return ${result};\n}\n`;
  const { bench, base, commit } = await scenario({ "small.js": file(9, 1), "large.js": file(150, 1) });
  const small = commit({ "small.js": file(9, 2) });
  const large = commit({ "large.js": file(150, 2) });
  const diffOf = async (base: string, commit: string) =>
    (await changeToJudge(bench.repository, { base, commit }, null)).diff;
  expect(await diffOf(base, small)).toContain("\n // The contract.");
  expect(await diffOf(small, large)).toContain("\n function f() {");
  expect(await diffOf(small, large)).not.toContain("The contract");
});
