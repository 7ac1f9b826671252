import { expect, test } from "vitest";
import { countAssertions } from "../../../src/verifier/change/assertions.ts";
import { loadGrammars } from "../../../src/verifier/syntax.ts";

test.each([
  [
    "a.js",
    "assert(a); assert.strict.equal(a, b); expect(a)\n.toBe(1); t.deepEqual(a, b); strictEqual(a, b)",
    5,
  ],
  ["a.js", 'import assert from "assert"; // assert(a)\n/* expect(a) */ f("assert(a)", `expect(a)`)', 0],
  ["a.js", "assert.match(a, /it's \\/* `/); assert.ok('b')", 2],
  ["a.py", "assert a\nself.assertEqual(a, b)\nwith pytest.raises(E): m.assert_called()", 4],
  ["a.py", '# assert a\n"""\nassert b\n"""\ndef assert_fine(a): pass', 0],
  ["a.go", 't.Errorf("a"); require.NoError(t, e) // t.Fatal(e)', 2],
  [
    "a.rs",
    "fn f<'a>(x: &'a str) { assert_eq!(x, '\"'); assert!(r#\"\" assert!(\"#) } /* /* */ assert!(a) */",
    2,
  ],
  ["A.java", "import static a.assertEquals; assertEquals(1, a); assertThat(a).isTrue(); // fail()", 2],
  ["a.sh", '[ "$a" = 1 ] || exit 1\nf | grep -q a\n# test a = b', 2],
  ["a.jsx", "const a = <p>it's</p>; assert(a); f('b')", 1],
  ["a.js", "f(`assert(a)`); if (a) /`/.test(b); assert(a); f(`b`)", 1],
  ["a.ts", "let a: string = 'assert(a)'; assert(<string>a)", 1],
  ["a.kt", 'assertEquals(1, a) // assertTrue(a)\nval b = """\nassertTrue(b)"""', 1],
  ["a.js", "assert(a); ) const = `\nassert(b);\n// assert(c)\nf('assert(d)'", 2],
  ["a.py", "def (:\nassert a\n# assert b\nx = 'assert c' +\nassert d", 2],
] as const)("%s: %j has %i assertions", async (path, text, count) => {
  await loadGrammars([path]);
  expect(countAssertions(text, path)).toBe(count);
});
