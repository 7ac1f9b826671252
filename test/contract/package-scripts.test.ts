import { expect, test } from "vitest";
import { rootFolder } from "../../src/contract/ecosystems/ecosystem.ts";
import { node, stepsStillThere, testsAlone } from "../../src/contract/ecosystems/node.ts";

const machine = { windows: false, hasVirtualEnv: false };
const folder = (manifest: object, others: Record<string, string> = {}) => {
  const files: Record<string, string> = { "package.json": JSON.stringify(manifest), ...others };
  return rootFolder(Object.keys(files), async (path) => files[path] ?? "");
};

test.each<[Record<string, string>, string | undefined, object]>([
  [{ test: "xo && ava && tsd" }, "ava", { lint: "npx --no-install xo", types: "npx --no-install tsd" }],
  [
    {
      pretest: "npm run lint",
      test: "npm run unit",
      unit: "tape",
      lint: "eslint .",
      posttest: "aud --production",
    },
    "npm run unit",
    { lint: "npm run lint" },
  ],
  [{ test: "tape 'a && b'", posttest: "npx npm@'>= 10.2' audit" }, "tape 'a && b'", {}],
  [{ test: "eslint . && tsc && mocha", lint: "eslint ." }, "tsc && mocha", { lint: "npm run lint" }],
  [{ pretest: "xo", test: "cd a && jest" }, "(cd a && jest)", { lint: "npx --no-install xo" }],
  [{ test: "npm run all", all: "standard && tap" }, "tap", { lint: "npx --no-install standard" }],
  [{ test: "tsc && jest" }, undefined, {}],
  [{ test: "xo && tsd" }, undefined, {}],
  [{ test: "xo || true && ava" }, undefined, {}],
  [{ test: "npm run test" }, undefined, {}],
])("of %j the test check runs %s, and lint and types go apart", async (scripts, line, others) => {
  expect(testsAlone("npm test", JSON.stringify({ scripts }), Object.values(others))?.line).toBe(line);
  expect(await node.checks(folder({ scripts }), machine)).toEqual({ test: "npm test", ...others });
});

test.each<[Record<string, string>, string[], string]>([
  [{ test: "xo && tsc --noEmit && ava" }, [], "ava && xo && tsc --noEmit"],
  [{ test: "xo && tsd && ava && npm audit" }, ["npx --no-install xo"], "ava && tsd"],
  [{ test: "eslint . && ava", lint: "eslint src" }, ["npm run lint"], "ava && eslint ."],
])("of %j, a step that none of %j runs stays, after the tests", (scripts, others, line) => {
  expect(testsAlone("npm test", JSON.stringify({ scripts }), others)?.line).toBe(line);
});

test.each<[string | undefined, Record<string, string>, object[]]>([
  [undefined, { "package-lock.json": "" }, []],
  ["npm@10.9.0", {}, [{ name: "npm", version: "10.9.0", pinned: true }]],
  [
    "yarn@4.1.0+sha224.ab12",
    {},
    [{ name: "yarn", version: "4.1.0", pinned: true, hash: { algorithm: "sha224", hex: "ab12" } }],
  ],
  ["pnpm@$(reboot)", {}, [{ name: "pnpm", version: "10", pinned: false }]],
  [
    undefined,
    { "pnpm-lock.yaml": "lockfileVersion: '6.0'" },
    [{ name: "pnpm", version: "8", pinned: false }],
  ],
  [
    undefined,
    { "yarn.lock": "__metadata:\r\n  version: 6" },
    [{ name: "yarn", version: "3", pinned: false }],
  ],
  [undefined, { "bun.lock": "" }, [{ name: "bun", version: "1", pinned: false }]],
])("the pin %s and the lockfile %j choose the package manager", async (packageManager, files, managers) => {
  expect((await node.setup?.(folder({ packageManager }, files), machine))?.managers).toEqual(managers);
});

test.each([
  ["npx --no-install eslint .", { test: "eslint . && mocha" }, "npx --no-install eslint ."],
  ["npx --no-install eslint .", { test: "biome check . && mocha" }, "exit 0"],
  ["npm run lint && npx --no-install xo", { test: "mocha", lint: "eslint ." }, "npm run lint"],
  ["cargo clippy", { test: "mocha" }, "cargo clippy"],
])("of `%s`, with the scripts %j, `%s` is left", (command, scripts, left) =>
  expect(stepsStillThere(command, JSON.stringify({ scripts }), ["npm test"])).toBe(left),
);
