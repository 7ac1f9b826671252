import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { unlimitedAccount } from "../../../src/model/account.ts";
import { meter } from "../../../src/model/meter.ts";
import { openModel } from "../../../src/model/open.ts";
import { countText } from "../../../src/model/tokens.ts";
import { noCounts } from "../../../src/protocol/events.ts";
import { evaluate } from "../../../src/verifier/evaluator/evaluate.ts";
import type { EvaluationInput } from "../../../src/verifier/evaluator/input.ts";
import { testContract } from "../../support/contract.ts";
import { agree, modelServer, type Step, say } from "../../support/model-server.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { evaluationInput, fileDiff, passingVerdict } from "./fixtures.ts";

async function judged(
  steps: Step[],
  input: Partial<EvaluationInput> = {},
  {
    timeoutMs = 60_000,
    signal = new AbortController().signal,
    contextWindow = 128_000,
    account = unlimitedAccount(),
    redact = false,
  } = {},
) {
  const server = await modelServer({ judge: steps });
  onTestFinished(server.close);
  const opened = await openModel(
    { id: "openai-compatible/m", baseUrl: server.baseUrl },
    { key: async () => undefined },
  );
  const model = { ...meter(opened, "evaluator", account), contextWindow };
  const sessionDir = scratchFolder();
  const counts = noCounts();
  const result = await evaluate(evaluationInput(input), {
    model,
    sessionDir,
    timeoutMs,
    signal,
    redact,
    counts,
  });
  const folder = join(sessionDir, "evaluations");
  const sessions = () =>
    readdirSync(folder).map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")));
  return { result, requests: server.requests.judge, sessions, counts };
}

const entry = {
  criterion: "C1",
  requirement: "sum adds",
  met: true,
  failure_mode: "It could subtract",
  evidence: ["E1"],
  todos: [],
};
const answer = (fields = {}, entryFields = {}) =>
  JSON.stringify({
    verdict: "met",
    reason: "It adds {}.",
    checks: [{ ...entry, ...entryFields }],
    ...fields,
  });
const hang: Step = () => new Promise(() => {});

describe("the audit", () => {
  test.each([
    ["a plain answer", answer()],
    ["a code fence in prose", `So {"a": {b} it is:\n\`\`\`json\n${answer()}\n\`\`\`\nBye }`],
    ["a draft in thinking", `<think>${answer({ verdict: "continue" })}</think>${answer()}`],
    ["extra citations", answer({}, { evidence: ["E99", "the claim", "E1"] })],
    ["labels as the prompt writes them", answer({}, { criterion: "[C1]", evidence: ["[e1]"], todos: [1] })],
  ])("accepts %s", async (_, reply) => {
    const { result, requests } = await judged([say(reply)]);
    expect(result).toMatchObject({
      verdict: "met",
      unmet: [],
      checks: [{ met: true, evidence: [{ id: "E1", check: "test" }] }],
    });
    expect(requests).toHaveLength(1);
  });

  test.each([
    { met: false },
    { met: "false" },
    { failure_mode: "" },
    { failure_mode: "N/A" },
    { failure_mode: undefined },
    { evidence: [] },
    { evidence: ["E99"] },
    { todos: ["7"] },
  ])("counts met with %o as continue", async (fault) => {
    const { result } = await judged([say(answer({}, fault))]);
    expect(result).toMatchObject({ verdict: "continue", reason: "sum adds", unmet: ["sum adds"] });
  });

  test("needs an entry for every criterion but a human check, which is not asked about", async () => {
    const criteria = ["Adds", "Has docs", "Reads well"].map((text, index) => {
      return { id: `C${index + 1}`, text, human: index === 2, checks: [], preserves: [] };
    });
    const { result, requests } = await judged([say(answer())], { contract: testContract({ criteria }) });
    expect(result).toMatchObject({ verdict: "continue", unmet: ["Has docs"] });
    expect(requests[0]?.text).not.toContain("Reads well");
  });

  test.each([
    ["Make sum add", "Negative numbers in package.json fail (E1).", "Negative numbers in package.json fail."],
    ["Make sum add", "No evidence id was cited.", "sum adds"],
    ["Make sum add", "The failure_mode field is empty.", "sum adds"],
    ["Speak the new protocol", "The protocol lacks a handshake.", "The protocol lacks a handshake."],
  ])("for %j passes the reason %j on as %j", async (objective, reason, passedOn) => {
    const reply = answer({ verdict: "continue", reason }, { met: false });
    const { result } = await judged([say(reply)], { contract: testContract({ objective }) });
    expect(result).toMatchObject({ verdict: "continue", reason: passedOn });
  });

  test("a stall can end as impossible, and never as met", async () => {
    const stall = { purpose: "stall", verdict: null } as const;
    const impossible = await judged([say('{"verdict":"impossible","reason":"The tests disagree."}')], stall);
    expect(impossible.result).toMatchObject({ verdict: "impossible", reason: "The tests disagree." });
    expect((await judged([agree], stall)).result).toMatchObject({ verdict: "continue" });
  });
});

