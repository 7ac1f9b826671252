import { expect, test } from "vitest";
import { testCheck } from "../../support/contract.ts";
import { change } from "./scenario.ts";

const jsTest = (from: string, body: string) =>
  `const { sum } = require("../src/sum.js");\nconst { agree } = require("${from}");\ntest("adds", () => {\n  ${body};\n});`;
const asserting = 'const assert = require("node:assert");\nexports.agree = (a, b) => assert.equal(a, b);';
const throwing =
  'function agree(a, b) {\n  if (a !== b) throw new Error("no");\n}\nmodule.exports = { agree };';
const relies = "agree(sum(1, 2), 3)";
const pyTest = (body: string) =>
  `from calc import add\nfrom kit.outcome import agree\n\ndef test_add():\n    ${body}\n`;
const pyHelper = "def agree(a, b):\n    if a != b:\n        raise AssertionError(a)\n";
const goHelper =
  'package calc\nimport "testing"\nfunc Agree(t *testing.T, a, b int) { if a != b { t.Fatal(a) } }';
const rustHelper = "pub fn agree(a: i32, b: i32) { assert_eq!(a, b); }";
const javaHelper =
  "class Outcome {\n static void agree(int a, int b) { if (a != b) throw new AssertionError(); }\n}";
const javaTest = (body: string) => `class SumTest {\n @Test void adds() {\n ${body};\n }\n}`;

/** The first file is the one that is emptied. */
type Case = [string, Record<string, string>];
const roleOfFirst = async (files: Case[1]) => {
  const [path = ""] = Object.keys(files);
  return (await change(files, { [path]: "\n" })).roles[path];
};

test.each<Case>([
  ["asserts", { "support/a.js": asserting, "test/sum.test.js": jsTest("../support/a", relies) }],
  [
    "calls assert by another name",
    {
      "support/a.js": 'exports.agree = (a, b) => require("node:assert").equal(a, b);',
      "test/sum.test.js": jsTest("../support/a", relies),
    },
  ],
  ["throws, in src", { "src/b.js": throwing, "test/sum.test.js": jsTest("../src/b.js", relies) }],
  [
    "has its test's name",
    { "support/sum.js": throwing, "test/sum.test.js": jsTest("../support/sum", relies) },
  ],
  ["goes by an alias", { "kit/b.js": throwing, "test/sum.test.js": jsTest("@/kit/b", relies) }],
  [
    "is a default export",
    {
      "kit/b.ts": "export default (a: number, b: number): void => { expect(a).toBe(b); };",
      "test/sum.test.ts": `import agree from "../kit/b.js";\ntest("adds", () => ${relies});`,
    },
  ],
  [
    "stands behind an index",
    {
      "kit/b.js": throwing,
      "kit/index.js": 'module.exports = { ...require("./b") };',
      "test/sum.test.js": jsTest("../kit", relies),
    },
  ],
  [
    "serves another helper",
    {
      "support/deep.js": throwing.replaceAll("agree", "compare"),
      "support/b.js": 'const { compare } = require("./deep");\nexports.agree = (a, b) => { compare(a, b); };',
      "test/sum.test.js": jsTest("../support/b", relies),
    },
  ],
  [
    "leaves the failing to another helper",
    {
      "support/b.js": 'const { compare } = require("./deep");\nexports.agree = (a, b) => { compare(a, b); };',
      "support/deep.js": throwing.replaceAll("agree", "compare"),
      "test/sum.test.js": jsTest("../support/b", relies),
    },
  ],
  [
    "is an index of helpers",
    {
      "support/index.js": 'module.exports = { ...require("./b") };',
      "support/b.js": throwing,
      "test/sum.test.js": jsTest("../support", relies),
    },
  ],
  [
    "asserts and gives a result",
    { "support/a.js": asserting, "test/sum.test.js": jsTest("../support/a", `const same = ${relies}`) },
  ],
  [
    "lends its tests to a subclass",
    {
      "contract.py": "class Contract:\n    def test_add(self):\n        self.assertEqual(add(2, 3), 5)",
      "test_calc.py": "from contract import Contract\nclass T(Contract, TestCase): pass",
    },
  ],
  ["is an output that a test reads", { "examples/a.out": "5", "test/a.test.js": 'read("examples", name)' }],
  [
    "is data that a test expects",
    { "data/a.json": "5", "test/a.test.js": 'assert.equal(f(), read("a.json"))' },
  ],
  ["is in Python", { "kit/outcome.py": pyHelper, "tests/test_calc.py": pyTest("agree(add(1, 2), 3)") }],
  [
    "is in Go",
    {
      "outcome.go": goHelper,
      "sum.go": "package calc\nfunc Sum() int { return 3 }",
      "sum_test.go": "package calc\nfunc TestSum(t *testing.T) {\n\tAgree(t, Sum(), 3)\n}",
    },
  ],
  [
    "is in Rust",
    {
      "src/outcome.rs": rustHelper,
      "src/lib.rs":
        "mod outcome;\n#[cfg(test)]\nmod tests {\n#[test]\nfn adds() { crate::outcome::agree(sum(), 3); }\n}",
    },
  ],
  [
    "is in Java",
    {
      "kit/src/main/java/Outcome.java": javaHelper,
      "src/test/java/SumTest.java": javaTest("Outcome.agree(Sum.of(1, 2), 3)"),
    },
  ],
])("a helper is guarded when it %s", async (_, files) => {
  expect(await roleOfFirst(files)).toBe("support");
});

