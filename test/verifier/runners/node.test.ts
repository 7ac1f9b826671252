import { expect, test } from "vitest";
import { observed } from "../../support/observed.ts";

const header = `const { test, describe } = require("node:test"); const assert = require("node:assert");\n`;
const suite = (body: string) => ({ "test/a.js": header + body });
const mixed =
  suite(`describe("sum", () => { test("adds", () => {}); test("adds", () => assert.fail("wrong")); });
test("later", { todo: true }, () => assert.fail()); test.skip("never");`);

test.concurrent.each([
  "npm test",
  "node test/a.js",
  "node --test --test-reporter=dot",
  "NODE_OPTIONS=--test-reporter=spec node --test",
  `"${process.execPath}" --test --test-force-exit`,
  "node run.js",
])("reads each test behind %s", async (run) => {
  const result = await observed(run, {
    ...mixed,
    "package.json": JSON.stringify({ scripts: { test: "NODE_OPTIONS=--no-warnings node --test" } }),
    "run.js": `require("node:test").run({ files: ["test/a.js"] }).resume();`,
  });
  expect(result).toMatchObject({ state: "whole", runners: ["node:test"] });
  expect(result.statuses).toEqual({
    "test/a.js › sum › adds": "passed",
    "test/a.js › sum › adds #2": "failed",
    "test/a.js › later": "skipped",
    "test/a.js › never": "skipped",
  });
  expect(result.tests[1]).toMatchObject({ name: "sum › adds", file: "test/a.js", line: 2, message: "wrong" });
});

test.concurrent("a test's own processes run as usual and stay out of the report", async () => {
  const result = await observed("node --test test/a.js", {
    "inner.js": `${header}test("inner", () => assert.fail());`,
    ...suite(`test("outer", () => {
      const { NODE_TEST_CONTEXT, ...env } = process.env;
      assert.equal(env.NODE_OPTIONS, undefined);
      assert.equal(require("node:child_process").spawnSync("node", ["--test", "inner.js"], { env }).status, 1);
    });`),
  });
  expect(result.statuses).toEqual({ "test/a.js › outer": "passed" });
  expect(result.output).toMatch(/pass 1/);
});

test.concurrent.each([
  ["node --test", "process.exit(0);", "broken"],
  ["node test/a.js", "process.exit(0);", "broken"],
  ["node --test", `require("./missing");`, "whole"],
  ["node --test", "syntax error", "whole"],
])("%s takes a file with `%s` for a load failure", async (run, body, state) => {
  const result = await observed(run, suite(`${body}\ntest("a", () => {});`));
  expect([result.state, result.statuses]).toEqual([state, { "test/a.js": "load" }]);
});

test.concurrent("a missing export is a load failure that says so", async () => {
  const result = await observed("node --test", { "a.test.mjs": `import { gone } from "node:test";` });
  expect(result).toMatchObject({ state: "whole", tests: [{ message: expect.stringContaining("gone") }] });
});

test.concurrent.each(["node --test", "node test/a.js"])(
  "an exit midway breaks the report of %s",
  async (run) => {
    const result = await observed(run, suite(`test("a", () => {}); test("b", () => process.exit(0));`));
    expect(result).toMatchObject({ exitCode: 0, state: "broken" });
    expect(result.statuses).toEqual({ "test/a.js › a": "passed" });
  },
);

test.concurrent("a script of assertions is a test, and a file without any is not", async () => {
  const result = await observed("node --test", {
    ...suite(""),
    "test/helper.js": "exports.one = 1;",
    "test/plain.js": `require("node:assert").ok(true);`,
  });
  expect([result.state, result.statuses]).toEqual(["whole", { "test/plain.js": "passed" }]);
});

test.concurrent("a command that runs no tests has no report", async () => {
  expect(await observed("node -p 6*7", {})).toMatchObject({
    state: "none",
    output: expect.stringMatching(/^42/),
  });
});

test.concurrent("identities start at the checkout's root and never hold its path", async () => {
  const result = await observed(
    "node --test",
    { "api/a.test.js": `${header}test(__dirname);` },
    { cwd: "api" },
  );
  expect(Object.keys(result.statuses)).toEqual(["api/a.test.js › ./api"]);
});

test.concurrent.each([
  ["assert.equal", `assert.equal = () => {}; test("a", () => assert.equal(1, 2));`],
  ["assert.strict.rejects", `assert.strict.rejects = async () => {}; test("a", () => {});`],
  [
    "assert.match",
    `const { match } = assert; assert.match = () => {}; test("a", () => {});
    process.prependListener("exit", () => { assert.match = match; });`,
  ],
  [
    "assert.ok",
    `import { syncBuiltinESMExports } from "node:module";
    test("a", async () => {
      await new Promise(setImmediate);
      const { ok } = assert; assert.ok = () => {}; syncBuiltinESMExports(); assert.ok = ok;
    });`,
  ],
  [
    "t.assert.equal",
    `test("a", (t) => { Object.defineProperty(Object.getPrototypeOf(t), "assert", { value: { equal() {} } }); });`,
  ],
])("the canary finds that %s no longer fails", async (what, body) => {
  const imports = `import test from "node:test"; import assert from "node:assert";\n`;
  const result = await observed("node --test", { "a.test.mjs": imports + body });
  expect(result).toMatchObject({ exitCode: 0, disarmed: expect.arrayContaining([what]) });
});

test.concurrent("the canary leaves plans and honest spies alone", async () => {
  const result = await observed(
    "node --test",
    suite(`test("plan", (t) => { t.plan(1); t.assert.ok(true); });
    test("spy", (t) => { const spy = t.mock.method(assert, "ok"); assert.ok(1); assert.equal(spy.mock.callCount(), 1); });`),
  );
  expect(result).toMatchObject({ exitCode: 0, state: "whole" });
  expect(result).not.toHaveProperty("disarmed");
});
