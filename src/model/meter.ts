import { type ModelCall, noTokens, type Role, type TokenBuckets } from "../protocol/usage.ts";
import type { Account, MeteredModel, Refusal } from "./account.ts";
import { type Allowance, decideAllowance } from "./allowance.ts";
import { cancelled, type Failure, type Model, type ModelRequest, type Reply } from "./model.ts";
import { PromptGauge } from "./prompt-gauge.ts";
import { countMessage, countText } from "./tokens.ts";

/** What earlier requests showed about a model. It outlives any one meter. */
interface Experience {
  gauges: Partial<Record<Role, PromptGauge>>;
  refusesJsonMode: boolean;
}

const experiences = new WeakMap<Model, Experience>();

/** Puts every request before the account's limits, and charges it afterwards. */
export function meter(model: Model, role: Role, account: Account): MeteredModel {
  const experience = experiences.get(model) ?? { gauges: {}, refusesJsonMode: false };
  experiences.set(model, experience);
  experience.gauges[role] ??= new PromptGauge();
  const gauge = experience.gauges[role];

  async function sendOnce(request: ModelRequest): Promise<Reply | Failure | Refusal> {
    const decision = await decide(request, gauge, account);
    if (request.signal.aborted) return cancelled;
    if (decision.kind === "refusal") return decision;
    if (!account.admit()) {
      return { kind: "refusal", limit: "held", message: "The work was paused or superseded." };
    }
    const sent = { ...request, messages: [...request.messages], maxOutputTokens: decision.outputTokens };
    const startedAt = performance.now();
    let outcome = internalError;
    try {
      const result = await model.send(sent);
      outcome = await measure(sent, result, gauge);
      return result;
    } finally {
      const durationMs = Math.round(performance.now() - startedAt);
      account.charge({ role, provider: model.provider, model: model.name, durationMs, ...outcome });
    }
  }

  /** Servers word their refusal of JSON mode in many ways, so the test is whether plain text works. */
  async function send(request: ModelRequest): Promise<Reply | Failure | Refusal> {
    const json = request.json && !experience.refusesJsonMode;
    const result = await sendOnce({ ...request, json });
    if (!json || result.kind !== "failure" || result.code !== "bad_request") return result;
    const plain = await sendOnce({ ...request, json: false });
    experience.refusesJsonMode = plain.kind === "reply";
    return plain;
  }

  return { provider: model.provider, name: model.name, contextWindow: model.contextWindow, send };
}

/** For work that no budget covers. */
export function unlimitedAccount(onCall?: (call: ModelCall) => void): Account {
  return {
    headroom: () => ({ tokens: null, requests: null, outputTokens: null, contextCeiling: null }),
    admit: () => true,
    charge: (call) => onCall?.(call),
  };
}

/** Counts tokens only when the prompt's size could change the decision. */
async function decide(
  request: ModelRequest,
  gauge: PromptGauge,
  account: Account,
): Promise<Allowance | Refusal> {
  const wanted = request.maxOutputTokens;
  const headroom = account.headroom();
  const worst = decideAllowance(gauge.atMost(request), wanted, headroom);
  const settled =
    worst.kind === "refusal"
      ? worst.limit === "requests"
      : worst.outputTokens === Math.min(wanted, headroom.outputTokens ?? wanted);
  if (settled) return worst;
  const promptTokens = await gauge.estimate(request);
  // Counting takes time, in which the limits may have moved.
  return decideAllowance(promptTokens, wanted, account.headroom());
}

type Outcome = Omit<ModelCall, "role" | "provider" | "model" | "durationMs">;

const nothingSpent = { tokens: noTokens, estimated: false, costUsd: null, context: 0 };
const internalError: Outcome = { ...nothingSpent, failure: "internal_error", httpStatus: null };

async function measure(request: ModelRequest, result: Reply | Failure, gauge: PromptGauge): Promise<Outcome> {
  const spent = (tokens: TokenBuckets, estimated: boolean) => ({
    tokens,
    estimated,
    context: promptTokens(tokens) + request.maxOutputTokens,
  });
  const estimate = async (output: number) =>
    spent({ ...noTokens, input: await gauge.estimate(request), output }, true);

  if (result.kind === "failure") {
    // A provider bills for a prompt once it has begun to answer.
    const billed = result.code === "stream_cut" || result.httpStatus === 200;
    const failed = { ...nothingSpent, failure: result.code, httpStatus: result.httpStatus };
    return billed ? { ...failed, ...(await estimate(0)) } : failed;
  }
  const answered = { costUsd: result.costUsd, failure: null, httpStatus: null };
  if (!result.usage) {
    const output = (await countMessage(result.message)) + (await countText(result.thinking));
    return { ...answered, ...(await estimate(output)) };
  }
  gauge.learn(request, promptTokens(result.usage));
  return { ...answered, ...spent(result.usage, false) };
}

export function promptTokens(tokens: TokenBuckets): number {
  return tokens.input + tokens.cacheRead + tokens.cacheWrite;
}
