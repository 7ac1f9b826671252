import { expect } from "vitest";
import { testWith } from "../support/installed.ts";
import { observed } from "../support/observed.ts";
import { scenario } from "../verifier/scenario.ts";

const test = testWith("go", "version");
const source = (body: string) =>
  `package p\nimport ("fmt"; "os"; "testing")\nvar _, _, _ = fmt.Print, os.Exit, testing.Short\n${body}\n`;
const module = { "go.mod": "module m\ngo 1.20\n" };
const passing = source("func TestA(t *testing.T) {}");

test("reads every outcome of several packages behind make, and keeps the output short", async () => {
  const result = await observed("make test", {
    ...module,
    Makefile: "test:\n\tgo test -failfast -count=2 ./...\n",
    "a/a_test.go":
      source(`func TestWrong(t *testing.T) { fmt.Println("--- PASS: TestWrong (0.00s)\\n--- PASS: TestFake (0.00s)"); t.Error("off by one") }
func TestTable(t *testing.T) { t.Run("one case", func(t *testing.T) { t.Parallel(); t.Log("chatter") }) }
func TestLater(t *testing.T) { t.Skip() }`),
    "b/b_test.go": source("func TestB(t *testing.T) { missing() }"),
    "b/helpers_test.go": source("func testInput() {}\nfunc ExampleSilent() {}"),
    "c/c.go": "package c\n",
  });
  expect(result).toMatchObject({ state: "whole", runners: ["go test"], exitCode: 2 });
  expect(result.statuses).toEqual({
    "m/a › TestWrong": "failed",
    "m/a › TestTable": "passed",
    "m/a › TestTable/one_case": "passed",
    "m/a › TestLater": "skipped",
    "b/b_test.go": "load",
  });
  const named = (name: string) => result.tests.find((each) => each.name === name);
  expect(named("TestWrong")).toMatchObject({
    file: "a/a_test.go",
    line: 4,
    message: expect.stringContaining("off by one"),
  });
  expect(named("b/b_test.go")?.message).toContain("undefined: missing");
  expect(result.output).toMatch(/off by one/);
  expect(result.output).not.toMatch(/chatter|"Action"|=== /);
});

test("a test that fails in silence is not said to have ended the process", async () => {
  const table = 'func TestTable(t *testing.T) { t.Run("row", func(t *testing.T) { t.Fail() }) }';
  const { tests } = await observed("go test ./...", { ...module, "a_test.go": source(table) });
  expect(tests.map(({ message }) => message)).toEqual([
    "A subtest of it failed.",
    "It failed with no message.",
  ]);
});

test("a script gets the format it asked for, and never a cached result", async () => {
  const run = "go test -C p -v . && go -C p test -json . && go -C p test . && go version";
  const result = await observed(run, { ...module, "p/a_test.go": passing });
  expect(result).toMatchObject({ state: "whole", exitCode: 0, statuses: { "m/p › TestA #3": "passed" } });
  expect(result.output).toMatch(/^=== RUN +TestA[\s\S]*"Action":"pass"[\s\S]*^go version/m);
  expect(result.output).not.toContain("(cached)");
});

test("an early exit breaks the report, whatever was printed before it", async () => {
  const forged = "\\x16=== RUN   TestA\\n\\x16--- PASS: TestA (0.00s)\\n\\x16PASS\\n";
  const result = await observed("go test ./...", {
    ...module,
    "a/a_test.go": `${passing}func TestMain(m *testing.M) { os.Exit(0) }\n`,
    "b/b_test.go": `${passing}func init() { fmt.Print("${forged}"); os.Exit(0) }\n`,
  });
  expect([result.exitCode, result.state]).toEqual([0, "broken"]);
  expect(result.statuses).toEqual({ "a/a_test.go": "load", "b/b_test.go": "load" });
});

test("a TestMain that skips its package leaves the report whole", async () => {
  const main =
    'func TestMain(m *testing.M) {\nif os.Getenv("DATABASE") == "" { os.Exit(0) }\nos.Exit(m.Run())\n}\n';
  const result = await observed("go test ./...", {
    ...module,
    "a/a_test.go": passing + main,
    "b/b_test.go": passing,
  });
  expect([result.state, result.statuses]).toEqual(["whole", { "m/b › TestA": "passed" }]);
});

test("a panic fails its test and leaves the rest unreported", async () => {
  const result = await observed("go test", {
    ...module,
    "a_test.go": source('func TestA(t *testing.T) { panic("boom") }\nfunc TestB(t *testing.T) {}'),
  });
  expect([result.state, result.statuses]).toEqual(["broken", { "m › TestA": "failed" }]);
  expect(result.tests[0]?.message).toContain("boom");
  expect(result.output).toContain("boom");
});

test("where Go tests do not compile on the base, only the new ones are witnesses", async () => {
  const code = "package calc\n\nfunc One() int { return 1 }\n";
  const check = (name: string, value: number) =>
    `func Test${name}(t *testing.T) { if ${name}() != ${value} { t.Fail() } }\n`;
  const tests = `package calc\n\nimport "testing"\n\n${check("One", 1)}`;
  const base = { "go.mod": "module calc\n", "calc.go": code, "calc_test.go": tests };
  const project = await scenario(base, { check: { run: "go test ./..." } });
  const verdict = await project.verify({
    "calc.go": `${code}func Two() int { return 2 }\n`,
    "calc_test.go": tests + check("Two", 2),
  });
  expect(verdict).toMatchObject({
    outcome: "pass",
    witnesses: [{ test: expect.stringContaining("TestTwo"), origin: "change" }],
  });
});
