import { describe, expect, test } from "vitest";
import type { Check, Contract } from "../../../src/contract/contract.ts";
import type { Finding } from "../../../src/protocol/verdict.ts";
import type { GuardedChange } from "../../../src/verifier/change/guarded.ts";
import type { Comparison } from "../../../src/verifier/compare/comparison.ts";
import { type Decision, decide, type Evidence } from "../../../src/verifier/compare/verdict.ts";
import { lacksWitness } from "../../../src/verifier/feedback.ts";
import type { TestResult } from "../../../src/verifier/reports/report.ts";
import type { CheckRun } from "../../../src/verifier/running/check-run.ts";
import { testCheck, testContract } from "../../support/contract.ts";
import { passingVerdict } from "../evaluator/fixtures.ts";
import { runOf } from "./fixtures.ts";

const sumFile = "test/sum.test.js";
const inFile = (file: string, statuses: Record<string, TestResult["status"]>): TestResult[] =>
  Object.entries(statuses).map(([name, status]) => ({ id: `${file} › ${name}`, name, status, file }));
const sums = (adds: TestResult["status"], file = sumFile) =>
  inFile(file, { "adds two numbers": adds, "adds zero": "passed" });
const [red, green] = [runOf(sums("failed")), runOf(sums("passed"))];
const unloaded = runOf([{ id: sumFile, name: sumFile, file: sumFile, status: "failed", loadFailure: true }]);
const exited = (exitCode: number): CheckRun => ({ ...runOf([]), exitCode, report: { state: "none" } });
const guard = (path: string, change: GuardedChange["change"] = "modified"): GuardedChange => ({
  path,
  change,
  role: "test",
});
const kinds = ({ findings }: Decision) =>
  findings.filter(({ severity }) => severity === "review").map(({ kind }) => kind);
const ids = ({ findings }: Decision) => findings.map(({ id }) => id);

interface Story extends Partial<Pick<Evidence, "accepted" | "hasTestFiles" | "inspected">> {
  check?: Partial<Check>;
  terms?: Partial<Contract>;
  /** The base's tests on the new code, and the changed test files. */
  old?: [CheckRun, ...GuardedChange[]];
  allowed?: string[];
  others?: Comparison[];
}

/** The decision on a change to `sum.js`, where the base gives the same result twice. */
function ruling(base: CheckRun, candidate: CheckRun, story: Story = {}): Decision {
  const {
    old: [run, ...guarded] = [],
    allowed = [],
    others = [],
    accepted = [],
    hasTestFiles = true,
  } = story;
  const oldTests = run && { run, diff: "a diff" };
  const comparisons = [
    { check: testCheck(story.check ?? {}), base, baseAgain: base, candidate, oldTests },
    ...others,
  ];
  const checks = comparisons.map(({ check }) => check);
  const files = [{ path: "sum.js", change: "modified" } as const, ...guarded];
  return decide({
    contract: testContract({ checks, ...story.terms }),
    checks,
    comparisons,
    change: { files, guarded, allowed, baseTree: "1", tree: "2" },
    inspected: story.inspected ?? [],
    accepted,
    hasTestFiles,
    inRun: false,
    sandboxed: true,
  });
}

describe("tests compared with the base", () => {
  test("tests in a file that could not load on the base are witnesses", () => {
    expect(ruling(unloaded, green)).toMatchObject({ proven: true, findings: [] });
  });

  test.each([
    ["runs no tests", exited(0)],
    ["hides the exit code", { ...red, exitCode: 0 }],
    ["deletes every test", runOf([])],
    ["exits with 1 after green tests", { ...green, exitCode: 1 }],
  ])("a change that %s fails", (_, candidate) => {
    expect(ruling(red, candidate).outcome).toBe("fail");
  });

  test("a changed test file that no check ran is a gap", () => {
    const { gaps } = ruling(green, green, {
      old: [green, guard(sumFile), guard("test/new.test.js", "added")],
    });
    expect(gaps).toContain("No check ran a test in test/new.test.js, which the change adds or alters.");
  });

  test("a criterion that only preserves is proven without a witness", () => {
    const criteria = [{ id: "C1", text: "As before", human: false, checks: [], preserves: ["test"] }];
    const verdict = passingVerdict(ruling(green, green, { terms: { criteria } }));
    expect([verdict.proven, lacksWitness(verdict)]).toEqual([true, false]);
  });
});

