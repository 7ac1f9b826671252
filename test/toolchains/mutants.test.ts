// A mutant must be what the tests load. In most projects one changed line is held and one is loose, so a mutant that
// does not reach the tests, or that outlasts its trial, gives another count.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Verdict } from "../../src/protocol/verdict.ts";
import { verifyThrough } from "../../src/verifier/pipeline.ts";
import { testWith } from "../support/installed.ts";
import { scratchFolder } from "../support/scratch.ts";
import { junitPom, mutantsOf } from "../verifier/reach-scenario.ts";
import { nodeTests, scenario } from "../verifier/scenario.ts";

type Files = Record<string, string>;

async function verdictOf(files: Files, change: Files, terms: Parameters<typeof scenario>[1]) {
  const { bench, base, commit } = await scenario(files, terms);
  const range = { base, commit: commit(change) };
  return verifyThrough({ ...bench, ...range, accepted: [], inRun: false, hearing: null, mutate: 600_000 });
}

function expectBothTold({ lines, gaps }: Verdict) {
  const loose = [{ why: "mutation", tried: expect.stringContaining("`>` became `>=`") }];
  expect(lines, gaps.join("\n")).toMatchObject({ changed: 2, held: 1, untried: 0, loose });
}

function expectOutOfReach({ lines, gaps }: Verdict, path: string) {
  expect(lines).toMatchObject({ changed: 2, held: 0, untried: 2, loose: [] });
  expect(gaps).toContainEqual(expect.stringContaining(`a built copy of ${path}`));
}

describe("tests that import dist/", () => {
  const code =
    "export function sum(a, b) {\n  return a + b;\n}\nexport function big(n) {\n  return n > 10;\n}\n";
  const tests = (cases: Files) => nodeTests(cases).replace("../sum.js", "../dist/sum.js");
  const build = "mkdir -p dist && cp src/sum.js dist && echo >> dist/sum.js";
  const project = (scripts: Files = {}) => ({
    "package.json": JSON.stringify({ type: "module", scripts }),
    "src/sum.js": "",
    "test/sum.test.js": tests({ loads: "code" }),
  });
  const change = {
    "src/sum.js": code,
    "test/sum.test.js": tests({
      loads: "code",
      both: "code.sum(2, 3) === 5 && code.big(20) && !code.big(1)",
    }),
  };

  test("see a mutant through the contract's build", async () => {
    expectBothTold(await verdictOf(project(), change, { build: [build] }));
  });

  test("see it through a script's own build", async () => {
    const files = project({ build, pretest: "npm run build", test: "node --test" });
    expectBothTold(await verdictOf(files, change, { check: { run: "npm test" } }));
  });

  test("leave lines untried where only setup builds", async () => {
    expectOutOfReach(await verdictOf(project(), change, { setup: [build] }), "src/sum.js");
  });

  test("leave lines untried where the build is committed", async () => {
    const [before, after] = [{ "dist/sum.js": "\n" }, { "dist/sum.js": `${code}\n` }];
    expectOutOfReach(await verdictOf({ ...project(), ...before }, { ...change, ...after }, {}), "src/sum.js");
  });

  test("are told from tests that import the source beside a committed build", async () => {
    const ofSource = (files: Files) => ({
      ...files,
      "test/sum.test.js": files["test/sum.test.js"]?.replace("dist", "src") ?? "",
    });
    const files = { ...ofSource(project()), "dist/sum.js": "\n" };
    const { lines } = await verdictOf(files, { "src/sum.js": code, "dist/sum.js": `${code}\n` }, {});
    expect(lines?.loose.map(({ why }) => why)).toEqual(["not-run", "not-run"]);
  });
});

