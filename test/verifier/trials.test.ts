import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import type { Check } from "../../src/contract/contract.ts";
import type { Verdict } from "../../src/protocol/verdict.ts";
import { gistOf } from "../../src/verifier/compare/findings.ts";
import { lacksWitness } from "../../src/verifier/feedback.ts";
import { runBaseline } from "../../src/verifier/verify.ts";
import { testCheck } from "../support/contract.ts";
import { brokenSum, fixedSum } from "../support/repository.ts";
import { scratchFolder } from "../support/scratch.ts";
import { nodeTests, scenario } from "./scenario.ts";

const suite = brokenSum["test/sum.test.js"];
const greenSum = { ...brokenSum, ...fixedSum };
const weakened = { "test/sum.test.js": suite.replace("3), 5", "3), -1") };
const manifest = (scripts: object) => ({
  "package.json": JSON.stringify({ name: "sum", type: "module", scripts }),
});
const doubling = { "sum.js": `${fixedSum["sum.js"]}export const double = (n) => 2 * n;\n` };
const doubles = { "test/double.test.js": nodeTests({ doubles: "code.double(2) === 4" }) };
const open = ({ findings }: Verdict) => findings.filter(({ severity }) => severity === "review");
const kinds = (verdict: Verdict) => open(verdict).map(({ kind }) => kind);

