import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { definitionOf } from "../../src/agent/tool.ts";
import { executorTools, systemPrompt } from "../../src/executor/builtin.ts";
import { unlimitedAccount } from "../../src/model/account.ts";
import { countPrompt } from "../../src/model/tokens.ts";
import { hostShell } from "../../src/platform/shell.ts";
import { agentPlaying } from "../agent/scenario.ts";
import { call, say, write } from "../support/model-server.ts";

const shell = (command: string) => ({ name: "shell", input: { command } });
const complete = {
  name: "update_objective",
  input: { status: "complete", reason: "CLAIM b", confidence: 0.9 },
};

describe("requests", () => {
  test("each is the one before plus new messages, with the context where it changed", async () => {
    const agent = await agentPlaying([write("a", "1"), write("b", "2"), { calls: [complete] }, say("Done.")]);
    const context = () => ({ Objective: "Add", Todos: agent.requests.length < 2 ? "open" : "done" });
    await agent.turn({ context });
    agent.restart();
    await agent.turn({ context, mode: "answer", prompt: "Answer." });
    const [, second, third, last] = agent.requests;
    expect(third?.messages.slice(0, second?.messages.length)).toEqual(second?.messages);
    expect(last?.messages.slice(0, third?.messages.length)).toEqual(third?.messages);
    expect(last?.messages.map(({ role }) => role[0]).join("")).toBe("suatatatau");
    expect(last?.text.match(/(?<=## \w+\n).*/g)).toEqual(["Add", "open", "done"]);
    expect(agent.requests[0]?.text).toMatch(/\/bin\/(ba)?sh.*Use tabs\./s);
  });

  test("the tools and the system prompt take under 1,500 tokens", async () => {
    const toolDefinitions = executorTools({ shell: hostShell, env: {} }).map(definitionOf);
    const prompt = { system: systemPrompt("/bin/bash", ""), tools: toolDefinitions, messages: [] };
    expect(toolDefinitions.map(({ name }) => name).join(" ")).toBe(
      "read write edit list search shell get_objective run_checks todo_write update_objective ask_owner",
    );
    expect(await countPrompt(prompt)).toBeLessThan(1500);
    expect(JSON.stringify(prompt)).not.toContain("failure_mode");
  });

  test.each([
    [500, "server_error", 3],
    [401, "bad_key", 1],
    [429, "rate_limited", 1],
  ])("HTTP %i ends the turn as %s after %i requests", async (status, code, requests) => {
    const agent = await agentPlaying([{ status }]);
    expect(await agent.turn()).toMatchObject({ kind: "failure", code });
    expect(agent.requests).toHaveLength(requests);
  });

  test("a refused request is not sent, and the prompt is not doubled when the turn is tried again", async () => {
    const agent = await agentPlaying([{ status: 503 }, say("Done.")]);
    const account = { ...unlimitedAccount(), admit: () => false };
    expect(await agent.turn({ account })).toMatchObject({ kind: "refusal", limit: "held" });
    expect(agent.requests).toEqual([]);
    expect(await agent.turn()).toEqual({ kind: "replied", text: "Done." });
    expect(agent.requests[1]?.text.match(/Fix it/g)).toHaveLength(1);
  });
});

describe("the end of a turn", () => {
  test("closing prose comes back, and is neither shown nor stored", async () => {
    const agent = await agentPlaying([
      { ...write("a", "1"), text: "Looking." },
      { text: "CLAIM a", calls: [complete, shell("touch late")] },
      say("CLAIM c"),
    ]);
    expect(await agent.turn()).toEqual({ kind: "claimed", text: "CLAIM a\n\nCLAIM b", confidence: 0.9 });
    expect(await agent.turn()).toEqual({ kind: "replied", text: "CLAIM c" });
    expect(agent.shown).toEqual([{ kind: "prose", text: "Looking." }]);
    expect(agent.stored()).not.toContain("CLAIM");
    expect(existsSync(join(agent.worktree, "late"))).toBe(false);
    expect(agent.results().at(-1)).toContain("Not run");
  });

  test("an objection to completion is the tool's error, and the turn goes on", async () => {
    const agent = await agentPlaying([{ text: "Nearly.", calls: [complete] }, say("")]);
    expect(await agent.turn({ objectionToCompletion: () => "Todo 1 is open." })).toEqual({
      kind: "replied",
      text: "",
    });
    expect(agent.results()).toEqual(["Todo 1 is open."]);
    expect(agent.shown).toEqual([{ kind: "prose", text: "Nearly." }]);
  });

  test.each([
    [call("ask_owner", { question: "Which?", choices: '["a","b"]' }), ["a", "b"], "decision"],
    [
      call("update_objective", { status: "blocked", reason: "Which?", category: "contradiction" }),
      [],
      "contradiction",
    ],
    [call("update_objective", { status: "blocked", reason: "Which?", category: "approval" }), [], "decision"],
  ])("a question ends it, and is never an approval: %#", async (step, choices, category) => {
    const agent = await agentPlaying([step]);
    expect(await agent.turn()).toEqual({ kind: "asked", question: "Which?", choices, category });
  });

  test("the same call with the same result five times running is a loop", async () => {
    const agent = await agentPlaying([call("shell", { command: "seq 9000" })]);
    expect(await agent.turn()).toEqual({ kind: "looped" });
    expect(agent.requests).toHaveLength(5);
  });

  test("a loop is still seen when the server fails in the middle of it", async () => {
    const again = call("list", {});
    const agent = await agentPlaying([again, again, again, { status: 429 }, again]);
    await agent.turn();
    expect(await agent.turn({ prompt: null })).toEqual({ kind: "looped" });
    expect(agent.requests).toHaveLength(6);
  });

  test("changing results are no loop, but 200 requests exhaust the turn", async () => {
    const agent = await agentPlaying([call("get_objective", {})]);
    const context = () => ({ Budget: String(agent.requests.length) });
    expect(await agent.turn({ context })).toEqual({ kind: "exhausted" });
    expect(agent.requests).toHaveLength(200);
  });

  test("a cut call is never run, and three cut replies fail the turn", async () => {
    const agent = await agentPlaying([
      { ...write("a", "half"), finish: "length" },
      { ...call("write", '{"path":"a","con'), finish: "length" },
    ]);
    expect(await agent.turn()).toMatchObject({ kind: "failure", code: "output_cut" });
    expect(agent.tools).toEqual([]);
    expect(agent.results()).toEqual([expect.stringContaining("cut"), expect.stringContaining("cut")]);
  });

  test.each(["abort", "close"])(
    "%s ends the command in flight, and every call gets a result",
    async (way) => {
      const agent = await agentPlaying([{ calls: [shell("touch started; sleep 60"), shell("touch late")] }]);
      const stop = new AbortController();
      const end = agent.turn({ signal: stop.signal });
      await vi.waitFor(() => agent.file("started"), 30_000);
      await (way === "abort" ? stop.abort() : agent.close());
      expect(await end).toEqual({ kind: "aborted" });
      expect(agent.stored()).toMatch(/stopped before it finished.*\n.*Not run/);
    },
  );
});

describe("the final answer", () => {
  test("is not the words beside a tool call", async () => {
    const agent = await agentPlaying([
      { ...write("a", "1"), text: "Let me look again." },
      say("It adds now."),
    ]);
    expect(await agent.turn({ mode: "answer" })).toEqual({ kind: "replied", text: "It adds now." });
    expect(agent.stored()).toContain("It adds now.");
  });

  test("the tools stay listed but none may run, and a reply of calls alone gets one more chance", async () => {
    const agent = await agentPlaying([write("a", "1"), say("  It adds now.\n"), write("a", "1")]);
    expect(await agent.turn({ mode: "answer" })).toEqual({ kind: "replied", text: "It adds now." });
    expect(await agent.turn({ mode: "answer" })).toEqual({ kind: "replied", text: "" });
    expect(agent.requests).toMatchObject(Array(4).fill({ tools: { length: 11 }, tool_choice: "none" }));
    expect([...agent.tools, ...agent.shown]).toEqual([]);
  });
});

describe("after a restart", () => {
  test("a call whose result was torn by a crash is mended, and the file is only appended to", async () => {
    const agent = await agentPlaying([write("a", "1"), say("Done.")]);
    await agent.turn();
    const torn = agent.stored().slice(0, agent.stored().indexOf("Wrote"));
    writeFileSync(join(agent.sessionDir, "transcript.jsonl"), torn);
    agent.restart();
    await agent.turn({ prompt: null });
    expect(agent.results()).toEqual([expect.stringContaining("may or may not have run")]);
    expect(agent.stored().startsWith(torn)).toBe(true);
    expect(agent.shown).toEqual([{ kind: "warning", text: expect.stringContaining("1 damaged line") }]);
  });

  test("a transcript from a newer version is refused", async () => {
    const agent = await agentPlaying([say("Done.")]);
    await agent.turn();
    appendFileSync(join(agent.sessionDir, "transcript.jsonl"), '{"version":2}\n');
    agent.restart();
    await expect(agent.turn()).rejects.toMatchObject({ code: "newer_transcript" });
  });
});
