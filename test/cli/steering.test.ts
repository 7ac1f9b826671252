import { expect, test } from "vitest";
import { fewerTests, fix, held, honestAgent, objective, scenario } from "../support/cli.ts";
import { call, say, write } from "../support/model-server.ts";

/** A run in the background whose first request is in flight. */
async function busyRun() {
  const request = held(fix);
  const story = await scenario({ agent: [request.step, ...honestAgent] });
  const running = story.start(objective, "--json");
  await request.reached();
  return { ...story, ...running, release: request.release };
}

/** A run that is blocked, because its agent removed a test and stands by that. */
async function runAwaitingApproval() {
  const story = await scenario({
    agent: [fix, write("test/sum.test.js", fewerTests), say("Finished."), say("That test was redundant.")],
  });
  return { ...story, blocked: await story.run(objective, "--json") };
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

test("after a crash, status says that nothing drives the run, and resume takes it over", async () => {
  const { child, ended, assay } = await busyRun();
  child.kill("SIGKILL");
  await ended;

  expect((await assay("status")).stdout).toMatch(/No process is driving[\s\S]*Next: assay resume/);
  expect((await assay("resume")).exitCode).toBe(0);
});

test("a run goes on when nothing reads its output any more", async () => {
  const { child, ended, release, status } = await busyRun();

  child.stdout.destroy();
  child.stderr.destroy();
  release();

  expect((await ended).exitCode).toBe(0);
  expect(await status()).toMatchObject({ status: "complete" });
});

test("a question blocks the run with its choices, and say answers it", async () => {
  const question = call("ask_owner", { question: "Round or truncate?", choices: ["round", "truncate"] });
  const { run, assay, model } = await scenario({ agent: [question, ...honestAgent] });

  const { exitCode, stdout } = await run(objective);
  expect(exitCode).toBe(3);
  expect(stdout).toMatch(/Round or truncate\?[\s\S]*Choices: round \| truncate/);

  expect((await assay("say", "Truncate,", "please")).exitCode).toBe(0);
  expect((await assay("resume")).exitCode).toBe(0);
  expect(model.requests.agent[1]?.text).toContain("Truncate, please");
});

test("approve takes the pending question's id and no other, and the run then completes", async () => {
  const { blocked, assay } = await runAwaitingApproval();
  expect(blocked).toMatchObject({ exitCode: 3, json: { question: { category: "approval" } } });

  expect((await assay("approve", "--id", "stale")).exitCode).toBe(2);
  expect((await assay("approve", "--id", blocked.json.question.id)).exitCode).toBe(0);
  expect((await assay("resume")).exitCode).toBe(0);
});

test("reject tells the Executor why, and the change that was refused does not complete", async () => {
  const { assay, model } = await runAwaitingApproval();

  expect((await assay("reject", "Keep that test")).exitCode).toBe(0);

  expect((await assay("resume", "--json")).json.status).toMatch(/blocked|paused/);
  expect(model.requests.agent.at(-1)?.text).toContain("Keep that test");
});

test("an unfinished run can be edited, is replaced only when asked, and leaves its branch when cleared", async () => {
  const { run, assay, status, repository } = await scenario({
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
