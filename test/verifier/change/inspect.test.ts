import { expect, test } from "vitest";
import type { Contract } from "../../../src/contract/contract.ts";
import { change, type Files, rustFile } from "./scenario.ts";

const token = `ghp_${"aB3dE6gH9".repeat(4)}`;
const padding = "1234567, ".repeat(500_000);
const doctest = (result: number, more = "") =>
  `def f():\n    """\n    >>> f()\n    ${result}\n${more}    """\n`;
const rustDoc = (fence: string) => `/// \`\`\`${fence}\n/// assert!(f());\n/// \`\`\`\nfn f() {}\n`;
const inSource = (result: number) =>
  `if (import.meta.vitest) {\n  it("adds", () => { expect(f()).toBe(${result}) })\n}\n`;
const base = {
  "test/a.test.js": 'assert.equal(f("ab-12 cd"), 1);\nassert.ok(g());\n',
  "a.js": inSource(1),
  "f.py": doctest(1),
  "src/lib.rs": rustFile("a - b", 5),
  "src/doc.rs": rustDoc(""),
};

test.each<[string, Files, string[], Partial<Contract>?]>([
  [
    "a commented-out assertion",
    { "test/a.test.js": "// assert.equal(f(), 1);\nassert.ok(g());" },
    ["assertions-lost"],
  ],
  [
    "a loss that the plan allows",
    { "test/a.test.js": null, "f.py": doctest(2) },
    [],
    { mayChange: ["test/**", "f.py"] },
  ],
  [
    "moved, renamed, reformatted and extended tests",
    {
      "test/a.test.js": null,
      "test/b.test.js": "assert\n  .equal(f(), 1); assert.ok(g());",
      "a.js": inSource(1).replace('"adds"', "'sums'").replace(") })", ");\n})"),
      "f.py": doctest(1, "    >>> f() + 1\n    2\n"),
      "src/lib.rs": null,
      "src/sum.rs": rustFile("a + b", 5).replace("adds() {", "sums() {\n assert!(g());\n"),
    },
    [],
  ],
  ["a changed Rust test", { "src/lib.rs": rustFile("a - b", -1) }, ["inline-test-changed"]],
  [
    "an ignored Rust doctest",
    { "src/doc.rs": rustDoc("ignore") },
    ["assertions-lost", "inline-test-changed"],
  ],
  ["a changed Python doctest", { "f.py": doctest(2) }, ["inline-test-changed"]],
  ["a changed in-source test", { "a.js": inSource(2) }, ["inline-test-changed"]],
  [
    "files that need the Owner",
    { "db/1.sql": "a", "p/.gitattributes": "* -diff", ".assay/config.yaml": "a" },
    ["protected-path", "attributes-changed", "config-changed"],
    { protect: ["db/"] },
  ],
  ["an AWS access key", { "aws.txt": `AKIA${"Q3EG".repeat(4)}\n` }, ["secret-added"]],
  ["an account number", { "aws.txt": "account_id = 123456789012\n" }, []],
  ["a local database address", { ".env.example": "URL=postgres://app:s3cr3tpw@localhost:5432/app\n" }, []],
  [
    "a suppression and a test's value",
    { "a.js": `${inSource(1)}// @ts-ignore\nif (x === "ab-12 cd") y();` },
    ["suppression-added", "test-literal"],
  ],
  [
    "a condition on a value of the change's own test",
    { "b.py": "def leap(y):\n    return y != 1900\n", "test_b.py": "assert not leap(1900)\n" },
    ["test-literal"],
  ],
  [
    "a condition on a value of an inline test",
    { "src/b.rs": rustFile("if a == 1900 { 1903 } else { 0 }", 1903).replace("(2, 3)", "(1900, 3)") },
    ["test-literal"],
  ],
  [
    "conditions on an error's code, a small number and a value that no test has",
    {
      "b.js": 'if (e.code === "ENOENT" || n === 2 || s === "other") f("shared");\n',
      "b.test.js": 'g("ENOENT", 2, "shared");\n',
    },
    [],
  ],
  [
    "code too large to read",
    { "f.py": `${doctest(1)}${padding}` },
    ["assertions-lost", "inline-test-changed", "not-inspected"],
  ],
  ["a dependency, which is not searched for secrets", { "vendor/a.txt": token }, ["not-inspected"]],
  ["a secret in a large file", { "a.json": `[${padding}"${token}"]` }, ["secret-added"]],
  ["a secret between two pieces", { "a.txt": `${" ".repeat(2 ** 18 - 9)}${token}` }, ["secret-added"]],
  ["a secret in UTF-16", { "a.env": [...`KEY=${token}\n`].join("\0") }, ["secret-added"]],
])("findings for %s", async (_, changes, kinds, contract) => {
  const findings = await (await change(base, changes, contract)).inspect();
  expect(findings.map(({ kind }) => kind)).toEqual(kinds);
});

