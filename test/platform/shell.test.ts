import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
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

test("a flood of output is bounded, and the deadline ends it", async () => {
  const { ended, output } = await run("yes", { timeoutMs: 1000 });
  expect(ended).toBe("timed_out");
  expect(output.length).toBeLessThan(1_300_000);
});

test("no child outlives its command", async () => {
  const cwd = scratchFolder();
  await run("(sleep 1; touch late) & echo started", { cwd });
  await delay(1500);
  expect(existsSync(join(cwd, "late"))).toBe(false);
});

test("a command sees only the variables that it needs or was granted", async () => {
  vi.stubEnv("OPENAI_API_KEY", "made-up");
  vi.stubEnv("DATABASE_URL", "granted");
  const { output } = await run("env", { env: commandEnvironment(["DATABASE_URL"]) });
  expect(output).toContain("DATABASE_URL=granted");
  expect(output).not.toContain("made-up");
});
