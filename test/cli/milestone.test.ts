import { expect, test } from "vitest";
import { held } from "../support/cli.ts";
import { call, say } from "../support/model-server.ts";
import { ask, doDouble, doSum, doublePacket, twoTasks } from "../support/two-tasks.ts";

test("run shows each task as it goes, status prints the same document, and a rejection reopens a task", async () => {
  const { milestone, assay } = await twoTasks([...doSum, ...doDouble, say("Check a negative number.")]);

  const { exitCode, json, stderr } = await milestone("run", "--json");

  expect(json).toMatchObject({
    status: "complete",
    branch: expect.stringMatching(/^assay\/milestone\//),
    tasks: ["sum", "double"].map((id) => ({
      id,
      state: "verified",
      attempts: 1,
      verdict: { outcome: "pass" },
    })),
  });
  expect(exitCode).toBe(0);
  expect(stderr).toMatch(/double: pending, depends on sum[\s\S]*sum: verified, 1 attempt/);
  expect((await milestone("status", "--json")).json).toEqual(json);
  expect((await assay("status")).stdout).toMatch(/Milestone complete: .*2 of 2 tasks verified/);

  const { stdout } = await milestone("reject", "double", "wrong", "below zero");

  expect(stdout).toMatch(/Rejected double[\s\S]*│ Check a negative number[\s\S]*double: ready, 1 attempt/);
});

test("the progress does not call a task ready between its checks and its landing", async () => {
  const { milestone } = await twoTasks();

  const { stderr } = await milestone("run");

  expect(stderr.match(/(?<=^ {2}sum: ).*/gm)).toEqual(["ready", "verified, 1 attempt"]);
});

test("a task's question is shown whole, and the plain say and resume carry the milestone on", async () => {
  const { milestone, assay } = await twoTasks([...doSum, ask, ...doDouble]);

  const { exitCode, stdout } = await milestone("run");

  expect(stdout).toMatch(
    /Task double needs you\nQuestion \S+ \(decision\)[\s\S]*Round the result[\s\S]*yes \| no/,
  );
  expect(exitCode).toBe(3);
  expect((await assay("say", "--id", "q-old", "no", "--json")).json.error.code).toBe("stale_question");
  expect((await assay("--lane", "main", "say", "no")).exitCode).toBe(2);
  expect((await assay("say", "--id", /Question (\S+)/.exec(stdout)?.[1] ?? "", "no")).exitCode).toBe(0);
  expect((await assay("resume", "--json")).json).toMatchObject({
    status: "complete",
    tasks: [{ attempts: 1 }, { attempts: 1 }],
  });
});

test("the plain stop pauses a milestone, Ctrl-C exits 130, and a spent budget names its flag", async () => {
  const [first, second] = [held(call("list", {})), held(call("list", {}))];
  const { begin, assay, milestone } = await twoTasks([first.step, second.step, call("list", {})]);

  const stopped = begin("run", "--json");
  await first.reached();
  expect((await assay("stop")).exitCode).toBe(0);
  expect(await stopped.ended).toMatchObject({ exitCode: 4, json: { status: "paused" } });

  const interrupted = begin("run");
  await second.reached();
  interrupted.child.kill("SIGINT");
  expect((await interrupted.ended).exitCode).toBe(130);

  const { exitCode, stdout } = await assay("--requests", "4", "milestone", "run");
  expect(stdout).toContain("Next: assay milestone run --requests");
  expect(exitCode).toBe(5);
  expect((await milestone("split", "nope", "--json")).json.error.code).toBe("unknown_task");
});

test("check exits 1 for a defect and names its place, with no model", async () => {
  const { assay, repository } = await twoTasks();
  const check = (...words: string[]) => assay("milestone", "check", "--sandbox", "off", ...words);
  expect(await check("--json")).toMatchObject({ exitCode: 0, json: { version: 1, findings: [] } });

  const file = ".assay/tasks/double.yaml";
  repository.write({ [file]: doublePacket({ depends_on: ["nope"] }) });

  expect(await check("--json")).toMatchObject({
    exitCode: 1,
    json: {
      findings: [
        { task: "double", file, line: expect.any(Number), message: expect.stringContaining("nope") },
      ],
    },
  });
  expect((await check()).stdout).toMatch(/refused:\n {2}\.assay\/tasks\/double\.yaml:\d+: /);
});

test("without a milestone, status says so and the other commands name the next step", async () => {
  const { milestone } = await twoTasks();

  expect(await milestone("status", "--json")).toMatchObject({
    exitCode: 0,
    json: { status: null, tasks: [] },
  });
  expect(await milestone("bundle")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("milestone start"),
  });
  expect(await milestone("start", "nope.md")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("nope.md"),
  });
});
