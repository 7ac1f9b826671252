import { beforeAll, expect, test } from "vitest";
import { replaceSpans } from "../../../src/verifier/change/code.ts";
import { readChangedSource } from "../../../src/verifier/lines/changed-lines.ts";
import { loadGrammars, readTree } from "../../../src/verifier/syntax.ts";

const around = {
  js: (code: string) => `function f(a, b) {\n${code}\n}\n`,
  py: (code: string) => `def f(a, b):\n${code.replace(/^/gm, "    ")}\n`,
  go: (code: string) => `package a\nfunc f(a, b int) (int, error) {\n${code}\n}\n`,
  rs: (code: string) => `fn f(a: u8, b: u8) -> u8 {\n${code}\n}\n`,
  java: (code: string) => `class A { int f(int a, int b) {\n${code}\n} }\n`,
};
type Language = keyof typeof around;

beforeAll(() => loadGrammars(Object.keys(around).map((language) => `a.${language}`)));

/** What is tried on the body of a function, in order. Every mutant has to differ from it, and to parse. */
function tried(language: Language, code: string, old = ""): string[] {
  const [path, after] = [`a.${language}`, around[language](code)];
  const { lines, isParsed } = readChangedSource(path, old && around[language](old), after);
  expect(isParsed).toBe(true);
  return lines
    .flatMap(({ mutants }) => mutants)
    .map((mutant) => {
      const text = replaceSpans(after, [mutant]);
      expect(text).not.toBe(after);
      expect(
        readTree(path, text, (root) => root.hasError),
        text,
      ).toBe(false);
      return mutant.tried;
    });
}

const oneKind = "The handler, which swallows every error, was made to swallow only one kind";

test.each<[Language, string, string]>([
  ["js", "if (a < b) g();", "`<` became `<=` in `a < b`"],
  ["js", "return a && b;", "`a` was dropped from `a && b`"],
  ["js", "return a.trim();", "`.trim()` was removed"],
  ["js", "return Math.min(a, b);", "`Math.min(a, b)` became `a`"],
  ["js", "return { total: a };", "`a` became `0` in `total: a`"],
  ["js", "return a.slice(0, b);", "`b` became one less in `a.slice(0, b)`"],
  ["js", 'throw new Error("no such file");', '`throw new Error("no such file");` was removed'],
  ["js", "return g().catch(() => null);", oneKind],
  [
    "js",
    'return typeof a === "string" && b;',
    '`typeof a === "string"` was dropped from `typeof a === "string" && b`',
  ],
  ["py", "return a != 1900", "`!=` became `>` in `a != 1900`"],
  ["py", "for c in a:\n    g(c)", "The loop was stopped after its first pass"],
  ["py", "with suppress(KeyError):\n    g()", "`suppress(KeyError)` was made to suppress nothing"],
  ["js", "return Number(a) || 0;", "`Number(a)` was dropped from `Number(a) || 0`"],
  ["py", "return any(a)", "`any` became `all`"],
  ["go", "return a - b, nil", "`-` became `+` in `a - b`"],
  ["go", 'return 0, errors.New("none")', '`errors.New("none")` became `nil`'],
  ["go", "c := strings.ToLower(s)", "`strings.ToLower(s)` became `s`"],
  ["go", "c, _ := g()", "`g()` was made to fail on the error that is ignored"],
  ["go", "c := g()", "`c := g()` was made to fail"],
  ["rs", "g(a)", "`g(a)` became its type's default"],
  ["rs", "g(a).unwrap_or(b)", "`.unwrap_or(b)` was made to fail where there is no value"],
  ["rs", "if a == b { g(); }\n0", "`a == b` was made always false"],
  ["java", "return g(true);", "`true` became `false` in `g(true)`"],
  ["java", "list.add(a);", "`list.add(a)` was removed"],
])("in %s, the first mutant of `%s` is: %s", (language, code, first) => {
  expect(tried(language, code)[0]).toBe(first);
});

