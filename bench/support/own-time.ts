import type { Contract } from "../../src/contract/contract.ts";
import type { Repository } from "../../src/platform/repository.ts";
import { hostShell } from "../../src/platform/shell.ts";
import { verify } from "../../src/verifier/verify.ts";
import { testCheck, testContract } from "../../test/support/contract.ts";

/** The time of a passing verdict on `commit`, without the time of its commands. */
export async function ownVerifyMs(
  repository: Repository,
  base: string,
  commit: string,
  contract: Partial<Contract> = {},
): Promise<number> {
  const { outcome, timing } = await verify({
    repository,
    contract: testContract({ checks: [testCheck({ run: "exit 0" })], ...contract }),
    shell: hostShell,
    signal: new AbortController().signal,
    onProgress() {},
    base,
    commit,
    accepted: [],
    inRun: false,
  });
  if (outcome !== "pass") throw new Error(`The verdict was ${outcome}.`);
  return timing.totalMs - timing.commandMs;
}
