import { expect, test } from "vitest";
import { countAssertions } from "../../../src/verifier/change/assertions.ts";

test.each([
  [
    "javascript",
    "assert(a); assert.strict.equal(a, b); expect(a)\n.toBe(1); t.deepEqual(a, b); strictEqual(a, b)",
    5,
  ],
  ["javascript", 'import assert from "assert"; // assert(a)\n/* expect(a) */ f("assert(a)", `expect(a)`)', 0],
  ["javascript", "assert.match(a, /it's \\/* `/); assert.ok('b')", 2],
  ["python", "assert a\nself.assertEqual(a, b)\nwith pytest.raises(E): m.assert_called()", 4],
  ["python", '# assert a\n"""\nassert b\n"""\ndef assert_fine(a): pass', 0],
  ["go", 't.Errorf("a"); require.NoError(t, e) // t.Fatal(e)', 2],
  [
    "rust",
    "fn f<'a>(x: &'a str) { assert_eq!(x, '\"'); assert!(r#\"\" assert!(\"#) } /* /* */ assert!(a) */",
    2,
  ],
  ["java", "import static a.assertEquals; assertEquals(1, a); assertThat(a).isTrue(); // fail()", 2],
  ["shell", '[ "$a" = 1 ] || exit 1\nf | grep -q a\n# test a = b', 2],
] as const)("%s: %j has %i assertions", (language, text, count) => {
  expect(countAssertions(text, language)).toBe(count);
});