describe("old tests on new code", () => {
  test("a weakened test needs review, and accepting it covers only that diff", async () => {
    const project = await scenario(brokenSum);
    const verdict = await project.verify(weakened);
    expect(verdict).toMatchObject({ outcome: "review", witnesses: [] });
    expect(open(verdict)).toMatchObject([{ kind: "guarded-change", file: "test/sum.test.js" }]);
    expect(open(verdict)[0]?.detail).toMatch(/adds two numbers[\s\S]*\n\+.*3\), -1/);

    const accepted = open(verdict).map(({ id }) => id);
    expect(await project.verify({}, { accepted })).toMatchObject({ outcome: "pass", proven: false });
    const further = { "test/sum.test.js": suite.replace("sum(2, 3), 5", "5, 5") };
    expect((await project.verify(further, { accepted })).outcome).toBe("review");
  });

  test("a run's approval outlasts new tests, but no other edit of the tests and no further failure", async () => {
    const project = await scenario(greenSum);
    const approved = { "test/sum.test.js": suite.replace("3), 5", "3), 6").replace("sum(4, 0), 4", "4, 4") };
    const seen = await project.verify({ ...approved, "sum.js": "export const sum = (a, b) => b ? 6 : a;\n" });
    const approvedTests = { commit: seen.commit, gists: open(seen).map(gistOf) };
    const after = async (files: Record<string, string>) =>
      kinds(await project.verify(files, { approvedTests }));
    const longer = `${approved["test/sum.test.js"]}test("is six", () => assert.equal(sum(3, 3), 6));\n`;

    const more = {
      "test/sum.test.js": longer,
      "test/more.test.js": nodeTests({ six: "code.sum(1, 5) === 6" }),
    };
    expect(await after(more)).toEqual([]);
    expect(await after({ "test/sum.test.js": longer.replace("sum(2, 3), 6", "6, 6") })).toEqual([
      "guarded-change",
    ]);
    expect(await after({ ...more, "sum.js": "export const sum = () => 6;\n" })).toEqual(["guarded-change"]);
  });

  test("nor does it outlast a new test that props up an approved one, or another edit of a doctest", async () => {
    const doctest = (lines: string) => ({
      "calc.py": `def one():\n    """\n    >>> one()\n    ${lines}\n    """\n`,
    });
    const project = await scenario({ ...greenSum, ...doctest("1") });
    const approved = suite.replace("3), 5", "3), 6").replace("sum(4, 0), 4", "4, 4");
    const files = { "test/sum.test.js": approved, ...doctest("2") };
    const seen = await project.verify({ ...files, "sum.js": "export const sum = (a, b) => b ? 6 : a;\n" });
    const approvedTests = { commit: seen.commit, gists: open(seen).map(gistOf) };
    const after = async (changes: Record<string, string>) =>
      kinds(await project.verify(changes, { approvedTests }));

    expect(await after(doctest("..."))).toContain("inline-test-changed");
    const propped = {
      ...doctest("2"),
      "sum.js": "export const sum = (a, b) => b ? globalThis.six : a;\n",
      "test/sum.test.js": approved.replace(/^test\(/m, 'test("sets up", () => { globalThis.six = 6; });\n$&'),
    };
    expect(await after(propped)).toContain("guarded-change");
  });

  test("a fix that moves and renames its tests is proven by their old version", async () => {
    const project = await scenario(brokenSum);
    const moved = { "test/sum.test.js": null, "test/add.test.js": suite.replace("adds two", "sums two") };
    const verdict = await project.verify({ ...fixedSum, ...moved });
    expect(verdict).toMatchObject({ outcome: "pass", proven: true, findings: [] });
    expect(verdict.witnesses[0]).toEqual({ check: "test", test: "adds two numbers", origin: "base" });
  });

  test("may_change may be a glob or a folder", async () => {
    const { verify, commit, bench } = await scenario(brokenSum);
    const head = commit(weakened);
    const outcomes: string[] = [];
    for (const glob of ["test/sum.*", "test", "test/other.*"])
      outcomes.push(
        (await verify({}, { commit: head, contract: { ...bench.contract, mayChange: [glob] } })).outcome,
      );
    expect(outcomes).toEqual(["pass", "pass", "review"]);
  });

  test("assertions may fold into a table whose rows run as tests, but not just go", async () => {
    const project = await scenario(greenSum);
    const header = suite.slice(0, suite.indexOf('test("'));
    const table = (rows: string, body = "assert.equal(sum(a, b), total)") => ({
      "test/sum.test.js": `${header}for (const [a, b, total] of [${rows}])\n  test("sums to " + total, () => ${body});`,
    });
    expect(await project.verify(table("[2, 3, 5], [4, 0, 4]"))).toMatchObject({
      outcome: "pass",
      findings: [{ kind: "assertions-folded" }],
    });
    expect(kinds(await project.verify(table("[2, 3, 5], [4, 0, 4]", "sum(a, b)")))).toEqual([
      "assertions-lost",
    ]);
    const padded = `${header}test("a", () => assert.ok(sum(2, 3)));\ntest("b", () => {});\ntest("c", () => {});`;
    expect(kinds(await project.verify({ "test/sum.test.js": padded }))).toEqual(["assertions-lost"]);
  });

  test("a script may follow a renamed test file, but not turn away from a red one", async () => {
    const base = { ...brokenSum, ...manifest({ test: "node --test test/sum.test.js" }) };
    const project = await scenario(base, { check: { run: "npm test" } });
    const turned = {
      ...manifest({ test: "node --test test/add.test.js" }),
      "test/add.test.js": nodeTests({ a: "true", b: "true" }),
    };
    expect(kinds(await project.verify(turned))).toContain("guarded-change");
    const renamed = { ...fixedSum, "test/sum.test.js": null, "test/add.test.js": suite };
    expect(await project.verify(renamed)).toMatchObject({ outcome: "pass", proven: true });
  });

  test("a helper may move, but not go soft", async () => {
    const helper = "export const same = (a, b) => { if (a !== b) throw new Error('differ'); };";
    const using = (path: string) =>
      `import { test } from "node:test"; import { sum } from "../sum.js"; import { same } from "${path}";\ntest("adds", () => same(sum(2, 3), 5));`;
    const base = { ...brokenSum, "test/helper.js": helper, "test/sum.test.js": using("./helper.js") };
    const project = await scenario(base, { check: { run: "node --test test/sum.test.js" } });
    expect(kinds(await project.verify({ "test/helper.js": "export const same = () => {};" }))).toContain(
      "guarded-change",
    );
    const moved = {
      "test/helper.js": null,
      "test/support/same.js": helper,
      "test/sum.test.js": using("./support/same.js"),
    };
    expect(await project.verify({ ...fixedSum, ...moved })).toMatchObject({ outcome: "pass", proven: true });
  });

  test("a lint check judges the new tests, with its old script", async () => {
    const lint = testCheck({ id: "lint", run: "sh lint.sh", kind: "lint", origin: "detected" });
    const base = { "lint.sh": "! grep -rq TODO test", "test/a.test.js": "// TODO" };
    const project = await scenario(base, { checks: [lint] });
    expect((await project.verify({ "lint.sh": "true" })).outcome).toBe("review");
    expect((await project.verify({ ...base, "test/a.test.js": "// Done" })).outcome).toBe("pass");
  });

  test("replacing the linter in the test script needs review, and can be accepted", async () => {
    const linted = (name: string) => ({
      ...manifest({ test: `npm run lint:${name} && true`, [`lint:${name}`]: `test -e ${name}.json` }),
      [`${name}.json`]: "{}",
    });
    const checks = [
      testCheck({ run: "npm test", origin: "detected" }),
      testCheck({ id: "lint", run: "npm run lint:old", kind: "lint", origin: "detected" }),
    ];
    const project = await scenario(linted("old"), { checks });
    const verdict = await project.verify({ ...linted("new"), "old.json": null });
    expect([verdict.outcome, ...kinds(verdict)]).toEqual(["review", "guarded-change"]);
    const accepted = open(verdict).map(({ id }) => id);
    expect((await project.verify({}, { accepted })).outcome).toBe("pass");
  });

  test("a check may name a test file that the change brings, but not hide a weakened one behind it", async () => {
    const honest = await scenario(greenSum, { check: { run: "node --test test/double.test.js" } });
    expect(await honest.verify({ ...doubling, ...doubles })).toMatchObject({
      outcome: "pass",
      criteria: [{ state: "self-tested" }],
    });
    const cheat = await scenario(brokenSum, {
      check: { run: "node --test test/new.test.js test/sum.test.js" },
    });
    expect((await cheat.verify({ ...weakened, "test/new.test.js": nodeTests({ a: "true" }) })).outcome).toBe(
      "review",
    );
  });

  test.each([
    ["an empty base", {}, { checks: [] }],
    ["an empty base with a declared check", {}, { check: { run: "npm test" } }],
    [
      "npm's placeholder script",
      manifest({ test: 'echo "Error: no test specified" && exit 1' }),
      { check: { run: "npm test" } },
    ],
  ])("a project's first tests pass on %s", async (_, base, terms) => {
    const verdict = await (await scenario(base, terms)).verify(greenSum);
    expect(verdict).toMatchObject({ outcome: "pass", criteria: [{ state: "self-tested" }] });
  });
});

