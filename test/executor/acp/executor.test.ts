import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { AcpExecutor } from "../../../src/executor/acp/executor.ts";
import { findAgent } from "../../../src/executor/acp/find.ts";
import { TurnWatch } from "../../../src/executor/acp/turn-watch.ts";
import type { Turn } from "../../../src/executor/executor.ts";
import { unlimitedAccount } from "../../../src/model/account.ts";
import { startProxy } from "../../../src/model/proxy/proxy.ts";
import { contextOf } from "../../../src/objective/machine/prompts.ts";
import { commandEnvironment } from "../../../src/platform/environment.ts";
import { hostShell } from "../../../src/platform/shell.ts";
import { describeError } from "../../../src/protocol/errors.ts";
import { story } from "../../objective/story.ts";
import { call, modelServer, type Step, say, todos, write } from "../../support/model-server.ts";
import { scratchFolder } from "../../support/scratch.ts";

const id = "openai-compatible/scripted";

/** A small real agent behind the proxy. `turn` plays the turn that the pure machine `it` has in flight. */
async function tiny(steps: Step[], { fault = "", timeoutMs = 60_000, guides = {} } = {}) {
  const model = await modelServer({ agent: steps });
  onTestFinished(model.close);
  const [worktree, home] = [scratchFolder(), scratchFolder()];
  const pidFile = join(home, "pid");
  const variable = (name: string) => `\${${name}}`;
  const own = {
    command: process.execPath,
    args: [resolve("test/fixtures/agents/tiny-agent.mjs"), fault],
    env: { URL: variable("url"), TOKEN: variable("token"), MODEL: variable("model"), PID_FILE: pidFile },
    wire: "chat" as const,
    timeoutMs,
  };
  const executor = new AcpExecutor({
    agent: await findAgent("tiny", id, { tiny: own }),
    openProxy: () =>
      startProxy({
        choice: { id, baseUrl: model.baseUrl },
        access: { key: async () => undefined },
        role: "executor",
      }),
    worktree,
    shell: hostShell,
    env: commandEnvironment(),
    home,
    sessionDir: scratchFolder(),
    approvals: [],
    instructions: "",
    readGuides: async (paths) => (paths.includes("sum.js") ? guides : {}),
  });
  onTestFinished(() => executor.close());
  const it = story();
  const turn = (fields: Partial<Turn> = {}) =>
    executor.runTurn({
      prompt: it.prompt || null,
      mode: "work",
      signal: new AbortController().signal,
      account: unlimitedAccount(),
      context: () => contextOf(it.run),
      writeTodos(written) {
        it.writeTodos(...written);
        return { ok: true, text: "Saved." };
      },
      objectionToCompletion: () => null,
      async recordTool() {},
      show() {},
      ...fields,
    });
  const expectNoProcess = () => {
    const pid = Number(readFileSync(pidFile, "utf8"));
    expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  };
  return { it, turn, worktree, requests: model.requests.agent, expectNoProcess };
}

test.each([
  ["garbage", 60_000, "agent_garbage", /"Welcome to Tiny!".*ACP mode/],
  ["mute", 2000, "agent_silent", /stopped answering.*Resume/],
  ["daydream", 3000, "agent_silent", /stopped answering.*Resume/],
  ["login", 60_000, "agent_login", /asks for a login.*agents\.tiny/],
  ["ancient", 60_000, "agent_protocol", /version 0/],
  ["idle", 60_000, "agent_unmetered", /without asking the model/],
])("the fault %s ends the agent, with its cause and the fix", async (fault, timeoutMs, code, message) => {
  const { turn, expectNoProcess } = await tiny([], { fault, timeoutMs });

  const error = await turn().catch((thrown) => thrown);

  expect([error.code, describeError(error)]).toEqual([code, expect.stringMatching(message)]);
  expectNoProcess();
});

