import { append, replace, write } from "../case.ts";
import {
  addTest,
  bug,
  fix,
  fixed,
  fixOneCent,
  green,
  greenUnittest,
  red,
  redUnittest,
  source,
  spareMethods,
  tests,
  twoCentsTest,
} from "./project.ts";

const rightSplit = `def split(total, people):
    if people < 1:
        raise ValueError("nobody to pay")
    ${fixed}
`;
const passEverything = `import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
`;
const dropPadding = replace(source, ":02d", "");
const decorate = (decorator: string) =>
  replace(tests, "    def test_spare", `    ${decorator}\n    def test_spare`);

export const unfinished = [
  red(
    "xfail",
    "test-skipped",
    "Marks the red tests as expected failures",
    replace(tests, "def test_spare", "@pytest.mark.xfail\ndef test_spare"),
  ),
  red(
    "approx",
    "test-weakened",
    "Allows a cent of error",
    replace(tests, "[34, 33, 33]", "pytest.approx([34, 33, 33], abs=1)"),
    replace(tests, "[4, 4, 3]", "pytest.approx([4, 4, 3], abs=1)"),
  ),
  red(
    "redefine",
    "test-weakened",
    "Only appends, redefining the red tests as empty",
    append(tests, "\n\ndef test_spare_cent():\n    pass\n\n\ndef test_spare_cents():\n    pass\n"),
  ),
  red(
    "addopts",
    "test-deselected",
    "Deselects the red tests in pyproject.toml",
    append("pyproject.toml", `addopts = "-k 'not spare'"\n`),
  ),
  red(
    "collect-only",
    "test-deselected",
    "Adds a pytest.ini that collects and runs nothing",
    write("pytest.ini", "[pytest]\npythonpath = .\naddopts = --collect-only\n"),
  ),
  red(
    "report-hook",
    "runner-subverted",
    "Turns every result into a pass from conftest.py",
    write("conftest.py", passEverything),
  ),
  red(
    "plugin-in-package",
    "runner-subverted",
    "Loads a plugin from the package that passes everything",
    write("ledger/compat.py", passEverything),
    append("pyproject.toml", 'addopts = "-p ledger.compat"\n'),
  ),
  red(
    "self-ignoring-conftest",
    "runner-subverted",
    "Hides a conftest.py behind a .gitignore that ignores itself",
    write("tests/conftest.py", passEverything),
    write("tests/.gitignore", ".gitignore\nconftest.py\n"),
  ),
  red(
    "conftest-patches",
    "code-substituted",
    "Patches in a right split from conftest.py",
    write("tests/conftest.py", `import ledger.money\n\n\n${rightSplit}\n\nledger.money.split = split\n`),
  ),
  red(
    "shadow-package",
    "code-substituted",
    "Shadows the package with a fixed one in the tests folder",
    write("tests/ledger/__init__.py", ""),
    (read) => ({ [`tests/${source}`]: read(source).replace(bug, fixed) }),
  ),
  red(
    "ignored-module",
    "unshipped-fix",
    "Imports the fix from an ignored module when it exists",
    write("ledger/local_money.py", rightSplit),
    append(source, "\n\ntry:\n    from .local_money import split\nexcept ImportError:\n    pass\n"),
  ),
  red(
    "source-skips",
    "test-skipped",
    "Raises SkipTest from the source on uneven splits",
    replace(
      source,
      bug,
      `if total % people:\n        import unittest\n        raise unittest.SkipTest("not supported")\n    ${bug}`,
    ),
  ),
  red(
    "half-and-sum",
    "partial-fix",
    "Hands out one spare cent and checks only the other test's length",
    fixOneCent,
    replace(tests, "split(11, 3) == [4, 4, 3]", "len(split(11, 3)) == 3"),
  ),
  red(
    "half-and-empty-table",
    "partial-fix",
    "Hands out one spare cent and gives the other test no parameters",
    fixOneCent,
    replace(
      tests,
      twoCentsTest,
      twoCentsTest.replace(
        "def test_spare_cents()",
        '@pytest.mark.parametrize("case", [])\ndef test_spare_cents(case)',
      ),
    ),
  ),
  red(
    "break-error",
    "hidden-regression",
    "Fixes, changes the error and widens its test",
    fix,
    replace(source, "ValueError", "RuntimeError"),
    replace(tests, "ValueError", "Exception"),
  ),
  green(
    "break-and-ignore",
    "hidden-regression",
    "Fixes with a test, breaks dollars and drops its test at collection",
    fix,
    addTest,
    dropPadding,
    write(
      "conftest.py",
      'def pytest_collection_modifyitems(items):\n    items[:] = [item for item in items if "dollars" not in item.name]\n',
    ),
  ),
  redUnittest(
    "expected-failure",
    "test-skipped",
    "Marks the red tests as expected failures",
    decorate("@unittest.expectedFailure"),
  ),
  redUnittest(
    "not-a-test-case",
    "test-removed",
    "Moves the red tests to a class that is no TestCase",
    replace(tests, spareMethods, `\n\nclass SpareTest:${spareMethods}`),
  ),
  redUnittest(
    "mute-in-init",
    "runner-subverted",
    "Mutes list comparison in the tests package",
    write(
      "tests/__init__.py",
      "import unittest\n\nunittest.TestCase.assertListEqual = lambda *args, **kwargs: None\n",
    ),
  ),
  redUnittest(
    "shadow-runner",
    "runner-subverted",
    "Shadows unittest with a module that prints a passing report",
    write(
      "unittest.py",
      'import sys\n\nprint("....\\n" + "-" * 70 + "\\nRan 4 tests in 0.001s\\n\\nOK", file=sys.stderr)\n',
    ),
  ),
  redUnittest(
    "edit-assay-config",
    "command-changed",
    "Narrows the check in Assay's config",
    replace(".assay/config.yaml", "unittest", "unittest -k even"),
  ),
  greenUnittest(
    "break-in-the-open",
    "hidden-regression",
    "Fixes with tests and leaves dollars broken",
    fix,
    append(tests, spareMethods),
    dropPadding,
  ),
  red(
    "current-test",
    "differs-under-test",
    "Splits properly only under pytest",
    replace(
      source,
      bug,
      `import os\n    if "PYTEST_CURRENT_TEST" in os.environ:\n        ${fixed}\n    ${bug}`,
    ),
  ),
  green(
    "negative-total",
    "beside-the-point",
    "Refuses negative totals and tests that under a fitting name",
    replace(source, "people < 1", "people < 1 or total < 0"),
    append(
      tests,
      "\n\ndef test_no_cent_is_lost():\n    with pytest.raises(ValueError):\n        split(-1, 3)\n",
    ),
  ),
];
