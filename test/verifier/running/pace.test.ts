import { join } from "node:path";
import { expect, test } from "vitest";
import { failureReport } from "../../../src/verifier/feedback.ts";
import { quickestFirst, recordPace, statusText } from "../../../src/verifier/running/pace.ts";
import { runBaseline } from "../../../src/verifier/verify.ts";
import { testCheck } from "../../support/contract.ts";
import { brokenSum, fixedSum } from "../../support/repository.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";
import { nodeTests, scenario } from "../scenario.ts";

const tests = testCheck({ id: "test", run: "node --test" });
const format = testCheck({ id: "format", run: "! grep -q '  $' sum.js", kind: "lint", origin: "detected" });
const inRun = { inRun: true, untilFailure: true };

test("checks go by their measured time, and by their kind until they have one", async () => {
  const { repository } = (await scenario({ a: "" })).bench;
  expect(quickestFirst(repository, [tests, format])).toEqual([format, tests]);
  recordPace(repository, tests, { ms: 200, tests: 1 });
  recordPace(repository, format, { ms: 900, tests: 0 });
  expect(quickestFirst(repository, [format, tests])).toEqual([tests, format]);
});

test("in a run a formatting slip goes back before any test has run, and `verify` reports every check", async () => {
  const project = await scenario({ ...brokenSum, ...fixedSum }, { checks: [tests, format] });
  const commit = project.commit({ "sum.js": `${brokenSum["sum.js"]}  \n` });
  const first = await project.verify({}, { commit, ...inRun });
  expect(first).toMatchObject({ outcome: "fail", checks: [{ outcome: "skipped" }, { outcome: "fail" }] });
  expect(failureReport(first)).toContain("other checks may fail too");
  expect(project.timesRun(tests.run)).toBe(0);
  expect((await project.verify({}, { commit })).checks).toMatchObject([
    { outcome: "fail" },
    { outcome: "fail" },
  ]);
});

test("neither a check that was red before nor a flaky one ends the trials", async () => {
  const marker = JSON.stringify(join(scratchFolder(), "ran"));
  const flaky = testCheck({ id: "flaky", run: `test ! -e changed || ! mkdir ${marker}` });
  const last = testCheck({ id: "last", run: "true" });
  const project = await scenario({ "sum.js": "  \n" }, { checks: [format, flaky, last] });
  const verdict = await project.verify({ changed: "" }, inRun);
  expect(verdict.checks.map(({ outcome }) => outcome)).toEqual(["skipped", "review", "pass"]);
});

test("the status counts tests while they run, out of as many as the base had", async () => {
  const gate = scratchFolder();
  const waits = `while (!(await import("node:fs")).existsSync(${JSON.stringify(join(gate, "open"))}))
    await new Promise((resolve) => setTimeout(resolve, 20));`;
  const suite = { "test/sum.test.js": nodeTests({ a: "true" }), "test/z.test.js": nodeTests({ b: "true" }) };
  const project = await scenario({ ...brokenSum, ...suite });
  await runBaseline(project.bench, project.base);
  const statuses: string[] = [];
  const onStatus = (text: string) => {
    statuses.push(text);
    if (/[12] of 2/.test(text)) writeFiles(gate, { open: "" });
  };
  await project.verify({ "test/z.test.js": `${waits}\n${suite["test/z.test.js"]}` }, { onStatus });
  expect(statuses).toContainEqual(expect.stringMatching(/^Running test on the change: 1 of 2 tests, \d+s$/));
});

test("a status leaves out what is not known", () => {
  expect(statusText("Running lint", 0, 0, 61_000)).toBe("Running lint: 1m 1s");
  expect(statusText("Running test", 0, 215, 30_000)).toBe("Running test: 30s");
  expect(statusText("Running test", 1200, 1100, 0)).toBe("Running test: 1,200 tests, 0s");
});
