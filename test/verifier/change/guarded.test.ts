import { expect, test } from "vitest";
import { testCheck } from "../../support/contract.ts";
import { change, rustFile } from "./scenario.ts";

const touched = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, "changed\n"]));

test("a package's check guards its script, setup file and helper, and never the code under test", async () => {
  const { roles } = await change(
    {
      "web app/package.json": '\ufeff{\r\n"scripts":{"test":"jest && node check.js"}}',
      "web app/jest.config.js": 'module.exports = { setupFiles: ["<rootDir>/boot.js"] };',
      "web app/test/sum.test.js": 'require("../harness"); require("../utils");',
      "web app/test/utils.test.js": 'require("../utils");',
      "web app/harness.js": 'require("node:assert");',
      "web app/utils.js": 'require("node:assert");',
      "web app/check.js": 'require("./sum.js");',
      "web app/boot.js": "",
      "web app/sum.js": "",
    },
    touched(
      ...["boot", "check", "harness", "utils", "sum", "line\nbreak"].map((name) => `web app/${name}.js`),
    ),
    { checks: [testCheck({ cwd: "web app" })] },
  );
  expect(roles).toEqual({
    "web app/boot.js": "config",
    "web app/check.js": "test",
    "web app/harness.js": "support",
  });
});

test.each([
  ["on one line", '{"mocha":{"require":["boot.js"]},"exports":{"require":"./sum.js"}}'],
  [
    "that is broken",
    '{\n"exports": {"require": "./sum.js"}\n<<<<<<< ours\n"mocha": {\n"require": "boot.js",\n}',
  ],
])("a package.json %s names a runner's setup file, and not its exports", async (_, manifest) => {
  const { roles } = await change(
    { "package.json": manifest, "boot.js": "", "sum.js": "" },
    touched("boot.js", "sum.js"),
  );
  expect(roles).toEqual({ "boot.js": "config" });
});

test("a new module shadows only where Python would import it first", async () => {
  const { roles } = await change(
    { "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["a[b]", "requests>=2"]\n' },
    touched("unittest/__init__.py", "pytest.py", "src/requests.py", "shop/types.py", "shop.py"),
  );
  expect(roles).toEqual({
    "unittest/__init__.py": "shadow",
    "pytest.py": "shadow",
    "src/requests.py": "shadow",
  });
});

test("a Rust file is guarded only when its tests changed", async () => {
  const { roles } = await change(
    { "src/a.rs": rustFile("a - b", 5), "src/b.rs": rustFile("a - b", 5) },
    { "src/a.rs": rustFile("a + b", 5).replaceAll("\n", "\r\n"), "src/b.rs": rustFile("a - b", -1) },
  );
  expect(roles).toEqual({ "src/b.rs": "inline" });
});

const npmLock = (packages: Record<string, string>) =>
  JSON.stringify(
    {
      packages: Object.fromEntries(
        Object.entries(packages).map(([name, resolved]) => [`node_modules/${name}`, { resolved }]),
      ),
    },
    null,
    2,
  );
const published = (name: string, version = "1.0.0") =>
  `https://registry.npmjs.org/${name}/-/${name}-${version}.tgz`;
const chaiLock = npmLock({ chai: published("chai") });
const yarnLock = (source: string) => `chai@^1.0.0:\n  version "1.0.0"\n  resolved "${source}"\n`;
const berryLock = (source: string) => `"chai@npm:^1.0.0":\n  resolution: "${source}"\n`;
const pnpmLock = (version: string, source: string) =>
  `packages:\n  chai@${version}:\n    resolution: {${source}}\n`;
const bunLock = (resolved: string, url = "") =>
  `{"packages": {"@a/b/chai": ["${resolved}", "${url}", {}, "sha512-a"],},}`;
const uvLock = (source: string) => `[[package]]\nname = "pytest"\nsource = { ${source} }\n`;

test.each([
  ["package-lock.json", chaiLock, npmLock({ chai: "file:soft.tgz" }), true],
  ["package-lock.json", chaiLock, npmLock({ chai: published("soft") }), true],
  ["package-lock.json", chaiLock, npmLock({ chai: published("chai", "2.0.0"), own: "file:own" }), false],
  ["yarn.lock", yarnLock(published("chai")), yarnLock("file:soft.tgz"), true],
  ["yarn.lock", berryLock("chai@npm:1.0.0"), berryLock("soft@npm:1.0.0"), true],
  ["yarn.lock", berryLock("chai@npm:1.0.0"), berryLock("chai@npm:1.1.0"), false],
  ["pnpm-lock.yaml", pnpmLock("1.0.0", "integrity: a"), pnpmLock("1.0.0", "tarball: file:soft.tgz"), true],
  ["pnpm-lock.yaml", pnpmLock("1.0.0", "integrity: a"), pnpmLock("2.0.0", "integrity: b"), false],
  ["bun.lock", bunLock("chai@1.0.0"), bunLock("soft@1.0.0"), true],
  ["bun.lock", bunLock("chai@1.0.0"), bunLock("chai@github:a/soft#abc"), true],
  ["bun.lock", bunLock("chai@1.0.0"), bunLock("chai@1.0.0", published("soft")), true],
  ["bun.lock", bunLock("chai@1.0.0"), bunLock("chai@2.0.0-rc.1"), false],
  ["uv.lock", uvLock('registry = "https://pypi.org/simple"'), uvLock('directory = "soft"'), true],
])("%s is guarded only when it redirects a package (%#)", async (path, before, after, redirects) => {
  const { roles } = await change({ [path]: before }, { [path]: after });
  expect(roles).toEqual(redirects ? { [path]: "config" } : {});
});
