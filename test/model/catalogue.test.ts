import { expect, test } from "vitest";
import { budgetAccount, noLimits, unlimitedAccount } from "../../src/model/account.ts";
import { decideAllowance, meter, mostCost } from "../../src/model/meter.ts";
import { type ModelChoice, openModel } from "../../src/model/open.ts";
import { providers } from "../../src/model/providers.ts";
import { type ModelCall, noTokens } from "../../src/protocol/usage.ts";
import { hello, scripted } from "./proxy/scenario.ts";
import { access, answers, chunk, request, served, streams } from "./scenario.ts";

/** Opening a model sends nothing. */
const open = (id: string, fields: Partial<ModelChoice> = {}) => openModel({ id, ...fields }, access);
const local = { baseUrl: "http://127.0.0.1:8080/v1" };
const priceOf = async (id: string, fields?: Partial<ModelChoice>) => (await open(id, fields)).price;

test("every suggested model has a price, a large context and room to think", async () => {
  for (const id of providers.flatMap(({ id, suggestedModels }) =>
    suggestedModels.map((name) => `${id}/${name}`),
  )) {
    const { price, contextWindow, thinkingTokens } = await open(id);
    expect(price?.({ ...noTokens, output: 1000 }), id).toBeGreaterThan(0);
    expect([contextWindow > 500_000, thinkingTokens], id).toEqual([true, 32_000]);
  }
});

test("each bucket has its own rate, and cached tokens count towards a tier", async () => {
  const sonnet = await priceOf("anthropic/claude-sonnet-5-5");
  expect(sonnet?.({ input: 1e6, cacheRead: 1e6, cacheWrite: 1e6, output: 1e6 })).toBeCloseTo(
    2 + 0.1 + 2.5 + 10,
  );
  const tiered = await priceOf("openai/gpt-6-sol");
  expect(tiered?.({ ...noTokens, cacheRead: 100_000, output: 1e6 })).toBeCloseTo(0.02 + 10);
  expect(tiered?.({ ...noTokens, cacheRead: 300_000, output: 1e6 })).toBeCloseTo(0.12 + 15);
});

test.each([
  ["ollama/gpt-4o", {}, false],
  ["openai-compatible/deepseek-chat", local, false],
  ["openai-compatible/openai/gpt-oss-120b", local, false],
  ["openai/gpt-oss-120b", local, false],
  ["openai-compatible/claude-3-7-sonnet-reasoning-gemma3-12B", local, false],
  ["anthropic/claude-of-tomorrow", {}, false],
  ["openai-compatible/deepseek-chat", { baseUrl: "https://api.deepseek.com/v1" }, true],
  ["openai-compatible/anthropic/claude-sonnet-5-5", local, true],
  ["openrouter/anthropic/claude-sonnet-5.5@amazon-bedrock", {}, true],
  ["openrouter/anthropic/claude-sonnet-5.5:nitro", {}, true],
  ["openai-compatible/us.anthropic.claude-haiku-4-5-20251001-v1:0", local, true],
  ["google/models/gemini-3.8-flash", {}, true],
])("whether %s at %o has a price is %s", async (id, fields, priced) => {
  expect((await priceOf(id, fields)) !== undefined).toBe(priced);
});

test.each([
  ["anthropic/claude-sonnet-5-5", 1_000_000],
  ["openrouter/anthropic/claude-sonnet-4.5", 200_000],
  ["openai/gpt-5", 272_000],
  ["openai/gpt-4o", 128_000],
  ["google/unlisted", 200_000],
])("a plain request to %s can fill %i tokens, unless the Owner says otherwise", async (id, tokens) => {
  expect((await open(id)).contextWindow).toBe(tokens);
  expect((await open(id, { contextWindow: 9000 })).contextWindow).toBe(9000);
});

test("an allowance is the most that the money left can buy, on both sides of a tier", async () => {
  const price = await priceOf("openai/gpt-6-sol");
  if (!price) throw new Error("It has no price.");
  for (const prompt of [1000, 271_000, 300_000]) {
    const within = (costUsd: number) => decideAllowance(prompt, 32_000, { ...noLimits, costUsd }, price);
    expect(within(mostCost(price, prompt, 255))).toMatchObject({ kind: "refusal", limit: "cost" });
    expect(within(mostCost(price, prompt, 5000) + 1e-6)).toEqual({ kind: "allowance", outputTokens: 5000 });
    expect(within(100)).toEqual({ kind: "allowance", outputTokens: 32_000 });
  }
});

const used = (usage: object) =>
  streams({
    ...chunk({ content: "Hi" }, "stop"),
    usage: { prompt_tokens: 1000, completion_tokens: 100, ...usage },
  });

test.each([
  [{}, 0.003],
  [{ cost: 0.5 }, 0.5],
  [{ cost: 0 }, 0],
])("a call whose usage adds %o costs $%d", async (usage, costUsd) => {
  const { model } = await served("openrouter/anthropic/claude-sonnet-5.5", used(usage));
  const calls: ModelCall[] = [];
  await meter(
    model,
    "planner",
    unlimitedAccount((call) => calls.push(call)),
  ).send(request());
  expect(calls[0]?.costUsd).toBeCloseTo(costUsd, 9);
});

test("a request that the money left cannot pay for is not sent", async () => {
  const { model, seen } = await served("openai-compatible/gpt-4o", used({}));
  const account = budgetAccount({ limits: { ...noLimits, costUsd: 0.005 }, onCall() {} });
  const { send } = meter(model, "planner", account);
  expect([await send(request()), await send(request())]).toMatchObject([
    { kind: "reply" },
    { limit: "cost" },
  ]);
  expect(seen).toHaveLength(1);
});

test("a thinking model gets room to think, until its server says that a request is too large", async () => {
  const overflow = answers(400, { error: { code: "context_length_exceeded", message: "Too long" } });
  const { model, seen } = await served("openai/gpt-6-sol", overflow);
  const { send } = meter(model, "evaluator", unlimitedAccount());
  await send(request({ maxOutputTokens: 4000 }));
  await send(request({ maxOutputTokens: 4000 }));
  expect(seen.map(({ body }) => body.max_output_tokens)).toEqual([32_000, 4000]);
});

test("an unlisted model gets room to think once it is seen to", async () => {
  const thought = streams(chunk({ reasoning_content: "Hm" }), chunk({ content: "Hi" }, "stop"));
  const { model, seen } = await served("openai-compatible/m", thought);
  await meter(model, "executor", unlimitedAccount()).send(request());
  await meter(model, "evaluator", unlimitedAccount()).send(request());
  expect(seen.map(({ body }) => body.max_tokens)).toEqual([1000, 16_000]);
});

test("an agent's hour-long cache writes cost their own rate", async () => {
  const usage = {
    input_tokens: 0,
    cache_creation_input_tokens: 2e6,
    cache_creation: { ephemeral_1h_input_tokens: 1e6 },
  };
  const { ask, calls } = await scripted("anthropic/claude-sonnet-5-5", answers(200, { content: [], usage }));
  await ask({ ...hello, stream: false }, "/messages");
  expect(calls[0]?.costUsd).toBeCloseTo(2.5 + 4);
});

test("an agent's requests side by side cannot spend the same money", async () => {
  const { ask, seen, stops } = await scripted("openai-compatible/gpt-4o", used({}), { costUsd: 0.005 });
  await Promise.all([ask(), ask(), ask()]);
  expect(seen).toHaveLength(1);
  expect(stops).toMatchObject([{ limit: "cost" }]);
});
