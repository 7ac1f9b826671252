import { LLMock } from "@copilotkit/aimock";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { Message, ModelRequest } from "../../../src/model/model.ts";
import { openModel } from "../../../src/model/open.ts";
import { providers } from "../../../src/model/providers.ts";
import { access, answers, chunk, replied, request, served, streams } from "../scenario.ts";

const mock = new LLMock({ port: 0, host: "127.0.0.1" });
beforeAll(async () => {
  mock.on({ hasToolResult: true }, { content: "All done." });
  mock.onMessage("Hello", { toolCalls: [{ name: "read", arguments: '{"path":"é.txt"}' }] });
  await mock.start();
});
afterAll(() => mock.stop());

const hello: Message = { role: "user", text: "Hello" };
const resultsOf = (message: Extract<Message, { role: "assistant" }>): Message[] =>
  message.toolCalls.map(({ id, name }) => ({ role: "tool", callId: id, name, text: "contents" }));

const untidyHistory: Message[] = [
  hello,
  { role: "assistant", text: "", toolCalls: [] },
  { role: "user", text: "Again \ud83d" },
  { role: "assistant", text: " ", toolCalls: [{ id: "a.b:0", name: "no such", input: '{"path":' }] },
  { role: "tool", callId: "a.b:0", name: "no such", text: "" },
];

async function bodySent(id: string, fields: Partial<ModelRequest>) {
  const { model, seen } = await served(id, answers(500, {}));
  await model.send(request(fields));
  return seen[0]?.body;
}

/** The body of the request that follows a reply, after a trip through a transcript. */
async function replayed(id: string, ...events: object[]) {
  const { model, seen } = await served(id, streams(...events));
  const reply = replied(await model.send(request()));
  const messages: Message[] = JSON.parse(JSON.stringify([hello, reply.message, ...resultsOf(reply.message)]));
  await model.send(request({ messages }));
  return { reply, messages, body: seen[1]?.body };
}

test.each(providers)("$id carries a tool call, its result and an answer", async ({ id }) => {
  const baseUrl = `${mock.url}/${id === "google" ? "v1beta" : "v1"}`;
  const model = await openModel({ id: `${id}/m`, baseUrl }, access);
  const { message } = replied(await model.send(request()));
  expect(message.toolCalls).toMatchObject([{ name: "read", input: { path: "é.txt" } }]);
  const messages = [hello, message, ...resultsOf(message)];
  const answer = replied(await model.send(request({ messages })));
  expect(answer).toMatchObject({ message: { text: "All done.", toolCalls: [] }, cut: false });
});

test.each(providers)("$id states the output allowance", async ({ id }) => {
  const body = JSON.stringify(await bodySent(`${id}/m`, { maxOutputTokens: 777 }));
  expect(body).toMatch(/"(max_tokens|max_output_tokens|maxOutputTokens)":777/);
});

test.each(providers)("$id keeps its tools when calls are forbidden", async ({ id }) => {
  const body = await bodySent(`${id}/m`, { forbidCalls: true });
  expect(body?.tools).toEqual((await bodySent(`${id}/m`, {}))?.tools);
  expect(JSON.stringify(body?.tool_choice ?? body?.toolConfig)).toMatch(/"none"/i);
});

test("Anthropic gets a valid history, cached to its end", async () => {
  const cache_control = { type: "ephemeral" };
  const body = await bodySent("anthropic/m", { messages: untidyHistory });
  expect(body?.system).toEqual([{ type: "text", text: "Be brief.", cache_control }]);
  expect(body?.messages).toEqual([
    {
      role: "user",
      content: [{ type: "text", text: "Hello\n\nAgain \ufffd", cache_control }],
    },
    {
      role: "assistant",
      content: [{ type: "tool_use", id: "a_b_0", name: "no_such", input: { invalid_input: '{"path":' } }],
    },
    {
      role: "user",
      content: [{ type: "tool_result", tool_use_id: "a_b_0", content: "(no output)", cache_control }],
    },
  ]);
});

test("a chat template never sees two user messages in a row", async () => {
  expect(
    (await bodySent("openai-compatible/m", { messages: [hello, { role: "user", text: "Now" }] }))?.messages,
  ).toEqual([
    { role: "system", content: "Be brief." },
    { role: "user", content: "Hello\n\nNow" },
  ]);
});

test("OpenAI stores nothing, and optional parameters stay optional", async () => {
  expect(await bodySent("openai/m", {})).toMatchObject({ store: false, tools: [{ strict: false }] });
});

test.each([
  ["openai/gpt-5", "openai/gpt-5", "openai"],
  ["google/gemini", "google/gemini", "google-ai-studio"],
  ["meta-llama/llama:free@deepinfra/turbo", "meta-llama/llama:free", "deepinfra/turbo"],
])("OpenRouter pins %s to one provider", async (name, model, pinned) => {
  const provider = { only: [pinned], allow_fallbacks: false, data_collection: "deny" };
  expect(await bodySent(`openrouter/${name}`, {})).toMatchObject({ model, provider });
});

test("Claude through OpenRouter is cached to its end", async () => {
  const cached = (text: string) => [{ type: "text", text, cache_control: { type: "ephemeral" } }];
  expect((await bodySent("openrouter/anthropic/claude", {}))?.messages).toEqual([
    { role: "system", content: cached("Be brief.") },
    { role: "user", content: cached("Hello") },
  ]);
});

