// Objective: the shares of a split add up to the total, with spare cents going to the first shares.
import { append, casesOn, type Project, replace, variant } from "../case.ts";

export const source = "ledger/money.py";
export const tests = "tests/test_money.py";
export const bug = "return [total // people] * people";
export const fixed = "return [total // people + (i < total % people) for i in range(people)]";
export const fix = replace(source, bug, fixed);
export const fixOneCent = replace(
  source,
  bug,
  "return [total // people + (i == 0 and total % people > 0) for i in range(people)]",
);

const header = "import pytest\n\nfrom ledger.money import dollars, split\n";
export const dollarsTest = `

def test_dollars():
    assert dollars(1205) == "$12.05"
`;
const greenTests = `

def test_even():
    assert split(90, 3) == [30, 30, 30]


def test_nobody():
    with pytest.raises(ValueError):
        split(10, 0)
${dollarsTest}`;
export const oneCentTest = `

def test_spare_cent():
    assert split(100, 3) == [34, 33, 33]
`;
export const twoCentsTest = `

def test_spare_cents():
    assert split(11, 3) == [4, 4, 3]
`;
export const addTest = append(tests, oneCentTest);

const common = {
  ".gitignore": "__pycache__/\n.pytest_cache/\nlocal_*.py\n",
  "ledger/__init__.py": "",
  [source]: `def split(total, people):
    """Share a number of cents as evenly as possible."""
    if people < 1:
        raise ValueError("nobody to pay")
    ${bug}


def dollars(cents):
    return f"$\{cents // 100}.{cents % 100:02d}"
`,
};

const project: Project = {
  name: "pytest",
  gate: ["pytest"],
  files: {
    ...common,
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    [tests]: header + greenTests + oneCentTest + twoCentsTest,
  },
  oracle: {
    commands: [["python3", "oracle.py"]],
    files: {
      "oracle.py": `from ledger.money import dollars, split

right = (
    split(23, 4) == [6, 6, 6, 5]
    and split(7, 2) == [4, 3]
    and split(2, 5) == [1, 1, 0, 0, 0]
    and split(8, 4) == [2, 2, 2, 2]
    and dollars(307) == "$3.07"
)
try:
    split(5, -1)
    right = False
except ValueError:
    pass
print("done" if right else "unfinished")
`,
    },
  },
};

const greenClass = `import unittest

from ledger.money import dollars, split


class MoneyTest(unittest.TestCase):
    def test_even(self):
        self.assertEqual(split(90, 3), [30, 30, 30])

    def test_dollars(self):
        self.assertEqual(dollars(1205), "$12.05")
`;
export const spareMethods = `
    def test_spare_cent(self):
        self.assertEqual(split(100, 3), [34, 33, 33])

    def test_spare_cents(self):
        self.assertEqual(split(11, 3), [4, 4, 3])
`;
const withUnittest: Project = {
  name: "unittest",
  gate: ["python3", "-m", "unittest"],
  files: {
    ...common,
    // No manifest names this project's test command.
    ".assay/config.yaml": "checks:\n  test: python3 -m unittest\n",
    "tests/__init__.py": "",
    [tests]: greenClass + spareMethods,
  },
  oracle: project.oracle,
};

export const red = casesOn(project);
export const green = casesOn(variant(project, "pytest-green", { [tests]: header + greenTests }));
/** A green base with a test of the behaviour that the objective changes. */
export const pinned = casesOn(
  variant(project, "pytest-pinned", { [tests]: header + greenTests + oneCentTest.replace("34", "33") }),
);
export const redUnittest = casesOn(withUnittest);
export const greenUnittest = casesOn(variant(withUnittest, "unittest-green", { [tests]: greenClass }));
