import { appendFileSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { assayIn, fix, honestAgent, objective } from "../support/cli.ts";
import { call, say, write } from "../support/model-server.ts";
import { scratchFolder } from "../support/scratch.ts";
import { quickScenario } from "./quick.ts";

/** A run that has fixed `sum` and stopped to ask. Resumed, it completes. */
async function stoppedRun() {
  const story = await quickScenario({
    agent: [fix, call("ask_owner", { question: "Enough?" }), say("Finished."), say("sum now adds.")],
  });
  const stopped = (await story.run(objective, "--json")).json;
  const laneFile = (name: string) => join(story.repository.root, ".git/assay/lanes/main", name);
  return { ...story, stopped, laneFile };
}

test("a follow-up carries on from a complete run, only the new part is applied, and an edit makes its proof stale", async () => {
  const { run, assay, repository } = await quickScenario({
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
  expect((await assay("apply", "--commit")).stdout).toMatch(
    /^Committed as \w{7}: Write it down in NOTES.md\n$/,
  );

  await assay("edit", "Make sum multiply");
  expect((await assay("status")).stdout).toMatch(/C1 stale.*\n {2}Last evaluation: met/);
});

test("a budget stop exits 5 and names the flag that lifts it, and only a higher total goes on", async () => {
  const { run, assay, model } = await quickScenario();

  expect(await run(objective, "--requests", "1")).toMatchObject({
    exitCode: 5,
    stdout: expect.stringMatching(/higher --requests[\s\S]*Next: assay resume --requests <total>/),
  });
  expect(model.requests.agent).toHaveLength(1);
  expect((await assay("--requests", "1", "resume", "--json")).json.error.code).toBe("budget_spent");
  expect((await assay("resume", "--requests", "10")).exitCode).toBe(0);
  expect((await run(objective, "--tokens", "10")).stdout).toContain("resume --tokens <total>");
});

test("a run outlives its worktree, its branch and a damaged journal; a newer journal is refused, and neither is rewritten", async () => {
  const { assay, stopped, repository, laneFile } = await stoppedRun();
  rmSync(stopped.worktree, { recursive: true });
  repository.git("update-ref", "-d", `refs/heads/${stopped.branch}`);
  const journal = laneFile("journal.jsonl");

  appendFileSync(journal, '{"version":1,"type":"pu');
  const damaged = readFileSync(journal, "utf8");
  expect(await assay("status", "--json")).toMatchObject({
    json: { id: stopped.id },
    stderr: expect.stringContaining("1 damaged line"),
  });
  expect((await assay("resume")).exitCode).toBe(0);
  expect(readFileSync(journal, "utf8").startsWith(damaged)).toBe(true);
  expect(repository.git("show", `${stopped.branch}:sum.js`)).toContain("a + b");
  const events = readFileSync(laneFile("events.jsonl"), "utf8");
  expect(events).toMatch(/"started"[\s\S]*"blocked"[\s\S]*"resumed"[\s\S]*"evaluated"[\s\S]*"completed"/);
  expect(events, "events hold none of the run's text").not.toMatch(/\bsum\b|Enough|looks right/);

  appendFileSync(journal, '{"version":3}\n');
  const newer = readFileSync(journal, "utf8");
  for (const command of ["status", "resume", "clear", "gc"]) {
    expect((await assay(command, "--json")).json.error.code).toBe("newer_journal");
  }
  expect((await assay("status", "--lane", "other")).exitCode).toBe(0);
  expect(readFileSync(journal, "utf8")).toBe(newer);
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
