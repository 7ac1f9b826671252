import { appendFileSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { assayIn, fix, honestAgent, objective, scenario } from "../support/cli.ts";
import { call, say, write } from "../support/model-server.ts";
import { scratchFolder } from "../support/scratch.ts";

/** A run that has fixed `sum` and stopped to ask. Resumed, it completes. */
async function stoppedRun() {
  const story = await scenario({
    agent: [fix, call("ask_owner", { question: "Enough?" }), say("Finished."), say("sum now adds.")],
  });
  const stopped = (await story.run(objective, "--json")).json;
  const laneFile = (name: string) => join(story.repository.root, ".git/assay/lanes/main", name);
  return { ...story, stopped, laneFile };
}

test("a follow-up carries on from a complete run, and only the new part is applied", async () => {
  const { run, assay, repository } = await scenario({
    agent: [...honestAgent, write("NOTES.md", "sum adds\n"), say("Finished."), say("Noted.")],
  });
  await run(objective);
  expect((await assay("--commit", "apply")).stdout).toMatch(/^Applied and committed/);
  for (const words of [["resume"], ["pause"], ["stop"], ["approve"]]) {
    expect((await assay(...words, "--json")).json.error.code).toBe("wrong_state");
  }

  await assay("say", "Write it down in NOTES.md");
  const { json } = await assay("resume", "--json");

  expect(json).toMatchObject({ status: "complete", revision: 2, criteria: [{ id: "C1" }, { id: "C2" }] });
  expect((await assay("apply", "--json")).json.files).toEqual(["NOTES.md"]);
  expect(repository.git("status", "--porcelain")).toBe("?? NOTES.md");
});

test("committing a change that is applied already announces no list of files", async () => {
  const { run, assay } = await scenario();
  await run(objective);
  await assay("apply");

  expect((await assay("apply", "--commit")).stdout).toMatch(/^Committed as \w{7}\.\n$/);
});

test("after an edit, the old objective's evaluation is not shown as current", async () => {
  const { run, assay } = await scenario();
  await run(objective);
  await assay("edit", "Make sum multiply");

  expect((await assay("status")).stdout).toMatch(/C1 stale.*\n {2}Last evaluation: met/);
});

test("a budget stop names the flag that lifts it, and resume refuses the same total", async () => {
  const { run, assay } = await scenario();

  expect((await run(objective, "--requests", "1")).stdout).toMatch(
    /higher --requests[\s\S]*Next: assay resume --requests <total>/,
  );
  expect((await assay("--requests", "1", "resume", "--json")).json.error.code).toBe("budget_spent");
  expect((await run(objective, "--tokens", "10", "--replace")).stdout).toContain("resume --tokens <total>");
});

test("a nonsense budget is refused before anything starts", async () => {
  const { run, status, model } = await scenario();

  for (const budget of ["--tokens=0", "--tokens=-5", "--tokens=lots", "--tokens=", "--requests=1.5"]) {
    expect((await run(objective, budget)).exitCode, budget).toBe(2);
  }

  expect(await status()).toMatchObject({ id: null });
  expect(model.requests.agent).toEqual([]);
});

test("a damaged journal is read past with a warning, a newer one is refused, and neither is rewritten", async () => {
  const { assay, stopped, laneFile } = await stoppedRun();
  const journal = laneFile("journal.jsonl");

  appendFileSync(journal, '{"version":1,"type":"pu');
  const damaged = readFileSync(journal, "utf8");
  expect(await assay("status", "--json")).toMatchObject({
    json: { id: stopped.id },
    stderr: expect.stringContaining("1 damaged line"),
  });
  expect((await assay("resume")).exitCode).toBe(0);
  expect(readFileSync(journal, "utf8").startsWith(damaged)).toBe(true);

  appendFileSync(journal, '{"version":3}\n');
  const newer = readFileSync(journal, "utf8");
  for (const command of ["status", "resume", "clear", "gc"]) {
    expect((await assay(command, "--json")).json.error.code).toBe("newer_journal");
  }
  expect((await assay("status", "--lane", "other")).exitCode).toBe(0);
  expect(readFileSync(journal, "utf8")).toBe(newer);
});

test("a run whose worktree and branch were deleted completes, and its events hold none of its text", async () => {
  const { assay, stopped, repository, laneFile } = await stoppedRun();
  rmSync(stopped.worktree, { recursive: true });
  repository.git("update-ref", "-d", `refs/heads/${stopped.branch}`);

  expect((await assay("resume")).exitCode).toBe(0);

  expect(repository.git("show", `${stopped.branch}:sum.js`)).toContain("a + b");
  const events = readFileSync(laneFile("events.jsonl"), "utf8");
  expect(events).toMatch(/"started"[\s\S]*"blocked"[\s\S]*"resumed"[\s\S]*"evaluated"[\s\S]*"completed"/);
  expect(events).not.toMatch(/\bsum\b|Enough|looks right/);
});

test("a run goes on after its repository has moved, and unfinished work is applied only by force", async () => {
  const { repository } = await stoppedRun();
  const moved = join(scratchFolder(), "moved é");
  renameSync(repository.root, moved);

  expect((await assayIn(moved, "apply", "--json")).json.error.code).toBe("unfinished_work");
  expect((await assayIn(moved, "apply", "--force", "--json")).json.files).toEqual(["sum.js"]);
  expect((await assayIn(moved, "resume")).exitCode).toBe(0);
  expect((await assayIn(moved, "gc")).stdout).toMatch(/^Freed .*worktrees.*\n {2}Removed/);
});
