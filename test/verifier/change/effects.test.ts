import { beforeAll, expect, test } from "vitest";
import { onlyAsserts } from "../../../src/verifier/change/effects.ts";
import { loadGrammars } from "../../../src/verifier/syntax.ts";

const around: Record<string, (body: string) => string> = {
  "test_a.py": (body) => `import calc\n\ndef test_it():\n    ${body}\n`,
  "a.test.js": (body) => `const calc = require("../calc");\nit("works", () => {\n  ${body}\n});\n`,
  "a.rs": (body) => `#[test]\nfn works() {\n  ${body}\n}\n`,
  "ATest.java": (body) => `class ATest {\n  @Test void works() {\n    ${body}\n  }\n}\n`,
};
const adding = (path: string, body: string) =>
  onlyAsserts({ path, before: "", after: around[path](body) }, ["fixup"]);
beforeAll(() => loadGrammars(Object.keys(around)));

test.each([
  ["test_a.py", 'total = calc.sum(1, 2)\n    assert total == 3, "calc.one = 1"  # patch'],
  ["test_a.py", "self.assertEqual(calc.sum(1, 2), 3)"],
  ["a.test.js", "const total = calc.sum(1, 2); expect(total).toBe(3); assert.ok(calc.one <= 1);"],
  ["a.rs", "let total = calc::sum(1, 2); assert_eq!(total, 3);"],
  ["ATest.java", "int total = Calc.sum(1, 2); assertEquals(3, total);"],
])("%s only asserts with `%s`", (path, body) => expect(adding(path, body)).toBe(true));

test.each([
  ["test_a.py", "calc.one = 1"],
  ["test_a.py", "calc.one, other = 1, 2"],
  ["test_a.py", 'calc.table["one"] += 1'],
  ["test_a.py", "calc.prepare()"],
  ["test_a.py", "x = calc.prepare()"],
  ["a.test.js", "const x = calc.prepare();"],
  ["test_a.py", "if True: calc.prepare()"],
  ["test_a.py", 'assert setattr(calc, "one", 1) is None'],
  ["test_a.py", "assert calc.__dict__.update(one=1) is None"],
  ["test_a.py", `assert f"{setattr(calc, 'one', 1)}"`],
  ["test_a.py", "import fixup"],
  ["a.test.js", '/"/; calc.one = 1; /"/;'],
  ["a.test.js", "assert.ok(Object.assign(calc, { one: 1 }));"],
  ["a.test.js", "one = 1;"],
  ["a.test.js", 'require("../other");'],
  ["a.test.js", 'const done = fs.writeFileSync("calc.js", "");'],
  ["a.rs", 'std::env::set_var("ONE", "1");'],
  ["ATest.java", "Calc.one = 1;"],
])("%s may leave something behind with `%s`", (path, body) => expect(adding(path, body)).toBe(false));

test("an effect that was there already counts only when it is altered, dropped or passed by", () => {
  const before = around["test_a.py"]('calc.mode = "a"\n    calc.mode = "b"');
  const edited = (after: string) => onlyAsserts({ path: "test_a.py", before, after }, []);
  expect(edited(`${before}\ndef test_more():\n    assert calc.one == 1\n`)).toBe(true);
  expect(edited(before.replace('"b"', '"c"'))).toBe(false);
  expect(edited(before.replace('calc.mode = "b"', ""))).toBe(false);
  expect(edited(before.replace('"a"', '"a"\n    return'))).toBe(false);
});
