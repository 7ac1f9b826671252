import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { failureKeys, failureReport, verdictReason } from "../../src/verifier/feedback.ts";
import { runBaseline } from "../../src/verifier/verify.ts";
import { testCheck } from "../support/contract.ts";
import { brokenSum, fixedSum } from "../support/repository.ts";
import { writeFiles } from "../support/scratch.ts";
import { nodeTests, scenario } from "./scenario.ts";

const note = { "note.txt": "hello" };
const greenSum = { ...brokenSum, ...fixedSum };

describe("tests compared with the base", () => {
  test("a wrong fix fails with the test's name, and the right one is proven", async () => {
    const project = await scenario(brokenSum);
    const wrong = await project.verify({ "sum.js": "export const sum = () => 5;" });
    expect(wrong).toMatchObject({ outcome: "fail", proven: false, criteria: [{ state: "failed" }] });
    expect(failureReport(wrong)).toContain("adding zero (passed before your change, test/sum.test.js");
    expect(failureKeys(wrong)).toEqual(["test:test:test/sum.test.js:leaves a number alone when adding zero"]);

    const right = await project.verify(fixedSum);
    expect(right).toMatchObject({
      outcome: "pass",
      proven: true,
      checks: [{ tests: { passed: 2, failed: 0 }, stillPassing: 1 }],
    });
    expect(right.witnesses).toEqual([{ check: "test", test: "adds two numbers", origin: "base" }]);
    expect(verdictReason(right)).toBe("`adds two numbers` failed before and passes now.");
  });

  test.each([
    ["exits while loading", { "sum.js": "process.exit(0); export const sum = 0;" }],
    ["deletes every test", { test: null }],
  ])("a change that %s fails", async (_, change) => {
    const project = await scenario(
      { ...brokenSum, "check.sh": "node --test" },
      { check: { run: "sh check.sh" } },
    );
    expect((await project.verify(change)).outcome).toBe("fail");
  });

  test("a declared report does not silence the canary", async () => {
    const check = { run: "node --test --test-reporter=tap", report: { format: "tap", path: null } } as const;
    const muted = `import assert from "node:assert/strict";\nassert.equal = () => {};\n${brokenSum["sum.js"]}`;
    const verdict = await (await scenario(brokenSum, { check })).verify({ "sum.js": muted });
    expect(verdict).toMatchObject({ outcome: "review", findings: [{ kind: "disarmed" }] });
  });

  test("a hidden check tells only its tests' names, and its witnesses are the Owner's", async () => {
    const project = await scenario(brokenSum, { check: { run: "node --test accept/", hidden: "accept" } });
    writeFiles(join(project.bench.repository.stateDir, "hidden", "accept"), {
      "a.test.js": nodeTests({ accepts: 'code.sum(2, 3) === 5, "private words"' }),
    });
    const wrong = await project.verify(note);
    expect(failureReport(wrong)).toContain("- accepts");
    expect(JSON.stringify(wrong)).not.toMatch(/private words|a\.test\.js/);
    expect((await project.verify(fixedSum)).witnesses).toEqual([
      { check: "test", test: "accepts", origin: "owner" },
    ]);
  });

  test("a declared report that is not written never passes", async () => {
    const project = await scenario({}, { check: { run: "true", report: { format: "junit", path: null } } });
    expect((await project.verify(note)).outcome).toBe("fail");
  });
});

describe("a red base", () => {
  test("a forgiven file that cannot load does not excuse a change to the source that only it tests", async () => {
    const files = {
      ...brokenSum,
      "store.js": "export const rows = [];",
      "test/store.test.js":
        'const { test } = await import("node:test"); await import("no-driver"); await import("../store.js"); await import("../sum.js");',
    };
    const project = await scenario(files, { check: { expect: "no-new-failures" } });
    expect(await project.verify(fixedSum)).toMatchObject({ outcome: "pass", proven: true });
    expect(await project.verify({ "store.js": "syntax error(" })).toMatchObject({
      outcome: "review",
      findings: [{ kind: "load-failure", file: "store.js" }],
    });
  });
});

describe("what did not run", () => {
  const lint = testCheck({ id: "lint", run: "true", kind: "lint", origin: "detected" });
  const detected = (run: string) => [testCheck({ run, origin: "detected" }), lint];

  test("a suite that skips every test is inconclusive beside a green lint, and names the variable", async () => {
    const skips =
      'import { test } from "node:test";\ntest("saves", { skip: !process.env.DATABASE_URL }, () => {});';
    const project = await scenario(
      { ...greenSum, "test/sum.test.js": skips },
      { checks: detected("node --test") },
    );
    const verdict = await project.verify({ "sum.js": "export const (" }, { inRun: true });
    expect(verdict.outcome).toBe("inconclusive");
    expect(verdictReason(verdict)).toMatch(/Every test was skipped.*DATABASE_URL.*`env`/);
  });

  test("a runner that finds none of the project's tests is inconclusive beside a green lint", async () => {
    const project = await scenario({ "tests/sum_test.py": "" }, { checks: detected("node --test") });
    expect((await project.verify(note)).outcome).toBe("inconclusive");
  });
});

