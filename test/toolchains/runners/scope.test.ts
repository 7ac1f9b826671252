import { expect, test } from "vitest";
import { testWith } from "../../support/installed.ts";
import { npmTest } from "../../support/javascript.ts";
import { observed } from "../../support/observed.ts";

const throws = "() => { throw new Error('wrong'); }";
const suite = (header: string, declare: string, [good, bad] = ["() => {}", throws]) => ({
  "test/a.test.js": `${header} ${declare}("other", ${good});`,
  "test/b (1).test.js": `${header} ${declare}("good", ${good}); ${declare}("bad", ${bad}); ${declare}("last", ${good});`,
});
const slowly = "() => new Promise((resolve) => setTimeout(resolve, 200))";
const suites: [string, Record<string, string>, boolean][] = [
  ["node --test", suite('const { test } = require("node:test");', "test", [slowly, throws]), true],
  ["vitest run --globals", suite("", "test", [slowly, throws]), true],
  ["mocha", suite("", "it"), false],
  [
    "tape 'test/*.js'",
    suite('const test = require("tape");', "test", ["async (t) => t.pass()", "async (t) => t.fail()"]),
    false,
  ],
  ["mocha --parallel -j 2", suite("", "it"), false],
  ["jest -i", suite("", "test"), true],
];
const files = ["test/b (1).test.js"];
const results = ({ tests }: Awaited<ReturnType<typeof observed>>) =>
  tests.map(({ name, status }) => `${name} ${status}`).sort();

test.each(suites)("%s runs only the selected file behind npm", async (script, project, isolated) => {
  const result = await npmTest(script, project, { files });
  expect(result, result.output).toMatchObject({ state: "whole", scope: { files } });
  expect(results(result)).toEqual(["bad failed", "good passed", "last passed"]);
  expect("isolated" in result).toBe(isolated);
});

test.each(suites.filter(([script]) => !/parallel/.test(script)))(
  "%s stops at the first failure",
  async (script, project) => {
    const result = await npmTest(script, project, { files, untilFailure: true });
    expect(result.scope).toEqual({ files, untilFailure: true });
    expect(results(result)).toEqual(["bad failed", "good passed"]);
  },
);

test("a runner that cannot select runs whole, and its report has no scope", async () => {
  const project = suite('const { test } = require("node:test");', "test");
  const result = await observed("node test/a.test.js", project, { scope: { files } });
  expect([result.scope, results(result)]).toEqual([undefined, ["other passed"]]);
});

for (const runner of ["pytest", "unittest"])
  testWith(
    "python3",
    "-m",
    runner,
    "--help",
  )(`${runner} runs only the selected file behind make, and can stop at its first failure`, async () => {
    const header = "import unittest\nclass T(unittest.TestCase):\n";
    const project = {
      Makefile: `test:\n\tpython3 -m ${runner}\n`,
      "test_a.py": `${header}    def test_other(self): pass\n`,
      "test_b.py": `${header}    def test_1(self): self.fail()\n    def test_2(self): pass\n`,
    };
    const scope = { files: ["test_b.py"] };
    const result = await observed("make test", project, { scope });
    expect(result).toMatchObject({ state: "whole", scope });
    expect(results(result)).toEqual(["T › test_1 failed", "T › test_2 passed"]);
    const stopped = await observed("make test", project, { scope: { ...scope, untilFailure: true } });
    expect(results(stopped)).toEqual(["T › test_1 failed"]);
  });

testWith("go", "version")("go builds only the selected file's package, and runs only its tests", async () => {
  const source = (name: string) => `package p\nimport "testing"\nfunc Test${name}(t *testing.T) {}\n`;
  const project = {
    "go.mod": "module m\ngo 1.20\n",
    "a/a_test.go": source("A"),
    "a/b_test.go": source("AB"),
    "c/c_test.go": "broken",
  };
  const scope = { files: ["a/a_test.go"] };
  const result = await observed("go test ./...", project, { scope });
  expect(result).toMatchObject({ state: "whole", scope, exitCode: 0 });
  expect(results(result)).toEqual(["TestA passed"]);
});

testWith("cargo", "--version")("cargo runs only the test binary that holds the selected file", async () => {
  const project = {
    "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "/// ```\n/// panic!();\n/// ```\npub fn a() {}\n#[test] fn unit() {}",
    "tests/api.rs": "#[test] fn works() {}",
  };
  const scope = { files: ["tests/api.rs"] };
  const result = await observed("cargo test", project, { scope });
  expect(result, result.output).toMatchObject({ state: "whole", scope, exitCode: 0 });
  expect(results(result)).toEqual(["works passed"]);
});
