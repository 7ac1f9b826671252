import { expect, test } from "vitest";
import type { Model } from "../../src/model/model.ts";
import { openModel } from "../../src/model/open.ts";
import { describeError } from "../../src/protocol/errors.ts";
import { access, answers, chunk, key, request, served, streams } from "./scenario.ts";

const noKeys = { key: async () => undefined };
const baseUrl = "http://127.0.0.1:1/v1";

test.each([
  ["gpt-5", baseUrl, "bad_model", "PROVIDER/NAME"],
  ["openai/", baseUrl, "bad_model", "PROVIDER/NAME"],
  ["acme/m", baseUrl, "bad_model", "openai-compatible"],
  ["vscode/m", null, "bad_model", "inside VS Code"],
  ["anthropic/m", baseUrl, "no_key", "ANTHROPIC_API_KEY"],
  ["openai-compatible/m", null, "no_base_url", "--base-url"],
  ["openai-compatible/m", "localhost:8080", "bad_base_url", "http://"],
  ["openai-compatible/m", "http://me:secret@127.0.0.1:1", "bad_base_url", "ASSAY_API_KEY"],
])("%s at %s is refused as %s", async (id, url, code, advice) => {
  const error = await openModel({ id, baseUrl: url }, noKeys).catch((thrown) => thrown);
  expect(error.code).toBe(code);
  expect(describeError(error)).toContain(advice);
  expect(describeError(error)).not.toContain("secret");
});

test("a key with a line break inside is refused without being shown", async () => {
  const error = await openModel({ id: "openai/m", baseUrl }, { key: async () => "abc\ndef" }).catch((e) => e);
  expect(error.code).toBe("bad_key");
  expect(describeError(error)).not.toContain("abc");
});

test("an id, a URL and a key work as people paste them", async () => {
  const server = await served("ollama/m", streams(chunk({ content: "Hi" }, "stop")));
  const choice = { id: " OpenAI-Compatible/org/m:7b ", baseUrl: `${server.baseUrl}/chat/completions/ ` };
  await (await openModel(choice, { key: async () => `${key}\r\n` })).send(request());
  expect(server.seen).toMatchObject([
    { url: "/v1/chat/completions", headers: { authorization: `Bearer ${key}` }, body: { model: "org/m:7b" } },
  ]);
});

test("a bare host gets its provider's usual path", async () => {
  const server = await served("ollama/m", answers(500, {}));
  await (await openModel({ id: "google/m", baseUrl: new URL(server.baseUrl).origin }, access)).send(
    request(),
  );
  expect(server.seen[0]?.url).toMatch(/^\/v1beta\/models\/m:/);
});

test("a rejected key is named by the variable that it came from", async () => {
  const server = await served("ollama/m", answers(401, {}));
  const keys = { key: async (variable: string) => (variable === "GOOGLE_API_KEY" ? key : undefined) };
  const model = await openModel({ id: "google/m", baseUrl: server.baseUrl }, keys);
  expect(await model.send(request())).toMatchObject({ message: expect.stringContaining("GOOGLE_API_KEY") });
});

test.each([
  ["stored", key, "rejected the key stored in the editor (HTTP 401). Replace it with Set API Key."],
  [undefined, key, "rejected the key in ASSAY_API_KEY (HTTP 401). Store a valid one with Set API Key"],
  [undefined, undefined, "needs a key (HTTP 401). Store one with Set API Key."],
])("in the editor, with %s stored and %s in the environment, the server %s", async (stored, inEnv, said) => {
  const server = await served("ollama/m", answers(401, {}));
  const keys = {
    key: async () => inEnv,
    storedKey: async (_: string, origin: string) =>
      server.baseUrl === `${origin}/v1` ? stored : "another's",
  };
  const model = await openModel({ id: "openai-compatible/m", baseUrl: server.baseUrl }, keys);
  expect(await model.send(request())).toMatchObject({ message: expect.stringContaining(said) });
  expect(server.seen[0]?.headers.authorization).toBe(inEnv && `Bearer ${stored ?? inEnv}`);
});

test("a server that needs no key is sent none", async () => {
  const server = await served("ollama/m", streams(chunk({}, "stop")));
  await (await openModel({ id: "openai-compatible/m", baseUrl: server.baseUrl }, noKeys)).send(request());
  expect(server.seen.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("the editor serves vscode ids", async () => {
  const hosted = async (name: string) => ({ name }) as Model;
  expect(await openModel({ id: "vscode/copilot/m" }, { ...noKeys, hosted })).toEqual({ name: "copilot/m" });
});
