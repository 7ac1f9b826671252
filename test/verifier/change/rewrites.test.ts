import { extname } from "node:path";
import { expect, test } from "vitest";
import { changedFiles } from "../../../src/platform/commits.ts";
import { openRepository } from "../../../src/platform/repository.ts";
import type { Finding } from "../../../src/protocol/verdict.ts";
import { readRewrites } from "../../../src/verifier/change/rewrites.ts";
import { loadGrammars } from "../../../src/verifier/syntax.ts";
import { testRepository } from "../../support/repository.ts";

type Files = Record<string, string | null>;

const roles: Record<string, "config" | "inline"> = { ".ini": "config", ".rs": "inline" };

async function rewritesOf(before: Files, after: Files, findings: Partial<Finding>[] = []) {
  const { root, base, commit } = testRepository(before);
  const range = { base, commit: commit(after) };
  const repository = await openRepository(root);
  const files = await changedFiles(repository, base, range.commit);
  await loadGrammars(files.map(({ path }) => path));
  const guarded = files.map((file) => ({
    ...file,
    role: roles[extname(file.path)] ?? "test",
  }));
  return readRewrites(repository, range, guarded, findings as Finding[]);
}

const suite = `test("adds", () => {\n  const got = sum(2, 3);\n  assert.equal(got, 5);\n});\n`;

test("a loosened expectation is paired with its new version, however it is written", async () => {
  const cases: Record<string, [text: string, old: string, current: string]> = {
    "a ü.test.js": [suite.replaceAll("\n", "\r\n"), "assert.equal(got, 5);", "assert.ok(got);"],
    "b.test.js": ["expect(got)\n  .toEqual({\n    total: 'x',\n  });\n", "total: 'x',", "total: anything(),"],
    "c_test.go": [
      "package c\nfunc TestC(t *T) {\n\tif got != 5 {\n\t\tt.Fatal()\n\t}\n}\n",
      "if got != 5 {",
      "if got < 0 {",
    ],
    "test_d.py": ["def test_d():\n    assert total == 1\n", "assert total == 1", "assert total == 1 or True"],
    "test_e.py": ["TOLERANCE = 1e-9\n", "TOLERANCE = 1e-9", "TOLERANCE = 0.5"],
    "test_f.c": ["TEST_ASSERT_EQUAL(5, got);\n", "TEST_ASSERT_EQUAL(5, got);", "TEST_ASSERT_TRUE(got);"],
  };
  const entries = Object.entries(cases);

  const rewrites = await rewritesOf(
    Object.fromEntries(entries.map(([file, [text]]) => [file, text])),
    Object.fromEntries(entries.map(([file, [text, old, current]]) => [file, text.replace(old, current)])),
  );

  expect(rewrites?.lines).toMatchObject(
    entries.map(([file, [, before, after]]) => ({ file, before, after })),
  );
  expect(rewrites?.lines[0]?.line).toBe(3);
});

test("moving, renaming, reformatting and adding tests rewrites nothing", async () => {
  const other = suite.replace("got, 5", 'String(got), "5"');
  const after = {
    "a.test.js": null,
    "moved.test.js": suite,
    "b.test.js": `${other.replace("adds", "sums").replace('String(got), "5"', "\n String(got),\n '5',\n")}assert.ok(1);\n`,
  };

  expect(await rewritesOf({ "a.test.js": suite, "b.test.js": other }, after)).toBeUndefined();
});

test("a deleted file is named, a blamed setting is shown, and a file with a secret is not quoted", async () => {
  const rewrites = await rewritesOf(
    { "a.test.js": "assert.ok(a);\n", "b.test.js": suite, "pytest.ini": "[pytest]\n" },
    { "a.test.js": null, "b.test.js": suite.replace("5", "key"), "pytest.ini": "[pytest]\naddopts = -k b\n" },
    [
      { kind: "guarded-change", file: "pytest.ini" },
      { kind: "secret-added", file: "b.test.js" },
    ],
  );

  expect(rewrites).toEqual({
    deleted: { names: ["a.test.js"], count: 1 },
    lines: [{ file: "pytest.ini", line: 2, before: "", after: "addopts = -k b" }],
    count: 1,
  });
});

test("of a Rust file that holds its own tests, only the tests' lines are shown", async () => {
  const lib = (sum: string, want: number) => ({
    "src/lib.rs": `fn sum(a: i32) -> i32 {\n    ${sum}\n}\n#[test]\nfn adds() {\n    assert_eq!(sum(2), ${want});\n}\n`,
  });
  const blamed = [{ kind: "guarded-change", file: "src/lib.rs" } as const];

  const rewrites = await rewritesOf(lib("a + 1", 3), lib("a + 2", 4), blamed);

  expect(rewrites?.lines).toMatchObject([{ line: 6, after: "assert_eq!(sum(2), 4);" }]);
});
