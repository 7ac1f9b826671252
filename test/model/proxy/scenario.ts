import { onTestFinished } from "vitest";
import type { Account, Headroom, Refusal } from "../../../src/model/account.ts";
import type { Failure } from "../../../src/model/model.ts";
import { type Gate, startProxy } from "../../../src/model/proxy/proxy.ts";
import type { Effort } from "../../../src/protocol/settings.ts";
import { budgetedTokens, type ModelCall } from "../../../src/protocol/usage.ts";
import { type Answer, access, served } from "../scenario.ts";

export const hello = { model: "other", stream: true, messages: [{ role: "user", content: "Hello" }] };

type Terms = Partial<Headroom & Pick<Gate, "toolsBlocked"> & { effort: Effort }>;

/** An open proxy for the model `id` at `baseUrl`, with an account that its charges use up. */
export async function proxied(id: string, baseUrl: string, terms: Terms = {}) {
  const calls: ModelCall[] = [];
  const stops: (Refusal | Failure)[] = [];
  let admitted = 0;
  const left = (limit: number | null | undefined, spent: (call: ModelCall) => number) =>
    limit ? calls.reduce((room, call) => room - spent(call), limit) : null;
  const account: Account = {
    headroom: () => ({
      tokens: left(terms.tokens, (call) => budgetedTokens(call.tokens)),
      costUsd: left(terms.costUsd, (call) => call.costUsd ?? 0),
      outputTokens: left(terms.outputTokens, (call) => call.tokens.output),
      requests: terms.requests ? terms.requests - admitted : null,
      contextCeiling: terms.contextCeiling ?? null,
    }),
    admit: () => ++admitted > 0,
    charge: (call) => calls.push(call),
  };
  const proxy = await startProxy({ choice: { id, baseUrl, effort: terms.effort }, access, role: "executor" });
  onTestFinished(proxy.close);
  const toolsBlocked = terms.toolsBlocked ?? false;
  const gate: Gate = { account, refusalStatus: 402, toolsBlocked, onStop: (stop) => stops.push(stop) };
  proxy.open(gate);
  const headers = { authorization: `Bearer ${proxy.token}` };
  const post = (body: unknown = hello, path = "/chat/completions", init: RequestInit = {}) =>
    fetch(proxy.baseUrl + path, { method: "POST", headers, body: JSON.stringify(body), ...init });
  async function ask(...request: Parameters<typeof post>) {
    const response = await post(...request);
    return { status: response.status, text: await response.text() };
  }
  return { proxy, gate, calls, stops, post, ask };
}

/** The same, before a server that answers byte for byte as told. */
export async function scripted(id: string, answer: Answer, terms?: Terms) {
  const { baseUrl, seen } = await served(id, answer);
  return { seen, ...(await proxied(id, baseUrl, terms)) };
}
