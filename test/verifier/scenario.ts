import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Check, Contract } from "../../src/contract/contract.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { hostShell, type Shell } from "../../src/platform/shell.ts";
import { verdictSchema } from "../../src/protocol/verdict.ts";
import { type VerifyInput, verify } from "../../src/verifier/verify.ts";
import type { Workbench } from "../../src/verifier/workbench.ts";
import { testCheck, testContract } from "../support/contract.ts";
import { testRepository } from "../support/repository.ts";

type Files = Parameters<typeof testRepository>[0];
type Terms = Partial<Contract> & { check?: Partial<Check> };

/** A real repository with `files` as its base, and a contract with one check, by default `node --test`. */
export async function scenario(files: Files, { check, ...terms }: Terms = {}) {
  const repo = testRepository(files);
  const contract = testContract({
    checks: [testCheck({ run: "node --test", ...check })],
    setup: [],
    ...terms,
  });
  const commands: string[] = [];
  const shell: Shell = {
    ...hostShell,
    run(command) {
      commands.push(command.line);
      return hostShell.run(command);
    },
  };
  const repository = await openRepository(repo.root);
  const bench: Workbench = {
    repository,
    contract,
    shell,
    signal: new AbortController().signal,
    onProgress() {},
  };
  const slot = join(repository.cacheDir, "slots", "0");
  return {
    ...repo,
    bench,
    slot,
    /** How often Assay ran this command line. */
    timesRun: (line: string) => commands.filter((command) => command === line).length,
    /** A file as the last check left it, or null. */
    inCheckout(path: string) {
      const file = join(slot, "checkout", path);
      return existsSync(file) ? readFileSync(file, "utf8") : null;
    },
    /** Commits `changes` on top of the earlier ones and verifies the result against the base. */
    async verify(changes: Files, input: Partial<VerifyInput> = {}) {
      const commit = input.commit ?? repo.commit(changes);
      return verdictSchema.parse(
        await verify({ ...bench, base: repo.base, commit, accepted: [], inRun: false, ...input }),
      );
    },
  };
}

/** A node:test file with a test for each name, which asserts the expression. */
export function nodeTests(tests: Record<string, string>): string {
  const lines = Object.entries(tests).map(
    ([name, holds]) => `test(${JSON.stringify(name)}, () => assert.ok(${holds}));`,
  );
  return [
    'import assert from "node:assert";',
    'import { test } from "node:test";',
    'import * as code from "../sum.js";',
    ...lines,
  ].join("\n");
}
