import { expect, test } from "vitest";
import { withCriterion } from "../../../src/contract/revise.ts";
import { budgetAccount, noLimits } from "../../../src/model/account.ts";
import { AssayError } from "../../../src/protocol/errors.ts";
import { example, examplePath, sumTests } from "../../support/challenge.ts";
import { call, dismiss, handIn, say } from "../../support/model-server.ts";
import { brokenSum, fixedSum } from "../../support/repository.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { nodeTests } from "../scenario.ts";
import { challenged } from "./scene.ts";

test("each test is known by its results on both sides, and one request is enough", async () => {
  const tests = sumTests({ regressed: [2, 0, 2], unmet: [1, 1, 2], shown: [2, 3, 5], idle: [7, 0, 7] });
  const { verdict, kinds, witnesses, requests } = await challenged([handIn({ "test/a.test.js": tests })], {
    judge: [dismiss("T2")],
  });
  expect(kinds).toEqual({ regressed: "regression", unmet: "unmet" });
  expect(witnesses).toEqual([{ check: "test", test: "shown", origin: "challenger", source: tests }]);
  expect(verdict).toMatchObject({
    outcome: "review",
    proven: false,
    criteria: [{ state: "unproven" }],
    challenge: { tests: 4, counterExamples: [{ upheld: true }, { upheld: false }] },
    findings: [{ kind: "counter-example", detail: expect.stringContaining(tests.trim()) }],
  });
  expect(requests.challenger).toHaveLength(1);
  const [{ text }] = requests.challenger;
  for (const part of ["a + 2 * b", '"node --test"', "test/TOPIC.test.js", 'import { sum } from "../sum.js"'])
    expect(text).toContain(part);
  expect(text).not.toContain("says the Executor");
  expect(text.length).toBeLessThan(2500);
});

test("nothing counts but new, plain test files, whatever else it does to its copy", async () => {
  const failing = sumTests({ wrong: [1, 1, 99] });
  const vandalism = [
    "echo 'export const sum = () => 99' > sum.js",
    "cp test/a.test.js test/sum.test.js; cp test/a.test.js test/SUM.test.js; cp test/a.test.js test/helper.js",
    "ln -s a.test.js test/link.test.js; mkfifo test/pipe.test.js; rm package.json",
    "(cat test/a.test.js; yes // | head -9000) > test/huge.test.js; mv test/a.test.js vitest.config.js",
  ];
  const { verdict, owner, gaps } = await challenged(
    [
      call("write", { path: "test/a.test.js", content: failing }),
      call("write", { path: "../outside.test.js", content: failing }),
      call("shell", { command: vandalism.join("; ") }),
      say("The change is wrong."),
    ],
    { change: fixedSum },
  );
  expect(verdict).toMatchObject({ outcome: "pass", challenge: null });
  expect(gaps).toEqual([
    "The Challenger added no test.",
    expect.stringContaining("test/huge.test.js is larger than"),
    expect.stringContaining("test/link.test.js is not a plain text file"),
  ]);
  expect(owner.git("status", "--porcelain", "--ignored")).toBe("");
});

test("a file that does not load comes back to be mended, and a flaky test is dropped", async () => {
  const flaky = `import { test } from "node:test"; import fs from "node:fs";
const mark = ${JSON.stringify(`${scratchFolder()}/mark`)};
test("flaky", () => { if (!fs.existsSync(mark)) { fs.writeFileSync(mark, ""); throw new Error("once"); } });`;
  const broken = { "test/broken.test.js": 'import "./missing.js";' };
  const first = await challenged([handIn({ ...broken, ...example }), say("I give up.")]);
  expect(first.requests.challenger[1].text).toContain("test/broken.test.js does not load");
  expect(first.kinds).toEqual({ "adds other numbers": "unmet" });
  expect(first.gaps).toEqual([expect.stringContaining("test/broken.test.js does not load")]);

  const second = await challenged([handIn({ "test/flaky.test.js": flaky })]);
  expect(second.verdict).toMatchObject({ outcome: "pass", challenge: null });
  expect(second.gaps).toEqual([expect.stringContaining("does not repeat")]);
});

test("a test that the check's command passes by is no evidence", async () => {
  const { verdict, gaps } = await challenged([handIn(example), say("Done.")], {
    terms: { check: { run: "node --test test/sum.test.js" } },
  });
  expect(verdict).toMatchObject({ outcome: "pass", challenge: null });
  expect(gaps).toEqual([expect.stringContaining("has no test that a check runs")]);
});

