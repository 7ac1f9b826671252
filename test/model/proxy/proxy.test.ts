import type { ServerResponse } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { startProxy } from "../../../src/model/proxy/proxy.ts";
import { maskGranted } from "../../../src/platform/masking.ts";
import { modelServer, type Step, say } from "../../support/model-server.ts";
import { access, answers, chunk, frames, key, streams } from "../scenario.ts";
import { hello, proxied, scripted } from "./scenario.ts";

const id = "openai-compatible/m";
const done = { ...chunk({}, "stop"), usage: { prompt_tokens: 20, completion_tokens: 3 } };
const five = [1, 2, 3, 4, 5];

async function playing(agent: Step[], terms?: Parameters<typeof proxied>[2]) {
  const server = await modelServer({ agent });
  onTestFinished(server.close);
  return { server, sent: server.requests.agent, ...(await proxied(id, server.baseUrl, terms)) };
}

/** A reply whose first words the agent has read, while the server holds back the rest. */
async function midway() {
  const held: ServerResponse[] = [];
  const scene = await scripted(id, (response) => {
    held.push(response.writeHead(200, { "content-type": "text/event-stream" }));
    response.write(frames(chunk({ content: "First words" })));
  });
  const reader = (await scene.post()).body?.pipeThrough(new TextDecoderStream()).getReader();
  return { ...scene, upstream: held[0], reader, first: (await reader?.read())?.value };
}

test("totals equal the server's, streamed or plain", async () => {
  const steps = five.map((n) => ({ text: "Hi", usage: { input: 101 * n, output: 7 * n } }));
  const { server, ask, calls } = await playing(steps);
  await Promise.all(five.map((n) => ask({ ...hello, stream: n % 2 === 0 })));
  const sum = (bucket: "input" | "output") => calls.reduce((total, call) => total + call.tokens[bucket], 0);
  expect({ input: sum("input"), output: sum("output") }).toEqual(server.served);
  expect(calls).toMatchObject(five.map(() => ({ role: "executor", model: "m", estimated: false })));
});

test("a granted value that an agent sends is masked", async () => {
  vi.stubEnv("SERVICE_TOKEN", 'Vb7"qT2mX9zLk4w');
  onTestFinished(() => void vi.unstubAllEnvs());
  await maskGranted(".", ["SERVICE_TOKEN"], []);
  const { ask, sent } = await playing([say("Hi")]);
  await ask({ ...hello, messages: [{ role: "user", content: 'It printed Vb7"qT2mX9zLk4w.' }] });
  expect(sent[0].text).toContain("It printed [masked SERVICE_TOKEN].");
});

test("the first bytes arrive before the stream ends", async () => {
  const { first, calls, upstream } = await midway();
  expect([first, calls]).toEqual([frames(chunk({ content: "First words" })), []]);
  upstream?.end(frames(done));
  await vi.waitFor(() => expect(calls).toHaveLength(1), 10_000);
  expect(calls).toMatchObject([{ estimated: false, tokens: { input: 20, output: 3 } }]);
});

type Midway = Awaited<ReturnType<typeof midway>>;
test.each([
  ["the server breaks off", (scene: Midway) => scene.upstream?.destroy(), "stream_cut"],
  ["the server ends early", (scene: Midway) => scene.upstream?.end(), "stream_cut"],
  ["the agent hangs up", (scene: Midway) => scene.reader?.cancel(), "cancelled"],
  ["the turn is shut", (scene: Midway) => scene.proxy.shut(), "cancelled"],
])("when %s, the request is charged once, as an estimate", async (_, interrupt, failure) => {
  const scene = await midway();
  await interrupt(scene);
  await vi.waitFor(() => expect(scene.calls).toHaveLength(1), 10_000);
  await scene.proxy.shut();
  expect(scene.calls).toMatchObject([{ failure, estimated: true, tokens: { input: 5, output: 6 } }]);
  expect(scene.stops).toEqual([]);
});

test("an agent that hangs up after the last event is charged exactly", async () => {
  const { upstream, reader, proxy, calls } = await midway();
  upstream?.write(frames(done));
  await reader?.read();
  await reader?.cancel();
  await proxy.shut();
  expect(calls).toMatchObject([{ failure: null, estimated: false, tokens: { input: 20 } }]);
});

