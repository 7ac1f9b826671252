import { maskAll } from "../platform/masking.ts";
import { counted } from "../platform/text.ts";
import { dollars } from "../protocol/numbers.ts";
import { type ModelCall, noTokens, type Role, type TokenBuckets } from "../protocol/usage.ts";
import { type Account, type Headroom, held, type MeteredModel, type Refusal } from "./account.ts";
import { cancelled, type Failure, type Model, type ModelRequest, type Price, type Reply } from "./model.ts";
import { countMessage, countPrompt, messageText, mostTokens, type Prompt } from "./tokens.ts";

/** What earlier requests showed about a model. It outlives any one meter. */
interface Experience {
  gauges: Partial<Record<Role, PromptGauge>>;
  refusesJsonMode: boolean;
  /** The server takes less than was assumed, so requests get no more output than they ask for. */
  overflowed?: boolean;
  seenThinking?: boolean;
}

const experiences = new WeakMap<Model, Experience>();

/** Puts every request before the account's limits, and charges it afterwards. */
export function meter(model: Model, role: Role, account: Account): MeteredModel {
  const experience = experiences.get(model) ?? { gauges: {}, refusesJsonMode: false };
  experiences.set(model, experience);
  experience.gauges[role] ??= new PromptGauge();
  const payer = {
    account,
    gauge: experience.gauges[role],
    role,
    provider: model.provider,
    model: model.name,
    contextWindow: model.contextWindow,
    price: model.price,
  };

  function sendOnce(request: ModelRequest): Promise<Reply | Failure | Refusal> {
    const wanted = Math.max(request.maxOutputTokens, roomToThink(model, experience));
    const snapshot = maskAll({ ...request, messages: [...request.messages], maxOutputTokens: wanted });
    return sendMetered(snapshot, payer, async (maxOutputTokens) => {
      const result = await model.send({ ...snapshot, maxOutputTokens });
      if (result.kind === "failure" && result.code === "context_overflow") experience.overflowed = true;
      if (result.kind === "reply" && result.thinking) experience.seenThinking = true;
      return { result, ...spendingOf(result) };
    });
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

/** Thinking is paid out of the allowance, so even a role that wants a short reply needs this much. */
function roomToThink({ thinkingTokens = 0, contextWindow }: Model, { overflowed, seenThinking }: Experience) {
  if (overflowed) return 0;
  return Math.max(thinkingTokens, seenThinking ? replyAllowance(contextWindow) : 0);
}

function spendingOf(result: Reply | Failure): Spending {
  if (result.kind === "reply") {
    const output = messageText(result.message) + result.thinking;
    return { failure: null, billed: true, usage: result.usage, costUsd: result.costUsd, output };
  }
  return { failure: result, billed: beganToAnswer(result), usage: null, costUsd: null, output: "" };
}

export type MeteredRequest = Prompt & Pick<ModelRequest, "maxOutputTokens" | "signal">;

/** Who sends a request, and who is charged for it. */
export interface Payer extends Pick<ModelCall, "provider" | "model" | "contextWindow"> {
  role: Role;
  account: Account;
  gauge: PromptGauge;
  price?: Price;
}

/** What is known of a request's cost once it has ended. */
export interface Spending {
  failure: Failure | null;
  billed: boolean;
  /** After a failure, it may lack some of the output. */
  usage: TokenBuckets | null;
  /** As the provider reported it. */
  costUsd: number | null;
  hourLongWrites?: number;
  /** What the model wrote, to be counted if the usage does not cover it. */
  output: string;
}

/** Decides on one request, calls `send` with its output allowance, and charges it exactly once. */
export async function sendMetered<Result>(
  request: MeteredRequest,
  { account, gauge, price, ...caller }: Payer,
  send: (outputTokens: number) => Promise<Spending & { result: Result }>,
): Promise<Result | Failure | Refusal> {
  const decision = await decide(request, gauge, account, price);
  if (request.signal.aborted) return cancelled;
  if (decision.kind === "refusal") return decision;
  if (!account.admit()) return held;
  const startedAt = performance.now();
  let outcome = internalError;
  try {
    const spending = await send(decision.outputTokens);
    outcome = await measure({ ...request, maxOutputTokens: decision.outputTokens }, spending, gauge);
    if (price && spending.billed) outcome.costUsd ??= price(outcome.tokens, spending.hourLongWrites);
    return spending.result;
  } finally {
    account.charge({ ...caller, durationMs: Math.round(performance.now() - startedAt), ...outcome });
  }
}

/** A provider bills for a prompt once it has begun to answer. */
export function beganToAnswer({ code, httpStatus }: Failure): boolean {
  return code === "stream_cut" || httpStatus === 200;
}

/** Counts tokens only when the prompt's size could change the decision. */
async function decide(
  request: MeteredRequest,
  gauge: PromptGauge,
  account: Account,
  price: Price | undefined,
): Promise<Allowance | Refusal> {
  const wanted = request.maxOutputTokens;
  const headroom = account.headroom();
  const worst = decideAllowance(gauge.atMost(request), wanted, headroom, price);
  const settled =
    worst.kind === "refusal"
      ? worst.limit === "requests"
      : worst.outputTokens === Math.min(wanted, headroom.outputTokens ?? wanted);
  if (settled) return worst;
  const promptTokens = await gauge.estimate(request);
  // Counting takes time, in which the limits may have moved.
  return decideAllowance(promptTokens, wanted, account.headroom(), price);
}

type Outcome = Omit<ModelCall, "role" | "provider" | "model" | "durationMs">;

const nothingSpent = { tokens: noTokens, estimated: false, costUsd: null, context: 0 };
const internalError: Outcome = { ...nothingSpent, failure: "internal_error", httpStatus: null };

async function measure(request: MeteredRequest, spending: Spending, gauge: PromptGauge): Promise<Outcome> {
  const { failure, usage, costUsd } = spending;
  const ending = { failure: failure?.code ?? null, httpStatus: failure?.httpStatus ?? null };
  if (!spending.billed) return { ...nothingSpent, ...ending };
  if (usage) gauge.learn(request, promptTokens(usage));
  const estimated = !usage || failure !== null;
  const known = usage ?? { ...noTokens, input: await gauge.estimate(request) };
  const text = estimated ? spending.output : "";
  const output = Math.max(
    known.output,
    text ? await countMessage({ role: "assistant", text, toolCalls: [] }) : 0,
  );
  const context = promptTokens(known) + request.maxOutputTokens;
  return { ...ending, tokens: { ...known, output }, estimated, costUsd, context };
}

export function promptTokens(tokens: TokenBuckets): number {
  return tokens.input + tokens.cacheRead + tokens.cacheWrite;
}

/** A reply with less room than this is of no use. */
const leastReplyTokens = 256;

/** How much of a harsher tokenizer's surcharge is expected on text that the provider has not seen. */
export const steepestRate = 1.5;

export interface Allowance {
  kind: "allowance";
  outputTokens: number;
}

/** The output that an Executor asks for, which is never the model's maximum. The meter adds room to think. */
export function replyAllowance(contextWindow: number): number {
  return Math.min(16_000, Math.floor(contextWindow / 4));
}

/** How much output a request may ask for, or why it may not be sent. The prompt is taken as uncached. */
export function decideAllowance(
  promptTokens: number,
  wantedTokens: number,
  headroom: Headroom,
  price?: Price,
): Allowance | Refusal {
  if (headroom.requests !== null && headroom.requests < 1) {
    return { kind: "refusal", limit: "requests", message: "The limit on model requests is reached." };
  }
  const limits = [
    { limit: "tokens", name: "token budget", room: headroom.tokens, prompt: promptTokens },
    { limit: "output_cap", name: "output cap", room: headroom.outputTokens, prompt: 0 },
    {
      limit: "context_ceiling",
      name: "context ceiling",
      room: headroom.contextCeiling,
      prompt: promptTokens,
    },
  ] as const;
  let outputTokens = wantedTokens;
  for (const { limit, name, room, prompt } of limits) {
    if (room === null) continue;
    if (room - prompt < leastReplyTokens) {
      const left = counted(Math.max(room, 0), "token");
      const needed = counted(prompt + leastReplyTokens, "token");
      const message = `The ${name} leaves ${left}, and the next request needs at least ${needed}.`;
      return { kind: "refusal", limit, message, promptTokens };
    }
    outputTokens = Math.min(outputTokens, Math.floor(room - prompt));
  }
  if (!price || headroom.costUsd === null) return { kind: "allowance", outputTokens };
  const needed = mostCost(price, promptTokens, leastReplyTokens);
  if (needed > headroom.costUsd) {
    const left = dollars(Math.max(headroom.costUsd, 0));
    const message = `The cost budget leaves ${left}, and the next request needs at least ${dollars(needed)}.`;
    return { kind: "refusal", limit: "cost", message };
  }
  const perToken = mostCost(price, promptTokens, leastReplyTokens + 1) - needed;
  const affordable = perToken > 0 ? leastReplyTokens + (headroom.costUsd - needed) / perToken : outputTokens;
  return { kind: "allowance", outputTokens: Math.min(outputTokens, Math.floor(affordable)) };
}

/** What a request costs if no cache serves it. Writing the prompt to one may cost more than plain input. */
export function mostCost(price: Price, promptTokens: number, output: number): number {
  return Math.max(
    price({ ...noTokens, input: promptTokens, output }),
    price({ ...noTokens, cacheWrite: promptTokens, output }),
  );
}

/** What the provider will probably report for a prompt, given both counts of an earlier one. */
export function correctedCount(ownCount: number, last: { ownCount: number; reported: number }): number {
  const rate = last.reported / Math.max(last.ownCount, 1);
  if (ownCount < last.ownCount) return Math.ceil(ownCount * rate);
  // A gap on a short prompt is mostly fixed overhead, which must not be multiplied as the prompt grows.
  const growthRate = Math.min(Math.max(rate, 1), steepestRate);
  return last.reported + Math.ceil((ownCount - last.ownCount) * growthRate);
}

/** Sizes the prompts of one conversation as its provider would. */
export class PromptGauge {
  /** The prompt is kept instead of its count, so that learning needs no tokenizer. */
  #last: { prompt: Prompt; reported: number } | null = null;

  learn(prompt: Prompt, reported: number): void {
    this.#last = { prompt, reported };
  }

  /** Never less than `estimate`, and needs no tokenizer. */
  atMost(prompt: Prompt): number {
    const most = mostTokens(prompt);
    return this.#last ? this.#last.reported + Math.ceil(most * steepestRate) : most;
  }

  async estimate(prompt: Prompt): Promise<number> {
    const last = this.#last;
    const ownCount = await countPrompt(prompt);
    if (!last) return ownCount;
    return correctedCount(ownCount, { ownCount: await countPrompt(last.prompt), reported: last.reported });
  }
}