test("run_checks gives an agent the result, and its turn goes on", async () => {
  const { turn, requests } = await tiny([call("run_checks", {}), say("Mending.")]);
  const end = await turn({ runChecks: async () => ({ ok: false, text: "Check test failed" }) });
  expect(end).toEqual({ kind: "replied", text: "Mending." });
  expect(requests[1]?.messages.at(-1)?.content).toBe("Check test failed");
});

test("a folder's instructions reach an agent once: with Assay's next result, or else before it may finish", async () => {
  const guides = { "lib/": "Use tabs." };
  const edit = write("sum.js", "");
  const asking = await tiny([edit, todos("completed"), edit, say("Done.")], { guides });
  const silent = await tiny([edit, say("Done."), edit, say("Now with tabs.")], { guides });

  expect(await asking.turn()).toEqual({ kind: "replied", text: "Done." });
  expect(asking.requests[2]?.messages.at(-1)?.content).toMatch(/^Saved.*instructions for lib\/\nUse tabs/s);
  expect(await silent.turn()).toEqual({ kind: "replied", text: "Now with tabs." });
  for (const { requests } of [asking, silent])
    expect(requests.at(-1)?.text.match(/Use tabs/g)).toHaveLength(1);
});

test("a stop ends an agent that ignores it", async () => {
  const { turn, requests, expectNoProcess } = await tiny([call("hang", {})]);
  const stop = new AbortController();
  const running = turn({ signal: stop.signal });
  await vi.waitUntil(() => requests.length > 0, { timeout: 60_000 });

  stop.abort();

  expect(await running).toEqual({ kind: "aborted" });
  expectNoProcess();
});

test("an end of turn that hides a provider's refusal is not believed", async () => {
  const { it, turn } = await tiny([write("sum.js", ""), { status: 401, text: "Bad key" }]);
  expect(it.endTurn(await turn()).view).toMatchObject({
    status: "paused",
    reason: { code: "bad_key" },
    verdict: null,
  });
});

test("a model that calls tools in place of a final answer is soon cut off", async () => {
  const claim = call("update_objective", { status: "complete", reason: "It adds." });
  const { it, turn, requests, worktree } = await tiny([write("sum.js", ""), claim, write("late.js", "")]);
  it.endTurn(await turn())
    .checks("pass")
    .evaluator("met");

  it.endTurn(await turn({ mode: "answer" }), { worked: false });

  expect(it.view.reason.code).toBe("no_answer");
  expect(requests).toHaveLength(7);
  expect(existsSync(join(worktree, "late.js"))).toBe(false);
});

test("a question ends the turn, and the model is not asked again", async () => {
  const { it, turn, requests } = await tiny([call("ask_owner", { question: "Which base?" })]);
  expect(it.endTurn(await turn()).view).toMatchObject({
    status: "blocked",
    question: { message: "Which base?" },
  });
  expect(requests).toHaveLength(1);
});

test("five identical calls end the turn, and the next one is told", async () => {
  const { it, turn, requests } = await tiny([...Array(5).fill(call("get_objective", {})), say("Finished.")]);

  it.endTurn(await turn());

  expect(it.endTurn(await turn()).doing).toBe("check");
  expect(requests.findIndex(({ text }) => text.includes("same call five times"))).toBe(5);
});

test("200 requests end the turn, and the next one is told", async () => {
  const turn = { mode: "work", signal: new AbortController().signal, account: unlimitedAccount(), show() {} };
  const watch = new TurnWatch(turn, { proxied: true });

  const admitted = Array.from({ length: 201 }, () => watch.account.admit());

  expect(admitted.indexOf(false)).toBe(200);
  expect(story().endTurn(await watch.settle()).prompt).toContain("That was a long turn");
});

test("a conversation that outgrows the model is started again from the context", async () => {
  const overflow = { status: 400, text: "This model's maximum context length is 8192 tokens." };
  const { it, turn, requests } = await tiny([todos("completed", "Read sum.js"), overflow, say("Finished.")]);

  it.endTurn(await turn());

  expect(it.endTurn(await turn()).doing).toBe("check");
  expect(requests[2]).toMatchObject({
    messages: [{ role: "user" }],
    text: expect.stringContaining("Read sum.js"),
  });
});