test("nothing is sent for a wrong token, another route, a malformed body, or between turns", async () => {
  const { ask, proxy, seen, stops } = await scripted(id, streams(done));
  const replies = [
    await ask(hello, undefined, { headers: { authorization: `Bearer ${key}` } }),
    await ask(hello, undefined, { headers: {} }),
    await ask(hello, "/embeddings"),
    await ask(hello, "/responses"),
    await ask(hello, undefined, { body: "{" }),
    await ask({ messages: 1 }),
    await ask(null, "/models", { method: "GET", body: null }),
    await proxy.shut().then(() => ask()),
  ];
  expect(replies.map(({ status }) => status)).toEqual([401, 401, 404, 404, 400, 400, 200, 402]);
  expect([seen, stops]).toEqual([[], []]);
});

test("an oversized request stops the turn unsent", async () => {
  const { ask, seen, stops } = await scripted(id, streams(done));
  expect((await ask({ ...hello, user: "x".repeat(33 * 2 ** 20) })).status).toBe(402);
  expect([seen, stops]).toMatchObject([[], [{ message: expect.stringContaining("32 MB") }]]);
});

test.each([
  ["an error", answers(500, { error: { message: `Bad ${key}` } })],
  ["an error midway", streams(chunk({ content: "Hi" }), { error: { message: `Bad ${key}` } })],
  ["a reply", streams(chunk({ content: `Bad ${key}` }), done)],
])("a key repeated in %s does not reach the agent", async (_, answer) => {
  const { ask, seen } = await scripted(id, answer);
  expect((await ask()).text).toContain("Bad [key]");
  expect(seen[0]?.headers.authorization).toBe(`Bearer ${key}`);
});

test.each([
  ["tokens", { tokens: 2100 }],
  ["context_ceiling", { contextCeiling: 2100 }],
  ["output_cap", { outputTokens: 200 }],
])("a refusal for %s is latched, free of digits, and sends nothing", async (limit, terms) => {
  const { ask, sent, stops, calls } = await playing([say("Hi")], terms);
  const long = { ...hello, messages: [{ role: "user", content: " word".repeat(2000) }] };
  const refused = { status: 402, text: expect.not.stringMatching(/\d/) };
  expect([await ask(long), await ask()]).toEqual([refused, refused]);
  expect([sent, calls, stops]).toMatchObject([[], [], [{ kind: "refusal", limit }]]);
});

test.each([
  ["tokens", { tokens: 2500 }, [1000, 1000, 485]],
  ["output_cap", { outputTokens: 2300 }, [1000, 1000, 300]],
  ["requests", { requests: 2 }, [1000, 1000]],
])("requests side by side do not overspend %s together", async (limit, terms, allowances) => {
  const greedy: Step = async ({ max_tokens = 0 }) => {
    await new Promise((resolve) => setTimeout(resolve, 50));
    return { text: "Hi", usage: { input: 5, output: max_tokens } };
  };
  const { ask, sent, stops } = await playing([greedy], terms);
  await Promise.all(five.map(() => ask({ ...hello, max_tokens: 1000 })));
  expect(sent.map(({ max_tokens }) => max_tokens)).toEqual(allowances);
  expect(stops).toMatchObject([{ limit }]);
});

test("a rate limit is latched with its wait, until the next turn", async () => {
  const { ask, stops, proxy, gate } = await playing([
    { status: 429, headers: { "retry-after": "7" } },
    say("Hi"),
  ]);
  expect([await ask(), await ask()]).toMatchObject([{ status: 402 }, { status: 402 }]);
  expect(stops).toMatchObject([{ code: "rate_limited", retryAfterMs: 7000 }]);
  await proxy.shut();
  proxy.open(gate);
  expect((await ask()).status).toBe(200);
});

test("only the third transient failure in a row is latched", async () => {
  const { ask, stops, sent } = await playing([{ status: 500 }, say("Hi"), { status: 500 }]);
  const statuses = [];
  while (statuses.length < 6) statuses.push((await ask()).status);
  expect(statuses).toEqual([503, 200, 503, 503, 402, 402]);
  expect([sent.length, stops]).toMatchObject([5, [{ code: "server_error" }]]);
});

test("an account that cannot be charged stops the turn, and shutting says why", async () => {
  const { ask, gate, proxy, stops } = await playing([say("Hi")]);
  gate.account.charge = () => {
    throw new Error("The disk is full");
  };
  await ask();
  expect(stops).toHaveLength(1);
  await expect(proxy.shut()).rejects.toThrow("The disk is full");
});

test("an editor's model cannot be proxied", async () => {
  const starting = startProxy({ choice: { id: "vscode/m" }, access, role: "executor" });
  await expect(starting).rejects.toMatchObject({ code: "bad_model" });
});
