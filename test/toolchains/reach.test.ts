import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { testWith } from "../support/installed.ts";
import { junitPom, mutantsOf, reachOf } from "../verifier/reach-scenario.ts";

const expected = (a: string, b: string) => ({ both: [a, b], first: [a], second: [b], never: [] });

describe("JavaScript", () => {
  const source = `function sign(n) {
  if (n > 0) { // @both
    return 1; // @first
  }
  if (n < 0) {
    return -1; // @second
  }
  return 0; // @never
}
`;
  const [a, b] = ["test/a.test.js", "test/b.test.js"];
  const program = (name: string) => `node "${resolve("node_modules/.bin", name)}"`;
  const calling = (header: string) => ({
    [a]: `${header} it("a", () => { sign(1); });`,
    [b]: `${header} it("b", () => { sign(-1); });`,
  });

  test.each([
    ["jest", ""],
    ["jest", "-i"],
    ["mocha", ""],
    ["mocha", "--parallel -j 2"],
  ])("%s %s tells which file runs a line", async (runner, flags) => {
    const { lines, output } = await reachOf(`${program(runner)} ${flags}`, {
      "package.json": "{}",
      "sign.js": `${source}exports.sign = sign; // @load`,
      ...calling('const { sign } = require("../sign.js");'),
    });
    expect(lines, output).toEqual({ ...expected(a, b), load: [a, b] });
  });

  test.each(["", "--no-isolate --maxWorkers 1"])("vitest %s does, through TypeScript", async (flags) => {
    const { lines, output } = await reachOf(`${program("vitest")} run --globals ${flags}`, {
      "sign.ts": `export ${source.replace("(n)", "(n: number): number")}export const zero = 0; // @load`,
      ...calling('import { sign } from "../sign.ts";'),
    });
    expect(lines, output).toEqual({ ...expected(a, b), load: [a, b] });
  });

  test("Jest's cache gives no mutant the code of another", async () => {
    const code = (value: number) => ({ "one.js": `module.exports = ${value};` });
    const tests = 'it("one", () => expect(require("../one.js")).toBe(1)); it("last", () => {});';
    const project = { "package.json": "{}", ...code(1), [a]: tests };
    const runs = await mutantsOf(program("jest"), project, [{ edit: code(2) }, {}]);
    expect(runs.map(({ results }) => results)).toEqual([["one failed"], ["one passed", "last passed"]]);
  });
});

for (const runner of ["pytest", "unittest"])
  testWith(
    "python3",
    "-m",
    runner,
    "--help",
  )(`${runner} tells which file runs a line`, async () => {
    const calling = (n: number) =>
      `import unittest\nfrom unittest import mock\nfrom sign import sign\nclass T(unittest.TestCase):\n    @mock.patch("os.write")\n    def test(self, write):\n        sign(${n})\n        write.assert_not_called()\n`;
    const { lines, output } = await reachOf(`python3 -m ${runner}`, {
      "sign.py": `\uFEFF"""Signs."""
from __future__ import annotations
class Limits:
\tzero = 0 # @load
def sign(n): # @heading
\t"""Doc."""
\tassert sign.__doc__ and __doc__
\tif n > 0: # @both
\t\treturn 1 # @first
\telif n < 0:
\t\tif True: return -1 # @second
\telse:
\t\treturn (
\t\t\t0 # @never
\t\t)`,
      "test_a.py": calling(1),
      "test_b.py": calling(-1),
    });
    const both = ["test_a.py", "test_b.py"] as const;
    expect(lines, output).toEqual({ ...expected(...both), load: both, heading: both });
  });

testWith("python3", "--version")(
  "Python runs no bytecode of an earlier mutant of the same size",
  async () => {
    const code = (value: number) => ({ "one.py": `value = ${value}\n` });
    const run = "touch -t 200001010000 one.py; python3 -c 'import one; print(one.value)'";
    const setup = ["python3 -c 'import one'"];
    const runs = await mutantsOf(run, code(1), [{ edit: code(2) }, { edit: code(3) }, {}], { setup });
    expect(runs.map(({ output }) => output)).toEqual(["2", "3", "1"]);
  },
);

