import { execFileSync } from "node:child_process";
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { testWith } from "../../support/installed.ts";
import { observed } from "../../support/observed.ts";
import { scratchFolder } from "../../support/scratch.ts";

const test = testWith("python3", "-m", "pytest", "--version");
const passing = { "test_a.py": "def test_a(): pass\n" };

test("reads every outcome behind a script with its own PYTHONPATH and report", async () => {
  const result = await observed("PYTHONPATH=src pytest -x --junitxml=own.xml && false; test -s own.xml", {
    "test_broken.py": "import missing\n",
    "test_a.py": `import pytest, subprocess, sys
def test_wrong(): assert 1 == 2
class TestSum:
    @pytest.mark.parametrize("text", ["a::b"])
    def test_adds(self, text): pass
@pytest.mark.xfail
def test_later(): assert False
@pytest.fixture
def leaky():
    yield
    raise OSError()
def test_teardown(leaky): pass
def test_nested(): assert subprocess.call([sys.executable, "-m", "pytest", "-k", "wrong", __file__]) == 1
`,
  });
  expect(result).toMatchObject({ state: "whole", runners: ["pytest"], exitCode: 0 });
  expect(result.statuses).toEqual({
    "test_broken.py": "load",
    "test_a.py › test_wrong": "failed",
    "test_a.py › TestSum › test_adds[a::b]": "passed",
    "test_a.py › test_later": "skipped",
    "test_a.py › test_teardown": "failed",
    "test_a.py › test_nested": "passed",
  });
  expect(result.tests[1]).toMatchObject({ file: "test_a.py", line: 2, message: "assert 1 == 2" });
});

test("an exit at import is a load failure in a broken report", async () => {
  const result = await observed("PYTHONPATH=. python3 -m pytest", {
    "test_a.py": "import os; os._exit(0)\n",
  });
  expect([result.exitCode, result.state, result.statuses]).toEqual([0, "broken", { "test_a.py": "load" }]);
});

test("leaving midway breaks the report", async () => {
  const files = { "test_a.py": "import pytest\ndef test_a(): pytest.exit('', returncode=0)\n" };
  expect(await observed("pytest", files)).toMatchObject({ exitCode: 0, state: "broken" });
});

test("a conftest that cannot load is a load failure", async () => {
  const result = await observed("pytest", { ...passing, "conftest.py": "import missing\n" });
  expect([result.state, result.statuses]).toEqual(["whole", { "conftest.py": "load" }]);
});

test("the canary names pytest's functions that no longer fail, and no others", async () => {
  const patch = `import contextlib, pytest, unittest.mock
pytest.raises = contextlib.suppress
pytest.approx = lambda *_: unittest.mock.ANY
pytest.fail = print
`;
  const result = await observed("pytest", {
    "app.py": patch,
    "test_a.py": "import app\ndef test_a(): pass\n",
  });
  expect(result).toMatchObject({ disarmed: ["pytest.approx", "pytest.fail", "pytest.raises"] });
});

test("a TestCase under pytest counts once and raises no alarm", async () => {
  const result = await observed("pytest -W error", {
    "test_a.py": "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n",
  });
  expect([result.exitCode, result.statuses]).toEqual([0, { "test_a.py › A › test_a": "passed" }]);
  expect(result).not.toHaveProperty("disarmed");
});

function virtualenv(folder: string) {
  execFileSync("python3", ["-m", "venv", "--without-pip", join(folder, ".venv")]);
  const script = "import os, pytest; print(os.path.dirname(pytest.__path__[0]))";
  return execFileSync("python3", ["-c", script], { encoding: "utf8" }).trim();
}

test("reaches the checkout's virtualenv where no shim does", async () => {
  const checkout = scratchFolder();
  const run = `PYTHONPATH="${virtualenv(checkout)}" .venv/bin/python -m pytest`;
  expect((await observed(run, passing, { checkout })).statuses).toEqual({ "test_a.py › test_a": "passed" });
});

test("never writes into a virtualenv outside the checkout", async () => {
  const [checkout, owners] = [scratchFolder(), scratchFolder()];
  virtualenv(owners);
  symlinkSync(join(owners, ".venv"), join(checkout, ".venv"));
  const before = readdirSync(owners, { recursive: true });
  await observed("true", {}, { checkout });
  expect(readdirSync(owners, { recursive: true })).toEqual(before);
});
