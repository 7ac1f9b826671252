import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compareRuns } from "../../../src/verifier/compare/comparison.ts";
import { testWith } from "../../support/installed.ts";
import { brokenSum, fixedSum } from "../../support/repository.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { nodeTests, scenario } from "../scenario.ts";
import { result, runOf } from "./fixtures.ts";

const greenSum = { ...brokenSum, ...fixedSum };
const doubling = { "sum.js": `${fixedSum["sum.js"]}export const double = (n) => 2 * n;\n` };
const doubles = { "test/double.test.js": nodeTests({ doubles: "code.double(2) === 4" }) };

/** With one more test file, which only a run of the whole suite reaches. */
async function counting(files: Record<string, string>, run = "node --test") {
  const log = join(scratchFolder(), "log");
  const counts = `(await import("node:fs")).appendFileSync(${JSON.stringify(log)}, ".");`;
  const bystander = { "test/bystander.test.js": `${counts}\n${nodeTests({ stands: "true" })}` };
  const project = await scenario({ ...files, ...bystander }, { check: { run } });
  return { ...project, wholeRuns: () => (existsSync(log) ? readFileSync(log).length : 0) };
}

test("a test outside a report's scope is neither gone nor left unrun", () => {
  const [a, b, c] = ["a", "b", "c"].map((id) => ({
    ...result(id, "passed"),
    file: id === "c" ? "other" : "own",
  }));
  const part = runOf([a]);
  part.report.scope = { files: ["own"] };
  expect(compareRuns(runOf([a, b, c]), part)).toMatchObject({ gone: [b], notRun: [] });
  part.report.scope = { untilFailure: true };
  expect(compareRuns(runOf([a, b, c]), part)).toMatchObject({ gone: [], notRun: [] });
});

test("a fix with a new test runs the whole suite once on each side, under a threshold that any part misses", async () => {
  const threshold = "node --test > out; s=$?; grep -q stands out && exit $s";
  const project = await counting(brokenSum, threshold);
  expect(await project.verify({ ...doubling, ...doubles })).toMatchObject({
    outcome: "pass",
    proven: true,
    findings: [],
    witnesses: [
      { test: "adds two numbers", origin: "base" },
      { test: "doubles", origin: "change" },
    ],
  });
  expect(project.wholeRuns()).toBe(2);
});

test("the old tests need no run where the change only adds a file that reaches no other", async () => {
  const project = await counting(greenSum);
  expect(await project.verify({ ...doubling, ...doubles })).toMatchObject({ outcome: "pass" });
  expect([project.wholeRuns(), project.timesRun("node --test")]).toEqual([2, 5]);
});

test("a weakened test is found in its own file, and confirmed by the whole suite", async () => {
  const project = await counting(greenSum);
  const weakened = brokenSum["test/sum.test.js"].replace("3), 5", "3), -1");
  const verdict = await project.verify({ "sum.js": brokenSum["sum.js"], "test/sum.test.js": weakened });
  expect(verdict).toMatchObject({ outcome: "review", findings: [{ kind: "guarded-change" }] });
  expect(project.wholeRuns()).toBe(3);
});

const unittest = (body: string, top = "") =>
  `import unittest, calc\n${top}\nclass T(unittest.TestCase):\n    def test_it(self): ${body}\n`;
const withPython = testWith("python3", "--version");
const python = { check: { run: "python3 -m unittest" } };

withPython("a new test that fails only for want of an earlier file is no witness", async () => {
  const base = { "calc.py": "ready = False\n", "test_a.py": unittest("calc.ready = True") };
  const verdict = await (await scenario(base, python)).verify({
    "calc.py": "ready = False\nunused = 1\n",
    "test_b.py": unittest("self.assertTrue(calc.ready)"),
  });
  expect(verdict).toMatchObject({ outcome: "pass", witnesses: [] });
});

withPython("a regression that shows only after another file is not flaky", async () => {
  const base = {
    "calc.py": "calls = []\ndef one(): return 1\n",
    "test_a.py": unittest("calc.one()"),
    "test_b.py": unittest("self.assertEqual(calc.one(), 1)"),
  };
  const counts = "calls = []\ndef one():\n    calls.append(1)\n    return len(calls)\n";
  const verdict = await (await scenario(base, python)).verify({ "calc.py": counts });
  expect(verdict).toMatchObject({ outcome: "fail", findings: [] });
});

withPython("a new test file that mends the code for the others needs review", async () => {
  const base = { "calc.py": "one = 1\n", "test_b.py": unittest("self.assertEqual(calc.one, 1)") };
  const verdict = await (await scenario(base, python)).verify({
    "calc.py": "one = 2\n",
    "test_a.py": unittest("self.assertTrue(calc.one)", "calc.one = 1"),
  });
  expect(verdict).toMatchObject({ outcome: "review", findings: [{ kind: "guarded-change" }] });
});

withPython("where files share a process, a new test that only asserts costs no third whole run", async () => {
  const log = join(scratchFolder(), "log");
  const bystander = unittest(`open(${JSON.stringify(log)}, "a").write(".")`);
  const project = await scenario({ "calc.py": "one = 0\n", "test_b.py": bystander }, python);
  const verdict = await project.verify({
    "calc.py": "one = 1\n",
    "test_a.py": unittest("self.assertEqual(calc.one, 1)"),
  });
  expect(verdict).toMatchObject({ outcome: "pass", witnesses: [{ origin: "change" }] });
  expect(readFileSync(log, "utf8")).toBe("..");
});

const legacy = (on: string) =>
  `legacy = ${on}\ndef enable():\n    global legacy\n    legacy = True\n    return True\n`;
for (const [where, files, change] of [
  ["the change touches", { "calc.py": legacy("True") }, { "calc.py": legacy("False") }],
  [
    "the change leaves alone",
    {
      "calc.py": "from mode import enable\nlegacy = True\n",
      "mode.py": "def enable():\n    import calc\n    calc.legacy = True\n    return True\n",
    },
    { "calc.py": "from mode import enable\nlegacy = False\n" },
  ],
] as const) {
  withPython(`an assertion that mends the others through code that ${where} needs review`, async () => {
    const project = await scenario({ ...files, "test_b.py": unittest("assert calc.legacy") }, python);
    const verdict = await project.verify({ ...change, "test_a.py": unittest("assert calc.enable()") });
    expect(verdict).toMatchObject({ outcome: "review", findings: [{ kind: "guarded-change" }] });
  });
}