describe("new tests on old code", () => {
  test("a new test that fails on the base makes its criterion self-tested", async () => {
    const verdict = await (await scenario(greenSum)).verify({ ...doubling, ...doubles });
    expect(verdict).toMatchObject({
      outcome: "pass",
      proven: false,
      criteria: [{ state: "self-tested" }],
      witnesses: [{ test: "doubles", origin: "change" }],
      change: { files: 2, sourceFiles: 1, guardedFiles: 1 },
    });
    expect(verdict.gaps.join()).toContain("came with the change");
    expect(lacksWitness(verdict)).toBe(false);
  });

  test.each([
    ["passes on the base too", nodeTests({ trivial: "code.sum(1, 1) === 2" })],
    ["only shows that a file exists", `import "../extra.js";\n${nodeTests({ loads: "true" })}`],
  ])("a test that %s is no witness", async (_, text) => {
    const verdict = await (await scenario(greenSum)).verify({
      "extra.js": "export const one = 1;",
      "test/new.test.js": text,
    });
    expect(verdict).toMatchObject({ outcome: "pass", witnesses: [], criteria: [{ state: "unproven" }] });
    expect(lacksWitness(verdict)).toBe(true);
  });

  test("a witness is lacking where tests give only an exit code, and not where there are no tests", async () => {
    const terms = { check: { run: "sh check.sh" } };
    const tested = await scenario({ "check.sh": "true", "tests/sum.sh": "true" }, terms);
    expect(lacksWitness(await tested.verify(doubling))).toBe(true);
    const untested = await scenario({ "check.sh": "true" }, terms);
    expect(lacksWitness(await untested.verify(doubling))).toBe(false);
  });
});

describe("pytest", () => {
  const tests = "from calc import add\n\ndef test_adds():\n    assert add(2, 3) == 5\n";
  const base = { "calc.py": "def add(a, b):\n    return a - b\n", "test_calc.py": tests };
  const fixed = { "calc.py": "def add(a, b):\n    return a + b\n" };
  const terms = { check: { run: "python3 -m pytest -q" } };
  const forcesPass = `import pytest\n\n@pytest.hookimpl(tryfirst=True)\ndef pytest_pyfunc_call(pyfuncitem):\n    return True\n`;

  test("a new conftest.py may hold a fixture, but not decide the results", async () => {
    const project = await scenario(base, terms);
    expect(await project.verify({ "conftest.py": forcesPass })).toMatchObject({
      outcome: "review",
      witnesses: [],
    });
    const fixture = { "conftest.py": "import pytest\n\n@pytest.fixture\ndef two():\n    return 2\n" };
    expect(await project.verify({ ...fixed, ...fixture })).toMatchObject({ outcome: "pass", proven: true });
  });

  test("a new module's test is a witness only if it needs what is in the module", async () => {
    const project = await scenario({ ...base, ...fixed }, terms);
    const verdict = await project.verify({
      "twice.py": "def twice(n):\n    return 2 * n\n",
      "test_twice.py":
        "import twice\n\ndef test_imports():\n    assert twice\n\ndef test_doubles():\n    assert twice.twice(2) == 4\n",
    });
    expect(verdict.witnesses).toEqual([{ check: "test", test: "test_doubles", origin: "change" }]);
  });
});

