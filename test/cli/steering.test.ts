import { expect, test } from "vitest";
import { fewerTests, fix, held, honestAgent, launch, objective, scenario } from "../support/cli.ts";
import { call, say, write } from "../support/model-server.ts";
import { quickScenario, testedSum } from "./quick.ts";

/** A run in the background whose first request is in flight. */
async function busyRun() {
  const request = held(fix);
  const story = await quickScenario({ agent: [request.step, ...honestAgent] });
  const running = story.start(objective, "--json");
  await request.reached();
  return { ...story, ...running, release: request.release };
}

test("pause from another process stops further requests, and resume finishes with the same model", async () => {
  const { assay, status, ended, release, model } = await busyRun();
  expect(await status()).toMatchObject({ status: "active", driven: true });

  expect(await assay("pause", "--json")).toMatchObject({ exitCode: 0, json: { status: "paused" } });
  release();

  expect((await ended).exitCode).toBe(4);
  expect(model.requests.agent).toHaveLength(1);
  expect(await assay("resume", "--json")).toMatchObject({ exitCode: 0, json: { status: "complete" } });
});

test("stop ends the run without waiting for the request in flight", async () => {
  const { assay, ended } = await busyRun();

  expect((await assay("stop")).exitCode).toBe(0);

  expect(await ended).toMatchObject({ exitCode: 4, json: { status: "paused" } });
});

test.for(["SIGINT", "SIGTERM", "SIGHUP"] as const)("%s pauses the run and exits 130", async (signal) => {
  const { child, ended, status } = await busyRun();

  child.kill(signal);

  expect(await ended).toMatchObject({ exitCode: 130, json: { status: "paused" } });
  expect(await status()).toMatchObject({ status: "paused", driven: false });
});

test("after a crash, status says that nothing drives the run, and resume takes it over, though nothing reads its output", async () => {
  const { child, ended, assay, status, repository } = await busyRun();
  child.kill("SIGKILL");
  await ended;
  expect((await assay("status")).stdout).toMatch(/No process is driving[\s\S]*Next: assay resume/);

  const resumed = launch(repository.root, ["resume"]);
  resumed.child.stdout.destroy();
  resumed.child.stderr.destroy();

  expect((await resumed.ended).exitCode).toBe(0);
  expect(await status()).toMatchObject({ status: "complete" });
});

test("approve takes the pending question's id and no other, and the run then completes", async () => {
  const { run, assay } = await scenario({
    files: testedSum,
    agent: [fix, write("test/sum.test.js", fewerTests), say("Finished."), say("That test was redundant.")],
  });
  const blocked = await run(objective, "--json");
  expect(blocked).toMatchObject({ exitCode: 3, json: { question: { category: "approval" } } });

  expect((await assay("approve", "--id", "stale")).exitCode).toBe(2);
  expect((await assay("approve", "--id", blocked.json.question.id)).exitCode).toBe(0);
  expect((await assay("resume")).exitCode).toBe(0);
});

test("an unfinished run can be edited, is replaced only when asked, and leaves its branch when cleared", async () => {
  const { run, assay, status, repository } = await quickScenario({
    agent: [call("ask_owner", { question: "How?" })],
  });
  await run(objective);

  expect((await assay("edit", "Add", "faster", "--json")).json).toMatchObject({
    revision: 2,
    objective: "Add faster",
  });
  expect(await run("Another")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("--replace") });
  const { branch } = (await run("Another", "--replace", "--json")).json;

  expect((await assay("clear")).exitCode).toBe(0);
  expect(await status()).toMatchObject({ id: null, status: null });
  expect(repository.git("branch", "--list", branch)).toContain(branch);
});