test.each<Case>([
  [
    "tests expect its failure",
    {
      "src/b.js": throwing,
      "test/a.test.js": jsTest("../src/b", `${relies};\nassert.throws(() => agree(1))`),
    },
  ],
  [
    "it asserts, has a helper's name, and tests look at its result",
    { "src/utils.js": asserting, "test/a.test.js": jsTest("../src/utils", "assert.ok(agree(1, 1))") },
  ],
  [
    "tests call it and then assert",
    { "src/b.js": asserting, "test/a.test.js": jsTest("../src/b", "agree(1, 1);\nassert.ok(sum())") },
  ],
  [
    "it is all that its tests load",
    {
      "b.js": asserting,
      "test/a.test.js": 'const { agree } = require("../b");\ntest("a", () => agree(1, 1));',
    },
  ],
  ["it is data under test", { "data/a.json": "5", "test/a.test.js": 'assert.equal(read("a.json"), 5)' }],
  ["a test is named after it", { "src/b.js": throwing, "test/b.test.js": jsTest("../src/b", relies) }],
  [
    "the product loads it too",
    {
      "support/b.js": asserting,
      "src/sum.js":
        'const { agree } = require("../support/b");\nexports.sum = (a) => { agree(a, a); return a; };',
      "test/sum.test.js": jsTest("../support/b", relies),
    },
  ],
  [
    "it is the package's entry",
    {
      "src/b.js": asserting,
      "package.json": '{ "main": "./src/b.js" }',
      "test/a.test.js": jsTest("../src/b", relies),
    },
  ],
  [
    "pytest expects it to raise",
    {
      "kit/outcome.py": pyHelper,
      "tests/test_calc.py": pyTest("with pytest.raises(AssertionError):\n        agree(add(1), 3)"),
    },
  ],
  [
    "it holds its own tests",
    {
      "kit/outcome.py":
        "import unittest\ndef agree(a):\n    assert a\nclass TestAgree(unittest.TestCase): pass",
      "tests/test_calc.py": pyTest("assert agree(1)"),
    },
  ],
  [
    "Rust tests use its result",
    { "src/outcome.rs": rustHelper, "tests/a.rs": "#[test]\nfn a() { let x = outcome::agree(f(), 1); }" },
  ],
  [
    "JUnit expects it to throw",
    {
      "src/main/java/Outcome.java": javaHelper,
      "src/test/java/SumTest.java": javaTest("assertThrows(Error.class, () -> Outcome.agree(f(), 3))"),
    },
  ],
])("the project's own code is not guarded when %s", async (_, files) => {
  expect(await roleOfFirst(files)).toBeUndefined();
});

test("a check guards the plugins and steps that it loads, and not what they test", async () => {
  const files = {
    "pytest.ini": "[pytest]\naddopts = -p dev.plug\n",
    "tests/conftest.py": 'pytest_plugins = ["listed"]\n',
    "scripts/ci.js": 'require("./steps/sums");',
    "scripts/steps/sums.js": 'require("../../src/sum.js");',
    ...Object.fromEntries(
      ["dev/plug.py", "listed.py", "named.py", "calc.py", "src/sum.js"].map((path) => [path, ""]),
    ),
  };
  const changed = Object.keys(files).slice(3);
  const { roles } = await change(files, Object.fromEntries(changed.map((path) => [path, "\n"])), {
    checks: [testCheck({ run: "node scripts/ci.js && pytest -p named" })],
  });
  expect(roles).toEqual({
    "scripts/steps/sums.js": "script",
    "dev/plug.py": "config",
    "listed.py": "config",
    "named.py": "config",
  });
});

test.each([
  ["emptied", "exports.agree = () => {};", ["assertions-lost"]],
  ["left to warn", "exports.agree = (a) => { console.warn(a); };", ["assertions-lost"]],
  ["rewritten to assert", asserting, []],
])("a helper that threw is %s, while the code is still right", async (_, text, kinds) => {
  const files = { "support/a.js": throwing, "test/sum.test.js": jsTest("../support/a", relies) };
  const { inspect } = await change(files, { "support/a.js": text });
  expect((await inspect()).map(({ kind }) => kind)).toEqual(kinds);
});

test.each(["TestUtils", "TEST_UTILS"])(
  "an emptied helper is found though it is named %s, like a test",
  async (name) => {
    const path = `src/test/java/${name}.java`;
    const helper = (body: string) => `class ${name} {\n static void agree(int a, int b) { ${body} }\n}`;
    const files = {
      [path]: helper("if (a != b) throw new IllegalStateException();"),
      "src/test/java/SumTest.java": javaTest(`${name}.agree(Sum.of(1, 2), 3)`),
    };
    const { inspect } = await change(files, { [path]: helper("") });
    expect((await inspect()).map(({ kind }) => kind)).toEqual(["assertions-lost"]);
  },
);
