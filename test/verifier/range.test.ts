import { expect, test } from "vitest";
import { openRepository } from "../../src/platform/repository.ts";
import { resolveRange } from "../../src/verifier/range.ts";
import { brokenSum, fixedSum, testRepository } from "../support/repository.ts";

/** A committed fix on a branch of its own, in a repository with no remote. */
async function branchedFrom(name: string, { reflog }: { reflog: boolean }) {
  const project = testRepository(brokenSum);
  project.git("branch", "-m", name);
  project.git("switch", "-q", "-c", "fix");
  project.commit(fixedSum);
  if (!reflog) project.git("reflog", "expire", "--expire=all", "--all");
  const repository = await openRepository(project.root);
  return { ...project, range: () => resolveRange(repository, {}) };
}

test.each([
  ["develop", false],
  ["trunk", false],
  ["stable", true],
])("the default branch %s is found (reflog: %s)", async (name, reflog) => {
  const { base, range } = await branchedFrom(name, { reflog });

  expect((await range()).base).toBe(base);
});

test("where nothing tells which branch is the default one, --base is asked for", async () => {
  const { range } = await branchedFrom("stable", { reflog: false });

  await expect(range()).rejects.toMatchObject({
    code: "no_base",
    nextStep: expect.stringContaining("--base"),
  });
});

test("a sole branch is the default one, whatever branches runs have left", async () => {
  const { git, range } = await branchedFrom("assay/earlier-run", { reflog: false });

  expect((await range()).base).toBe(git("rev-parse", "HEAD"));
});