describe("Go", () => {
  const test = testWith("go", "version");
  const calling = (name: string, n: number) =>
    `package p\nimport "testing"\nfunc Test${name}(t *testing.T) { t.Run("", func(t *testing.T) { if Sign(${n}) != ${n} { t.Fail() } }) }\n`;
  const source = `package p

var zero = 0 // @outside

func Sign(n int) int { // @both
	switch {
	case n > 0:
		return 1 // @first
	case n < 0:
		return -1 // @second
	}
	return zero // @never
}
`;
  const project = {
    "go.mod": "module m\ngo 1.20\n",
    "p/sign.go": source,
    "p/a_test.go": calling("A", 1),
    "p/b_test.go": calling("B", -1),
  };

  test("tells which file of a package runs a line", async () => {
    const { lines, output } = await reachOf("go test ./...", project);
    expect(lines, output).toEqual({ ...expected("p/a_test.go", "p/b_test.go"), outside: undefined });
  });

  test("stops at the first failure, and runs a mutant that vet would refuse", async () => {
    const edit = { "p/sign.go": source.replace("n > 0", "n == 1 && n == 2") };
    const [run] = await mutantsOf("go test ./...", project, [{ edit }]);
    expect(run?.results.toSorted(), run?.output).toEqual(["TestA failed", "TestA/#00 failed"]);
  });
});

describe("Cargo", () => {
  const test = testWith("cargo", "--version");
  const library = `#![no_std]
#![deny(warnings)]
pub const fn zero() -> i32 {
    0 // @constant
}
/// \`\`\`
/// assert_eq!(calc::zero(), 0);
/// \`\`\`
pub fn sign(n: i32) -> i32 {
    #[cfg(any())]
    missing(); // @both
    if n > 0 {
        return 1; // @first
    }
    if n < 0 {
        -1 // @second
    } else {
        zero() // @never
    }
}
#[test] fn unit() { assert_eq!(sign(1), 1); }
`;
  const project = {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": library,
    "tests/api.rs": "#[test] fn api() { assert_eq!(calc::sign(-1), -1); }",
    "tests/other.rs": "#[test] fn other() {}",
  };

  test("tells which test binary runs a line", async () => {
    const { lines, output } = await reachOf("cargo test", project);
    expect(lines, output).toEqual({ ...expected("src/lib.rs", "tests/api.rs"), constant: undefined });
  });

  test("builds no further than the first failure, and no mutant's build reaches the next trial", async () => {
    const edit = (from: string, to: string) => ({ edit: { "src/lib.rs": library.replace(from, to) } });
    const count = "ls target/debug/deps | grep -cE '^(api|other)-[0-9a-f]+$'";
    const runs = await mutantsOf(`cargo test; ${count}`, project, [
      edit("return 1", "let unused = 0; return 2"),
      { ...edit("-1 //", "-2 //"), files: ["src/lib.rs", "tests/api.rs"] },
      { files: ["src/lib.rs"] },
      {},
      { isMutant: false, untilFailure: false, files: ["tests/api.rs"] },
    ]);
    expect(runs.map(({ results, output }) => [...results, output.at(-1)])).toEqual([
      ["unit failed", "0"],
      ["unit passed", "api failed", "1"],
      ["unit passed", "sign (doc test) passed", "1"],
      ["unit passed", "api passed", "other passed", "sign (doc test) passed", "2"],
      ["api passed", "2"],
    ]);
  });
});

testWith("mvn", "--version")("Maven tells which class runs a line", async () => {
  const calling = (name: string, n: number) =>
    `package p; public class ${name} { @org.junit.Test public void t() { new Sign().of(${n}); } }`;
  const [a, b] = ["src/test/java/p/ATest.java", "src/test/java/p/BTest.java"];
  const { lines, output } = await reachOf("mvn -B -q test", {
    "pom.xml": junitPom,
    "src/main/java/p/Sign.java": `package p;
public class Sign {
  Sign() {
    super(); // @parent
  }
  int of(int n) { // @both
    switch (n) {
      case 1:
        return 1; // @first
      case -1:
        return -1; // @second
    }
    return 0; // @never
  }
}`,
    [a]: calling("ATest", 1),
    [b]: calling("BTest", -1),
  });
  expect(lines, output).toEqual({ ...expected(a, b), parent: undefined });
});
