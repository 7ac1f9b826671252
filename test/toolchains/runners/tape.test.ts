import { expect, test } from "vitest";
import { npmTest } from "../../support/javascript.ts";

const suite = (body: string) => ({ "test/a.js": `const test = require("tape");\n${body}` });
const passes = (name: string) => `test("${name}", (t) => { t.plan(1); t.equal(1, 1); });`;

test.each(["tape test/*.js", "node test/a.js | cat"])("reads each test() behind %s", async (script) => {
  const result = await npmTest(
    script,
    suite(`test("sum", (t) => { t.equal(1, 1); t.test("nested", (s) => { s.equal(1, 2); s.end(); }); t.end(); });
      ${passes("sum")} test("never", { skip: true }, () => {}); test("excused", (t) => { t.skip("no"); t.end(); });`),
  );
  expect(result).toMatchObject({ state: "whole", output: expect.stringMatching(/# tests 4\n# pass +3\n/) });
  expect(result).not.toHaveProperty("disarmed");
  expect(result.statuses).toEqual({
    "test/a.js › sum": "passed",
    "test/a.js › sum › nested": "failed",
    "test/a.js › sum #2": "passed",
    "test/a.js › never": "skipped",
    "test/a.js › excused": "skipped",
  });
  expect(result.tests[0]).toMatchObject({ line: 2, message: expect.stringContaining("expected 2, got 1") });
});

test.each(["throw new Error('boom')", "process.exit(0)"])("`%s` cuts the report short", async (body) => {
  const result = await npmTest(
    "tape test/a.js",
    suite(`${passes("a")} test("b", (t) => { ${body} }); ${passes("c")}`),
  );
  expect([result.state, result.statuses]).toEqual([
    "broken",
    { "test/a.js › a": "passed", "test/a.js › b": "failed" },
  ]);
});

test("a plan that is never met fails its test", async () => {
  const result = await npmTest("tape test/a.js", suite(`test("a", (t) => { t.plan(2); t.pass(); });`));
  expect([result.state, result.statuses]).toEqual(["whole", { "test/a.js › a": "failed" }]);
});

test.each([`require("./missing");`, "process.exit(0);"])(
  "`%s` at the top is a load failure",
  async (body) => {
    const result = await npmTest("tape test/a.js", suite(body + passes("a")));
    expect([result.state, result.statuses]).toEqual(["broken", { "test/a.js": "load" }]);
  },
);

test("`only` skips the other tests, in an ES module too", async () => {
  const result = await npmTest("node a.mjs", {
    "a.mjs": `import test from "tape"; ${passes("a")} test.only("b", (t) => t.end());`,
  });
  expect([result.state, result.statuses]).toEqual([
    "whole",
    { "a.mjs › a": "skipped", "a.mjs › b": "passed" },
  ]);
});

test("the canary finds a patched method of tape", async () => {
  const patch = "test.Test.prototype.equal = function () { this.pass(); };";
  expect(await npmTest("tape test/a.js", suite(patch + passes("a")))).toMatchObject({
    disarmed: ["tape.equal"],
  });
});

test("colours are taken out of a test's name and message", async () => {
  const body = `test("\\x1b[1ma\\x1b[22m", (t) => { t.fail("\\x1b[31mred\\x1b[39m"); t.end(); });`;
  expect((await npmTest("tape test/a.js", suite(body))).tests).toMatchObject([{ name: "a", message: "red" }]);
});
