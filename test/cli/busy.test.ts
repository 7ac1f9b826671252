import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { fix, held, honestAgent, launch, objective } from "../support/cli.ts";
import { call, say, todos, write } from "../support/model-server.ts";
import { scratchFolder } from "../support/scratch.ts";
import { quickScenario } from "./quick.ts";

const ask = call("ask_owner", { question: "Go on?" });
const soon = { timeout: 60_000, interval: 200 };

/** A run in the background that has finished one turn, and whose next request is in flight. */
async function busyRun(late = say("Still at it."), after = [ask]) {
  const request = held(late);
  const firstTurn = [write("notes.txt", "one\n"), todos("in_progress"), say("So far so good.")];
  const story = await quickScenario({
    agent: [...firstTurn, write("notes.txt", "two\n"), request.step, ...after],
  });
  const running = story.start(objective, "--json");
  await request.reached();
  return { ...story, ...running, release: request.release };
}

test("after an edit, the late result is charged and changes nothing", async () => {
  const late = { ...todos("completed", "Old work"), text: "Late words" };
  const { assay, ended, release, model } = await busyRun(late);

  expect((await assay("edit", "Write the notes", "--json")).json).toMatchObject({ revision: 2 });
  release();

  const { json, stderr } = await ended;
  expect(json.todos).toMatchObject([{ content: "Do the work", status: "in_progress" }]);
  expect(json.usage.tokens).toBe(model.served.input + model.served.output);
  expect(stderr).not.toContain("Late words");
  expect(model.requests.agent.at(-1)?.text).toContain("Write the notes");
});

test("a message reaches the Executor with its next request", async () => {
  const { assay, ended, release, model } = await busyRun();

  await assay("say", "Mind the zero");
  release();

  await ended;
  expect(model.requests.agent[5]?.text).toContain("Mind the zero");
});

test("stop ends the command that the Executor is running", async () => {
  const pidFile = join(scratchFolder(), "pid");
  const linger = `require("fs").writeFileSync(${JSON.stringify(pidFile)}, String(process.pid)); setTimeout(() => {}, 100_000);`;
  const { start, assay } = await quickScenario({
    agent: [write("linger.cjs", linger), call("shell", { command: "node linger.cjs", timeout_s: 100 })],
  });
  const { ended } = start(objective);
  const pid = Number(await vi.waitUntil(() => existsSync(pidFile) && readFileSync(pidFile, "utf8"), soon));

  await assay("stop");

  expect((await ended).exitCode).toBe(4);
  await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow(/ESRCH/), { timeout: 10_000 });
});

test("clear waits for the request in flight, and the branch keeps the work", async () => {
  const { assay, status, ended, release, repository } = await busyRun();

  const clearing = assay("clear");
  await vi.waitUntil(async () => (await status()).status === "paused", soon);
  release();

  const { exitCode, json } = await ended;
  expect([exitCode, json.reason.code, (await clearing).exitCode]).toEqual([4, "cleared", 0]);
  expect(repository.git("show", `${json.branch}:notes.txt`)).toBe("two");
});

test("--replace ends the busy run without waiting for its request", async () => {
  const { run, ended } = await busyRun();

  const successor = await run("Something else", "--replace", "--json");

  expect(await ended).toMatchObject({ exitCode: 4, json: { reason: { code: "replaced" } } });
  expect(successor.json).toMatchObject({ objective: "Something else", revision: 1, status: "blocked" });
});

test("rewind stops the run, and restores the files and conversation of a turn that log lists", async () => {
  const { assay, ended, model } = await busyRun();
  expect((await assay("log")).stdout).toMatch(/Turn 1\n[\s\S]*Turn 2\n[\s\S]*\n {2}1 .*0 of 1 Todos/);
  expect((await assay("rewind", "2")).stderr).toMatch(/no finished turn 2/);

  const { json } = await assay("rewind", "1", "--json");

  expect((await ended).exitCode).toBe(4);
  expect(json).toMatchObject({ status: "paused", turn: 1 });
  expect(readFileSync(join(json.worktree, "notes.txt"), "utf8")).toBe("one\n");
  await assay("resume");
  expect(JSON.stringify(model.requests.agent.at(-1)?.messages)).not.toContain("two\\\\n");
});

test("a fork finishes in its own lane while the original stays busy, and usage counts each call once", async () => {
  const { assay, status, model } = await busyRun(ask, honestAgent);

  expect((await assay("--at", "0", "fork", "retry")).stdout).toContain("Next: assay --lane retry resume");
  expect((await assay("fork", "retry")).stderr).toContain("already holds a run");
  expect((await assay("resume", "--lane", "retry")).exitCode).toBe(0);

  expect(await status()).toMatchObject({ status: "active", driven: true });
  expect((await assay("status")).stdout).toMatch(/Other lanes.*\n {2}retry: complete/);
  expect((await assay("--lane", "retry", "diff")).stdout).not.toContain("notes.txt");
  const { input, output } = model.served;
  expect((await assay("usage", "--json")).json).toMatchObject({ inputTokens: input, outputTokens: output });
  expect((await assay("usage", "--lane", "retry")).stdout).toMatch(/^Lane retry: input 400 · output 40/);
});

test("a rate limit is still waited out after the driver is killed", async () => {
  const { start, status, repository, model } = await quickScenario({
    agent: [{ status: 429, headers: { "retry-after": "100" } }, fix],
  });
  const waiting = async () => {
    const run = await status();
    return run.driven && run.doing?.startsWith("Rate limited") && run.doing;
  };
  const { child, ended } = start(objective);
  const before = await vi.waitUntil(waiting, soon);
  child.kill("SIGKILL");
  await ended;

  launch(repository.root, ["resume"]);

  expect(await vi.waitUntil(waiting, soon)).toBe(before);
  expect(model.requests.agent).toHaveLength(1);
});
