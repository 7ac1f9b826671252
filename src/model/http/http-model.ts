import { isObject } from "../../platform/jsonl.ts";
import {
  cancelled,
  type Failure,
  type Message,
  type Model,
  type ModelRequest,
  type Reply,
} from "../model.ts";
import { type Endpoint, geminiThinking } from "../providers.ts";
import { Exchange } from "./exchange.ts";
import { fetchAdapting, noteReply, toFailure } from "./failure.ts";
import { readReply } from "./reply.ts";
import {
  readReplay,
  type SdkCall,
  type SdkMessage,
  type SdkOptions,
  type SdkStream,
  type Wire,
} from "./sdk.ts";
import { rootCause, Trouble, troubleInStream } from "./trouble.ts";

/** One for all of a model's requests, because the SDK builds and compiles its schemas for each. */
interface Client {
  wire: Wire;
  stream(call: SdkCall, exchange: Exchange): PromiseLike<{ stream: SdkStream }>;
}

export function httpModel(endpoint: Endpoint, contextWindow: number): Model {
  let client: Promise<Client> | undefined;
  return {
    provider: endpoint.provider.id,
    name: endpoint.name,
    contextWindow,
    async send(request) {
      client ??= connect(endpoint);
      return send(endpoint, await client, request);
    },
  };
}

async function connect(endpoint: Endpoint): Promise<Client> {
  const wire = await loadWire(endpoint);
  const exchanges = new WeakMap<AbortSignal, Exchange>();
  const model = wire.connect((url, init) => {
    const exchange = init?.signal && exchanges.get(init.signal);
    if (!exchange) throw new Error("The SDK made a request of its own.");
    return fetchAdapting(endpoint, exchange.fetch, url, init);
  });
  return {
    wire,
    stream(call, exchange) {
      // It never aborts: the signal only tells which exchange a fetch is for.
      const abortSignal = new AbortController().signal;
      exchanges.set(abortSignal, exchange);
      return model.doStream({ ...call, abortSignal });
    },
  };
}

async function send(endpoint: Endpoint, client: Client, request: ModelRequest): Promise<Reply | Failure> {
  if (request.signal.aborted) return cancelled;
  const author = `${endpoint.provider.id}/${endpoint.name}`;
  const call = toSdkCall(request, client.wire, author);
  const exchange = new Exchange(request.signal, endpoint);
  try {
    const { stream } = await client.stream(call, exchange);
    const reply = await readReply(stream, request.messages, author);
    noteReply(endpoint);
    return reply;
  } catch (error) {
    if (request.signal.aborted) return { ...cancelled, httpStatus: exchange.status };
    return toFailure(diagnose(error, exchange), endpoint, exchange.status);
  } finally {
    exchange.close();
  }
}

function diagnose(error: unknown, exchange: Exchange): Trouble {
  if (exchange.silence) return exchange.silence;
  if (error instanceof Trouble) return error;
  // With no response yet, it is the SDK that would not write the request.
  return exchange.status === null ? new Trouble("bad_request", rootCause(error)) : troubleInStream(error);
}

async function loadWire(endpoint: Endpoint): Promise<Wire> {
  const { name, effort } = endpoint;
  const settings = { baseURL: endpoint.baseUrl, apiKey: endpoint.key };
  switch (endpoint.provider.id) {
    case "anthropic": {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      return {
        connect: (fetch) => createAnthropic({ ...settings, fetch })(name),
        options: effort ? { anthropic: { effort } } : undefined,
        cacheMark: { anthropic: { cacheControl: { type: "ephemeral" } } },
        plainCallIds: true,
      };
    }
    case "openai": {
      const { createOpenAI } = await import("@ai-sdk/openai");
      return {
        connect: (fetch) => createOpenAI({ ...settings, fetch }).responses(name),
        options: { openai: { store: false, reasoningEffort: effort ?? undefined } },
        plainCallIds: true,
        strictByDefault: true,
      };
    }
    case "google": {
      const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
      return {
        connect: (fetch) => createGoogleGenerativeAI({ ...settings, fetch })(name),
        options: effort ? { google: { thinkingConfig: geminiThinking(name, effort) } } : undefined,
      };
    }
    case "openrouter":
      return (await import("./chat-completions.ts")).openRouterWire(endpoint);
    case "ollama":
    case "openai-compatible": {
      const wire = (await import("./chat-completions.ts")).chatCompletionsWire(endpoint);
      return effort
        ? { ...wire, options: { ...wire.options, openaiCompatible: { reasoningEffort: effort } } }
        : wire;
    }
  }
}

