import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseConfig } from "../../src/contract/config.ts";
import { detectChecks, detectSetup } from "../../src/contract/detect.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { assayIn } from "../support/cli.ts";
import { brokenSum, fixedSum, testRepository } from "../support/repository.ts";
import { scratchFolder } from "../support/scratch.ts";
import { onTerminal, withTerminal } from "../support/terminal.ts";

const configPath = ".assay/config.yaml";

function project(files: Parameters<typeof testRepository>[0] = brokenSum) {
  const repository = testRepository(files);
  return { ...repository, init: (...words: string[]) => assayIn(repository.root, "init", ...words) };
}

test("init writes a config that verify then uses, and says what that asks of the Owner", async () => {
  const { init, read, commit, write, root } = project();

  const { exitCode, stdout } = await init();

  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/npm test.*must be green.*Commit/s);
  expect(read(configPath)).toMatch(/^version: 1$/m);
  expect(existsSync(join(root, "AGENTS.md"))).toBe(false);
  commit({});
  write(fixedSum);
  const { json } = await assayIn(root, "verify", "--sandbox", "off", "--json");
  expect(json).toMatchObject({ outcome: "pass", checks: [{ id: "test" }] });
});

test("what init writes reads back to the commands that it detected, in uncommitted files too", async () => {
  const { init, read, write, commit, root } = project({});
  write({
    "web #1: it's/package.json": JSON.stringify({
      scripts: { test: "vitest run", lint: "eslint ." },
      devDependencies: { vitest: "1" },
    }),
    "api/go.mod": "module api\n",
    "api/a_test.go": "package api\n",
  });

  await init();

  const [repository, base] = [await openRepository(root), commit({})];
  const checks = await detectChecks(repository, base);
  const config = parseConfig(read(configPath));
  expect(checks).toHaveLength(4);
  expect(config.checks).toMatchObject(checks.map(({ id, run, cwd }) => ({ id, run, cwd })));
  expect(config.setup).toEqual((await detectSetup(repository, base, { checks, setup: null })).commands);
});

test("in an empty repository without a commit, the config leaves detection on", async () => {
  const { init, git, read } = project({});
  git("update-ref", "-d", "HEAD");

  expect((await init()).stdout).toContain("No check was detected");
  expect(parseConfig(read(configPath))).toEqual({ version: 1 });
});

test.each([configPath, ".assay/config.yml"])("init leaves an existing %s alone", async (path) => {
  const { init, git } = project({ ...brokenSum, [path]: "not: [valid" });

  expect((await init("--json")).json.config).toMatchObject({ path, written: false });
  expect(git("status", "--porcelain")).toBe("");
});

test("the stop conditions go into AGENTS.md once, which keeps its name, content and line endings", async () => {
  const before = "\ufeff# Rules\r\nUse tabs.";
  const { init, read } = project({ ...brokenSum, "Agents.md": before });

  expect((await init("--agents-md", "--json")).json.stopConditions).toBe("added");
  const after = read("Agents.md");
  expect((await init("--agents-md", "--json")).json.stopConditions).toBe("present");

  expect(after.startsWith(`${before}\r\n\r\n## When to stop\r\n`)).toBe(true);
  expect(after).not.toMatch(/[^\r]\n/);
  expect(read("Agents.md")).toBe(after);
});

test("a new AGENTS.md imports the CLAUDE.md whose place it takes", async () => {
  const { init, read } = project({ "CLAUDE.md": "Rules\n" });
  await init("--agents-md");
  expect(read("AGENTS.md")).toMatch(/^@CLAUDE.md\n\n## When to stop\n/);
});

test("init writes through a link inside the repository, and through none that leaves it", async () => {
  const outside = scratchFolder();
  const inner = project({ "CLAUDE.md": "Rules\n" });
  const stray = project();
  symlinkSync("CLAUDE.md", join(inner.root, "AGENTS.md"));
  symlinkSync(outside, join(stray.root, ".assay"));

  await inner.init("--agents-md");

  expect(inner.read("CLAUDE.md")).toContain("cannot be undone");
  expect(await stray.init()).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("is a link") });
  expect(readdirSync(outside)).toEqual([]);
});

withTerminal("on a terminal, init offers the stop conditions, and adds them only after a yes", async () => {
  const { root, read } = project();

  await onTerminal(root, ["init"], "\n");
  expect(existsSync(join(root, "AGENTS.md"))).toBe(false);
  await onTerminal(root, ["init"], "y\n");
  expect(read("AGENTS.md")).toMatch(/^## When to stop\n/);
});