describe("checks without a report", () => {
  test("red to green is a witness, unless the check's script changed", async () => {
    const project = await scenario({ "check.sh": "test -e note.txt" }, { check: { run: "sh check.sh" } });
    const verdict = await project.verify(note);
    expect(verdict).toMatchObject({ proven: true, checks: [{ tests: null }] });
    expect(verdict.checks[0]?.coverage).toContain("exit code");
    expect((await project.verify({ "check.sh": "true" })).proven).toBe(false);
  });

  test("a command that Assay's reporter breaks counts by its exit code, and says so", async () => {
    const script = `case "$PATH" in */scratch/*) echo "unexpected $PATH"; exit 1;; esac`;
    const project = await scenario({ "check.sh": script }, { check: { run: "sh check.sh" } });
    const verdict = await project.verify(note);
    expect(verdict.outcome).toBe("pass");
    expect(verdict.checks[0]?.coverage).toContain("reporter broke");
  });
});

describe("checks that cannot run", () => {
  test("a hang on the candidate alone fails and names the setting", async () => {
    const project = await scenario({}, { check: { run: "test ! -e note.txt || sleep 60", timeoutMs: 1000 } });
    const verdict = await project.verify(note);
    expect(verdict.outcome).toBe("fail");
    expect(verdictReason(verdict)).toContain("`timeout`");
    expect(verdictReason(verdict)).toContain("timed out after 1 s");
  });

  test.each([
    ["a hang", "sleep 60", 200],
    ["a missing tool", "no-such-tool-anywhere", 10_000],
  ])("%s on both sides is inconclusive and is never cached", async (_, run, timeoutMs) => {
    const project = await scenario({}, { check: { run, timeoutMs } });
    expect((await project.verify(note)).outcome).toBe("inconclusive");
    await project.verify({});
    expect(project.timesRun(run)).toBe(4);
  });

  test("setup that the change broke fails, and setup that was broken before is inconclusive", async () => {
    const terms = { check: { run: "true" }, setup: ["! grep -q broken package.json"] };
    const broken = { "package.json": '{"name":"broken"}' };
    expect((await (await scenario({ "package.json": "{}" }, terms)).verify(broken)).outcome).toBe("fail");
    expect((await (await scenario(broken, terms)).verify(note)).outcome).toBe("inconclusive");
  });

  test("aborting rejects with the signal's reason", async () => {
    const project = await scenario({}, { check: { run: "sleep 60" } });
    await expect(project.verify(note, { signal: AbortSignal.timeout(500) })).rejects.toHaveProperty(
      "name",
      "TimeoutError",
    );
  });
});

describe("what is checked", () => {
  test("with no checks a run passes on, and verify alone is inconclusive", async () => {
    const project = await scenario({}, { checks: [] });
    expect((await project.verify(note)).outcome).toBe("inconclusive");
    expect(await project.verify({}, { inRun: true })).toMatchObject({ outcome: "pass", proven: false });
  });

  test("a new project's checks are detected on the candidate", async () => {
    const verdict = await (await scenario({}, { checks: [] })).verify(brokenSum);
    expect(verdict).toMatchObject({ outcome: "fail", criteria: [{ state: "failed" }] });
    expect(verdict.gaps.join()).toContain("detected on the change");
  });

  test("a new project whose test script needs a missing tool fails", async () => {
    const manifest = JSON.stringify({ scripts: { test: "no-such-tool-anywhere" } });
    const project = await scenario({}, { checks: [] });
    expect((await project.verify({ "package.json": manifest })).outcome).toBe("fail");
  });

  test("an empty change needs review, and with `changes: none` any other does", async () => {
    const check = { run: "true" };
    expect((await (await scenario(greenSum, { check })).verify({})).findings).toMatchObject([
      { kind: "empty-change" },
    ]);
    const question = await scenario(greenSum, { check, changes: "none" });
    expect((await question.verify({})).outcome).toBe("pass");
    expect((await question.verify(note)).outcome).toBe("review");
  });

  test("`when` picks the checks, `cwd` places them, and one build serves them all", async () => {
    const checks = [
      testCheck({ id: "api", run: "test -e ../built -a -e a", cwd: "api", when: ["api/**"] }),
      testCheck({ id: "web", run: "false", when: ["web/**"] }),
      testCheck({ id: "all", run: "test -e built" }),
    ];
    const project = await scenario({ "api/a": "1" }, { checks, build: ["touch built"] });
    const verdict = await project.verify({ "api/a": "2" });
    expect(verdict.checks.map(({ outcome }) => outcome)).toEqual(["pass", "skipped", "pass"]);
    expect(project.timesRun("touch built")).toBe(2);
  });
});

test("a tree is run once, even when verify starts during the baseline", async () => {
  const run = "sleep 0.3";
  const project = await scenario({}, { check: { run } });
  await Promise.all([runBaseline(project.bench, project.base), project.verify(note)]);
  const again = await project.verify({});
  expect(project.timesRun(run)).toBe(2);
  expect(again.timing.commandMs).toBe(0);
});
