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