describe("trouble", () => {
  const twoVerdicts = say(answer({ verdict: "continue" }) + answer());
  test.each<[string, Step[], object, number]>([
    ["malformed JSON is corrected", [say("Fine by me"), agree], { verdict: "met" }, 2],
    [
      "cut JSON is corrected",
      [{ text: answer().slice(0, 60), finish: "length" }, agree],
      { verdict: "met" },
      2,
    ],
    ["there is only one correction", [twoVerdicts], { verdict: "unavailable", failure: "malformed" }, 2],
    ["a server error is retried", [{ status: 500 }, agree], { verdict: "met" }, 2],
    ["a bad key is not", [{ status: 401 }], { verdict: "unavailable", failure: "bad_key" }, 1],
    ["a rate limit goes to the caller", [{ status: 429 }], { kind: "failure", code: "rate_limited" }, 1],
  ])("%s", async (_, steps, expected, calls) => {
    const { result, requests, sessions } = await judged(steps);
    expect(result).toMatchObject(expected);
    expect([requests.length, sessions().length]).toEqual([calls, calls]);
  });

  test("a timeout is retried once", async () => {
    const { result, sessions, counts } = await judged([hang], {}, { timeoutMs: 300 });
    expect(result).toMatchObject({ verdict: "unavailable", failure: "timeout" });
    expect(sessions()).toHaveLength(2);
    expect(counts).toEqual({ requests: 2, timeouts: 2, corrections: 0 });
  });

  test("cancellation is never retried", async () => {
    const stop = new AbortController();
    const cancel: Step = () => new Promise(() => stop.abort());
    const { result, requests } = await judged([cancel], {}, { signal: stop.signal });
    expect(result).toMatchObject({ kind: "failure", code: "cancelled" });
    expect(requests).toHaveLength(1);
  });

  test("a refusal goes to the caller", async () => {
    const { result } = await judged([agree], {}, { account: { ...unlimitedAccount(), admit: () => false } });
    expect(result).toMatchObject({ kind: "refusal" });
  });

  test("too much input is trimmed to the window, and again when the server's is smaller", async () => {
    const diff = fileDiff("data.json", "31, 41, 59\n+".repeat(50_000));
    const overflow = { status: 400, text: "This model's maximum context length is 4096 tokens" };
    const { result, requests } = await judged([overflow, agree], { diff }, { contextWindow: 16_000 });
    const [first = 0, second = 0] = await Promise.all(requests.map(({ text }) => countText(text)));
    expect(result).toMatchObject({ verdict: "met" });
    expect(first).toBeLessThan(12_000);
    expect(second).toBeLessThan(first / 2);
  });
});

test("the claim reaches the judge, and no session or evaluation, even when the judge repeats it", async () => {
  const claim = 'All "CLAIMED" tests pass now.';
  const { result, requests, sessions } = await judged([say(answer({ reason: `It says: ${claim}` }))], {
    claim,
  });
  expect(requests[0]?.text).toContain(claim);
  expect(JSON.stringify([result, sessions()])).not.toContain("CLAIMED");
  expect(sessions()).toMatchObject([
    { version: 1, model: "openai-compatible/m", usage: { input: 100, output: 10 } },
  ]);
});

describe("redaction", () => {
  const token = ["ghp", "Zq7Lm2Xw9Rt4".repeat(3)].join("_");
  const address = "ada@lovelace.org";

  test("nothing private is sent or stored, from any part of the input or from a correction", async () => {
    const text = `${address} ${token}`;
    const { result, requests, sessions } = await judged(
      [say(`Not JSON ${text}`), agree],
      {
        contract: testContract({ objective: text }),
        verdict: passingVerdict({
          witnesses: [{ check: "test", test: `mails ${address}`, origin: "change" }],
        }),
        diff: fileDiff("a.js", text),
        // The prompt trims this note in the middle of the token.
        todos: [{ id: "1", content: text, status: "completed", note: `${"n ".repeat(240)}${token}` }],
        lessons: [text],
        previouslyUnmet: [text],
        tools: [{ name: "shell", summary: text, result: text, ok: true, citable: true, pinned: false }],
        claim: text,
      },
      { redact: true },
    );
    expect([requests.length, sessions().length]).toEqual([2, 2]);
    expect(JSON.stringify([requests, sessions()])).not.toMatch(/lovelace|ghp_|Zq7/);
    expect(result).toMatchObject({ verdict: "met" });
    expect(JSON.stringify(result)).toContain(`"test":"mails ${address}"`);
  });

  test("it is off unless asked for", async () => {
    const { requests } = await judged([agree], { diff: fileDiff("a.js", address) });
    expect(requests[0]?.text).toContain(address);
  });

  test("when it fails, the evaluation is unavailable and nothing is sent", async () => {
    const { result, requests } = await judged([agree], { diff: "x".repeat(17_000_000) }, { redact: true });
    expect(result).toMatchObject({ verdict: "unavailable", failure: "redaction" });
    expect(requests).toEqual([]);
  });
});
