import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Check, Contract } from "../../../src/contract/contract.ts";
import type { CriterionState, Evaluation, Outcome, Verdict } from "../../../src/protocol/verdict.ts";
import { type Comparison, isGreen, testsOf } from "../../../src/verifier/compare/comparison.ts";
import { decide } from "../../../src/verifier/compare/verdict.ts";
import { judgeVerdict } from "../../../src/verifier/evaluator/judge.ts";
import type { CheckRun } from "../../../src/verifier/running/check-run.ts";
import { testCheck, testContract } from "../../support/contract.ts";
import { passingVerdict } from "../evaluator/fixtures.ts";
import { result, runOf } from "./fixtures.ts";

const suite = testCheck();
const build = testCheck({ id: "build", kind: "build", origin: "detected" });
const exited = (exitCode: number): CheckRun => ({ ...runOf([]), exitCode, report: { state: "none" } });
const steady = (check: Check, base: CheckRun, candidate: CheckRun): Comparison => ({
  check,
  base,
  baseAgain: base,
  candidate,
});
const fixes = steady(suite, runOf([result("a", "failed")]), runOf([result("a", "passed")]));

/** Null for a plain objective, which names no check. */
type Naming = { checks: string[]; preserves: string[] } | null;

function contractOf(checks: Check[], naming: Naming): Contract {
  const plain = testContract({ checks });
  return naming ? { ...plain, criteria: [{ id: "C1", text: "It adds", human: false, ...naming }] } : plain;
}

function verdictOf(
  contract: Contract,
  comparisons: Comparison[],
  changesTests = false,
  accepted: string[] = [],
): Verdict {
  const guarded = changesTests ? [{ path: "a.test.js", change: "modified", role: "test" } as const] : [];
  const files = [{ path: "a.js", change: "modified" } as const, ...guarded];
  const change = { files, guarded, allowed: [], baseTree: "1", tree: "2" };
  const given = { inspected: [], accepted, hasTestFiles: true, inRun: true, sandboxed: true };
  return passingVerdict(decide({ contract, checks: contract.checks, comparisons, change, ...given }));
}

/** The evaluator at its most willing: it finds the criterion met, and cites every witness. */
function judged(verdict: Verdict, contract: Contract): Verdict {
  const evidence = verdict.witnesses.map(({ check, test }) => ({
    id: "E1",
    kind: "witness" as const,
    label: test,
    check,
    test,
  }));
  const checks = [{ criterion: "C1", requirement: "It adds", met: true, evidence }];
  const evaluation: Evaluation = { verdict: "met", reason: "", checks, unmet: [] };
  return judgeVerdict(verdict, contract, evaluation);
}