/** The request in the SDK's terms, shaped so that the wire accepts whatever the history holds. */
function toSdkCall(request: ModelRequest, wire: Wire, author: string): SdkCall {
  const tools = request.tools.map((tool) => ({
    ...tool,
    type: "function" as const,
    strict: wire.strictByDefault ? false : undefined,
  }));
  return {
    prompt: toPrompt(request, wire, author),
    tools: tools.length > 0 ? tools : undefined,
    toolChoice: request.forbidCalls && tools.length > 0 ? { type: "none" } : undefined,
    maxOutputTokens: request.maxOutputTokens,
    responseFormat: request.json ? { type: "json" } : undefined,
    providerOptions: wire.options,
  };
}

function toPrompt(request: ModelRequest, wire: Wire, author: string): SdkMessage[] {
  const { cacheMark } = wire;
  const messages = joinUserMessages(request.messages.filter(saysAnything));
  const marked = cacheMark ? cacheBreakpoints(messages) : [];
  const system: SdkMessage[] = request.system
    ? [{ role: "system", content: request.system, providerOptions: cacheMark }]
    : [];
  const history = messages.map((message, index) =>
    toSdkMessage(message, wire, author, marked.includes(index) ? cacheMark : undefined),
  );
  return [...system, ...joinResults(history)];
}

/** Gemini wants the results of one reply's calls in one message. */
function joinResults(messages: SdkMessage[]): SdkMessage[] {
  const joined: SdkMessage[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (message.role === "tool" && last?.role === "tool") last.content.push(...message.content);
    else joined.push(message);
  }
  return joined;
}

/** The end of this history, and the end of the last request's, which a provider seeks only a short way back. */
function cacheBreakpoints(history: Message[]): number[] {
  return [history.length - 1, history.findLastIndex(({ role }) => role === "assistant") - 1];
}

/** Providers reject empty messages, though their models write them. */
function saysAnything(message: Message): boolean {
  if (message.role === "tool" || message.text.trim()) return true;
  return message.role === "assistant" && message.toolCalls.length > 0;
}

/** Chat templates want roles to alternate. */
function joinUserMessages(messages: Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (message.role === "user" && last?.role === "user") {
      joined[joined.length - 1] = { role: "user", text: `${last.text}\n\n${message.text}` };
    } else {
      joined.push(message);
    }
  }
  return joined;
}

function toSdkMessage(
  message: Message,
  wire: Wire,
  author: string,
  mark: SdkOptions | undefined,
): SdkMessage {
  const text = wellFormed(message.text);
  const callId = (id: string) => (wire.plainCallIds ? identifier(id) : id);
  switch (message.role) {
    case "user":
      return { role: "user", content: [{ type: "text", text, providerOptions: mark }] };
    case "tool": {
      const output = { type: "text", value: text || "(no output)" } as const;
      const call = { toolCallId: callId(message.callId), toolName: identifier(message.name) };
      return { role: "tool", content: [{ type: "tool-result", ...call, output, providerOptions: mark }] };
    }
    case "assistant": {
      const replay = readReplay(message.replay, author);
      const reasoning = (replay?.reasoning ?? []).map(({ text, options }) => ({
        type: "reasoning" as const,
        text,
        providerOptions: options,
      }));
      const prose = text.trim() ? [{ type: "text" as const, text, providerOptions: replay?.text }] : [];
      const calls = message.toolCalls.map(({ id, name, input }) => ({
        type: "tool-call" as const,
        toolCallId: callId(id),
        toolName: identifier(name),
        input: isObject(input) ? input : { invalid_input: input },
        providerOptions: replay?.calls.find((call) => call.id === id)?.options,
      }));
      const providerOptions = { ...mark, ...replay?.message };
      return { role: "assistant", content: [...reasoning, ...prose, ...calls], providerOptions };
    }
  }
}

function identifier(text: string): string {
  return text.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
}

/** Cutting a text can split a surrogate pair, which strict JSON parsers reject. */
function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "\ufffd");
}