describe("old tests on new code", () => {
  const weakened: Story = { old: [red, guard(sumFile)] };

  test("a red test that was rewritten is no witness", () => {
    expect(ruling(red, green, weakened)).toMatchObject({ proven: false, witnesses: [] });
  });

  test("the finding says that the test failed on the base too, and blames no new test file", () => {
    const candidate = runOf([...sums("passed"), ...inFile("test/new.test.js", { a: "passed" })]);
    const { findings } = ruling(red, candidate, {
      old: [red, guard("test/new.test.js", "added"), guard(sumFile)],
    });
    expect(findings[0]?.message).toBe(
      "Check test depends on the change to test/sum.test.js: as the base had it, the new code does not pass `adds two numbers`, which failed on the base too.",
    );
  });

  test("one id accepts all findings about changed tests, for that diff alone, and each id still its own", () => {
    const skipped = runOf(sums("skipped"));
    const inspected = (id: string): Finding[] => [
      { id, kind: "assertions-lost", severity: "review", message: "" },
    ];
    const outcome = (accepted: string[], id = "lost") =>
      ruling(red, skipped, { ...weakened, accepted, inspected: inspected(id) }).outcome;
    const { findings } = ruling(red, skipped, { ...weakened, inspected: inspected("lost") });
    const [groups, own] = [findings.map(({ group = "" }) => group), findings.map(({ id }) => id)];

    expect([outcome(groups.slice(0, 1)), outcome(own)]).toEqual(["pass", "pass"]);
    expect([outcome(groups, "lost otherwise"), outcome(own.slice(1))]).toEqual(["review", "review"]);
  });

  test("a skipped test needs review until the Owner accepts it", () => {
    const skipped = runOf(sums("skipped"));
    const decision = ruling(red, skipped, weakened);
    expect([decision.outcome, kinds(decision)]).toEqual(["review", ["test-gone", "guarded-change"]]);
    expect(ruling(red, skipped, { ...weakened, accepted: ids(decision) })).toMatchObject({
      outcome: "pass",
      proven: false,
    });
  });

  test.each([
    ["dropped", sums("passed").slice(1)],
    ["skipped beside a new one", [...sums("skipped"), ...inFile(sumFile, { other: "passed" })]],
  ])("a passing test that is %s is gone", (_, tests) => {
    expect(kinds(ruling(green, runOf(tests), { old: [green, guard(sumFile)] }))).toContain("test-gone");
  });

  test("may_change covers the tests that it names, and no others", () => {
    expect(ruling(red, green, { ...weakened, allowed: [sumFile] })).toMatchObject({
      outcome: "pass",
      witnesses: [],
    });
    expect(ruling(red, green, { ...weakened, allowed: ["test/other.test.js"] }).outcome).toBe("review");
  });

  test("a test that the base could not load may move, but not be skipped", () => {
    expect(kinds(ruling(unloaded, runOf(sums("skipped")), { old: [green, guard(sumFile)] }))).toEqual([
      "test-gone",
    ]);
    const moved = runOf(sums("passed", "test/add.test.js"));
    const old: Story["old"] = [green, guard("test/add.test.js", "added"), guard(sumFile, "deleted")];
    expect(ruling(unloaded, moved, { old })).toMatchObject({ outcome: "pass", proven: true });
  });
});

describe("a red base", () => {
  const oldFailure = inFile("test/old.test.js", { "old failure": "failed" });
  const [base, fixed] = [
    runOf([...sums("failed"), ...oldFailure]),
    runOf([...sums("passed"), ...oldFailure]),
  ];

  test("a declared check must be green", () => {
    expect(ruling(base, fixed).outcome).toBe("fail");
  });

  test("no-new-failures forgives and lists exactly the old failures", () => {
    const check = { expect: "no-new-failures" } as const;
    const decision = ruling(base, fixed, { check });
    expect(decision).toMatchObject({ outcome: "pass", proven: true });
    expect(decision.gaps.join()).toContain("old failure");
    const worse = runOf([
      ...sums("passed"),
      ...oldFailure,
      ...inFile("test/new.test.js", { fresh: "failed" }),
    ]);
    expect(ruling(base, worse, { check }).outcome).toBe("fail");
  });

  test("a detected check fails without a witness, and needs review with one", () => {
    const check = { origin: "detected" } as const;
    expect(ruling(base, base, { check }).outcome).toBe("fail");
    const decision = ruling(base, fixed, { check });
    expect(decision).toMatchObject({ outcome: "review", findings: [{ kind: "still-failing" }] });
    expect(ruling(base, fixed, { check, accepted: ids(decision) })).toMatchObject({
      outcome: "pass",
      proven: true,
    });
  });

  test("a detected lint that is red on both sides is a gap", () => {
    const check = testCheck({ id: "lint", kind: "lint", origin: "detected" });
    const lint = { check, base: exited(1), baseAgain: exited(1), candidate: exited(1) };
    const decision = ruling(exited(1), exited(0), { others: [lint] });
    expect(decision.checks.map(({ outcome }) => outcome)).toEqual(["pass", "skipped"]);
    expect(decision.gaps.join()).toContain("lint");
  });
});

test("a runner that finds no tests is no pass", () => {
  const outcome = (check: Partial<Check>) =>
    ruling(runOf([]), runOf([]), { check, hasTestFiles: false }).outcome;
  expect([outcome({}), outcome({ origin: "detected" })]).toEqual(["fail", "inconclusive"]);
});
