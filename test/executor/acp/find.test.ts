import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { findAgent } from "../../../src/executor/acp/find.ts";
import { describeError } from "../../../src/protocol/errors.ts";
import { scratchFolder } from "../../support/scratch.ts";

test.each([
  ["claude", null, /claude cannot speak to openai-compatible\/scripted.*anthropic/s],
  ["opencode", null, /not on PATH.*npm install -g opencode-ai/s],
  ["OpenCode", "echo 1.9.30", /1\.9\.30 is too old.*npm install -g opencode-ai/s],
  ["opencode", "echo Needs a newer Node >&2; exit 1", /Needs a newer Node.*npm install -g opencode-ai/s],
])("%s is refused with the cause and the fix (%s)", async (name, script, message) => {
  const programs = scratchFolder();
  if (script) writeFileSync(join(programs, "opencode"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  vi.stubEnv("PATH", programs);
  onTestFinished(() => void vi.unstubAllEnvs());

  expect(await findAgent(name, "openai-compatible/scripted", {}).catch(describeError)).toMatch(message);
});
