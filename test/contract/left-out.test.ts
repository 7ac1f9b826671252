import { expect, test } from "vitest";
import type { Check } from "../../src/contract/contract.ts";
import { detectChecks } from "../../src/contract/detect.ts";
import { findLeftOut } from "../../src/contract/left-out.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { testCheck, testContract } from "../support/contract.ts";
import { testRepository } from "../support/repository.ts";
import { scenario } from "../verifier/scenario.ts";

type Files = Record<string, string>;

const scripts = (table: object, fields: object = {}) => JSON.stringify({ scripts: table, ...fields });
const tested = scripts({ test: "node --test" });
const root = { "package.json": tested };
const workspace = (members: string[], run = "npm test --workspaces") => ({
  "package.json": scripts({ test: run }, { workspaces: members }),
  "a/package.json": tested,
});

async function leftOut(files: Files, changes: Files, terms: { reported?: string[]; checks?: Check[] } = {}) {
  const { root, base, commit } = testRepository(files);
  const repository = await openRepository(root);
  const checks = terms.checks ?? (await detectChecks(repository, base));
  const subject = { base, commit: commit(changes), paths: Object.keys(changes), checks };
  const contract = testContract({ checks, setup: null });
  const found = await findLeftOut(repository, { ...subject, contract }, terms.reported ?? []);
  return { ...found, commands: found.checks.map(({ cwd, run }) => `${cwd}: ${run}`) };
}

test.each<[string, Files, Files, string[]]>([
  [
    "another language",
    { ...root, "api/setup.py": "", "api/test_a.py": "" },
    { "api/a.py": "" },
    ["api: python3 -m pytest"],
  ],
  [
    "a deep package",
    { ...root, "a/b/c/package.json": tested },
    { "a/b/c/src/x.js": "" },
    ["a/b/c: npm test"],
  ],
  ["a new package", root, { "b/package.json": tested }, ["b: npm test"]],
  ["a nested Go module", { "go.mod": "", "sub/go.mod": "" }, { "sub/a.go": "" }, ["sub: go test ./..."]],
  [
    "a dropped workspace",
    workspace(["a"]),
    { "package.json": workspace([])["package.json"] },
    ["a: npm test"],
  ],
  ["a filtered workspace", workspace(["a"], "turbo test --filter b"), { "a/x.js": "" }, ["a: npm test"]],
  [
    "an excluded crate",
    { "Cargo.toml": '[workspace]\nexclude = ["a"]', "a/Cargo.toml": "" },
    { "a/x.rs": "" },
    ["a: cargo test"],
  ],
  [
    "split scripts",
    {
      "package.json": scripts({ "test:unit": "a", "test:api": "b", "test:coverage": "c", "test:cover": "d" }),
    },
    { "x.js": "" },
    [".: npm run test:api"],
  ],
])("a change to %s gets an extra check", async (_, files, changes, commands) => {
  expect(await leftOut(files, changes)).toMatchObject({ commands, gaps: [] });
});

test.each<[string, Files, Files]>([
  ["an untouched project", { ...root, "a/package.json": tested }, { "x.js": "", "a/README.md": "" }],
  ["a fixture", root, { "test/app/package.json": tested, "fixtures/a/package.json": tested }],
  ["a workspace that the root runs", workspace(["a"]), { "a/x.js": "" }],
  ["a member crate", { "Cargo.toml": "[workspace]", "a/Cargo.toml": "" }, { "a/x.rs": "" }],
  ["a Maven module", { "pom.xml": "<module>a</module>", "a/pom.xml": "" }, { "a/X.java": "" }],
  [
    "a script that the main one calls",
    { "package.json": scripts({ test: "npm run test:a", "test:a": "a" }) },
    { "x.js": "" },
  ],
])("%s costs nothing", async (_, files, changes) => {
  expect(await leftOut(files, changes)).toMatchObject({ commands: [], gaps: [], untested: false });
});

test("a project whose tests the root's check reported is not run twice", async () => {
  const found = await leftOut(
    { ...root, "a/package.json": tested },
    { "a/x.js": "" },
    { reported: ["a/x.test.js"] },
  );
  expect(found).toMatchObject({ commands: [], gaps: [] });
});

test.each<[string, Files, string, Check[]?]>([
  [
    "`npm run test:web` was",
    { "package.json": scripts({ "test:unit": "a", "test:web": "playwright test" }) },
    "x.js",
  ],
  ["`npm run test:slow` was", { "package.json": scripts({ test: "a", "test:slow": "b" }) }, "x.js"],
  ["`npm test` in examples/a/ was", { ...root, "examples/a/package.json": tested }, "examples/a/x.js"],
  ["`npm test` in a/ was", { "a/package.json": tested }, "a/x.js", [testCheck({ run: "./ci" })]],
])("a gap says that %s not run", async (words, files, path, checks) => {
  const found = await leftOut(files, { [path]: "" }, { checks });
  expect(found).toMatchObject({ commands: [], gaps: [expect.stringContaining(words)], untested: false });
});

const sum = { "a/package.json": tested, "a/sum.js": "module.exports = 5;" };
const sumTest = (holds: string) => ({
  "a/sum.test.js": `require("node:test")("sums", () => require("assert").ok(${holds}));`,
});
const fives = { ...sum, ...sumTest('require("./sum") === 5') };
const detected = { check: { run: "node -e 0", origin: "detected" }, setup: null } as const;

test("an extra check fails the change that breaks its tests", async () => {
  const { verify } = await scenario(fives, detected);
  expect((await verify({ "a/sum.js": "module.exports = 4;" })).outcome).toBe("fail");
});

test("an extra check that cannot pass here leaves a gap, and the outcome as it was", async () => {
  const { verify } = await scenario({ ...sum, ...sumTest("process.env.SERVICE") }, detected);
  const { outcome, gaps } = await verify({ "a/sum.js": "module.exports = 4;" });
  expect([outcome, gaps.join()]).toEqual(["pass", expect.stringContaining("Check test-a was left out")]);
});

test.each([
  ["fail", "false"],
  ["pass", 'require("assert").fail("connect ECONNREFUSED")'],
])("a new project gives %s when its test asserts %s", async (outcome, holds) => {
  const { verify } = await scenario({ "README.md": "" }, detected);
  expect((await verify({ ...sum, ...sumTest(holds) })).outcome).toBe(outcome);
});

test("lint alone is no pass when the test script was refused", async () => {
  const files = { "package.json": scripts({ test: "fmt --write && jest" }) };
  const { verify } = await scenario(files, { check: { ...detected.check, kind: "lint" } });
  const { outcome, gaps } = await verify({ "x.js": "" });
  expect([outcome, gaps[0]]).toEqual(["inconclusive", expect.stringContaining("`npm test` was not run")]);
});

test.each(["sum.js", "misspelt/**"])(
  "`when: [%s]`, which matches nothing from the root, skips no check",
  async (glob) => {
    const { verify } = await scenario(fives, { check: { cwd: "a", when: [glob] } });
    expect((await verify({ "a/sum.js": "module.exports = 4;" })).outcome).toBe("fail");
  },
);
