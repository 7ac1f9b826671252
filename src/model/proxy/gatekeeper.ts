import type { IncomingHttpHeaders } from "node:http";
import { createParser } from "eventsource-parser";
import type { Account, Headroom, Refusal } from "../account.ts";
import { Exchange, errorBodySchema } from "../http/exchange.ts";
import { fetchAdapting, noteReply, toFailure } from "../http/failure.ts";
import { costIn, hourLongWritesIn } from "../http/sdk.ts";
import { parseBody, Trouble, troubleInStream } from "../http/trouble.ts";
import {
  beganToAnswer,
  type MeteredRequest,
  mostCost,
  type Payer,
  type Spending,
  sendMetered,
} from "../meter.ts";
import { cancelled, type Failure, type Message, type Price } from "../model.ts";
import { deservesQuickRetry } from "../patience.ts";
import type { Endpoint } from "../providers.ts";
import type { Prompt } from "../tokens.ts";
import { type Adapter, type AgentRequest, type Answer, type Json, jsonSchema } from "./adapter.ts";

/** The terms of one turn. */
export interface Gate {
  account: Account;
  /** The status that this agent does not retry. */
  refusalStatus: 400 | 402;
  toolsBlocked: boolean;
  /** Called at most once, before the agent is told. */
  onStop(stop: Refusal | Failure): void;
}

/** It has no digits, because agents retry an error whose text holds something like a status. */
export const stoppedText = "Assay has stopped this turn and sends no more requests. Do not try again.";

const mostFailuresInARow = 3;

/** Meters the requests of one turn, and refuses them all once one has had to stop. */
export class Gatekeeper {
  readonly gate: Gate;
  readonly #payer: Payer;
  readonly #reservations: Reservations;
  readonly #shut = new AbortController();
  readonly #passing = new Set<Promise<void>>();
  #stopped = false;
  #failuresInARow = 0;
  #bug: { error: unknown } | null = null;

  constructor(gate: Gate, payer: Omit<Payer, "account">) {
    this.gate = gate;
    this.#payer = { ...payer, account: gate.account };
    this.#reservations = new Reservations(gate.account, payer.price);
  }

  async pass(passage: Passage, prompt: Prompt, wantedTokens: number): Promise<void> {
    const signal = AbortSignal.any([passage.signal, this.#shut.signal]);
    const passing = this.#send(
      { ...passage, signal },
      { ...prompt, maxOutputTokens: wantedTokens, signal },
    ).catch((error: unknown) => {
      this.#bug ??= { error };
      const message = `Assay could not meter a request: ${String(error)}`;
      this.stop({ ...cancelled, code: "server_error", message }, passage.answer);
    });
    this.#passing.add(passing);
    await passing.finally(() => this.#passing.delete(passing));
  }

  stop(cause: Refusal | Failure, answer: Answer): void {
    const isFirst = !this.#stopped && !this.#shut.signal.aborted;
    this.#stopped = true;
    if (isFirst) this.gate.onStop(cause);
    answer.fail(this.gate.refusalStatus, stoppedText);
  }

  /** Resolves once everything in flight is charged. Throws what the account threw, such as a full disk. */
  async shut(): Promise<void> {
    this.#shut.abort();
    await Promise.allSettled(this.#passing);
    if (this.#bug) throw this.#bug.error;
  }

  #send(passage: Passage, request: MeteredRequest): Promise<void> {
    const claim = { promptTokens: this.#payer.gauge.atMost(request), outputTokens: request.maxOutputTokens };
    return this.#reservations.hold(claim, async () => {
      const send = (outputTokens: number) => forward(passage, outputTokens);
      const result = this.#stopped ? cancelled : await sendMetered(request, this.#payer, send);
      this.#conclude(result, passage.answer);
    });
  }

  #conclude(result: Forwarded | Failure | Refusal, answer: Answer): void {
    if (result.kind === "forwarded") {
      this.#failuresInARow = 0;
      answer.end(result.document);
    } else if (result.kind === "refusal") {
      this.stop(result, answer);
    } else if (result.code === "cancelled") {
      answer.fail(this.gate.refusalStatus, stoppedText);
    } else if (deservesQuickRetry(result) && ++this.#failuresInARow < mostFailuresInARow && !this.#stopped) {
      answer.fail(503, result.message);
    } else {
      this.stop(result, answer);
    }
  }
}

/** The most that one request can cost. */
interface Claim {
  promptTokens: number;
  outputTokens: number;
}

/** Keeps requests that run side by side from spending the same tokens or money. */
class Reservations {
  readonly #account: Account;
  readonly #price: Price | undefined;
  readonly #running = new Map<Claim, Promise<unknown>>();

