import { expect, test } from "vitest";
import type { Failure } from "../../../src/model/model.ts";
import { providers } from "../../../src/model/providers.ts";
import { type Answer, answers, chunk, frames, key, request, served, streams } from "../scenario.ts";

async function failure(answer: Answer, provider = "openai-compatible", idleTimeoutMs?: number) {
  const { model, seen } = await served(`${provider}/m`, answer, idleTimeoutMs);
  const result = await model.send(request());
  expect(result.kind).toBe("failure");
  expect(seen).toHaveLength(1);
  return result as Failure;
}

const begins =
  (then: Answer): Answer =>
  (response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(frames(chunk({ content: "Hal" })), () => then(response));
  };

test.each(providers)(
  "$id names the variable of a wrong key, and never the key",
  async ({ id, keyVariable }) => {
    const { code, message } = await failure(answers(401, { error: { message: `Wrong key ${key}.` } }), id);
    expect(code).toBe("bad_key");
    expect(message).toContain(`(HTTP 401): Wrong key [key]. Put a valid key in ${keyVariable}.`);
  },
);

test.each(providers)("$id reports an empty stream as cut", async ({ id }) => {
  expect((await failure(streams(), id)).code).toBe("stream_cut");
});

test.each([
  [400, { status: "INVALID_ARGUMENT", details: [{ reason: "API_KEY_INVALID" }] }, "bad_key"],
  [403, { type: "permission_error" }, "no_permission"],
  [402, { code: 402 }, "no_credit"],
  [400, { type: "invalid_request_error", message: "Your credit balance is too low" }, "no_credit"],
  [429, { code: "insufficient_quota" }, "quota"],
  [429, { type: "insufficient_quota", code: "credit_balance_exhausted" }, "no_credit"],
  [429, { type: "rate_limit_error", details: { error_code: "enforced_spend_limit_reached" } }, "quota"],
  [429, { details: [{ violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }] }] }, "quota"],
  [429, { message: "You exceeded your current quota", code: null }, "rate_limited"],
  [404, "model 'm' not found", "unknown_model"],
  [400, { code: "model_not_found" }, "unknown_model"],
  [400, { code: "context_length_exceeded" }, "context_overflow"],
  [400, { type: "exceed_context_size_error" }, "context_overflow"],
  [400, { message: "prompt is too long: 345320 tokens > 199999 maximum" }, "context_overflow"],
  [400, { message: "Field 429 is wrong" }, "bad_request"],
  [529, { type: "overloaded_error" }, "server_error"],
  [200, { code: 402, message: "No credit" }, "no_credit"],
])("HTTP %i with %j is %s", async (status, error, code) => {
  expect(await failure(answers(status, { error }))).toMatchObject({ code, httpStatus: status });
});

test.each([
  [{ "retry-after": "7" }, {}, 7000],
  [{ "retry-after": "7", "retry-after-ms": "250" }, {}, 250],
  [{ "retry-after": "Wed, 21 Oct 2015 07:28:00 GMT" }, {}, 0],
  [{ "retry-after": "soon" }, {}, null],
  [{}, { details: [{ retryDelay: "1.5s" }] }, 1500],
])("headers %o and error %j ask for a wait of %s ms", async (headers, error, waitMs) => {
  expect((await failure(answers(429, { error }, headers))).retryAfterMs).toBe(waitMs);
});

test("a date to retry at becomes the time until then", async () => {
  const headers = { "retry-after": new Date(Date.now() + 3_600_000).toUTCString() };
  expect(Number((await failure(answers(429, {}, headers))).retryAfterMs) / 3_600_000).toBeCloseTo(1, 1);
});

test.each([
  ["plain JSON", answers(200, { choices: [] }), "application/json instead of a stream"],
  ["a web page", answers(200, "<html>", { "content-type": "text/html" }), "text/html instead of a stream"],
  ["a redirect", answers(307, "", { location: "/elsewhere" }), "redirects to /elsewhere"],
])("%s in place of a stream points at the base URL", async (_, answer, cause) => {
  expect((await failure(answer)).message).toContain(`${cause}. Check that the base URL`);
});

test.each([
  ["ends without a finish reason", streams(chunk({ content: "Hal" })), "stream_cut"],
  ["loses its connection", begins((response) => response.destroy()), "stream_cut"],
  ["holds broken JSON", begins((response) => response.end("data: {oops\n\n")), "stream_cut"],
  ["reports a rate limit", streams(chunk({}), { error: { code: 429, message: "Slow" } }), "rate_limited"],
  ["is withheld by a filter", streams(chunk({}, "content_filter")), "no_permission"],
])("a stream that %s is a failure", async (_, answer, code) => {
  expect((await failure(answer)).code).toBe(code);
});

test.each([
  ["anthropic", { type: "error", error: { type: "overloaded_error", message: "Busy" } }, "server_error"],
  [
    "openai",
    { type: "error", sequence_number: 0, error: { type: "x", code: "insufficient_quota", message: "No" } },
    "quota",
  ],
])("an error that opens a stream of %s keeps its meaning", async (provider, event, code) => {
  expect((await failure(streams(event), provider)).code).toBe(code);
});

test.each([
  ["before it answers", () => {}, "unreachable"],
  ["midway", begins(() => {}), "stream_cut"],
])("a server that goes silent %s is given up on", async (_, answer, code) => {
  const message = expect.stringContaining("sent nothing for 0.5 s");
  expect(await failure(answer, "ollama", 500)).toMatchObject({ code, message });
});

test("an unreachable server is named by its URL", async () => {
  const { model, baseUrl, close } = await served("ollama/m", () => {});
  close();
  const message = expect.stringContaining(`Could not reach ${baseUrl}: connect ECONNREFUSED`);
  expect(await model.send(request())).toMatchObject({ code: "unreachable", message });
});

test.each(providers)("$id stops a request when it is cancelled", async ({ id }) => {
  const abort = new AbortController();
  const { model } = await served(`${id}/m`, (response) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).write(": wait\n\n");
    setTimeout(() => abort.abort(), 30);
  });
  expect(await model.send(request({ signal: abort.signal }))).toMatchObject({ code: "cancelled" });
});
