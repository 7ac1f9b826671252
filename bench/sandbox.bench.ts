// What the sandbox adds to a command, beside the host's shell.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { commandEnvironment } from "../src/platform/environment.ts";
import { openRepository } from "../src/platform/repository.ts";
import { openSandbox } from "../src/platform/sandbox/open.ts";
import { hostShell, type Shell } from "../src/platform/shell.ts";
import { withTempFolder } from "../src/platform/temp-folder.ts";
import { median, report } from "./support/figures.ts";

const rounds = 40;
const limitMs = 100;

await withTempFolder(async (folder) => {
  process.env.ASSAY_HOME = join(folder, "home");
  execFileSync("git", ["init", "-q", join(folder, "project")]);
  const repository = await openRepository(join(folder, "project"));
  const cwd = join(repository.worktreesDir, "run");
  mkdirSync(cwd, { recursive: true });

  const openingAt = performance.now();
  const sandbox = await openSandbox(repository, { reach: [] });
  console.log(`Opening, with its trial command: ${Math.round(performance.now() - openingAt)} ms`);

  async function time(shell: Shell): Promise<number> {
    const startedAt = performance.now();
    const result = await shell.run({
      line: "true",
      cwd,
      env: commandEnvironment(),
      writable: [cwd],
      timeoutMs: 60_000,
    });
    if (result.exitCode !== 0) throw new Error(result.output);
    return performance.now() - startedAt;
  }
  const onHost: number[] = [];
  const confined: number[] = [];
  for (let round = 0; round < rounds; round++) {
    onHost.push(await time(hostShell));
    confined.push(await time(sandbox));
  }
  await sandbox.close();

  report({
    name: "The sandbox adds to a command",
    value: median(confined) - median(onHost),
    unit: "ms",
    beside: [{ name: "the host's shell", value: median(onHost) }],
    goals: [limitMs],
  });
});