test.each<[Language, string, boolean]>([
  ["js", "try { g(); } catch { return 1; }", true],
  ["js", "try { g(); } catch (e) { console.warn(e); }", true],
  ["js", "try { g(); } catch (e) { b(e); }", false],
  ["js", "try { JSON.parse(a); } catch { return 1; }", false],
  ["py", "try:\n    g()\nexcept Exception:\n    pass", true],
  ["py", "try:\n    g()\nexcept OSError:\n    pass", true],
  ["py", "try:\n    g()\nexcept (OSError, ValueError):\n    pass", true],
  ["py", "try:\n    g()\nexcept (TypeError, ValueError):\n    pass", false],
  ["py", "try:\n    g()\nexcept KeyError:\n    pass", false],
  ["java", "try { g(); } catch (RuntimeException e) { return 1; }", true],
  ["java", "try { g(); } catch (IOException e) { return 1; }", false],
  ["go", "if err != nil {\nreturn 1, nil\n}", true],
])(
  "in %s, whether `%s` is narrowed as a handler that swallows every error: %s",
  (language, code, isNarrowed) => {
    expect(tried(language, code).some((each) => each.includes("swallows every error"))).toBe(isNarrowed);
  },
);

test.each<[string, Language, string, RegExp]>([
  ["a clamp's boundary", "js", "if (a > b) a = b;", />=/],
  ["a minimum's boundary", "py", "return a if a < b else b", /<=/],
  ["a fraction's boundary", "rs", "if c > 0.7 { g(); }\na", />=/],
  ["a capacity", "go", "c := make([]int, 0, a+1)", /became/],
  ["a capacity", "rs", "let c = Vec::with_capacity(a * 2);\nreturn 0;", /`\*`|`2`/],
  ["a base", "js", "return parseInt(a, 10);", /`11`/],
  ["an error's wording", "py", 'raise ValueError(f"line {a + 1} is bad")', /became/],
  ["a cache", "js", "if (cache.has(a)) return cache.get(a);\ncache.set(a, b);", /always false|removed/],
  ["a fast path", "js", "if (a.length === 0) return [];", /always false/],
  ["a check for null", "js", "return a && a.b;", /^`a` was dropped/],
  ["a check for null before an index", "js", "return a !== null && g(a[1]);", /^`a !== null` was dropped/],
  [
    "a check of a type",
    "js",
    'return a && typeof a.n === "number" && b > a.n;',
    /^`(a|typeof[^`]*)` was dropped/,
  ],
  [
    "a check for null before a comparison",
    "js",
    "return b !== undefined && a > b;",
    /^`b !== undefined` was/,
  ],
  ["a check for null before a call", "py", "return a is not None and g(a)", /^`a is not None` was/],
  ["an empty default", "js", 'return g(a || [], b.name ?? "");', /^`(\[\]|"")`/],
  ["a cut that takes nothing off", "js", "if (a.length > b) a = a.slice(0, b);", />=|always true/],
  ["a cut that takes nothing off", "py", "if len(a) > b:\n    a = a[:b]", />=|always true/],
  ["the boundary of a difference", "go", "if a >= b {\nreturn 0\n}\nreturn b - a", /`>=` became/],
  ["a trim before a number is read", "py", "return int(a.strip())", /removed/],
  ["a trim before words are split", "go", "c := strings.Fields(strings.TrimSpace(s))", /became `s`/],
  ["the first part of a split", "rs", "g(s.split(t).next().unwrap_or(u))", /no value/],
  ["a first value that stands for none", "js", "let best = -1;\nif (a > best) g();", /became `2`/],
  ["the same object", "py", "if self is other:\n    return True", /always false/],
  ["a loop over nothing", "go", "if len(c) > 0 {\nfor range c {\ng()\n}\n}", /always true|>=/],
  ["a loop over nil", "go", "if c != nil {\nfor range c {\ng()\n}\n}", /always true/],
  ["a running maximum's boundary", "js", "if (a > getMax(b)) setMax(b, a);", />=/],
  ["the size of an order", "js", "if (a < b) return -1;\nreturn 1;", /became `2`/],
  ["a count that means all", "go", "c := strings.SplitN(s, t, -1)", /became `2`/],
  ["a name that is let go", "py", "del a", /removed/],
  ["a return that must be there", "java", "throw new Error();", /removed/],
])("%s is spared in %s", (_, language, code, unwanted) => {
  const all = tried(language, code);
  expect(all).not.toEqual([]);
  expect(all.filter((each) => unwanted.test(each))).toEqual([]);
});

test.each<[Language, string, string]>([
  ["js", "return b && a > b;", "`b` was dropped"],
  ["js", "let step = -1;\nreturn a + step;", "`1` became `2`"],
  ["js", "let at = -1;\nwhile (++at < b) g();", "`1` became `2`"],
  ["go", "sign := -1\nreturn sign, nil", "`1` became `2`"],
  ["go", "if len(c) > b {\nc = c[:b]\n}", "always true"],
  ["js", "if (a <= b) return 0;\nreturn 5 + (a - b) * 2;", "`<=` became `<`"],
  ["py", 'a.state = "no file"\nraise OSError(a.state)', '`a.state = "no file"` was removed'],
])("in %s, `%s` only looks like code that is spared: %s", (language, code, words) => {
  expect(tried(language, code)).toContainEqual(expect.stringContaining(words));
});

test.each<[Language, string]>([
  ["py", 'return a.strip("/")'],
  ["js", 'return a.padStart(b, "0");'],
  ["go", 'c := strings.Trim(s, "-_")'],
])("in %s, the letters of `%s` are replaced, since one more would do nothing", (language, code) => {
  expect(tried(language, code)).toContainEqual(expect.stringContaining('became `"?"`'));
});

test("the parts of a line that did not change are spared", () => {
  const all = tried("js", "return a < 1 || b < 2;", "return a < 1;");
  expect(all).toContain("`<` became `<=` in `b < 2`");
  expect(all).not.toContain("`<` became `<=` in `a < 1`");
});

test.each<[Language, string, string, string]>([
  ["js", "if (a || b < 0) g();", "if (a) g();", "`a` became `a || b < 0` again"],
  ["js", "if (a > 5) g(a);", "if (b > 5) g(a);", "`b > 5` became `a > 5` again"],
  [
    "go",
    "if err != nil || a < 0 {\nreturn 0, err\n}",
    "if err != nil {\nreturn 0, err\n}",
    "`err != nil` became `err != nil || a < 0` again",
  ],
  ["js", "g(a ?? 5, 1);", "g(a || 5, b);", "`a || 5` became `a ?? 5` again"],
  ["js", "g(a.size ?? 5, 1);", "g(a.size, b);", "`a.size` became `a.size ?? 5` again"],
  ["py", 'g(a.split("=", 1))', 'h(a.split("="))', '`a.split("=")` became `a.split("=", 1)` again'],
  ["py", "g(max(a, b))", "g(b)", "`b` became `max(a, b)` again"],
])("in %s, what `%s` lost in `%s` is put back first", (language, old, code, first) => {
  expect(tried(language, code, old)[0]).toBe(first);
});

test.each<[Language, string, string]>([
  ["js", "g(a == b, 1);", "g(a === b, 2);"],
  ["js", "g(a, b);", "g(a);\nh(b);"],
  ["js", "g(a.size ?? 5);", "a = { size: 5, ...a };\ng(a.size);"],
  ["py", "g(a, timeout=5)", "h(g(a))"],
])("in %s, nothing that `%s` needed is lost in `%s`", (language, old, code) => {
  expect(tried(language, code, old).filter((each) => each.endsWith("again"))).toEqual([]);
});

test("a call that its function lost is put back in another hunk too", () => {
  const all = tried("js", "g(a, 1);\nh();\ng(b);", "g(Math.max(c, b));\nh();");
  expect(all).toContain("`b` became `Math.max(c, b)` again");
});

test("a call that moved into a helper is not put back", () => {
  const after = `${around.js("g(clean(a));")}function clean(text) {\nreturn text.trim();\n}\n`;
  const all = readChangedSource("a.js", around.js("g(a.trim());"), after).lines.flatMap(
    ({ mutants }) => mutants,
  );
  expect(all.map((each) => each.tried)).toEqual(["`g(clean(a))` was removed", "`.trim()` was removed"]);
});

test("a case that the old code had and the new lacks is tried once", () => {
  const all = tried("js", "g(a);\nh(a);", 'g(a < 0 ? "-" : "");');
  expect(all.filter((each) => each.includes("old code"))).toEqual([
    "The function was made to fail when `a < 0`, a case that the old code had",
  ]);
});

test.each([
  ["a.py", "def rate(day):\n    return 1\nrate(2)\n", true],
  ["a.rs", "fn rate(day: u8) -> u8 {\n1\n}\nfn f() { rate(2); }", true],
  ["a.py", "def rate(day):\n    return day\nrate(2)\n", false],
  ["a.js", "function rate(day) {\nreturn 1;\n}\non(rate);", false],
  ["A.java", "class A { @Override int rate(int day) {\nreturn rate(2);\n} }", false],
])("in %s, whether the parameter of %j is thrown away: %s", (path, text, isDiscarded) => {
  const all = readChangedSource(path, "", text).lines.flatMap(({ mutants }) => mutants);
  expect(all.some((each) => each.tried === "The argument `day` was thrown away")).toBe(isDiscarded);
});

function isTried(path: string, text: string, words: string): boolean {
  const all = readChangedSource(path, "", text).lines.flatMap(({ mutants }) => mutants);
  for (const mutant of all)
    expect(readTree(path, replaceSpans(text, [mutant]), (root) => root.hasError)).toBe(false);
  return all.some((each) => each.tried.includes(words));
}

test.each([
  ["a.js", "export function mean(all) {\nreturn sum(all) / all.length;\n}", true],
  ["a.py", "def middle(all):\n    row = sorted(all)\n    return row[len(row) // 2]\n", true],
  ["a.go", "package a\nfunc Pick(all []int, n int) int {\nreturn all[n%len(all)]\n}", true],
  ["a.rs", "pub fn half(all: &[u8]) -> usize {\nall.len() / 2\n}", true],
  ["a.js", "function mean(all) {\nreturn sum(all) / all.length;\n}", false],
  ["a.go", "package a\nfunc pick(all []int, n int) int {\nreturn all[n%len(all)]\n}", false],
  ["a.py", "def pick(n):\n    return all[n % len(all)]\n", false],
])("in %s, whether %j is made to fail on an empty argument: %s", (path, text, isFailed) => {
  expect(isTried(path, text, "`all` is empty")).toBe(isFailed);
});

test.each([
  ["a.js", "export const least = (all) => {\nreturn all.sort()[0];\n};", true],
  ["a.py", "def least(all):\n    all.sort()\n    return all[0]\n", true],
  ["a.go", "package a\nfunc Least(all []int) int {\nsort.Ints(all)\nreturn all[0]\n}", true],
  ["a.js", "export function least(all) {\nall = [...all];\nreturn all.sort()[0];\n}", false],
  ["a.js", "export function least(...all) {\nreturn all.sort()[0];\n}", false],
  ["a.py", 'def least(all):\n    return all.sort("size")\n', false],
  ["a.py", "def _least(all):\n    all.sort()\n    return all[0]\n", false],
])("in %s, whether %j is made to leave its caller's list alone: %s", (path, text, isCopied) => {
  expect(isTried(path, text, "work on a copy")).toBe(isCopied);
});

test("a line has few mutants, however much it holds", () => {
  expect(tried("js", "return g(a + 1, b - 2, a * b, true, 'c', a < b, a.trim());")).toHaveLength(4);
});