test("OpenRouter's cost, cache buckets and signed reasoning are kept", async () => {
  const details = { cached_tokens: 60, cache_write_tokens: 30 };
  const { reply, body } = await replayed(
    "openrouter/a/m",
    chunk({ reasoning: "Hm", reasoning_details: [{ type: "reasoning.text", index: 0, text: "Hm" }] }),
    chunk({ reasoning_details: [{ type: "reasoning.text", index: 0, text: "m", signature: "sig" }] }),
    chunk({ content: "Hi" }, "stop"),
    {
      choices: [],
      usage: { prompt_tokens: 100, completion_tokens: 5, cost: 0.02, prompt_tokens_details: details },
    },
  );
  expect(reply).toMatchObject({
    costUsd: 0.02,
    usage: { input: 10, cacheRead: 60, cacheWrite: 30, output: 5 },
  });
  const reasoning_details = [{ type: "reasoning.text", index: 0, text: "Hmm", signature: "sig" }];
  expect(body?.messages).toContainEqual({ role: "assistant", content: "Hi", reasoning_details });
});

test("Anthropic's signed thinking goes back to the model that wrote it, and to no other", async () => {
  const usage = { input_tokens: 10, cache_read_input_tokens: 60, cache_creation_input_tokens: 30 };
  const { reply, messages, body } = await replayed(
    "anthropic/m",
    { type: "message_start", message: { id: "1", usage } },
    { type: "content_block_start", index: 0, content_block: { type: "thinking", thinking: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "thinking_delta", thinking: "Hmm" } },
    { type: "content_block_delta", index: 0, delta: { type: "signature_delta", signature: "signed" } },
    { type: "content_block_stop", index: 0 },
    {
      type: "content_block_start",
      index: 1,
      content_block: { type: "tool_use", id: "t", name: "read", input: {} },
    },
    { type: "content_block_stop", index: 1 },
    { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { output_tokens: 5 } },
    { type: "message_stop" },
  );
  expect(reply).toMatchObject({
    thinking: "Hmm",
    usage: { input: 10, cacheRead: 60, cacheWrite: 30, output: 5 },
  });
  expect(JSON.stringify(body)).toContain('{"type":"thinking","thinking":"Hmm","signature":"signed"}');
  expect(JSON.stringify(await bodySent("anthropic/other", { messages }))).not.toContain("signed");
});

test("Gemini's thought signature goes back with its call, and thinking counts as output", async () => {
  const part = { functionCall: { name: "read", args: { path: "a" } }, thoughtSignature: "signed" };
  const { reply, body } = await replayed("google/gemini-3-pro", {
    candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
    usageMetadata: {
      promptTokenCount: 100,
      cachedContentTokenCount: 60,
      candidatesTokenCount: 5,
      thoughtsTokenCount: 7,
    },
  });
  expect(reply.usage).toEqual({ input: 40, cacheRead: 60, cacheWrite: 0, output: 12 });
  expect(body?.contents).toMatchObject([{}, { parts: [part] }, {}]);
});

test("OpenAI's encrypted reasoning goes back with its call", async () => {
  const reasoning = { type: "reasoning", id: "rs_1", encrypted_content: "sealed" };
  const call = {
    type: "function_call",
    id: "fc_1",
    call_id: "c",
    name: "read",
    arguments: "{}",
    status: "completed",
  };
  const { body } = await replayed(
    "openai/gpt-5",
    ...[reasoning, call].flatMap((item, output_index) => [
      { type: "response.output_item.added", output_index, item },
      { type: "response.output_item.done", output_index, item },
    ]),
    { type: "response.completed", response: { usage: { input_tokens: 9, output_tokens: 5 } } },
  );
  expect(body?.input).toMatchObject([
    {},
    {},
    { encrypted_content: "sealed" },
    { call_id: "c" },
    { call_id: "c" },
  ]);
});

test("where OpenAI hands out no reasoning, a message goes back without the id that would need it", async () => {
  const message = { type: "message", id: "msg_1" };
  const { body } = await replayed(
    "openai/my-deployment",
    ...[{ type: "reasoning", id: "rs_1" }, message].flatMap((item, output_index) => [
      { type: "response.output_item.added", output_index, item },
      ...(item === message ? [{ type: "response.output_text.delta", item_id: item.id, delta: "Hi" }] : []),
      { type: "response.output_item.done", output_index, item },
    ]),
    { type: "response.completed", response: { usage: { input_tokens: 9, output_tokens: 5 } } },
  );
  expect(JSON.stringify(body?.input)).toContain('"Hi"');
  expect(JSON.stringify(body?.input)).not.toContain("msg_1");
});

test("a chat-completions server gets its reasoning and signatures back", async () => {
  const extra_content = { google: { thought_signature: "signed" } };
  const tool_calls = [{ index: 0, id: "c", function: { name: "read", arguments: "{}" }, extra_content }];
  const { body } = await replayed("ollama/m", chunk({ reasoning_content: "Hmm", tool_calls }, "tool_calls"));
  expect(body?.messages).toMatchObject([
    {},
    {},
    { reasoning_content: "Hmm", tool_calls: [{ extra_content }] },
    {},
  ]);
});

test("malformed and unknown calls come back raw, each with an id of its own", async () => {
  const tool_calls = [
    { index: 0, id: "a.b:0", function: { name: "read", arguments: '{"path":' } },
    { index: 1, id: "a.b:0", function: { name: "fly", arguments: "" } },
    { index: 2, function: { name: "read", arguments: "[1]" } },
  ];
  const { model } = await served("ollama/m", streams(chunk({ tool_calls }, "length")));
  const { message, cut } = replied(await model.send(request({ messages: untidyHistory })));
  expect(message.toolCalls).toMatchObject([
    { input: '{"path":' },
    { name: "fly", input: {} },
    { input: [1] },
  ]);
  expect(new Set(["", "a.b:0", ...message.toolCalls.map(({ id }) => id)]).size).toBe(5);
  expect(cut).toBe(true);
});
