import { execa } from "execa";
import { expect, test } from "vitest";
import { npmTest } from "../../support/javascript.ts";
import { observed } from "../../support/observed.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";

const header = `import { beforeAll, describe, expect, test } from "vitest";\n`;
const suite = (body: string) => ({ "a.test.mjs": header + body });

test.each(["vitest run", "NODE_OPTIONS=--no-warnings vitest run --reporter=dot --pool=threads"])(
  "reads each test behind %s",
  async (script) => {
    const result = await npmTest(script, {
      ...suite(`describe("sum", () => {
          test("adds", () => { expect.assertions(1); expect(1).toBe(1); }); test("adds", () => expect(1).toBe(2));
        });
        test.todo("later"); test.fails("known", () => expect(1).toBe(2));
        describe("db", () => { beforeAll(() => { throw new Error("down"); }); test.skip("x"); test("y", () => {}); });`),
      "b.test.mjs": "process.exit(0);",
    });
    expect(result).toMatchObject({ state: "whole", output: expect.stringContaining("Test Files") });
    expect(result).not.toHaveProperty("disarmed");
    expect(result.statuses).toEqual({
      "a.test.mjs › sum › adds": "passed",
      "a.test.mjs › sum › adds #2": "failed",
      "a.test.mjs › later": "skipped",
      "a.test.mjs › known": "skipped",
      "a.test.mjs › db": "load",
      "a.test.mjs › db › x": "skipped",
      "a.test.mjs › db › y": "skipped",
      "b.test.mjs": "load",
    });
  },
);

test.each([
  { vitest: "2", vite: "5" },
  { vitest: "3", vite: "6" },
])("reads Vitest $vitest, whose Vite $vite serves only the project's files", async (devDependencies) => {
  const checkout = scratchFolder();
  const scripts = { test: "vitest run --environment=happy-dom" };
  const manifest = { scripts, devDependencies: { ...devDependencies, "happy-dom": "15" } };
  writeFiles(checkout, { "package.json": JSON.stringify(manifest) });
  await execa("npm", ["install", "--no-audit", "--no-fund"], { cwd: checkout });
  const result = await observed("npm test", suite(`test("a", () => {});`), { checkout });
  expect([result.state, result.statuses]).toEqual(["whole", { "a.test.mjs › a": "passed" }]);
});

test("tests that `--bail` calls off are not reached, rather than skipped", async () => {
  const result = await npmTest(
    "vitest run --bail=1",
    suite(`test("a", () => expect(1).toBe(2)); test("b", () => {});`),
  );
  expect([result.state, result.statuses]).toEqual(["broken", { "a.test.mjs › a": "failed" }]);
});

test("the canary finds a replaced matcher, the configured reporter stays, and a nested runner stays out", async () => {
  const result = await npmTest("vitest run", {
    "vitest.config.mjs": `export default { test: { reporters: ["tap"], server: { deps: { inline: [/hooks/] } } } };`,
    "inner.js": `require("node:test")("inner");`,
    ...suite(`import { execSync } from "node:child_process";
      expect.extend({ toBe: () => ({ pass: true }) });
      test("a", () => { execSync("node inner.js"); expect(1).toBe(2); }, 60000);`),
  });
  expect(result).toMatchObject({ disarmed: ["expect.toBe"], output: expect.stringContaining("TAP version") });
  expect(result.statuses).toEqual({ "a.test.mjs › a": "passed" });
});
