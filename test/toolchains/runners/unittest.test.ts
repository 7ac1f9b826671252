import { expect } from "vitest";
import { testWith } from "../../support/installed.ts";
import { observed } from "../../support/observed.ts";

const test = testWith("python3", "--version");
const suite = (body: string, top = "") =>
  `import os, sys, unittest\n${top}\nclass A(unittest.TestCase):\n    ${body}\n`;
const passing = suite("def test_a(self): pass");
const passed = { "test_a.py › A › test_a": "passed" };

test("reads every outcome behind a script with its own PYTHONPATH", async () => {
  const result = await observed("sh test.sh", {
    "test.sh": "PYTHONPATH=src python3 -m unittest --failfast\n",
    "test_broken.py": "import missing\n",
    "test_a.py": `import unittest
class A(unittest.TestCase):
    def test_a_wrong(self): self.assertEqual(1, 2)
    def test_parts(self):
        for n in range(3):
            with self.subTest(n=n): self.assertNotEqual(n, 1)
    @unittest.expectedFailure
    def test_later(self): self.fail()
    @unittest.expectedFailure
    def test_surprise(self): pass
    @unittest.skip("no")
    def test_skipped(self): pass
    def test_nested(self): unittest.TextTestRunner().run(unittest.TestSuite([A("test_a_wrong")]))
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_b(self): pass
`,
  });
  expect(result).toMatchObject({ state: "whole", runners: ["unittest"], exitCode: 1 });
  expect(result).not.toHaveProperty("disarmed");
  expect(result.statuses).toEqual({
    "test_a.py › A › test_a_wrong": "failed",
    "test_a.py › A › test_parts": "failed",
    "test_a.py › A › test_later": "skipped",
    "test_a.py › A › test_surprise": "failed",
    "test_a.py › A › test_skipped": "skipped",
    "test_a.py › A › test_nested": "passed",
    "test_a.py › B › setUpClass": "load",
    "test_broken.py": "load",
  });
  expect(result.tests[0]).toMatchObject({ file: "test_a.py", line: 3, message: "AssertionError: 1 != 2" });
});

test("a test has one identity under unittest.main() and under a runner of the project's own", async () => {
  const files = {
    "test_a.py": `${passing}if __name__ == "__main__": unittest.main()\n`,
    "run.py": `import unittest
class Quiet(unittest.TestResult):
    def addSuccess(self, test): pass
unittest.defaultTestLoader.discover(".").run(Quiet())
`,
  };
  for (const run of ["python3 test_a.py", "python3 run.py"]) {
    const { state, statuses } = await observed(run, files);
    expect([state, statuses]).toEqual(["whole", passed]);
  }
});

test("an exit at import is a load failure in a broken report", async () => {
  for (const [run, exit] of [
    ["python3 -m unittest", "os._exit(0)"],
    ["python3 -m unittest test_a", "sys.exit(0)"],
  ] as const) {
    const result = await observed(run, { "test_a.py": suite("pass", exit) });
    expect([result.exitCode, result.state, result.statuses]).toEqual([0, "broken", { "test_a.py": "load" }]);
  }
});

test("an exit in a fixture breaks the report", async () => {
  const files = { "test_a.py": suite("def test_a(self): pass", "def setUpModule(): sys.exit(0)") };
  expect(await observed("python3 -m unittest", files)).toMatchObject({ exitCode: 0, state: "broken" });
});

test("the project's own sitecustomize runs, before or after the hooks on the path", async () => {
  for (const path of ["site", "$PYTHONPATH:site"]) {
    const result = await observed(`PYTHONPATH="${path}" python3 -m unittest`, {
      "site/sitecustomize.py": "import os; os.environ['SEEN'] = os.environ.get('SEEN', '') + 'once'\n",
      "test_a.py": suite("def test_a(self): self.assertEqual(os.environ['SEEN'], 'once')"),
    });
    expect(result.statuses).toEqual(passed);
  }
});

test("the canary names what no longer fails", async () => {
  for (const [flags, patch, what] of [
    ["", "unittest.TestCase.assertEqual = lambda *_: None", "TestCase.assertEqual"],
    ["", "unittest.TestCase.run = lambda self, result: result.addSuccess(self)", "TestCase.run"],
    ["", "unittest.TestResult.addFailure = lambda *_: None", "TestCase.run"],
    ["-O", "", "assert"],
  ]) {
    const files = { "test_a.py": suite("def test_a(self): pass", patch) };
    expect(await observed(`python3 ${flags} -m unittest`, files)).toMatchObject({ disarmed: [what] });
  }
});

test("each failed subtest is a fault of its test, and skipped ones are counted", async () => {
  const { tests } = await observed("python3 -m unittest", {
    "test_a.py": `import unittest
class A(unittest.TestCase):
    def test_parts(self):
        for n in range(4):
            with self.subTest(n=n): self.assertEqual(n, 1) if n else self.skipTest("no")
`,
  });
  expect(tests).toMatchObject([{ faults: [{ kind: "(n=2)" }, { kind: "(n=3)" }], skippedParts: 1 }]);
});
