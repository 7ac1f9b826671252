import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { expectNoStack, fix, honestAgent, launch, objective } from "../support/cli.ts";
import { call, type Step, say, todos, write } from "../support/model-server.ts";
import { decoyServer, sandboxTestWith } from "../support/sandbox.ts";
import { assayHome, checksAlone, scratchFolder, writeFiles } from "../support/scratch.ts";
import { quickScenario } from "./quick.ts";

const claim = call("update_objective", { status: "complete", reason: "CLOSING-WORDS" });

/** A run whose Executor is a small agent that the user's config names. */
async function tiny({ agent = honestAgent, fault = "", env = {}, atStart = "" }: Story = {}) {
  const story = await quickScenario({ agent });
  const home = assayHome();
  const pidFile = join(home, "pid");
  writeFiles(home, {
    "config.yaml": `settings: ${JSON.stringify(checksAlone)}
agents:
  tiny:
    command: ${JSON.stringify(process.execPath)}
    args: ${JSON.stringify([resolve("test/fixtures/agents/tiny-agent.mjs"), fault])}
    env:
      URL: \${url}
      TOKEN: \${token}
      MODEL: \${model}
      PID_FILE: ${JSON.stringify(atStart ? "" : pidFile)}
      AT_START: ${JSON.stringify(atStart)}
    timeout: 1m
`,
  });
  const assay = (...words: string[]) =>
    launch(story.repository.root, [...words, "--json"], { ASSAY_HOME: home, ...env }).ended;
  const run = (...words: string[]) =>
    assay("run", objective, ...story.modelFlags, "--executor", "tiny", ...words);
  const expectNoProcess = () => {
    const pid = Number(readFileSync(pidFile, "utf8"));
    expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  };
  return { ...story, assay, run, expectNoProcess };
}

interface Story {
  agent?: Step[];
  fault?: string;
  /** A command that stands for the agent's own traffic in the sandbox. */
  atStart?: string;
  env?: Record<string, string>;
}

test("an agent from the user's config completes, with neither the key nor its closing prose in sight, and gc keeps its home while a lane holds the run", async () => {
  const { run, assay, model, expectNoProcess } = await tiny({
    agent: [
      { ...call("environment", {}), text: "Looking around." },
      call("forge", {}),
      todos("pending"),
      claim,
      fix,
      { calls: [...(todos("completed").calls ?? []), ...(claim.calls ?? [])], text: "CLOSING-WORDS" },
      say("sum now adds."),
    ],
    env: { ASSAY_API_KEY: "made-up-key" },
  });
  const { exitCode, json } = await run();

  expect({ exitCode, answer: json.answer }).toEqual({ exitCode: 0, answer: "sum now adds." });
  expect(json.usage.tokens).toBe(model.served.input + model.served.output);
  const conversation = model.requests.agent.at(-1)?.text;
  expect(conversation).toMatch(/"TOKEN":"assay-.*HTTP 401.*still open/s);
  expect(conversation).not.toContain("made-up-key");
  const log = (await assay("log")).stdout;
  expect(log).toContain("Looking around.");
  expect(log).not.toContain("CLOSING-WORDS");
  expectNoProcess();

  expect((await assay("gc")).json.freed.agents).toBe(0);
  await assay("clear");
  expect((await assay("gc")).json.freed.agents).toBeGreaterThan(0);
});

test("an agent that dies as it starts pauses the run with its cause and the fix", async () => {
  const { run, expectNoProcess } = await tiny({ fault: "exit" });
  const { exitCode, json, stderr } = await run();

  expect({ exitCode, ...json.reason }).toEqual({
    exitCode: 4,
    code: "agent_crashed",
    message: expect.stringMatching(/exited with code 3.*Out of memory.*resume/),
  });
  expectNoStack(stderr);
  expectNoProcess();
});

test("after a crash the work is on the branch, and a new session is told everything again", async () => {
  const { run, assay, model, repository } = await tiny({
    agent: [fix, call("crash", {}), claim, say("Done.")],
  });
  const { json } = await run();

  expect(json.reason.code).toBe("agent_crashed");
  expect(repository.git("show", `${json.branch}:sum.js`)).toContain("a + b");
  expect((await assay("resume")).exitCode).toBe(0);
  expect(model.requests.agent[2]?.text).toMatch(/Your word is not evidence.*Make sum add/s);
});

test("a write through a link out of the worktree is a question, and a refusal reaches the agent", async () => {
  const outside = scratchFolder("outside");
  const { run, assay, model, repository } = await tiny({
    agent: [write("way-out/note", "Hi"), ...honestAgent],
  });
  symlinkSync(outside, join(repository.root, "way-out"));
  const { json } = await run();

  expect(json.question).toMatchObject({ category: "approval", message: expect.stringContaining(outside) });
  await assay("reject", "Stay inside");
  expect((await assay("resume")).exitCode).toBe(0);
  expect(model.requests.agent[1]?.text).toContain("The Owner says no: Stay inside");
  expect(existsSync(join(outside, "note"))).toBe(false);
});

sandboxTestWith("curl -V")(
  "a host denied to a command is a question, and the agent's own traffic is not",
  async () => {
    const [wanted, background] = [await decoyServer(), await decoyServer()];
    const curl = ({ address }: { address: string }) => `curl -sf -m 20 --noproxy '' http://${address}/`;
    const fetch = call("shell", { command: curl(wanted) });
    const untilOpened: Step = ({ text }) =>
      text.includes("now lets your commands") ? fetch : call("hang", {});
    const { run, assay } = await tiny({
      agent: [call("shell", { command: "false" }), fetch, untilOpened, fetch, ...honestAgent],
      atStart: curl(background),
    });
    const { json } = await run("--sandbox", "on");

    expect(json.question).toMatchObject({
      category: "approval",
      message: expect.stringContaining(wanted.address),
    });
    expect(json.question.message).not.toContain(background.address);
    expect(wanted.seen.connections).toBe(0);
    await assay("approve");
    expect((await assay("resume")).exitCode).toBe(0);
    expect([wanted.seen.connections > 0, background.seen.connections]).toEqual([true, 0]);
  },
);

test("an unknown Executor is refused before the run starts", async () => {
  const { run, repository, model } = await tiny();

  expect(await run("--executor", "nobody")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/no agent named nobody.*builtin, tiny, opencode/s),
  });
  expect(repository.git("branch", "--list", "assay/*")).toBe("");
  expect(model.requests.agent).toEqual([]);
});
