import { chmodSync, readdirSync, readFileSync, realpathSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Background } from "../../src/agent/background.ts";
import { fileAccess } from "../../src/agent/tools/file-access.ts";
import { executorTools } from "../../src/executor/builtin.ts";
import type { Turn } from "../../src/executor/executor.ts";
import { commandEnvironment } from "../../src/platform/environment.ts";
import { decoyHome, sandboxScene, sandboxTestWith } from "../support/sandbox.ts";

const test = sandboxTestWith();

/** The Executor's tools, while a command of its own runs in the background. */
async function besideCommand() {
  const { shell, worktree, repository } = await sandboxScene({ "sub/a": "mine\n", ".gitignore": "out\n" });
  const sessionDir = join(repository.stateDir, "session");
  const background = new Background(sessionDir);
  onTestFinished(() => background.end());
  const recordTool = async () => {};
  const runChecks = async () => ({ ok: true, text: `${background.running().length} running` });
  const turn = { recordTool, runChecks } as Partial<Turn> as Turn;
  const signal = new AbortController().signal;
  const workspace = { worktree, sessionDir, background, signal, recordTool, turn };
  const tools = executorTools({ shell, env: commandEnvironment() });
  const use = async (name: string, input = {}) =>
    (await tools.find((tool) => tool.name === name)?.run(input, workspace))?.text;
  await use("shell", { command: "sleep 600", background: true });
  return { use, workspace, root: realpathSync(worktree) };
}

test("a link that appears in a located path reaches nothing that the sandbox hides", async () => {
  const outside = join(decoyHome({ "private/a": "decoy" }), "private");
  const { use, workspace, root } = await besideCommand();
  await use("list");
  const files = fileAccess(workspace);
  rmSync(join(root, "sub"), { recursive: true });
  symlinkSync(outside, join(root, "sub"));

  await expect(files.read(join(root, "sub/a"))).rejects.toThrow("No such file");
  for (const path of ["sub/a", "sub/new/b"])
    await expect(files.replace(join(root, path), "x")).rejects.toThrow();
  const gitDir = join(workspace.sessionDir, "empty.git");
  const hash = (path: string) => files.git(gitDir, ["hash-object", path], workspace.signal);
  expect([(await hash("a.txt")).exitCode, (await hash("sub/a")).exitCode]).toEqual([0, 128]);
  expect([readdirSync(outside), readFileSync(join(outside, "a"), "utf8")]).toEqual([["a"], "decoy"]);
});

test("the file tools work as ever beside a background command, and run_checks ends it first", async () => {
  const { use, root } = await besideCommand();
  const path = "-new dir/$é'.txt";
  chmodSync(join(root, "sub/a"), 0o755);
  await use("write", { path, content: "/bin/é\n".repeat(50_000) });
  await use("edit", { path: "sub/a", old: "mine", new: "/usr/ours" });

  expect(readFileSync(join(root, path), "utf8")).toBe("/bin/é\n".repeat(50_000));
  expect(statSync(join(root, "sub/a")).mode & 0o777).toBe(0o755);
  expect(await use("read", { path, offset: 50_000 })).toBe("50000\t/bin/é");
  expect(await use("list")).toBe(`${path}\n.gitignore\na.txt\nsub/a`);
  expect(await use("search", { pattern: "/usr", path: "sub" })).toBe("sub/a:1:/usr/ours");
  expect(await use("run_checks")).toBe("0 running\n[Your background commands were ended first.]");
});
