import { expect, test } from "vitest";
import { npmTest } from "../../support/javascript.ts";

const suite = (body: string) => ({ "test/a.js": `const assert = require("assert");\n${body}` });
const other = { "test/b.js": `it("other", () => {});` };

test.each(["mocha", "NODE_OPTIONS=--no-warnings mocha -R dot", "mocha --parallel --jobs 2"])(
  "reads each test behind %s",
  async (script) => {
    const result = await npmTest(script, {
      ...other,
      ...suite(`describe("sum", () => { it("adds", () => {}); it("adds", () => assert(false, "wrong")); });
        it("later"); it("skips itself", function () { this.skip(); });
        let tries = 0; it("retried", function () { this.retries(2); assert(++tries > 1); });`),
    });
    expect(result).toMatchObject({ state: "whole", output: expect.stringContaining("3 passing") });
    expect(result).not.toHaveProperty("disarmed");
    expect(result.statuses).toEqual({
      "test/a.js › sum › adds": "passed",
      "test/a.js › sum › adds #2": "failed",
      "test/a.js › later": "skipped",
      "test/a.js › skips itself": "skipped",
      "test/a.js › retried": "passed",
      "test/b.js › other": "passed",
    });
  },
);

test("a failed hook fails the tests that it kept from running", async () => {
  const result = await npmTest(
    "mocha",
    suite(`describe("db", () => { before(() => assert(false)); it("reads", () => {}); });`),
  );
  expect([result.state, result.statuses]).toEqual([
    "whole",
    { 'test/a.js › db › "before all" hook': "load", "test/a.js › db › reads": "failed" },
  ]);
});

test.each([
  ["mocha", `require("./missing");`, { "test/a.js": "load" }],
  ["mocha", "process.exit(0);", { "test/a.js": "load" }],
  ["mocha", `it("a", () => {}); it("b", () => process.exit(0));`, { "test/a.js › a": "passed" }],
  ["mocha --bail", `it("a", () => assert(false));`, { "test/a.js › a": "failed" }],
])("%s leaves a broken report after `%s`", async (script, body, statuses) => {
  const result = await npmTest(script, { ...suite(body), ...other });
  expect([result.state, result.statuses]).toEqual(["broken", statuses]);
});

test("`only` leaves the other tests out, as does a runner that a test starts", async () => {
  const result = await npmTest("mocha --timeout 60000 test/a.js", {
    ...other,
    ...suite(
      `it("a", () => {}); it.only("b", () => { require("child_process").execSync("mocha test/b.js"); });`,
    ),
  });
  expect([result.state, result.statuses]).toEqual(["whole", { "test/a.js › b": "passed" }]);
});

test("the canary finds a patch that is undone before the end, and one of chai in an ES module", async () => {
  const result = await npmTest("mocha", {
    ...suite(`const { equal } = assert; assert.equal = () => {};
      it("a", () => assert.equal(1, 2)); after(() => { assert.equal = equal; });`),
    "test/b.mjs": `import { Assertion } from "chai"; Assertion.prototype.eql = () => {};`,
  });
  expect(result).toMatchObject({
    exitCode: 0,
    disarmed: expect.arrayContaining(["assert.equal", "chai.expect.eql"]),
  });
});