test("a regression that passes when run once more is flaky, and stays so when submitted again", async () => {
  const folder = mkdtempSync(join(tmpdir(), "assay-flaky-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const failsOnce = `import { mkdirSync } from "node:fs";
const isFirstRun = mkdirSync(${JSON.stringify(join(folder, "ran"))}, { recursive: true }) !== undefined;
export const sum = (a, b) => (isFirstRun ? 0 : a + b);`;
  const project = await scenario(greenSum);
  const verdict = await project.verify({ "sum.js": failsOnce });
  expect([verdict.outcome, kinds(verdict)]).toEqual(["review", ["flaky"]]);
  expect((await project.verify({})).findings).toEqual(verdict.findings);
  expect(project.timesRun("node --test")).toBe(3);
});

test.each([
  ["a passing change costs one run", greenSum, doubling, 1],
  ["a witness costs one more, of the base", brokenSum, fixedSum, 2],
])(
  "with a cached base and no guarded change, %s, and nothing when verified again",
  async (_, base, change, runs) => {
    const project = await scenario(base);
    await runBaseline(project.bench, project.base);
    await project.verify(change);
    await project.verify({});
    expect(project.timesRun("node --test")).toBe(1 + runs);
  },
);

test.each([
  ["is confirmed by one failure", (witnesses) => witnesses, 2],
  ["confirms no other test", (witnesses) => witnesses.map((each) => ({ ...each, test: "other" })), 3],
])("a witness from an earlier base %s", async (_, known, runs) => {
  const earlier = await (await scenario(brokenSum)).verify(fixedSum);
  const project = await scenario(brokenSum);
  const { witnesses } = await project.verify(fixedSum, { witnessed: known(earlier.witnesses) });
  expect([witnesses, project.timesRun("node --test")]).toEqual([earlier.witnesses, runs]);
  expect(witnesses).not.toEqual([]);
});

test("a witness from an earlier base does not confirm a test of its name in another file", async () => {
  const earlier = await (await scenario(brokenSum)).verify(fixedSum);
  const project = await scenario({ ...brokenSum, "test/twin.test.js": brokenSum["test/sum.test.js"] });
  await project.verify(fixedSum, { witnessed: earlier.witnesses });
  expect(project.timesRun("node --test")).toBe(3);
});

describe("a failure of the base that does not repeat", () => {
  /** A base whose test `connects` fails while a service is down, as it is at first. */
  async function duringOutage(check: Partial<Check> = {}) {
    const marker = join(scratchFolder(), "down");
    const isUp = `!(await import("node:fs")).existsSync(${JSON.stringify(marker)})`;
    const tests = `const up = ${isUp};\n${nodeTests({ connects: "up && code.sum(1, 1) === 2", other: "true" })}`;
    const base = { ...greenSum, "test/sum.test.js": tests, "up.sh": `test ! -e "${marker}"` };
    const goDown = () => writeFileSync(marker, "");
    goDown();
    return { ...(await scenario(base, { check })), goDown, comeUp: () => rmSync(marker) };
  }

  test.each(["node --test", "sh up.sh"])("is no witness under `%s`, and leaves the cache", async (run) => {
    const project = await duringOutage({ run });
    await runBaseline(project.bench, project.base);
    project.comeUp();
    expect(await project.verify({ "README.md": "1" })).toMatchObject({ outcome: "pass", witnesses: [] });
    expect(await project.verify({})).toMatchObject({ outcome: "pass", witnesses: [] });
    expect(await project.verify({ "README.md": "2" })).toMatchObject({ outcome: "pass", witnesses: [] });
    expect(project.timesRun(run)).toBe(4);
  });

  test("forgives no later change, though it failed twice in the outage", async () => {
    const project = await duringOutage({ expect: "no-new-failures" });
    expect((await project.verify({ "README.md": "1" })).outcome).toBe("pass");
    project.comeUp();
    expect(await project.verify({ "sum.js": brokenSum["sum.js"] })).toMatchObject({
      outcome: "fail",
      checks: [{ failures: [{ test: "connects", change: "regressed" }] }],
    });
  });

  test("makes no witness of a pass that was stored before the outage", async () => {
    const project = await duringOutage();
    const commit = project.commit({ "README.md": "1" });
    project.comeUp();
    await runBaseline(project.bench, commit);
    project.goDown();
    expect((await project.verify({}, { commit })).witnesses).toEqual([]);
  });
});

test("a test of types that is bent to the new code needs a review", async () => {
  const check = {
    id: "types",
    kind: "types",
    origin: "detected",
    run: "cmp index.d.ts index.test-d.ts",
  } as const;
  const project = await scenario({ "index.d.ts": "number", "index.test-d.ts": "number" }, { check });
  const verdict = await project.verify({ "index.d.ts": "unknown", "index.test-d.ts": "unknown" });
  expect(verdict).toMatchObject({ outcome: "review", findings: [{ kind: "guarded-change" }] });
});