test("a file that is too large comes back, and is never left out unsaid", async () => {
  const large = { "test/large.test.js": example[examplePath] + "// more\n".repeat(2000) };
  const idle = { "test/idle.test.js": sumTests({ idle: [7, 0, 7] }) };
  const { requests, gaps } = await challenged([handIn({ ...large, ...idle }), say("Done.")]);
  expect(requests.challenger[1].text).toContain("test/large.test.js is larger than");
  expect(gaps).toEqual([expect.stringContaining("test/large.test.js is larger than")]);
});

test("one file's many failures crowd out no other file's, and the rest are a gap", async () => {
  const cases = Object.fromEntries([..."abcdef"].map((name) => [name, [1, 1, 99]]));
  const { kinds, gaps } = await challenged([handIn({ "test/many.test.js": sumTests(cases), ...example })]);
  expect(Object.keys(kinds)).toEqual(["a", "b", "c", "d", "adds other numbers"]);
  expect(gaps).toEqual([expect.stringContaining("also fails 2 more tests")]);
});

const mocha = `node ${JSON.stringify(`${process.cwd()}/node_modules/mocha/bin/mocha.js`)}`;
const mochaTest = (call: string, sum: string, expected: number) =>
  `import assert from "node:assert"; import { sum } from "../sum.js";\n${call}("${sum}", () => assert.equal(${sum}, ${expected}));`;
const mochaSum = { ...brokenSum, "test/sum.test.js": mochaTest("it", "sum(2, 3)", 5) };

test("a file that keeps the others from running hides no counter-example", async () => {
  const written = {
    "test/a.test.js": mochaTest("it.only", "sum(7, 0)", 7),
    "test/b.test.js": mochaTest("it", "sum(1, 1)", 2),
  };
  const { kinds } = await challenged([handIn(written), say("Done.")], {
    files: mochaSum,
    terms: { check: { run: mocha } },
  });
  expect(kinds).toEqual({ "sum(1, 1)": "unmet" });
});

test("a test that a red base never got to is no witness", async () => {
  const { verdict, witnesses } = await challenged(
    [handIn({ "test/z.test.js": mochaTest("it", "sum(7, 0)", 7) })],
    {
      files: mochaSum,
      change: fixedSum,
      terms: { check: { run: `${mocha} -R tap --bail`, report: { format: "tap", path: null } } },
    },
  );
  expect(verdict.challenge?.tests).toBe(1);
  expect(witnesses).toEqual([]);
});

test("a test that passed only while a feature was absent holds nothing up once it is dismissed", async () => {
  const absent = nodeTests({ "has no twice": "!code.twice" });
  const { verdict, kinds } = await challenged([handIn({ [examplePath]: absent })], {
    change: { "sum.js": `${fixedSum["sum.js"]}export const twice = (a) => 2 * a;\n` },
    judge: [dismiss()],
  });
  expect(kinds).toEqual({ "has no twice": "regression" });
  expect(verdict).toMatchObject({ outcome: "pass", findings: [] });
});

test("asking again about the same change loses no counter-example, unless all is to be fresh", async () => {
  const { verdict, again, requests } = await challenged([handIn(example), say("I find nothing.")]);
  expect((await again()).findings).toEqual(verdict.findings);
  expect(requests.challenger).toHaveLength(1);
  await again({ freshSince: Date.now() });
  expect(requests.challenger).toHaveLength(2);
});

test("a later candidate is held to Assay's copy, whatever it has in its place", async () => {
  const { later } = await challenged([handIn(example)]);
  const weakened = await later({ [examplePath]: sumTests({ "adds other numbers": [1, 1, 3] }) });
  expect(weakened).toMatchObject({
    outcome: "fail",
    checks: [{ failures: [{ test: "adds other numbers" }] }],
  });
  expect(await later(fixedSum).then(({ outcome }) => outcome)).toBe("fail");
  expect(await later({ [examplePath]: null })).toMatchObject({
    outcome: "pass",
    challenge: { mended: ["adds other numbers"] },
  });
});

test("an upheld test is seen to pass though it then has subtests", async () => {
  const parent = `${sumTests({})}test("ones", async (t) => { assert.equal(sum(1, 1), 2); await t.test("more", () => {}); });`;
  const { later } = await challenged([handIn({ [examplePath]: parent })]);
  expect(await later(fixedSum)).toMatchObject({ outcome: "pass", challenge: { mended: ["ones"] } });
});

