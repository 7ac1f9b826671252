import { expect, test } from "vitest";
import { applyRun } from "../../src/objective/apply.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { testRepository } from "../support/repository.ts";
import { testRun } from "./story.ts";

const lines = (first, last) => `${first}\n2\n3\n4\n5\n6\n${last}\n`;

/** A run whose branch changes the first line of a.txt, adds a file and deletes one. */
async function finishedRun() {
  const owner = testRepository({ "a.txt": lines(1, 7), "old.txt": "old", "mine.txt": "mine" });
  owner.git("switch", "-qc", "work");
  const head = owner.commit({ "a.txt": lines("run", 7), "né w.txt": "new", "old.txt": null });
  owner.git("switch", "-q", "main");
  const repository = await openRepository(owner.root);
  const run = { ...testRun(), base: owner.base, head };
  return {
    owner,
    head,
    apply: (options = {}, fields = {}) => applyRun(repository, { ...run, ...fields }, options),
  };
}

test("merges with the Owner's later edits, and leaves the index alone", async () => {
  const { owner, apply } = await finishedRun();
  owner.write({ "a.txt": lines(1, "owner") });
  expect((await apply()).files).toEqual(["a.txt", "né w.txt", "old.txt"]);
  expect(owner.read("a.txt")).toBe(lines("run", "owner"));
  expect(owner.git("diff", "--cached")).toBe("");
});

test("a conflict names the file and changes nothing", async () => {
  const { owner, apply } = await finishedRun();
  owner.write({ "a.txt": lines("owner", 7) });
  await expect(apply()).rejects.toThrow(/a\.txt/);
  expect(owner.git("status", "--short")).toBe(" M a.txt");
});

test("an ignored file is never overwritten", async () => {
  const { owner, apply } = await finishedRun();
  owner.write({ ".gitignore": "né*", "né w.txt": "precious" });
  await expect(apply()).rejects.toThrow(/né w\.txt/);
  expect(owner.read("né w.txt")).toBe("precious");
});

test("what was applied before is not brought again", async () => {
  const { head, apply } = await finishedRun();
  expect((await apply({}, { applied: head })).files).toEqual([]);
});

test("a commit holds the run's change alone", async () => {
  const { owner, apply } = await finishedRun();
  owner.write({ "a.txt": lines(1, "owner"), "mine.txt": "staged" });
  owner.git("add", "mine.txt");
  expect((await apply({ commit: true })).commit).toBe(owner.git("rev-parse", "HEAD"));
  expect(`${owner.git("show", "HEAD:a.txt")}\n`).toBe(lines("run", 7));
  expect(owner.git("status", "--short")).toBe(" M a.txt\nM  mine.txt");
});