describe("a check that a criterion names", () => {
  const both = contractOf([suite, build], { checks: ["test", "build"], preserves: [] });
  const plain = contractOf([suite, build], null);

  test("fails when it is red on both sides, where a plain objective leaves it out", () => {
    const comparisons = [fixes, steady(build, exited(1), exited(1))];
    expect(verdictOf(both, comparisons)).toMatchObject({ outcome: "fail", criteria: [{ state: "failed" }] });
    expect(verdictOf(plain, comparisons)).toMatchObject({ outcome: "pass", proven: true });
  });

  test("is forgiven no failure", () => {
    const check = testCheck({ expect: "no-new-failures" });
    const run = runOf([result("a", "passed"), result("b", "failed")]);
    const contract = contractOf([check], { checks: [], preserves: ["test"] });
    expect(verdictOf(contract, [steady(check, run, run)]).criteria).toMatchObject([{ state: "failed" }]);
  });

  test("proves nothing when it was not due, whatever the evaluator cites", () => {
    expect(judged(verdictOf(both, [fixes]), both).criteria).toMatchObject([{ state: "unproven" }]);
  });

  test("preserves nothing by a red test that the Owner let it change", () => {
    const contract = contractOf([suite], { checks: [], preserves: ["test"] });
    const comparison = { ...fixes, oldTests: { run: runOf([result("a", "failed")]), diff: "a diff" } };
    const accepted = verdictOf(contract, [comparison], true).findings.map(({ id }) => id);
    expect(verdictOf(contract, [comparison], true, accepted)).toMatchObject({
      outcome: "pass",
      proven: false,
    });
  });

  test("proves, of several criteria, only those for which the evaluator cites it", () => {
    const criteria = ["C1", "C2"].map((id) => ({
      id,
      text: id,
      human: false,
      checks: ["test"],
      preserves: [],
    }));
    const contract = testContract({ criteria });
    const states = (verdict: Verdict) => verdict.criteria.map(({ state }) => state);
    expect(states(verdictOf(contract, [fixes]))).toEqual(["unproven", "unproven"]);
    expect(states(judged(verdictOf(contract, [fixes]), contract))).toEqual(["proven", "unproven"]);
    const two = (status: "failed" | "passed") => runOf([result("a", status), result("b", status)]);
    expect(verdictOf(contract, [steady(suite, two("failed"), two("passed"))]).proven).toBe(false);
    expect(states(verdictOf(contract, [steady(suite, exited(1), exited(0))]))).toEqual([
      "unproven",
      "unproven",
    ]);
  });

  test("proves a criterion that was reworded after work began only when the evaluator cites it", () => {
    const contract = {
      ...both,
      criteria: both.criteria.map((each) => ({ ...each, reworded: true as const })),
    };
    const verdict = verdictOf(contract, [fixes, steady(build, exited(0), exited(0))]);
    expect([verdict.proven, judged(verdict, contract).proven]).toEqual([false, true]);
  });

  test("is a gap when only another holds a witness", () => {
    const { gaps } = verdictOf(both, [fixes, steady(build, exited(0), exited(0))]);
    expect(gaps).toContain("C1 also names build, in which nothing failed before and passes now.");
  });

  test("may be a build that goes green, which proves no other criterion unless it is cited", () => {
    const comparisons = [
      steady(suite, fixes.candidate, fixes.candidate),
      steady(build, exited(1), exited(0)),
    ];
    expect(verdictOf(both, comparisons).proven).toBe(true);
    const verdict = verdictOf(plain, comparisons);
    expect(verdict).toMatchObject({ proven: false, witnesses: [{ check: "build", incidental: true }] });
    expect(judged(verdict, plain).proven).toBe(true);
  });
});

describe("forgiven failures", () => {
  const check = testCheck({ expect: "no-new-failures" });
  const contract = contractOf([check], null);
  const other = { ...result("b", "passed"), file: "b.test.js" };
  const red = runOf([result("a", "failed"), other]);
  const unloaded = runOf([{ ...result("file", "failed"), loadFailure: true }, other]);

  test("do not excuse the command's later steps", () => {
    const verdict = verdictOf(contract, [{ ...steady(check, red, red), laterSteps: ["tsc"] }]);
    expect(verdict).toMatchObject({ outcome: "review", findings: [{ kind: "step-unseen" }] });
  });

  const traceback = (line: string, error: string) => `Traceback:\n  ${line}\nE   ${error}`;
  test.each([
    ["Cannot find module 'pg'", "Cannot find module 'pg'", "Unexpected token", "review"],
    [
      traceback("a", "ImportError: pg"),
      traceback("a", "ImportError: pg"),
      traceback("a", "SyntaxError: x"),
      "review",
    ],
    [
      traceback("a", "ImportError: pg"),
      traceback("a", "ImportError: pg"),
      traceback("b", "ImportError: pg"),
      "pass",
    ],
    ["a.go:3: undefined: X", "a.go:3: undefined: X", "a.go:14: undefined: X", "pass"],
    ["No /tmp/abc", "No /tmp/def", "No /tmp/ghi", "pass"],
  ])("with the load errors %j and %j on the base and %j now give %s", (first, second, now, outcome) => {
    const failing = (message: string) =>
      runOf([{ ...result("file", "failed"), loadFailure: true, message }, other]);
    const comparison = { check, base: failing(first), baseAgain: failing(second), candidate: failing(now) };
    expect(verdictOf(contract, [comparison]).outcome).toBe(outcome);
  });

  test("make no pass where no test passes", () => {
    const run = runOf([result("a", "failed")]);
    expect(verdictOf(contract, [steady(check, run, run)]).outcome).toBe("inconclusive");
  });

  test("take in a test whose file the base could not load, unless the change touched the file", () => {
    const comparison = { ...steady(check, unloaded, red), oldTests: { run: red, diff: "" } };
    expect(verdictOf(contract, [comparison]).outcome).toBe("pass");
    expect(verdictOf(contract, [comparison], true).outcome).toBe("fail");
  });

  test("leave a gap for a file that does not load, as does a new test that is skipped", () => {
    const candidate = runOf([...testsOf(unloaded), { ...result("later", "skipped"), file: "b.test.js" }]);
    const { gaps } = verdictOf(contract, [steady(check, unloaded, candidate)]);
    expect(gaps.join()).toMatch(/cannot load `a.test.js`.*skipped or todo.*`later`/);
    expect(gaps.join()).not.toContain("still fails");
  });

  test("name a suite whose hook fails, and do not say that its file cannot load", () => {
    const run = runOf([{ ...result("suite", "failed"), loadFailure: true }, result("a", "passed")]);
    const gaps = verdictOf(contract, [steady(check, run, run)]).gaps.join();
    expect(gaps).toContain("still fails `suite`");
    expect(gaps).not.toContain("cannot load");
  });
});