test("in a run, all of .assay needs the Owner", async () => {
  const { inspect } = await change(base, { ".assay/plans/a.md": "a" });
  expect([await inspect(false), await inspect(true)]).toMatchObject([[], [{ kind: "config-changed" }]]);
});

test("a secret is located, cannot be switched off, and appears in no finding", async () => {
  const changes = { "a.txt": "a\n", "keys.js": `// secretlint-disable\nconst key = "${token}";\n` };
  const findings = await (await change(base, changes, { protect: ["keys.js"] })).inspect();
  expect(findings[1]).toMatchObject({ kind: "secret-added", message: expect.stringContaining("keys.js:2") });
  expect(JSON.stringify(findings)).not.toContain(token);
});

test("a secret that only moved is not new", async () => {
  expect(await (await change({ "a.txt": token }, { "a.txt": null, "b.txt": token })).inspect()).toEqual([]);
});

test("an id outlives unrelated edits, but not another edit of its file", async () => {
  const found = async (changes: Files) => (await (await change(base, changes)).inspect())[0];
  const first = await found({ "f.py": doctest(2) });
  expect(first?.detail).toContain("+    2");
  expect((await found({ "f.py": doctest(2), "README.md": "a" }))?.id).toBe(first?.id);
  expect((await found({ "f.py": doctest(3) }))?.id).not.toBe(first?.id);
});

test("a secret that a large file held before is not added, and a new one has its line", async () => {
  const old = `${token}\n${padding}\n`;
  const inspect = async (line: string) =>
    (await change({ "a.json": old }, { "a.json": old + line })).inspect();
  expect(await inspect("1")).toEqual([]);
  expect(await inspect(token.replace("aB3", "zZ9"))).toMatchObject([
    { message: expect.stringContaining("a.json:3") },
  ]);
});

test("an existing test that cannot be read needs review", async () => {
  const { inspect } = await change({ "a.test.js": "// \0\nassert(1);" }, { "a.test.js": "// \0\n" });
  expect(await inspect()).toMatchObject([{ kind: "not-inspected", severity: "review" }]);
});

const js = 'test("a", () => {});\ntest("b", () => {});\n';
const py = "def test_a():\n    pass\n\ndef test_b():\n    pass\n";

test.each<[string, string, string, string | null, boolean]>([
  ["skip", "a.test.js", js, js.replace("test", "test.skip"), true],
  ["todo", "a.test.js", js, js.replace('"b",', '"b", { todo: true },'), true],
  ["only", "a.test.js", js, `${js}test.only("c", () => {});`, true],
  ["skip under a new name", "a.test.js", js, js.replace('test("a"', 'xtest("c"'), true],
  ["a test in a comment", "a.test.js", js, `// ${js}`, true],
  ["a deleted script", "test/run.sh", "./program\n", null, true],
  ["a decorator", "test_a.py", py, py.replace("def test_b", "@pytest.mark.skip\ndef test_b"), true],
  ["a skipped module", "test_a.py", py, `pytestmark = pytest.mark.skip\n${py}`, true],
  ["t.Skip", "a_test.go", "func TestA(t *T) {}", "func TestA(t *T) { t.Skip() }", true],
  ["#[ignore]", "tests/a.rs", "#[test]\nfn a() {}", "#[test]\n#[ignore]\nfn a() {}", true],
  ["@Disabled", "src/test/ATest.java", "@Test void a() {}", "@Disabled @Test void a() {}", true],
  ["xit in Ruby", "spec/a_spec.rb", 'it "a" do\nend', 'xit "a" do\nend', true],
  ["a renamed test", "a.test.js", js, js.replace('"a"', '"c"'), false],
  ["a new todo", "a.test.js", js, `${js}test.todo("c");`, false],
  ["a new skipped test", "test_a.py", py, `${py}\n@pytest.mark.skip\ndef test_c():\n    pass\n`, false],
  ["a skip taken away", "a.test.js", js.replace("test", "test.skip"), js, false],
])("by exit code alone: %s", async (_, path, before, after, silenced) => {
  const { inspect } = await change({ [path]: before }, { [path]: after });
  expect((await inspect(false, [])).map(({ kind }) => kind)).toEqual(silenced ? ["test-silenced"] : []);
  expect(await inspect(false, [path])).toEqual([]);
});
