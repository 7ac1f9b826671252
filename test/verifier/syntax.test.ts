import { cachedDataVersionTag } from "node:v8";
import { expect, test } from "vitest";
import { loadGrammars, nodesOf, readTree } from "../../src/verifier/syntax.ts";

const firstTag = cachedDataVersionTag();

test.each([
  ["a.mjs", 'f("é😀", <b>it\'s</b>); // note'],
  ["a.ts", "const a = <string>b; // note"],
  ["a.tsx", "const a: B = <b>it's</b>; // note"],
  ["a.py", "\uFEFFa = 'é😀' # note"],
  ["a.go", "package a\r\n// note"],
  ["a.rs", "fn a<'b>() {} // note"],
  ["A.java", "class A {} // note"],
  ["a.sh", 'echo "$#" # note'],
])("%s is parsed by its path, with offsets into the text", async (path, text) => {
  await loadGrammars([path]);
  const read = readTree(path, text, (root) => ({
    hasError: root.hasError,
    starts: nodesOf(root, "comment", "line_comment").map(({ startIndex }) => startIndex),
  }));
  expect(read).toEqual({ hasError: false, starts: [text.search(/(\/\/|#) note/)] });
});

test("a language with no grammar has no tree", async () => {
  await loadGrammars(["a.kt"]);
  expect(readTree("a.kt", "val a = 1", () => "tree")).toBeUndefined();
});

test("parsing leaves cached code valid", async () => {
  await loadGrammars(["a.js", "a.py"]);
  expect(readTree("a.js", "f(", (root) => root.hasError)).toBe(true);
  expect(cachedDataVersionTag()).toBe(firstTag);
});
