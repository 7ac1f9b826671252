import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import which from "which";
import { launch } from "../support/cli.ts";
import { testWith } from "../support/installed.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { jargon } from "../support/words.ts";

const posixTest = testWith("sh", "-c", "true");

const filesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());

posixTest(
  "the demo catches a false claim and a special case, ends proven and cleans up, with no key, no git identity, and neither npm nor node on PATH",
  async () => {
    const [home, temporary, assayHome] = [scratchFolder(), scratchFolder(), scratchFolder()];
    writeFiles(home, {
      gitconfig: "[user]\nuseConfigOnly = true\n[core]\nautocrlf = true\n[commit]\ngpgsign = true\n",
    });
    const tools = scratchFolder();
    for (const name of ["git", "bash", "sh", "which", "bwrap", "socat"]) {
      const program = which.sync(name, { nothrow: true });
      if (program) symlinkSync(program, join(tools, name));
    }
    const env = {
      PATH: tools,
      GIT_CONFIG_GLOBAL: join(home, "gitconfig"),
      TMPDIR: temporary,
      ASSAY_HOME: assayHome,
    };

    const { exitCode, stdout, stderr } = await launch(home, ["demo"], env).ended;

    expect(stderr).toContain("replies are scripted");
    expect(stderr.match(/^[✓✗] .*/gm)).toEqual([
      expect.stringMatching(/^✗ Checks: fail/),
      expect.stringMatching(/^✓ Checks: pass/),
      expect.stringMatching(/^✗ Evaluator: continue/),
      expect.stringMatching(/^✗ The Challenger's test .*keeps the remainder of another bill/),
      expect.stringMatching(/^✓ Checks: pass/),
      expect.stringMatching(/^✓ Evaluator: met/),
    ]);
    expect(stderr).toMatch(/^Breaking 1 changed line[\s\S]*^The Challenger is writing tests/m);
    expect(stdout).toMatch(/of 2 changed lines .* held by tests[\s\S]*mended to pass 1/);
    expect(stdout).toMatch(
      /^Complete.*\n {2}C1 proven[\s\S]*keeps the remainder` failed before and passes now/,
    );
    expect(stdout).not.toContain("came with the change");
    expect(stdout + stderr).not.toMatch(jargon);
    expect(exitCode).toBe(0);
    expect(readdirSync(temporary).filter((name) => name.startsWith("assay"))).toEqual([]);
    const launchersCache = join(assayHome, "cache", "compiled");
    expect(filesUnder(assayHome).filter(({ parentPath }) => parentPath !== launchersCache)).toEqual([]);
  },
  300_000,
);
