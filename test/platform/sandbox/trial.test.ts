import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { findPrograms } from "../../../src/platform/sandbox/programs.ts";
import { runTrial } from "../../../src/platform/sandbox/sandbox.ts";
import { sandboxTestWith } from "../../support/sandbox.ts";
import { scratchFolder } from "../../support/scratch.ts";

const test = sandboxTestWith();

test("a sound sandbox passes the trial, which leaves nothing behind", async () => {
  const home = scratchFolder();
  vi.stubEnv("ASSAY_HOME", home);
  onTestFinished(() => void vi.unstubAllEnvs());
  await runTrial(findPrograms());
  expect(readdirSync(join(home, "cache"))).toEqual([]);
});

for (const [flaw, line, fault] of [
  ["writes nothing", `exec bwrap "\${@/#--bind/--ro-bind}"`, /cannot write and read in its checkout/],
  [
    "confines nothing",
    `exec bwrap --dev-bind / / --unshare-net --unshare-pid --proc /proc "\${@: -3}"`,
    /can read Assay's private state/,
  ],
] as const) {
  test(`a sandbox that starts but ${flaw} fails the trial, with the way out`, async () => {
    const bwrap = join(scratchFolder(), "bwrap");
    writeFileSync(bwrap, `#!/bin/bash\n${line}\n`, { mode: 0o755 });
    await expect(runTrial({ ...findPrograms(), bwrap })).rejects.toMatchObject({
      code: "sandbox_unavailable",
      message: expect.stringMatching(fault),
      nextStep: expect.stringContaining("--sandbox off"),
    });
  });
}
