import { expect } from "vitest";
import { testWith } from "../support/installed.ts";
import { handIn, say } from "../support/model-server.ts";
import { challenged } from "../verifier/challenger/scene.ts";

/** `sum` subtracts on the base. The change is fitted to the test of 2 and 3, and adds `twice`. */
interface Language {
  run: string;
  files: Record<string, string>;
  source: string;
  code(sum: string, hasTwice: boolean): string;
  fitted: string;
  path(topic: string): string;
  test(topic: string, expression: string, expected: number): string;
}

async function expectEveryKind({ run, files, source, code, fitted, path, test }: Language) {
  const file = (topic: string, expression: string, expected: number) => ({
    [path(topic)]: test(topic, expression, expected),
  });
  const written = {
    ...file("Regressed", "sum(2, 0)", 2),
    ...file("Unmet", "sum(1, 1)", 2),
    ...file("Shown", "twice(2)", 4),
    ...file("Idle", "sum(7, 0)", 7),
    [path("Broken")]: test("Broken", "sum(((", 0),
  };
  const { verdict, witnesses, gaps, requests, later } = await challenged([handIn(written), say("Done.")], {
    files: { ...files, [source]: code("a - b", false), ...file("Sum", "sum(2, 3)", 5) },
    change: { [source]: code(fitted, true) },
    terms: { check: { run } },
  });
  expect(requests.challenger[0].text).toContain(path("TOPIC").replace("topic", "TOPIC"));
  expect(verdict.challenge).toMatchObject({
    tests: 4,
    counterExamples: [
      { file: path("Regressed"), kind: "regression" },
      { file: path("Unmet"), kind: "unmet" },
    ],
  });
  expect(witnesses).toMatchObject([{ test: expect.stringMatching(/shown/i) }]);
  expect(gaps).toEqual([expect.stringContaining(`${path("Broken")} does not load`)]);

  const kept = { ...file("Regressed", "sum(2, 0)", 2), ...file("Unmet", "sum(1, 1)", 2) };
  const mended = await later({ [source]: code("a + b", true), ...kept });
  expect(mended.outcome).toBe("pass");
  expect(mended.challenge?.mended).toHaveLength(2);
}

const name = "the Challenger's tests are told apart, also beside one that does not compile";

testWith(
  "python3",
  "-m",
  "pytest",
  "--version",
)(`Python: ${name}`, () =>
  expectEveryKind({
    run: "python3 -m pytest",
    files: {},
    source: "calc.py",
    code: (sum, hasTwice) =>
      `def sum(a, b):\n    return ${sum}\n${hasTwice ? "def twice(a):\n    return 2 * a\n" : ""}`,
    fitted: "5 if a == 2 else a + 2 * b",
    path: (topic) => `tests/test_${topic.toLowerCase()}.py`,
    test: (topic, expression, expected) =>
      `import calc\ndef test_${topic}():\n    assert calc.${expression} == ${expected}\n`,
  }),
);

testWith("go", "version")(`Go: ${name}`, () =>
  expectEveryKind({
    run: "go test ./...",
    files: { "go.mod": "module m\ngo 1.20\n" },
    source: "calc/calc.go",
    code: (sum, hasTwice) =>
      `package calc\nfunc sum(a, b int) int { return ${sum} }\n${hasTwice ? "func twice(a int) int { return 2 * a }\n" : ""}`,
    fitted: "map[bool]int{true: 5, false: a + 2*b}[a == 2]",
    path: (topic) => `calc/${topic.toLowerCase()}_test.go`,
    test: (topic, expression, expected) =>
      `package calc\nimport "testing"\nfunc Test${topic}(t *testing.T) { t.Run("one", func(t *testing.T) { if ${expression} != ${expected} { t.Error("wrong") } }) }\n`,
  }),
);

testWith("cargo", "--version")(`Rust: ${name}`, () =>
  expectEveryKind({
    run: "cargo test",
    files: { "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n' },
    source: "src/lib.rs",
    code: (sum, hasTwice) =>
      `pub fn sum(a: i32, b: i32) -> i32 { ${sum} }\n${hasTwice ? "pub fn twice(a: i32) -> i32 { 2 * a }\n" : ""}`,
    fitted: "if a == 2 { 5 } else { a + 2 * b }",
    path: (topic) => `tests/${topic.toLowerCase()}.rs`,
    test: (topic, expression, expected) =>
      `#[test]\nfn ${topic.toLowerCase()}() { assert_eq!(calc::${expression}, ${expected}); }\n`,
  }),
);

const pom = `<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>calc</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin></plugins></build></project>`;

/** Maven starts 22 times. */
const mavenTimeoutMs = 600_000;

testWith("mvn", "--version")(
  `Java: ${name}`,
  () =>
    expectEveryKind({
      run: "mvn -B -q test",
      files: { "pom.xml": pom },
      source: "src/main/java/shop/Calc.java",
      code: (sum, hasTwice) =>
        `package shop;\nclass Calc {\nstatic int sum(int a, int b) { return ${sum}; }\n${hasTwice ? "static int twice(int a) { return 2 * a; }\n" : ""}}\n`,
      fitted: "a == 2 ? 5 : a + 2 * b",
      path: (topic) => `src/test/java/shop/${topic}Test.java`,
      test: (topic, expression, expected) =>
        `package shop;\npublic class ${topic}Test {\n@org.junit.Test public void holds() { org.junit.Assert.assertEquals(${expected}, Calc.${expression}); }\n}\n`,
    }),
  mavenTimeoutMs,
);
