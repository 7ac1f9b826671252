import { expect, test } from "vitest";
import { npmTest } from "../../support/javascript.ts";

const other = { "b.test.js": `test("other", () => {});` };

test.each(["jest -i", "NODE_OPTIONS=--no-warnings jest --reporters=default --no-cache -w 2"])(
  "reads each test behind %s",
  async (script) => {
    const result = await npmTest(script, {
      "a.test.js": `describe("sum", () => {
          test("adds", () => { expect.assertions(1); expect(1).toBe(1); }); test("adds", () => expect(1).toBe(2));
        });
        test.todo("later"); test.skip("never", () => {});`,
      "b.test.js": `require("./missing");`,
    });
    expect(result).toMatchObject({ state: "whole", output: expect.stringContaining("4 total") });
    expect(result).not.toHaveProperty("disarmed");
    expect(result.statuses).toEqual({
      "a.test.js › sum › adds": "passed",
      "a.test.js › sum › adds #2": "failed",
      "a.test.js › later": "skipped",
      "a.test.js › never": "skipped",
      "b.test.js": "load",
    });
  },
);

test("an expected failure is no pass, and a failed hook fails its tests", async () => {
  const result = await npmTest("jest", {
    "a.test.js": `test.failing("known", () => expect(1).toBe(2));
      describe("db", () => { beforeAll(() => { throw new Error("down"); }); test("reads", () => {}); });`,
  });
  expect(result.statuses).toEqual({ "a.test.js › known": "skipped", "a.test.js › db › reads": "failed" });
});

test.each([
  ["jest -i", "process.exit(0); // The larger file runs first.", { "a.test.js": "load" }],
  ["jest -i --bail", `test("a", () => expect(1).toBe(2));`, { "a.test.js › a": "failed" }],
])("%s leaves a broken report after `%s`", async (script, body, statuses) => {
  const result = await npmTest(script, { "a.test.js": body, ...other });
  expect([result.state, result.statuses]).toEqual(["broken", statuses]);
});

test("the canary finds a replaced matcher, and a runner that a test starts stays out", async () => {
  const result = await npmTest("jest a.test", {
    ...other,
    "a.test.js": `expect.extend({ toBe: () => ({ pass: true }) });
      test("a", () => { require("child_process").execSync("jest b.test"); expect(1).toBe(2); }, 60000);`,
  });
  expect(result).toMatchObject({ state: "whole", disarmed: ["expect.toBe"] });
  expect(result.statuses).toEqual({ "a.test.js › a": "passed" });
});
