import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import type { Scope } from "../../src/verifier/reports/report.ts";
import { observed } from "../support/observed.ts";
import { expectProven, manifest, project } from "../support/project.ts";
import { brokenSum, fixedSum } from "../support/repository.ts";
import { scratchFolder } from "../support/scratch.ts";

describe("a pinned package manager", () => {
  const pinned = (packageManager: string, test = "node --test") =>
    project({ ...brokenSum, "package.json": manifest({ packageManager, scripts: { test } }) }).verify(
      fixedSum,
    );

  test("is fetched, and is the one that scripts find", async () => {
    expectProven(await pinned("yarn@1.22.19", "yarn --version | grep -x 1.22.19 && node --test"));
  });

  test.each([
    ["yarn@1.22.19+sha1.00", /does not have the hash/],
    ["pnpm@6.0.0-no.such", /npm install pnpm@6/],
  ])("%s is inconclusive, with its cause", async (pin, cause) => {
    const verdict = await pinned(pin);
    expect([verdict.outcome, JSON.stringify(verdict.checks)]).toEqual([
      "inconclusive",
      expect.stringMatching(cause),
    ]);
  });
});

describe("runners", () => {
  const tools = mkdtempSync(join(tmpdir(), "assay-runners-"));
  beforeAll(() => {
    execFileSync("npm", ["install", "--prefix", tools, "--no-audit", "--no-fund", "ava@6", "bun@1"]);
  }, 240_000);
  afterAll(() => rmSync(tools, { recursive: true }));

  function run(command: string, script: string, files: Record<string, string>, scope?: Scope) {
    const checkout = scratchFolder();
    vi.stubEnv("PATH", [join(tools, "node_modules/.bin"), process.env.PATH].join(delimiter));
    if (script.includes("ava")) symlinkSync(join(tools, "node_modules"), join(checkout, "node_modules"));
    const all = { "package.json": manifest({ scripts: { test: script } }), ...files };
    return observed(command, all, { checkout, scope }).finally(() => vi.unstubAllEnvs());
  }

  const ava = {
    "test/a.js": `import test from "ava"; test("adds", (t) => t.pass()); test("wrong", (t) => t.is(1, 2));
      test.skip("later", () => {}); console.log("✔ false");`,
    "test/b.js": `import test from "ava"; test("other", (t) => t.pass());`,
    "test/c.js": `import "ava"; throw new Error("boom");`,
  };

  test.each(["ava", "ava --no-worker-threads"])("`%s` is read per test", async (script) => {
    const result = await run("npm test", script, ava);
    expect([result.state, result.statuses], result.output).toEqual([
      "whole",
      {
        "test/a.js › adds": "passed",
        "test/a.js › wrong": "failed",
        "test/a.js › later": "skipped",
        "test/b.js › other": "passed",
        "test/c.js": "load",
      },
    ]);
    expect(result.tests.find(({ name }) => name === "wrong")?.message).toMatch(/- 1\s+\+ 2/);
  });

  test("AVA runs only the selected files", async () => {
    const result = await run("npm test", "ava", ava, { files: ["test/b.js"] });
    expect(result, result.output).toMatchObject({
      exitCode: 0,
      state: "whole",
      scope: { files: ["test/b.js"] },
    });
    expect(result.statuses).toEqual({ "test/b.js › other": "passed" });
  });

  test("an AVA test that ends its process fails", async () => {
    const files = { "test/a.js": `import test from "ava"; test("quits", () => process.exit(0));` };
    expect((await run("npm test", "ava", files)).statuses).toMatchObject({ "test/a.js › quits": "failed" });
  });

  const header = `import { describe, expect, test } from "bun:test";`;
  const bun = {
    "a.test.ts": `${header} describe("outer", () => { test("adds", () => {}); describe("inner", () => {
      test("wrong", () => expect(1).toBe(2)); }); }); test.skip("later", () => {}); console.error("(pass) false");`,
    "b.test.ts": `${header} test("other", () => {});`,
    "c.test.ts": `import "./missing";`,
  };

  test.each(["bun run test", "npm test"])("`bun test` is read per test behind `%s`", async (command) => {
    const result = await run(command, "bun test", bun);
    expect([result.state, result.statuses], result.output).toEqual([
      "whole",
      {
        "a.test.ts › outer › adds": "passed",
        "a.test.ts › outer › inner › wrong": "failed",
        "a.test.ts › later": "skipped",
        "b.test.ts › other": "passed",
        "c.test.ts": "load",
      },
    ]);
    expect(result.tests.find(({ name }) => name.endsWith("wrong"))?.message).toMatch(/Expected: 2/);
  });

  test("Bun runs only the selected files, and an early exit breaks its report", async () => {
    const selected = await run("bun test", "", bun, { files: ["b.test.ts"] });
    expect([selected.scope, selected.statuses]).toEqual([
      { files: ["b.test.ts"] },
      { "b.test.ts › other": "passed" },
    ]);
    const quits = { "a.test.ts": `${header} test("quits", () => process.exit(0));` };
    expect((await run("bun test", "", quits)).state).toBe("broken");
  });

  test("a Bun workspace is installed from its lockfile, with a Bun that Assay fetches", async () => {
    const files = {
      "package.json": manifest({ name: "all", workspaces: ["packages/*"], scripts: { test: "bun test" } }),
      "packages/sum/package.json": manifest({ name: "@shop/sum", main: "sum.js", scripts: {} }),
      "packages/sum/sum.js": brokenSum["sum.js"],
      "packages/app/package.json": manifest({ name: "app", dependencies: { "@shop/sum": "workspace:*" } }),
      "packages/app/sum.test.js": `${header} import { sum } from "@shop/sum"; test("adds", () => expect(sum(2, 3)).toBe(5));`,
    };
    const { verify } = project(files, `'${tools}/node_modules/.bin/bun' install`);
    const verdict = await verify({ "packages/sum/sum.js": fixedSum["sum.js"] });
    expectProven(verdict);
    expect(verdict.witnesses).toMatchObject([{ test: "adds" }]);
  });
});
