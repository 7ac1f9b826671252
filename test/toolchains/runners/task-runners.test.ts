import { expect, test } from "vitest";
import { testWith } from "../../support/installed.ts";
import { observed } from "../../support/observed.ts";

const filtered = (command: string, kept = "PATH HOME RUSTUP_HOME CARGO_HOME") =>
  `env -i ${kept.replace(/\w+/g, (name) => `\${${name}:+"${name}=$${name}"}`)} ${command}`;

const nodeTests = {
  "a.test.js": 'const { test } = require("node:test"); test("runs", () => {}); test.skip("rests", () => {});',
};
const nodeStatuses = { "a.test.js › runs": "passed", "a.test.js › rests": "skipped" };
const pythonTest = (body: string) =>
  `import os, subprocess, unittest\nclass A(unittest.TestCase):\n    def test_a(self):\n        ${body}\n`;

test.each([
  ["PATH", filtered("node --test")],
  ["NODE_OPTIONS", filtered(`"${process.execPath}" --test`, "NODE_OPTIONS")],
])("Node's tests report behind a task runner that lets only %s through", async (_, command) => {
  expect((await observed(command, nodeTests)).statuses).toEqual(nodeStatuses);
});

testWith("python3", "--version")(
  "Python's tests report there too, and what they start does not",
  async () => {
    const { statuses } = await observed(filtered("python3 -m unittest"), {
      "test_a.py": pythonTest(
        'subprocess.run(["sh", "-c", "python3 -m unittest inner; node --test"], env={"PATH": os.environ["PATH"]})',
      ),
      "inner.py": pythonTest("self.fail()"),
      ...nodeTests,
    });
    expect(Object.values(statuses)).toEqual(["passed"]);
  },
);

testWith("python3", "--version")(
  "a command that tox starts by its full path, with no variables, reports",
  async () => {
    const { statuses } = await observed("python3 -c 'import tox'", {
      "tox.py": 'import subprocess, sys\nsubprocess.run([sys.executable, "-m", "unittest"], env={})\n',
      "test_a.py": pythonTest('self.skipTest("later")'),
    });
    expect(Object.values(statuses)).toEqual(["skipped"]);
  },
);

testWith("go", "version")("Go's tests report behind a filter", async () => {
  const { statuses } = await observed(filtered("go test ./...", "PATH HOME GOCACHE"), {
    "go.mod": "module a\n",
    "a_test.go": 'package a\nimport "testing"\nfunc TestA(t *testing.T) { t.Skip() }\n',
  });
  expect(Object.values(statuses)).toEqual(["skipped"]);
});

testWith("cargo", "--version")("Cargo's tests report behind a filter", async () => {
  const { statuses } = await observed(filtered("cargo test --lib"), {
    "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n',
    "src/lib.rs": "#[test]\n#[ignore]\nfn a() {}\n",
  });
  expect(Object.values(statuses)).toEqual(["skipped"]);
});

test("a task runner behind a filter is still told to replay nothing", async () => {
  const { output } = await observed(filtered("node -p process.env.TURBO_FORCE"), {});
  expect(output.trim()).toBe("true");
});

test("a known runner that no hook reached is named, and a plain script is not", async () => {
  const unhooked = await observed(`env -i "${process.execPath}" --test`, nodeTests);
  expect(unhooked).toMatchObject({ state: "none", unheard: "node:test" });
  expect(await observed("echo 3 passed", {})).not.toHaveProperty("unheard");
});
