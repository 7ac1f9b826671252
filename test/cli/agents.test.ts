import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test, vi } from "vitest";
import which from "which";
import { expectNoStack, fix, honestAgent, launch, objective, scenario } from "../support/cli.ts";
import { call, type Step, say, todos, write } from "../support/model-server.ts";
import { decoyServer, sandboxTestWith } from "../support/sandbox.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

const claim = call("update_objective", { status: "complete", reason: "CLOSING-WORDS" });

/** A run whose Executor is a small agent that the user's config names. */
async function tiny({ agent = honestAgent, fault = "", timeout = "1m", env = {}, atStart = "" }: Story = {}) {
  const story = await scenario({ agent });
  const home = scratchFolder();
  const pidFile = join(home, "pid");
  writeFiles(home, {
    "config.yaml": `agents:
  tiny:
    command: ${JSON.stringify(process.execPath)}
    args: ${JSON.stringify([resolve("test/fixtures/agents/tiny-agent.mjs"), fault])}
    env:
      URL: \${url}
      TOKEN: \${token}
      MODEL: \${model}
      PID_FILE: ${JSON.stringify(atStart ? "" : pidFile)}
      AT_START: ${JSON.stringify(atStart)}
    timeout: ${timeout}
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
  timeout?: string;
  /** A command that stands for the agent's own traffic in the sandbox. */
  atStart?: string;
  env?: Record<string, string>;
}

test("an agent from the user's config completes, with neither the key nor its closing prose in sight", async () => {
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
});

test.each([
  ["garbage", "1m", "agent_garbage", /"Welcome to Tiny!".*ACP mode/],
  ["mute", "2s", "agent_silent", /stopped answering.*Resume/],
  ["daydream", "3s", "agent_silent", /stopped answering.*Resume/],
  ["login", "1m", "agent_login", /asks for a login.*agents\.tiny/],
  ["exit", "1m", "agent_crashed", /exited with code 3.*Out of memory.*resume/],
  ["ancient", "1m", "agent_protocol", /version 0/],
  ["idle", "1m", "agent_unmetered", /without asking the model/],
])("the fault %s pauses the run with its cause and the fix", async (fault, timeout, code, message) => {
  const { run, expectNoProcess } = await tiny({ fault, timeout });
  const { exitCode, json, stderr } = await run();

  expect({ exitCode, ...json.reason }).toEqual({
    exitCode: 4,
    code,
    message: expect.stringMatching(message),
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

test("gc keeps an agent's home for as long as a lane holds its run", async () => {
  const { run, assay } = await tiny();
  await run();

  expect((await assay("gc")).json.freed.agents).toBe(0);
  await assay("clear");
  expect((await assay("gc")).json.freed.agents).toBeGreaterThan(0);
});

test("a stop ends an agent that ignores it", async () => {
  const { run, assay, model, expectNoProcess } = await tiny({ agent: [call("hang", {})] });
  const running = run();
  await vi.waitUntil(() => model.requests.agent.length > 0, { timeout: 60_000 });
  await assay("stop");

  expect((await running).json.reason.code).toBe("stopped");
  expectNoProcess();
});

test("an end of turn that hides a provider's refusal is not believed", async () => {
  const { run } = await tiny({ agent: [fix, { status: 401, text: "Bad key" }] });
  expect((await run()).json).toMatchObject({ status: "paused", reason: { code: "bad_key" }, verdict: null });
});

test("a model that calls tools in place of a final answer is soon cut off", async () => {
  const { run, model } = await tiny({ agent: [fix, claim, write("late.js", "")] });
  const { json } = await run();

  expect(json.reason.code).toBe("no_answer");
  expect(model.requests.agent).toHaveLength(7);
  expect(existsSync(join(json.worktree, "late.js"))).toBe(false);
});

test("a question ends the turn, and the model is not asked again", async () => {
  const { run, model } = await tiny({ agent: [call("ask_owner", { question: "Which base?" })] });
  expect((await run()).json).toMatchObject({ status: "blocked", question: { message: "Which base?" } });
  expect(model.requests.agent).toHaveLength(1);
});

test("five identical calls end the turn", async () => {
  const again = call("get_objective", {});
  const { run, model } = await tiny({ agent: [again, again, again, again, again, ...honestAgent] });
  expect((await run()).exitCode).toBe(0);
  expect(model.requests.agent.map(({ text }) => text.includes("same call five times")).indexOf(true)).toBe(5);
});

test("200 requests end the turn", async () => {
  const busy = Array.from({ length: 200 }, (_, count) => call("get_objective", { count }));
  const { run, model } = await tiny({ agent: [...busy, ...honestAgent] });
  expect((await run()).exitCode).toBe(0);
  expect(model.requests.agent.findIndex(({ text }) => text.includes("That was a long turn"))).toBe(200);
});

test("a conversation that outgrows the model is started again from the context", async () => {
  const overflow = { status: 400, text: "This model's maximum context length is 8192 tokens." };
  const { run, model } = await tiny({ agent: [todos("completed", "Read sum.js"), overflow, ...honestAgent] });

  expect((await run()).exitCode).toBe(0);
  expect(model.requests.agent[2]).toMatchObject({
    messages: [{ role: "user" }],
    text: expect.stringContaining("Read sum.js"),
  });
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

test.each([
  ["nobody", null, /no Executor named nobody.*builtin, tiny, opencode/s],
  ["claude", null, /claude cannot speak to openai-compatible\/scripted.*anthropic/s],
  ["opencode", null, /not on PATH.*npm install -g opencode-ai/s],
  ["OpenCode", "echo 1.9.30", /1\.9\.30 is too old.*npm install -g opencode-ai/s],
  ["opencode", "echo Needs a newer Node >&2; exit 1", /Needs a newer Node.*npm install -g opencode-ai/s],
])("--executor %s is refused before the run starts (%s)", async (executor, script, message) => {
  const programs = scratchFolder();
  if (script) writeFiles(programs, { opencode: `#!/bin/sh\n${script}\n` });
  if (script) chmodSync(join(programs, "opencode"), 0o755);
  symlinkSync(which.sync("git"), join(programs, "git"));
  const { run, repository, model } = await tiny({ env: { PATH: programs } });
  const { exitCode, stderr } = await run("--executor", executor);

  expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringMatching(message) });
  expect(repository.git("branch", "--list", "assay/*")).toBe("");
  expect(model.requests.agent).toEqual([]);
});
