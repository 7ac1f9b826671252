import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { commandEnvironment } from "../../src/platform/environment.ts";
import { hostShell } from "../../src/platform/shell.ts";
import { scratchFolder } from "../support/scratch.ts";

const run = (line, fields = {}) =>
  hostShell.run({
    line,
    cwd: scratchFolder(),
    env: commandEnvironment(),
    timeoutMs: 60_000,
    writable: [],
    ...fields,
  });

test("gives the exit code and both streams in order", async () => {
  expect(await run("echo a; echo b >&2; exit 3")).toMatchObject({
    ended: "exited",
    exitCode: 3,
    output: "a\nb\n",
  });
});

test("a flood of output is bounded, and keeps its start and its end", async () => {
  const { output } = await run("echo first; yes | head -c 5000000; echo last");
  expect(output).toMatch(/^first\n.*bytes left out.*\nlast\n$/s);
  expect(output.length).toBeLessThan(1_300_000);
});

test("the deadline ends a command that floods its output", async () => {
  expect((await run("yes", { timeoutMs: 100 })).ended).toBe("timed_out");
});

test("no child outlives its command", async () => {
  const cwd = scratchFolder();
  execFileSync("mkfifo", ["pipe"], { cwd });
  // The pipe ends only when the child that holds it has.
  const said = readFile(join(cwd, "pipe"), "utf8");
  const child = "{ echo alive; touch ready; exec sleep 600; } > pipe";
  const { exitCode } = await run(`${child} & until [ -e ready ]; do sleep 0.01; done`, { cwd });
  expect([exitCode, await said]).toEqual([0, "alive\n"]);
});

test("a command sees only the variables that it needs or was granted", async () => {
  vi.stubEnv("OPENAI_API_KEY", "made-up");
  vi.stubEnv("DATABASE_URL", "granted");
  const { output } = await run("env", { env: commandEnvironment(["DATABASE_URL"]) });
  expect(output).toContain("DATABASE_URL=granted");
  expect(output).not.toContain("made-up");
  expect(output).not.toContain("COLOR");
});
