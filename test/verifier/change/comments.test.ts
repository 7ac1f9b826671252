import { expect, test } from "vitest";
import { isSameCode } from "../../../src/verifier/change/comments.ts";

test.each([
  ["a.ts", "// Old\nf(1); // x\n", "/**\n * New\n */\n\nf(1);\n"],
  [
    "a.py",
    'def f():\n    """Old."""\n    return 1\n',
    'def f():\n    """New\n    text."""\n    # Why\n    return 1\n',
  ],
  ["a.go", "package a\n\n// F is old.\nfunc F() {}\n", "package a\n\n// F is new.\nfunc F() {}\n"],
  ["a.c", "#define A 1 /* old */\n", "#define A 1 // new\n"],
  ["a.rb", "f 1 # old\n", "f 1 # new\n"],
])("only comments differ in %s", async (path, before, after) => {
  expect(await isSameCode(path, before, after)).toBe(true);
});

test.each([
  ["a line that is commented out", "a.js", "f();\ng();\n", "// f();\ng();\n"],
  ["a string like a comment", "a.js", 'f("// a");\n', 'f("// b");\n'],
  ["a blank line in a string", "a.js", "f(`a\nb`);\n", "f(`a\n\nb`);\n"],
  ["text between tags", "a.tsx", "f(<p>Old</p>);\n", "f(<p>New</p>);\n"],
  ["indentation", "a.py", "if a:\n    f()\n    g()\n", "if a:\n    f()\ng()\n"],
  ["a directive", "a.go", "//go:build linux\npackage a\n", "//go:build darwin\npackage a\n"],
  ["a macro", "a.c", "#define A 1\n", "#define A 2\n"],
  ["an address", "a.css", "a { b: url(//old) }\n", "a { b: url(//new) }\n"],
])("%s is code", async (_, path, before, after) => {
  expect(await isSameCode(path, before, after)).toBe(false);
});