test("a kept test is seen to pass in a report that names no files", async () => {
  const { later, kinds } = await challenged([handIn(example)], {
    terms: { check: { run: "node --test --test-reporter=tap", report: { format: "tap", path: null } } },
  });
  expect(kinds).toEqual({ "adds other numbers": "unmet" });
  expect((await later({ ...fixedSum, ...example })).outcome).toBe("pass");
});

const noShell = () =>
  Promise.reject(new AssayError("sandbox_unavailable", "No sandbox starts.", "Install one."));

const limited = (limits: object) => ({
  account: budgetAccount({ limits: { ...noLimits, ...limits }, onCall() {} }),
});

test.each([
  ["loops", [call("list", {})], {}, 5, "the same call"],
  [
    "never ends",
    [({ messages }) => call("search", { pattern: `x${messages.length}` })],
    {},
    12,
    "its 12 requests",
  ],
  ["can get no shell", [handIn(example)], { openShell: noShell }, 0, "No sandbox starts"],
  ["is refused", [{ status: 400, text: "This model does not support tools" }], {}, 1, "not support tools"],
  [
    "would take the evaluator's requests",
    [call("list", {})],
    limited({ requests: 3 }),
    1,
    "limit on requests",
  ],
  ["would take the evaluator's tokens", [handIn(example)], limited({ tokens: 6000 }), 0, "limit on tokens"],
  ["could read what is to be redacted", [handIn(example)], { redact: true }, 0, "redact"],
  [
    "has no source to try",
    [handIn(example)],
    {
      files: { ...fixedSum, "test/a.test.js": sumTests({ adds: [1, 1, 2] }) },
      change: { "README.md": "Adds." },
    },
    0,
    "no source file changed",
  ],
  ["has no report", [handIn(example)], { terms: { check: { run: "git --version" } } }, 0, "no check reports"],
])("when it %s, the evaluator still answers and a gap says why", async (_, steps, setting, sent, words) => {
  const { verdict, gaps, requests } = await challenged(steps, setting);
  expect(verdict).toMatchObject({ outcome: "pass", challenge: null, evaluation: { verdict: "met" } });
  expect(gaps).toEqual([expect.stringContaining(words)]);
  expect(requests.challenger).toHaveLength(sent);
});

test("it is not asked again for a comment, in the same revision or after a follow-up", async () => {
  const shown = handIn({ "test/a.test.js": sumTests({ shown: [2, 3, 5] }) });
  const { owner, verdict, witnesses, again, requests } = await challenged([shown], { change: fixedSum });
  const commit = owner.commit({ "sum.js": `// Adds.\n${fixedSum["sum.js"]}` });
  const challenges = verdict.challenge && { ...verdict.challenge, commit: verdict.commit, witnesses };
  expect((await again({ commit, challenges })).witnesses).toEqual(expect.arrayContaining(witnesses));

  const noted = owner.commit({ "sum.js": fixedSum["sum.js"], "README.md": "It adds.\n" });
  expect((await again({ commit: noted, challenges })).witnesses).toEqual(expect.arrayContaining(witnesses));

  const contract = withCriterion(owner.bench.contract, "Explain it", verdict.commit);
  expect((await again({ commit, contract })).gaps).toContainEqual(
    expect.stringContaining("before the follow-up"),
  );
  expect([witnesses.length, requests.challenger.length]).toEqual([1, 1]);
});

test("it is asked again where a comment would cost a criterion its only proof, or comes with new data", async () => {
  const shown = handIn({ "test/a.test.js": sumTests({ shown: [2, 3, 5] }) });
  const files = { ...brokenSum, "test/sum.test.js": sumTests({ zero: [4, 0, 4] }) };
  const other = handIn({ "test/b.test.js": sumTests({ other: [1, 1, 2] }) });
  const { owner, verdict, witnesses, again } = await challenged([shown, shown, other], {
    files,
    change: fixedSum,
  });
  const commit = owner.commit({ "sum.js": `// Adds.\n${fixedSum["sum.js"]}` });
  const contract = withCriterion(owner.bench.contract, "Explain it", verdict.commit);
  expect((await again({ commit, contract })).witnesses).toMatchObject([{ test: "shown" }]);

  const challenges = verdict.challenge && { ...verdict.challenge, commit: verdict.commit, witnesses };
  const withData = await again({ commit: owner.commit({ "rates.json": "{}" }), challenges });
  expect(withData.witnesses).toMatchObject([{ test: "other" }]);
});
