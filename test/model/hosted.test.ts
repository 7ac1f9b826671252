import { expect, test } from "vitest";
import { readHostedError } from "../../src/model/hosted.ts";

const overflow = '{"error":{"message":"prompt token count of 70000 exceeds the limit of 64000"}}';

test.each([
  ["Too many requests", { name: "LanguageModelError", code: "Blocked" }, { code: "rate_limited" }],
  ["Upstream provider rate limit hit", { name: "ChatRateLimited" }, { code: "rate_limited" }],
  ["You've exhausted your quota.", { name: "ChatQuotaExceeded" }, { code: "quota", retryAfterMs: null }],
  ["Not allowed", { name: "LanguageModelError", code: "NoPermissions" }, { code: "no_permission" }],
  ["token expired or invalid: 401", {}, { code: "bad_key" }],
  ["401 Invalid API key.", {}, { code: "bad_key", httpStatus: 401 }],
  ['401 {"error":{"type":"authentication_error"}}', {}, { code: "bad_key" }],
  ["API key not valid. Please pass a valid API key.", {}, { code: "bad_key" }],
  ["402 Insufficient Balance", {}, { code: "no_credit" }],
  ["429 Please try again in 7s", {}, { code: "rate_limited", retryAfterMs: 7000 }],
  ["Message exceeds token limit.", {}, { code: "context_overflow" }],
  [`Request Failed: 400 ${overflow}`, {}, { code: "context_overflow", contextWindow: 64_000 }],
  ["Response too long.", {}, { code: "output_cut" }],
  ["Server error: 502", {}, { code: "server_error", outage: true }],
  ["Please check your firewall rules and network connection", {}, { code: "unreachable", outage: true }],
  ["Invalid JSON for tool call", {}, { code: "server_error", outage: false }],
])("Copilot's %j with %j is %j", (message, labels, failure) => {
  expect(readHostedError(Object.assign(new Error(message), labels))).toMatchObject(failure);
});

test("the provider's words are kept", () => {
  expect(readHostedError(new Error("It broke.")).message).toBe(
    "The editor's model failed: It broke. Try again, or select another model.",
  );
});
