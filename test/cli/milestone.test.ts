import { expect, test } from "vitest";
import { held } from "../support/cli.ts";
import { call, say } from "../support/model-server.ts";
import { ask, doDouble, doSum, doublePacket, twoTasks } from "../support/two-tasks.ts";

/** What a complete milestone's bundle tells: what changed, how that is known, and what is left to a person. */
const toldInBundle = ({ branch, tasks }) => [
  "Ready for review: 2 of 2 tasks verified, with 1 human check",
  "Make sum add, for `@team <img src=x>`. Fixes `#12`",
  "`sum.js` (modified)",
  `pass at commit \`${tasks[0].verdict.commit.slice(0, 10)}\``,
  "C1 proven: sum gives the right number",
  "`adds two numbers` failed before and passes now",
  "](.assay/verdicts/sum.json)",
  "`R1` (requirement) is version 1, verified (was version 1, approved)",
  "- [ ] The name reads well (`sum`)",
  "### Checks on the final commit",
  `\`git merge ${branch}\``,
];

test("a milestone stops for a question, completes and is reopened, and its status and bundle tell each stage", async () => {
  const { milestone, assay, repository } = await twoTasks([
    ...[...doSum, ask, ...doDouble],
    say("Check a negative number."),
  ]);

  const asked = await milestone("run");

  expect(asked.stderr).toMatch(/double: pending, depends on sum[\s\S]*sum: verified, 1 attempt/);
  // A task is not called ready between its checks and its landing.
  expect(asked.stderr.match(/(?<=^ {2}sum: ).*/gm)).toEqual(["ready", "verified, 1 attempt"]);
  expect(asked.stdout).toMatch(
    /Task double needs you\nQuestion \S+ \(decision\)[\s\S]*Round the result[\s\S]*yes \| no/,
  );
  expect(asked.exitCode).toBe(3);
  const unfinished = (await milestone("bundle")).stdout;
  expect(unfinished).toMatch(
    /Not finished \(blocked\): 1 of 2[\s\S]*Round the result[\s\S]*### What changed/,
  );
  expect(unfinished).toContain("Do not merge it yet");
  expect(unfinished).not.toContain("verdicts/double.json");

  expect((await assay("say", "--id", "q-old", "no", "--json")).json.error.code).toBe("stale_question");
  expect((await assay("--lane", "main", "say", "no")).exitCode).toBe(2);
  expect((await assay("say", "--id", /Question (\S+)/.exec(asked.stdout)?.[1] ?? "", "no")).exitCode).toBe(0);
  const { exitCode, json, stderr } = await assay("resume", "--json");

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
  expect([exitCode, stderr]).toEqual([0, expect.stringContaining("double: verified, 1 attempt")]);
  expect((await milestone("status", "--json")).json).toEqual(json);
  expect((await assay("status")).stdout).toMatch(/Milestone complete: .*2 of 2 tasks verified/);
  const markdown = (await milestone("bundle")).stdout;
  for (const expected of toldInBundle(json)) expect(markdown).toContain(expected);
  expect(markdown).toMatch(
    /`double`: [1-9]\d+ tokens; peak context [\d,]+ measured, [\d,]+ estimated; cost not reported/,
  );
  expect(JSON.parse(repository.git("show", `${json.branch}:.assay/verdicts/sum.json`)).outcome).toBe("pass");
  expect((await milestone("bundle", "--json")).json).toEqual({ version: 1, markdown });
  expect((await milestone("diff", "--stat", "sum.js")).stdout).toMatch(/^\+1 -1 +sum\.js\n.*in 1 file/);
  expect((await milestone("apply", "-m", "Do the sums")).stdout).toMatch(/committed as \w+: Do the sums/);

  const { stdout } = await milestone("reject", "double", "wrong", "below zero");

  expect(stdout).toMatch(/Rejected double[\s\S]*│ Check a negative number[\s\S]*double: ready, 1 attempt/);
  expect((await milestone("bundle")).stdout).toContain(
    "Changed on the branch, but by no verified task: `double.js`",
  );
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
  // Neither pause has cost a launch.
  expect(stdout).toMatch(/sum: paused, 1 attempt/);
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
