import { expect, test } from "vitest";
import { addsOnlyTests } from "../../../src/verifier/change/added-tests.ts";

const js = 'import { sum } from "../sum.js";\n\ntest("adds", () => {\n  assert(sum(1, 1) === 2);\n});\n';
const py = "from calc import add\n\nclass TestAdd:\n    def test_one(self):\n        assert add(1, 1) == 2\n";
const go = 'package a\n\nimport "testing"\n\nfunc TestOne(t *testing.T) {\n\tcheck(t, 1)\n}\n';
const java = "class ATest {\n  @Test\n  void one() {\n    assertTrue(one());\n  }\n}\n";
const rust = "use a::one;\n\n#[test]\nfn first() {\n    assert!(one());\n}\n";
const newTest = '// Doubling.\ntest("doubles", () => {\n  assert(double(2) === 4);\n});\n';
const texts: Record<string, string> = { js, py, go, java, rs: rust };

test.each([
  ["js", js.replace("{ sum }", "{ double, sum }") + newTest],
  ["js", `${js}describe("more", () => {\n${newTest}});\n`],
  [
    "py",
    `import pytest\n${py}\n    @pytest.mark.parametrize("n", [1])\n    def test_two(self, n):\n        assert n\n`,
  ],
  ["go", `${go}\nfunc TestTwo(t *testing.T) {\n\tcheck(t, 2)\n}\n`],
  ["java", java.replace(/}\n$/, "  @Test\n  void two() {\n    assertTrue(two());\n  }\n}\n")],
  ["rs", `${rust}\n#[test]\nfn second() {\n    assert!(one());\n}\n`],
])("a whole new test is only an addition, in %s (%#)", async (kind, after) => {
  expect(await addsOnlyTests({ path: `a_test.${kind}`, before: texts[kind] ?? "", after })).toBe(true);
});

test.each([
  ["an expectation", "js", js.replace("=== 2", "=== 3") + newTest],
  ["a line in an old test", "js", js.replace("  assert", "  return;\n  assert")],
  ["a statement between tests", "js", `${js + newTest}mock("../sum.js");\n`],
  ["where a name comes from", "js", js.replace("sum.js", "fake.js")],
  ["a renamed test", "js", js.replace("adds", "sums")],
  ["an import for its effect", "js", `import "./patch.js";\n${js}`],
  ["an import that hides another", "py", py.replace("\n\n", "\nfrom fake import add\n\n")],
  ["a test of the same name", "py", `${py}\n    def test_one(self):\n        pass\n`],
])("%s is more than an addition", async (_, kind, after) => {
  expect(await addsOnlyTests({ path: `a_test.${kind}`, before: texts[kind] ?? "", after })).toBe(false);
});