  constructor(account: Account, price?: Price) {
    this.#price = price;
    this.#account = account;
  }

  /**
   * Starts `spend` once it surely fits beside those running, or else once it is alone, when the meter knows
   * exactly what is left. So no request is clamped or refused for tokens that were only set aside.
   */
  async hold<Result>(claim: Claim, spend: () => Promise<Result>): Promise<Result> {
    while (
      this.#running.size > 0 &&
      !fit([claim, ...this.#running.keys()], this.#account.headroom(), this.#price)
    ) {
      await Promise.race(this.#running.values());
    }
    const spending = spend().finally(() => this.#running.delete(claim));
    this.#running.set(claim, Promise.allSettled([spending]));
    return spending;
  }
}

function fit(claims: Claim[], headroom: Headroom, price: Price | undefined): boolean {
  const output = claims.reduce((sum, claim) => sum + claim.outputTokens, 0);
  const prompts = claims.reduce((sum, claim) => sum + claim.promptTokens, 0);
  const costs = claims.map((claim) => (price ? mostCost(price, claim.promptTokens, claim.outputTokens) : 0));
  const within = (needed: number, room: number | null) => room === null || needed <= room;
  return (
    within(prompts + output, headroom.tokens) &&
    within(
      costs.reduce((sum, cost) => sum + cost),
      headroom.costUsd,
    ) &&
    within(output, headroom.outputTokens) &&
    within(claims.length, headroom.requests)
  );
}

/** One request of the agent's, and the way back to it. */
export interface Passage {
  endpoint: Endpoint;
  adapter: Adapter;
  request: AgentRequest;
  headers: IncomingHttpHeaders;
  answer: Answer;
  signal: AbortSignal;
}

/** A stream has been passed on by now. A plain reply is still to be. */
export interface Forwarded {
  kind: "forwarded";
  document?: string;
}

/** A shorter key is a placeholder for a local server, and may well be a word in the model's code. */
const shortestSecret = 16;

/** Sends the request to the provider, and passes each event on as it arrives. Leaves the answer open. */
export async function forward(
  passage: Passage,
  outputTokens: number,
): Promise<Spending & { result: Forwarded | Failure }> {
  const { endpoint, adapter, request, signal } = passage;
  const { path, body } = request.outgoing(endpoint, outputTokens);
  const headers = { "content-type": "application/json", ...adapter.headers(endpoint.key, passage.headers) };
  const init = { method: "POST", headers, body: JSON.stringify(body) };
  const reader = new ReplyReader(adapter);
  const exchange = new Exchange(signal, endpoint, request.streams ? "stream" : "document");
  const whole = (document?: string) => {
    noteReply(endpoint);
    return {
      result: { kind: "forwarded", document } as const,
      failure: null,
      billed: true,
      ...reader.spent(),
    };
  };
  try {
    const response = await fetchAdapting(endpoint, exchange.fetch, endpoint.baseUrl + path, init);
    if (!request.streams) return whole(keyless(await readDocument(response, reader), endpoint));
    await relay(response, reader, passage);
    return whole();
  } catch (error) {
    // Agents hang up as soon as they have the last event.
    if (reader.ended && request.streams && !(error instanceof Trouble)) return whole();
    const failure = signal.aborted
      ? { ...cancelled, httpStatus: exchange.status }
      : toFailure(exchange.silence ?? troubleInStream(error), endpoint, exchange.status);
    // The provider may go on with a request that the agent has given up.
    const billed = beganToAnswer(failure) || (signal.aborted && exchange.status === null);
    return { result: failure, failure, billed, ...reader.spent() };
  } finally {
    exchange.close();
  }
}

async function relay(response: Response, reader: ReplyReader, { answer, endpoint }: Passage): Promise<void> {
  const parser = createParser({
    onEvent({ event, data }) {
      reader.take(parseBody(data));
      answer.event({ event, data: keyless(data, endpoint) });
    },
    onComment: () => answer.keepAlive(),
  });
  const decoder = new TextDecoder();
  for await (const chunk of response.body ?? []) parser.feed(decoder.decode(chunk, { stream: true }));
  if (!reader.ended) throw new Trouble("stream_cut");
}

async function readDocument(response: Response, reader: ReplyReader): Promise<string> {
  const document = await response.text();
  const reply = jsonSchema.safeParse(parseBody(document)).data;
  if (!reply) throw new Trouble("server_error", "Its reply is not a JSON object");
  reader.take(reply);
  return document;
}

function keyless(text: string, { key }: Endpoint): string {
  return key && key.length >= shortestSecret ? text.replaceAll(key, "[key]") : text;
}

/** About what a full-size image costs. The provider's next report corrects it. */
const attachmentTokens = 1600;
/** Encrypted reasoning is base64, of text at about four bytes a token. */
const encryptedCharactersPerToken = 5;

/** Turns requests of any wire into what the gauge sizes. */
export class PromptReader {
  /** Counts are cached by message, so an unchanged one must be the same object in the next request. */
  #known = new Map<string, Message>();

  read({ messages, definitions }: AgentRequest): Prompt {
    const schemas = definitions.map((definition) => (definition ? JSON.stringify(definition) : ""));
    const texts = [...schemas, ...messages.map((message) => textIn(message))].filter(Boolean);
    const parts = texts.map((text): Message => this.#known.get(text) ?? { role: "user", text });
    this.#known = new Map(parts.map((part) => [part.text, part]));
    return { system: "", tools: [], messages: parts };
  }
}

/** The text that a model reads or writes in a piece of JSON, with stand-ins for what is not text. */
function textIn(value: unknown, field = ""): string {
  if (typeof value === "string") return stringIn(value, field);
  if (typeof value === "number") return field === "index" ? "" : String(value);
  if (typeof value !== "object" || value === null) return "";
  if (isInlineFile(value)) return standIn(attachmentTokens);
  const texts = Object.entries(value).map(([name, inner]) => textIn(inner, name));
  return texts.filter(Boolean).join("\n");
}

function stringIn(text: string, field: string): string {
  if (/^(type|role|signature|thought_?signature)$/i.test(field)) return "";
  if (field === "encrypted_content") return standIn(text.length / encryptedCharactersPerToken);
  const isFile = /^(url|image_url|file_data)$/.test(field) && text.startsWith("data:");
  return isFile ? standIn(attachmentTokens) : text;
}

function isInlineFile(value: object): boolean {
  const isBase64 = "type" in value && value.type === "base64";
  return "data" in value && (isBase64 || "mimeType" in value || "mime_type" in value);
}

function standIn(tokens: number): string {
  return " x".repeat(Math.ceil(tokens));
}

/** Gathers what one reply cost while it passes through. */
class ReplyReader {
  /** The model has finished, though its usage may be yet to come. */
  ended = false;
  readonly #adapter: Adapter;
  readonly #usage: Json = {};
  #output = "";

  constructor(adapter: Adapter) {
    this.#adapter = adapter;
  }

  /** Throws a `Trouble` when the event is the provider's error. */
  take(event: unknown): void {
    const { usage = {}, output, ended, error } = this.#adapter.read(event);
    // A later report may leave out, or zero, what an earlier one said.
    for (const [field, value] of Object.entries(usage))
      this.#usage[field] = value || (this.#usage[field] ?? value);
    this.#output += textIn(output);
    const complaint = errorBodySchema.safeParse(event).data?.error ?? error;
    if (complaint) throw troubleInStream(complaint);
    if (ended) this.ended = true;
  }

  spent(): Pick<Spending, "usage" | "costUsd" | "hourLongWrites" | "output"> {
    return {
      usage: this.#adapter.buckets(this.#usage),
      costUsd: costIn(this.#usage),
      hourLongWrites: hourLongWritesIn(this.#usage),
      output: this.#output,
    };
  }
}