describe("knowing less never improves an outcome or a criterion's state", () => {
  const outcomeRank: Record<Outcome, number> = { fail: 0, inconclusive: 0, review: 1, pass: 2 };
  const stateRank: Record<CriterionState, number> = {
    failed: 0,
    unproven: 0,
    human: 0,
    judged: 1,
    "self-tested": 2,
    proven: 3,
  };

  const status = fc.constantFrom("passed", "passed", "passed", "failed", "skipped");
  const reported = fc.tuple(status, status).map(([a, b]) => runOf([result("a", a), result("b", b)]));
  const silent = fc.constantFrom(0, 0, 1).map(exited);
  /** A second run mostly ends as the first did. */
  const twice = (runs: fc.Arbitrary<CheckRun>) =>
    fc.tuple(runs, fc.option(runs, { freq: 2 })).map(([first, second]) => [first, second ?? first] as const);
  const comparisonsOf = (check: fc.Arbitrary<Check>, runs: fc.Arbitrary<CheckRun>, changesTests: boolean) =>
    fc.tuple(check, twice(runs), twice(runs), runs, twice(runs)).map(
      ([check, [base, baseAgain], [candidate, again], run, newTests]): Comparison => ({
        ...{ check, base, baseAgain, candidate, again },
        ...(changesTests && { oldTests: { run, diff: "a diff" }, newTests: [...newTests] }),
      }),
    );
  const suites = fc
    .record({
      origin: fc.constantFrom("declared", "detected"),
      expect: fc.constantFrom("pass", "no-new-failures"),
    })
    .map(testCheck);
  const ids = fc.subarray(["test", "build"]);
  const worlds = fc
    .tuple(fc.boolean(), fc.constantFrom(reported, reported, silent))
    .chain(([changesTests, runs]) =>
      fc.record({
        changesTests: fc.constant(changesTests),
        naming: fc.option(fc.record({ checks: ids, preserves: ids }), { freq: 2 }),
        tested: comparisonsOf(suites, runs, changesTests),
        built: comparisonsOf(fc.constant(build), silent, false),
      }),
    );

  type Loss = (run: CheckRun) => CheckRun;
  const cut: Loss = (run) =>
    run.report.state === "none"
      ? run
      : { ...run, report: { state: "broken", runners: [], tests: testsOf(run).slice(0, 1), problem: "cut" } };
  const unheard = { state: "none", unheard: "node:test" } as const;
  const lost: Loss = (run) => (run.report.state === "none" ? run : { ...run, report: unheard });
  const stopped: Loss = () => ({ ...exited(1), stage: "setup", trouble: "network" });
  const skipped: Loss = (run) => runOf(testsOf(run).map(({ id }) => result(id, "skipped")));

  const losses: Record<string, (known: Comparison) => Partial<Comparison>> = {
    "a red that was not repeated": () => ({ baseAgain: undefined }),
    "no second run of the change": () => ({ again: undefined }),
    "no run of the old tests": () => ({ oldTests: undefined }),
    "one run of the new tests": ({ newTests }) => ({ newTests: newTests?.slice(0, 1) }),
    "a base that did not run": ({ base }) => ({ base: base && stopped(base) }),
    "a suite that skips every test, on both sides": ({ candidate }) => {
      const run = skipped(candidate);
      return { base: run, baseAgain: run, candidate: run, again: run };
    },
  };
  for (const [how, lose] of Object.entries({ "cut short": cut, lost, stopped })) {
    losses[`the change's run ${how}`] = ({ candidate }) => ({ candidate: lose(candidate) });
    losses[`the change's second run ${how}`] = ({ again }) => ({ again: again && lose(again) });
    // A red base whose report breaks off has crashed. That is a fact about its code, which a change may mend.
    losses[`a green base's run ${how}`] = ({ base }) => ({ base: base && isGreen(base) ? lose(base) : base });
    losses[`the base's second run ${how}`] = ({ baseAgain }) => ({ baseAgain: baseAgain && lose(baseAgain) });
    losses[`the old tests' run ${how}`] = ({ oldTests }) => ({
      oldTests: oldTests && { ...oldTests, run: lose(oldTests.run) },
    });
    losses[`the new tests' runs ${how}`] = ({ newTests }) => ({ newTests: newTests?.map(lose) });
  }

  function expectNoBetter(less: Verdict, known: Verdict, contract: Contract) {
    const rank = ({ criteria }: Verdict) => stateRank[criteria[0]?.state ?? "human"];
    expect(outcomeRank[less.outcome]).toBeLessThanOrEqual(outcomeRank[known.outcome]);
    expect(rank(less)).toBeLessThanOrEqual(rank(known));
    expect(rank(judged(less, contract))).toBeLessThanOrEqual(rank(judged(known, contract)));
  }
  const seeded = { seed: 1, numRuns: 500 };

  test.each(Object.entries(losses))("%s", (_, lose) => {
    fc.assert(
      fc.property(worlds, ({ changesTests, naming, tested, built }) => {
        const contract = contractOf([tested.check, build], naming);
        const less = verdictOf(contract, [{ ...tested, ...lose(tested) }, built], changesTests);
        expectNoBetter(less, verdictOf(contract, [tested, built], changesTests), contract);
      }),
      seeded,
    );
  });

  test("a base that failed only once gives no witness, and excuses no failure", () => {
    fc.assert(
      fc.property(worlds, ({ naming, tested: { check, base, candidate }, built }) => {
        const { outcome, witnesses } = verdictOf(contractOf([check, build], naming), [
          { check, base, candidate },
          { ...built, baseAgain: undefined },
        ]);
        expect(witnesses).toEqual([]);
        if (outcome === "pass") expect([candidate, built.candidate].map(isGreen)).toEqual([true, true]);
      }),
      seeded,
    );
  });

  test("a named check that was skipped", () => {
    fc.assert(
      fc.property(worlds, ({ changesTests, tested, built }) => {
        const contract = contractOf([tested.check, build], { checks: ["test"], preserves: ["build"] });
        const known = verdictOf(contract, [tested, built], changesTests);
        const missing: CheckRun = { ...exited(127), trouble: "tool_missing" };
        expectNoBetter(
          verdictOf(contract, [tested, steady(build, missing, missing)], changesTests),
          known,
          contract,
        );
        expectNoBetter(verdictOf(contract, [tested], changesTests), known, contract);
      }),
      seeded,
    );
  });
});
