import { expect, test } from "vitest";
import { stepsAfterTests, unbuiltTests } from "../../src/verifier/unseen.ts";
import { testWith } from "../support/installed.ts";
import { scenario } from "./scenario.ts";

const manifest = (scripts: object) => ({ "package.json": JSON.stringify({ scripts }) });

test.each<[string, Record<string, string>, string[]]>([
  ["pytest -k 'a;b' 2>&1 | tee log", {}, []],
  ["npm test", manifest({ pretest: "eslint .", test: "tsc && vitest run" }), []],
  ["npm test", manifest({ test: "node --test a/ && node --test b/" }), ["node --test b/"]],
  ["npm test", manifest({ test: "npm run unit", unit: "jest", posttest: "tsc" }), ["tsc"]],
  ["node --test; a=$?; node --check cli.js && exit $a", {}, ["node --check cli.js"]],
  ["sh check.sh", { "check.sh": "#!/bin/sh\nset -e\npytest\nmypy .\necho done" }, ["mypy ."]],
  ["make check", { Makefile: "check:\n\tgo test ./...\n\tgo vet ./...\n" }, ["go vet ./..."]],
])("the steps of `%s` that follow its tests, given %j", async (command, files, later) => {
  expect(await stepsAfterTests(command, ".", async (path) => files[path] ?? "")).toEqual(later);
});

test.each<[string, Record<string, string>, boolean]>([
  ["make test", { Makefile: "test:\n\t./demo", "CMakeLists.txt": "add_test(parse_tests)" }, false],
  ["cmake -S .", { "CMakeLists.txt": "add_test(other_tests)" }, false],
  ["cmake -S .", { "tests/CMakeLists.txt": "foreach(name parse print)" }, true],
  ["cmake -S .", { "CMakeLists.txt": "file(GLOB all tests/*)" }, true],
  ["make test", { Makefile: "all = $(wildcard t*/*)" }, true],
  ["make test", { Makefile: "test:\n\tsh run.sh" }, true],
  ["make test", { Makefile: "test: all", "tests/all.c": '#include "parse_tests.c"' }, true],
])("`%s` with %j may build a changed C test: %s", async (command, scripts, builds) => {
  const files = ["json.c", "tests/parse_tests.c"].map((path) => ({ path, change: "added" as const }));
  const [list, read] = [async () => Object.keys(scripts), async (path: string) => scripts[path] ?? ""];
  expect(await unbuiltTests(command, { files }, list, read)).toEqual(builds ? [] : ["tests/parse_tests.c"]);
});

testWith("make", "--version")("a change whose only test is never built is inconclusive", async () => {
  const check = { run: "make test", origin: "detected" } as const;
  const project = await scenario({ Makefile: "test:\n\t@echo demo\n", "json.c": "" }, { check });
  expect((await project.verify({ "json.c": "int a;" })).outcome).toBe("pass");
  const { outcome, checks } = await project.verify({ "tests/parse.c": "int main() { return 1; }" });
  expect([outcome, checks[0]?.summary]).toEqual(["inconclusive", expect.stringContaining("tests/parse.c")]);
});
