import { expect, test } from "vitest";
import { budgetAccount, noLimits } from "../../../src/model/account.ts";
import { example, sumTests } from "../../support/challenge.ts";
import { call, dismiss, handIn, say } from "../../support/model-server.ts";
import { fixedSum } from "../../support/repository.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { challenged } from "./scene.ts";

test("each test is known by its results on both sides, and one request is enough", async () => {
  const tests = sumTests({ regressed: [2, 0, 2], unmet: [1, 1, 2], shown: [2, 3, 5], idle: [7, 0, 7] });
  const { verdict, kinds, witnesses, requests } = await challenged([handIn({ "test/a.test.js": tests })], {
    judge: [dismiss("T2")],
  });
  expect(kinds).toEqual({ regressed: "regression", unmet: "unmet" });
  expect(witnesses).toEqual([{ check: "test", test: "shown", origin: "challenger" }]);
  expect(verdict).toMatchObject({
    outcome: "review",
    proven: false,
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
  expect(gaps).toEqual(["The Challenger added no test."]);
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

const limited = (limits: object) => ({ account: budgetAccount({ limits: { ...noLimits, ...limits }, onCall() {} }) });

test.each([
  ["loops", [call("list", {})], {}, 5, "the same call"],
  ["never ends", [({ messages }) => call("search", { pattern: `x${messages.length}` })], {}, 12, "its 12 requests"],
  ["is refused", [{ status: 400, text: "This model does not support tools" }], {}, 1, "not support tools"],
  ["would take the evaluator's requests", [call("list", {})], limited({ requests: 3 }), 1, "limit on requests"],
  ["would take the evaluator's tokens", [handIn(example)], limited({ tokens: 6000 }), 0, "limit on tokens"],
  ["could read what is to be redacted", [handIn(example)], { redact: true }, 0, "redact"],
  [
    "has no source to try",
    [handIn(example)],
    { files: { ...fixedSum, "test/a.test.js": sumTests({ adds: [1, 1, 2] }) }, change: { "README.md": "Adds." } },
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
