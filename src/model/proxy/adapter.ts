import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import * as z from "zod";
import type { TokenBuckets } from "../../protocol/usage.ts";
import type { Endpoint } from "../providers.ts";

export type Json = Record<string, unknown>;

/** What the proxy must know of one wire. Adapters are pure. */
export interface Adapter {
  /** Paths have no version in front. A generation route is the only kind that is forwarded. */
  generates(path: string, query: URLSearchParams): boolean;
  tokenCount?: { path: RegExp; answer(tokens: number): Json };
  modelList(name: string): Json;
  /** Throws a ZodError on a body that is not of this wire. */
  parse(body: unknown, path: string, toolsBlocked: boolean): AgentRequest;
  headers(key: string | undefined, given: IncomingHttpHeaders): Record<string, string>;
  /** Reads one event of a stream, or a whole plain reply. */
  read(event: unknown): Reading;
  buckets(usage: Json): TokenBuckets | null;
  errorBody(status: number, message: string): Json;
  /** The event that ends a stream in failure. */
  errorEvent(message: string): { event?: string; data: Json };
}

export interface AgentRequest {
  streams: boolean;
  askedOutputTokens: number | undefined;
  /** The instructions and each message. */
  messages: unknown[];
  /** Tools and schemas, which the model sees as JSON. */
  definitions: unknown[];
  /** The field by which the request draws on something stored at the provider, whose size is unknown. */
  storedState?: string;
  /** What the provider is sent. The path follows its base URL. */
  outgoing(endpoint: Endpoint, outputTokens: number): { path: string; body: Json };
}

interface Reading {
  /** In the wire's own fields. Counts are cumulative. */
  usage?: Json;
  /** What the model wrote, in any structure. */
  output?: unknown;
  /** The model has finished. */
  ended?: boolean;
  error?: unknown;
}

export const jsonSchema = z.record(z.string(), z.unknown());

/** For the fields of a reply, where one odd value must not hide the others. */
export const lenient = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
export const count = lenient(z.number().nonnegative());
export const allowanceSchema = lenient(z.int().positive());

export function without(body: Json, ...fields: string[]): Json {
  return Object.fromEntries(Object.entries(body).filter(([field]) => !fields.includes(field)));
}

/** Thinking is paid out of the allowance, so a budget that would use it all up is cut to half of it. */
export function fitThinking(budgetTokens: number, outputTokens: number, leastTokens: number): number {
  if (budgetTokens < outputTokens) return budgetTokens;
  return Math.min(budgetTokens, Math.max(Math.floor(outputTokens / 2), leastTokens));
}

/** The proxy's side of one exchange with the agent. Writing to an agent that has left does nothing. */
export class Answer {
  readonly #response: ServerResponse;
  readonly #adapter: Adapter;

  constructor(response: ServerResponse, adapter: Adapter) {
    this.#response = response;
    this.#adapter = adapter;
  }

  /** Ends the answer, with a JSON document unless it is a stream. */
  end(document?: string): void {
    if (document === undefined) this.#response.end();
    else this.#response.writeHead(200, { "content-type": "application/json" }).end(document);
  }

  event({ event, data }: { event?: string; data: string }): void {
    this.#stream(`${event ? `event: ${event}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`);
  }

  keepAlive(): void {
    this.#stream(":\n\n");
  }

  fail(status: number, message: string): void {
    if (this.#response.headersSent) {
      const { event, data } = this.#adapter.errorEvent(message);
      this.event({ event, data: JSON.stringify(data) });
      this.end();
      return;
    }
    this.#response
      .writeHead(status, { "content-type": "application/json", "x-should-retry": String(status >= 500) })
      .end(JSON.stringify(this.#adapter.errorBody(status, message)));
  }

  /** The status waits for the first event, so that a stream which opens with an error is answered as one. */
  #stream(text: string): void {
    if (!this.#response.headersSent) {
      this.#response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" });
    }
    this.#response.write(text);
  }
}
