import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openTranscript } from "../../src/agent/conversation.ts";
import { unlimitedAccount } from "../../src/model/account.ts";
import { type ChatRequest, call, type Step, say, write } from "../support/model-server.ts";
import { agentPlaying } from "./scenario.ts";

const page = (lines: number) => "one two three four five six seven eight nine\n".repeat(lines);
const files = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`f${index}`, page(50)]));
const reads = Object.keys(files).map((path) => call("read", { path }));
const compactions = ({ shown }: { shown: { kind: string }[] }) => shown.filter(({ kind }) => kind === "step");

/** Plays the steps as a server that takes only so many characters. */
function narrowServer(maxChars: number, complaint: string, steps = [...reads, say("Done.")]): Step {
  const pending = [...steps];
  return ({ text }: ChatRequest) =>
    text.length > maxChars ? { status: 400, text: complaint } : (pending.shift() ?? say("Done."));
}

test("a long conversation is compacted rarely, and keeps what the Owner said and what was done", async () => {
  const early = [write("made.txt", "x"), call("shell", { command: "exit 3" }), say("CLAIM")];
  const agent = await agentPlaying([...early, ...reads, say("Done.")], files, 10_000);
  await agent.turn({ prompt: "Keep  the API.\nA check failed.", ownerMessages: ["Keep  the API."] });
  expect(await agent.turn({ prompt: "Go on.", ownerMessages: [] })).toMatchObject({ kind: "replied" });

  const last = agent.requests.at(-1)?.text;
  expect(last).toMatch(/Keep {2}the API\..*made\.txt.*f0\n.*exit 3 → \[exit code 3\].*Go on\./s);
  expect(last).not.toContain("A check failed.");
  expect(String(agent.results().at(-1)).replace(/^\d+\t/gm, "")).toBe(page(50).trimEnd());
  const rewrites = agent.requests.filter(({ messages }, index) => {
    const before = agent.requests[index - 1]?.messages ?? [];
    return JSON.stringify(messages.slice(0, before.length)) !== JSON.stringify(before);
  });
  expect(rewrites).toHaveLength(compactions(agent).length);
  expect([2, 3, 4]).toContain(rewrites.length);
  for (const { messages } of rewrites) {
    expect(messages.map(({ role }) => role[0]).join("")).toMatch(/^suau(at)+au$/);
  }
});

test("a restart loads the compacted history, and the file cut short is the earlier conversation", async () => {
  const agent = await agentPlaying([say("First."), ...reads, say("Done.")], files, 10_000);
  await agent.turn();
  const earlier = {
    length: Buffer.byteLength(agent.stored()),
    history: openTranscript(agent.sessionDir).history(),
  };
  await agent.turn({ prompt: "More." });
  const before = agent.requests.at(-1)?.messages ?? [];
  agent.restart();
  await agent.turn({ prompt: "Again." });
  expect(agent.requests.at(-1)?.messages.slice(0, before.length)).toEqual(before);

  truncateSync(join(agent.sessionDir, "transcript.jsonl"), earlier.length);
  expect(openTranscript(agent.sessionDir).history()).toEqual(earlier.history);
});

test("closing prose that compaction keeps in memory stays off the disk", async () => {
  const agent = await agentPlaying([...reads.slice(0, 10), say("CLAIM"), say("Done.")], files, 10_000);
  await agent.turn();
  await agent.turn({ prompt: page(130), ownerMessages: [] });
  expect(agent.stored()).toContain('"compaction"');
  expect(agent.requests.at(-1)?.text).toContain("CLAIM");
  expect(agent.stored()).not.toContain("CLAIM");
});

test.each([
  "This model's maximum context length is 8,192 tokens.",
  "request (9000 tokens) exceeds the available context size (8192 tokens)",
  "prompt is too long: 9000 tokens > 8192 maximum",
  "prompt is too long",
])("one overflow teaches the real window: %s", async (complaint) => {
  const agent = await agentPlaying([narrowServer(32_000, complaint)], files);
  expect(await agent.turn()).toEqual({ kind: "replied", text: "Done." });
  expect(agent.requests.filter(({ text }) => text.length > 32_000)).toHaveLength(1);
  expect(agent.requests.at(-1)?.max_tokens === 8192 / 4).toBe(/\d/.test(complaint));
});

test("a result too large for the window is cut, and the model is told", async () => {
  const agent = await agentPlaying([call("read", { path: "big" }), say("Done.")], { big: page(600) }, 4000);
  await agent.turn();
  expect(agent.results()[0]).toMatch(/^\[Cut to fit the context.{1000,6000}$/s);
});

test("an objective that cannot fit fails after a few requests", async () => {
  const agent = await agentPlaying([narrowServer(32_000, "prompt is too long")]);
  expect(await agent.turn({ context: () => ({ Objective: page(1000) }) })).toMatchObject({
    code: "context_overflow",
    message: expect.stringContaining("shorter objective"),
  });
  expect(agent.requests).toHaveLength(2);
});

test("a task never compacts", async () => {
  const free = unlimitedAccount();
  const account = { ...free, headroom: () => ({ ...free.headroom(), contextCeiling: 64_000 }) };
  const agent = await agentPlaying([narrowServer(40_000, "prompt is too long")], files, 8000);
  expect(await agent.turn({ account })).toMatchObject({ code: "context_overflow" });
  expect(compactions(agent)).toEqual([]);
});
