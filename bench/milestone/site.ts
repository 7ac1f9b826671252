import { join } from "node:path";
import { execa, execaNode } from "execa";
import type { Entry } from "../../src/milestone/state/history.ts";
import type { MilestoneView } from "../../src/protocol/milestone.ts";
import { testRepository } from "../../test/support/repository.ts";
import { assayHome, scratchFolder } from "../../test/support/scratch.ts";
import { ownersFiles, trial } from "./app.ts";

export type Site = ReturnType<typeof newSite>;

/** The app's repository, and the built CLI in it with a home of its own. */
export function newSite() {
  const repository = testRepository(ownersFiles);
  const env = { ASSAY_HOME: assayHome() };

  function assay(...words: string[]) {
    console.error(`\n$ assay ${words.join(" ")}`);
    return execaNode(process.env.ASSAY_TEST_CLI ?? "", words, {
      cwd: repository.root,
      env,
      stdin: "ignore",
      stderr: "inherit",
      reject: false,
    });
  }

  return {
    repository,
    assay,
    async json(...words: string[]) {
      const document = JSON.parse((await assay(...words, "--json")).stdout);
      if (document.error) throw new Error(document.error.message);
      return document;
    },
    ledger({ id }: MilestoneView): Entry[] {
      const lines = repository.read(`.git/assay/milestones/${id}/ledger.jsonl`).trim().split("\n");
      return lines.map((line) => JSON.parse(line));
    },
    /** Tries the branch in a fresh clone, without Assay. */
    async appWorks({ branch }: MilestoneView): Promise<boolean> {
      const cwd = join(scratchFolder(), "clone");
      repository.git("clone", "-q", "--branch", branch, ".", cwd);
      const app = await execa(process.execPath, ["bin/tally.js"], { cwd, input: trial.input, reject: false });
      const tests = await execa(process.execPath, ["--test"], { cwd, reject: false });
      return app.stdout === trial.output && !tests.failed;
    },
  };
}
