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
  ["a type", "a.py", "a = []  # type: list[int]\n", "a = []  # type: ignore\n"],
  ["a word to the compiler", "a.ts", "f(1);\n", "// @ts-ignore\nf(1);\n"],
  ["a word to the runner", "a.js", "f(1);\n", "/** @jest-config-loader ts-node */\nf(1);\n"],
  ["a shebang", "a.js", "#!/bin/node\nf(1);\n", "#!/bin/bun\nf(1);\n"],
  ["a doctest", "a.py", '"""\n>>> f()\n1\n"""\n', '"""\n>>> f()\n2\n"""\n'],
  [
    "a doctest in Rust",
    "a.rs",
    "/// ```\n/// f(1);\n/// ```\nfn f() {}\n",
    "/// ```\n/// f(2);\n/// ```\nfn f() {}\n",
  ],
  [
    "an example's output",
    "a_test.go",
    "func Example() {\n// Output: 1\n}\n",
    "func Example() {\n// Output: 2\n}\n",
  ],
  ["a macro", "a.c", "#define A 1\n", "#define A 2\n"],
  ["an address", "a.css", "a { b: url(//old) }\n", "a { b: url(//new) }\n"],
  ["a quote that expands", "a.sh", "echo '$HOME'\n", 'echo "$HOME"\n'],
  ["a quote that makes a template", "a.js", `f("$\{a}");\n`, `f(\`$\{a}\`);\n`],
  ["space in a here-document", "a.sh", "cat <<E\na b\nE\n", "cat <<E\na  b\nE\n"],
  ["a blank line in a here-document", "a.sh", "cat <<E\na\nb\nE\n", "cat <<E\na\n\nb\nE\n"],
  ["a heading in a here-document", "a.rb", "f <<~E\n  # Old\nE\n", "f <<~E\n  # New\nE\n"],
  ["an interpolation", "a.rb", "f %(a #{old})\n", "f %(a #{new})\n"],
  ["an address in a page", "a.php", "<p>https://old</p>\n", "<p>https://new</p>\n"],
  ["a line of a raw string", "a.cpp", 'f(R"(\n// old\n)");\n', 'f(R"(\n// new\n)");\n'],
  ["a hint to a database", "a.sql", "select /*+ old */ 1;\n", "select /*+ new */ 1;\n"],
  ["C for cgo", "a.go", 'package a\n// int a = 1;\nimport "C"\n', 'package a\n// int a = 2;\nimport "C"\n'],
  ["a docstring that is read", "a.py", '"""-a"""\ndocopt(__doc__)\n', '"""-b"""\ndocopt(__doc__)\n'],
])("%s is code", async (_, path, before, after) => {
  expect(await isSameCode(path, before, after)).toBe(false);
});