for (const [name, setup] of [
  ["editable", "uv sync"],
  ["installed and compiled", "uv sync --no-editable --compile-bytecode"],
] as const)
  testWith("uv", "--version")(`a Python package that is ${name} shows each mutant`, async () => {
    const testOf = (holds: string) =>
      `import unittest, calc\nclass T(unittest.TestCase):\n    def test(self): self.assertTrue(${holds})\n`;
    const files = {
      "pyproject.toml":
        '[build-system]\nrequires = ["setuptools"]\n[project]\nname = "calc"\nversion = "1"\n',
      "src/calc/__init__.py": "",
      "tests/test_old.py": testOf("calc"),
    };
    const change = {
      "src/calc/__init__.py": "def add(a, b):\n    return a + b\ndef big(n):\n    return n > 10\n",
      "tests/test_new.py": testOf("calc.add(2, 3) == 5 and calc.big(20) and not calc.big(1)"),
    };
    const check = { run: "python -m unittest discover -s tests" };
    expectBothTold(await verdictOf(files, change, { setup: [setup], check }));
  });

describe("Cargo", () => {
  const test = testWith("cargo", "--version");
  const files = {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "",
    "tests/old.rs": "#[test] fn old() {}",
  };
  const change = {
    "src/lib.rs":
      "pub fn sum(a: i32, b: i32) -> i32 {\n    a + b\n}\npub fn big(n: i32) -> bool {\n    n > 10\n}\n",
    "tests/new.rs": "#[test] fn new() { assert!(calc::sum(2, 3) == 5 && calc::big(20) && !calc::big(1)); }",
  };

  test("shows each mutant over what setup compiled", async () => {
    expectBothTold(
      await verdictOf(files, change, { setup: ["cargo test --no-run"], check: { run: "cargo test" } }),
    );
  });

  test("compiles once for all mutants, leaves out those that do not compile, and shows them to a child process", async () => {
    const builds = join(scratchFolder(), "builds");
    const more = {
      "src/lib.rs": `${change["src/lib.rs"]}pub fn fee(n: i32) -> i32 {\n    n * 3 + 7\n}\npub fn join(a: String, b: &str) -> String {\n    a + b\n}\n`,
      "src/main.rs": 'fn main() { print!("{}", calc::sum(2, 3)); }',
      "tests/new.rs": `#[test] fn new() {
        let ran = std::process::Command::new(env!("CARGO_BIN_EXE_calc")).env_clear().output().unwrap();
        assert!(ran.stdout == b"5" && calc::big(20) && !calc::big(1) && calc::fee(2) == 13 && calc::join("a".into(), "b") == "ab");
      }`,
    };
    const run = `cargo test; ended=$?; grep -q '/.arm./' src/lib.rs && ls -l --full-time target/debug/deps/libcalc-*.rlib >> "${builds}"; exit $ended`;
    const { lines } = await verdictOf({ ...files, "src/main.rs": "fn main() {}" }, more, { check: { run } });
    expect(lines).toMatchObject({
      changed: 5,
      heldRanges: [{ file: "src/lib.rs", ranges: expect.arrayContaining([[2, 2]]) }, { file: "src/main.rs" }],
      loose: [{ file: "src/lib.rs", line: 5 }],
    });
    const seen = readFileSync(builds, "utf8").trim().split("\n");
    expect(seen.length).toBeGreaterThan(new Set(seen).size + 1);
  });
});

testWith("mvn", "--version")("Maven runs no class that setup or an earlier mutant compiled", async () => {
  const code = (value: number) => ({
    "src/main/java/p/One.java": `package p; class One { static final int VALUE = ${value}; }`,
  });
  const project = {
    "pom.xml": junitPom,
    ...code(1),
    "src/test/java/p/OneTest.java":
      "package p; public class OneTest { @org.junit.Test public void t() { org.junit.Assert.assertEquals(1, One.VALUE); } }",
  };
  const setup = ["mvn -B -q test-compile"];
  const runs = await mutantsOf("mvn -B -q test", project, [{ edit: code(2) }, {}], { setup });
  expect(runs.map(({ results }) => results.join())).toEqual([
    expect.stringMatching(/failed$/),
    expect.stringMatching(/passed$/),
  ]);
});
