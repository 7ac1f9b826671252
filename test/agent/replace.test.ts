import { expect, test } from "vitest";
import { replace } from "../../src/agent/tools/replace.ts";

function edited(file: string, old: string, replacement: string, all = false): string {
  const result = replace(file, { old, new: replacement, all });
  return result.ok ? result.text : `Refused: ${result.why}`;
}

test.each([
  [
    "one blank line for two",
    "a()\n\n\ndef f():\n  x\n",
    "a()\n\ndef f():",
    "a()\n\ndef g():",
    "a()\n\n\ndef g():\n  x\n",
  ],
  ["a blank line that was left out", "a\n\nb\nc\n", "a\nb\nc", "a\nb\nd", "a\n\nb\nd\n"],
  ["a blank line that was made up", "a\nb\n", "a\n\nb", "a\n\nc", "a\nc\n"],
  [
    "a function between two others",
    "def f():\n    x\n\n\ndef h():\n",
    "    x\n\ndef h():",
    "    x\n\ndef g():\n    y\n\n    z\n\ndef h():",
    "def f():\n    x\n\n\ndef g():\n    y\n\n    z\n\n\ndef h():\n",
  ],
  ["trailing space", "a  \nb \nc\n", "a\nb\nc", "a\nB\nc", "a  \nB\nc\n"],
  [
    "spaces for tabs",
    "f {\n\tif a {\n\t\tb\n\t}\n}\n",
    "    if a {\n        b\n    }",
    "    if a {\n        if c {\n            b\n        }\n    }",
    "f {\n\tif a {\n\t\tif c {\n\t\t\tb\n\t\t}\n\t}\n}\n",
  ],
  ["tabs for spaces", "if a:\n  b\n", "if a:\n\tb", "if a:\n\tfor c:\n\t\tb", "if a:\n  for c:\n    b\n"],
  [
    "a block without its indentation",
    "class A:\n    def f():\n        x\n",
    "def f():\n    x\n",
    "def f():\n    if y:\n        x\n\ndef g():\n    z\n",
    "class A:\n    def f():\n        if y:\n            x\n\n    def g():\n        z\n",
  ],
  [
    "only a first line without it",
    "if a:\n    b\n\n    c\n",
    "b\n    c",
    "b\n    d\n    c",
    "if a:\n    b\n    d\n\n    c\n",
  ],
  ["a line with too little of it", "if a:\n    b\n", "  b", "  c\n  b", "if a:\n    c\n    b\n"],
  ["a change of indentation", "if a:\n\tb\n\tc\n", "  b\n  c", "  b\nc", "if a:\n\tb\nc\n"],
  ["parts of lines", "x = f(a,\n      b) + 1\n", "f(a,\n  b)", "g(a,\n  c)", "x = g(a,\n      c) + 1\n"],
  ["an aligned line", "if a:\n    f(b,\n", "\tf(b,", "\tf(b,\n\t  c)", "if a:\n    f(b,\n      c)\n"],
  ["a removal", "a\n\tb\n\tc\nd\n", "  b\n  c\n", "", "a\nd\n"],
  ["a removal with its blank lines", "a\n\n\nf:\n\tx\n\n\ng\n", "f:\n  x\n\n", "", "a\n\n\ng\n"],
  [
    "CRLF and a byte-order mark",
    "\ufeffa\r\n\r\n\r\nb\r\n",
    "a\n\nb\n",
    "a\n\nb\nc\n",
    "\ufeffa\r\n\r\n\r\nb\r\nc\r\n",
  ],
  ["a last line with no end", "a\n\tb", "  b\n", "  c\n", "a\n\tc"],
])("an edit lands in the file's layout: %s", (_, file, old, replacement, expected) => {
  expect(edited(file, old, replacement)).toBe(expected);
});

test.each([
  ["two places fit", "\ta\n\tb\n a\n b\n", "a\nb", "c", "2 times but for white space (lines 1, 3)"],
  ["space inside a line differs", 'say("a  b")\n', 'say("a b")', "c", "was not found"],
  [
    "a new line could be in either block",
    "if a:\n    b\nc\n",
    "  b\n  c",
    "  b\n  d\n  c",
    "nearest text, from line 2",
  ],
  ["it has been made already", "a\n  b\n", "a\nb", "a\n  b", "already reads"],
  ["it is blank", "a\nb\n", " \n\n", "c", "was not found"],
  ["it has the numbers of read", "a\n\nb\n", "1\ta\n2\n3\tb", "c", "has line numbers"],
  ["it has all of them but the first", "a\nb\n", "a\n2\tb", "c", "has line numbers"],
  ["it has padded ones", "a\nb\n", "     2→b", "c", "has line numbers"],
  ["it has those of search", "a\nb\n", "x.js-1-a\nx.js:2:b", "c", "has line numbers"],
])("an edit is refused when %s", (_, file, old, replacement, why) => {
  expect(edited(file, old, replacement)).toContain(why);
});

test("an exact place wins over a loose one, and a file's own numbers are text", () => {
  expect(edited("a\n\nb\na\nb\n", "a\nb", "c")).toBe("a\n\nb\nc\n");
  expect(edited("a\n1\ta\n", "1\ta", "2\ta")).toBe("a\n2\ta\n");
});

test("all replaces places that do not overlap, and never one that it has made", () => {
  expect(edited("aaaaa", "aa", "aab", true)).toBe("aabaaba");
  expect(edited("a\r\na\n", "a", "b\nc", true)).toBe("b\r\nc\r\nb\nc\n");
  expect(edited("a a", "a", "b")).toContain("set `all`");
});
