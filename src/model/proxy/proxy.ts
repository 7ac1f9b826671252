import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import getRawBody from "raw-body";
import * as z from "zod";
import { maskJson } from "../../platform/masking.ts";
import { decodeUtf8 } from "../../platform/text.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { Role } from "../../protocol/usage.ts";
import { PromptGauge, replyAllowance } from "../meter.ts";
import { cancelled, type Failure } from "../model.ts";
import { factsOf, findEndpoint, type ModelAccess, type ModelChoice } from "../open.ts";
import { type Endpoint, pin, splitModelId, type Wire, wiresOf } from "../providers.ts";
import { type Adapter, type AgentRequest, Answer } from "./adapter.ts";
import { gemini } from "./adapters/gemini.ts";
import { messages } from "./adapters/messages.ts";
import { chat, responses } from "./adapters/openai.ts";
import { type Gate, Gatekeeper, PromptReader, stoppedText } from "./gatekeeper.ts";

export type { Gate };

/** How one launch of an agent reaches its model. The token opens Assay's proxy and nothing else. */
export interface Hookup {
  origin: string;
  /** The origin and the wire's version, such as `/v1`. */
  baseUrl: string;
  token: string;
  wire: Wire;
  modelName: string;
  contextWindow: number;
  /** The most output that the proxy lets one request ask for, thinking included. */
  mostOutputTokens: number;
}

/** A model on loopback, for an agent that must not hold the real key. */
export interface ModelProxy extends Hookup {
  /** Begins a turn. Outside one, nothing is forwarded. */
  open(gate: Gate): void;
  /** Ends the turn: aborts what is in flight, and resolves once it has been charged. */
  shut(): Promise<void>;
  close(): Promise<void>;
}

const adapters = { chat, responses, messages, gemini };

export async function startProxy(options: {
  choice: ModelChoice;
  access: ModelAccess;
  role: Role;
}): Promise<ModelProxy> {
  const { choice, access, role } = options;
  if (splitModelId(choice.id).providerId === "vscode") throw editorsModel(choice.id);
  const endpoint = await findEndpoint(choice, access);
  const { provider, name } = endpoint;
  const [wire = "chat", ...otherWires] = wiresOf(choice.id);
  const { contextWindow, price, thinkingTokens = 0 } = await factsOf(endpoint);
  const launch: Launch = {
    endpoint,
    modelName: provider.id === "openrouter" ? pin(name).name : name,
    token: `assay-${randomBytes(24).toString("hex")}`,
    adapters: [adapters[wire], ...otherWires.map((other) => adapters[other])],
    gauge: new PromptGauge(),
    prompts: new PromptReader(),
    mostOutputTokens: Math.max(replyAllowance(contextWindow), thinkingTokens),
    keeper: null,
    refusalStatus: 400,
  };
  const server = createServer((incoming, response) => {
    // The agent hung up while sending, or sent what cannot be read. Nothing was admitted.
    serve(launch, incoming, response).catch(() => response.destroy());
  });
  // An agent idles for as long as its tools run, and must not find its connection closed just as it sends.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  let shutting = Promise.resolve();
  function shut(): Promise<void> {
    shutting = launch.keeper?.shut() ?? shutting.catch(() => {});
    launch.keeper = null;
    return shutting;
  }

  return {
    origin,
    baseUrl: `${origin}/${wire === "gemini" ? "v1beta" : "v1"}`,
    token: launch.token,
    wire,
    modelName: launch.modelName,
    contextWindow,
    mostOutputTokens: launch.mostOutputTokens,
    open(gate) {
      if (launch.keeper) throw new Error("The proxy's last turn was not shut.");
      launch.keeper = new Gatekeeper(gate, {
        gauge: launch.gauge,
        role,
        provider: provider.id,
        model: name,
        price,
      });
      launch.refusalStatus = gate.refusalStatus;
    },
    shut,
    close: () =>
      shut().finally(() => {
        server.close();
        server.closeAllConnections();
      }),
  };
}

function editorsModel(id: string): AssayError {
  return new AssayError(
    "bad_model",
    `${id} is one of the editor's models, which only the built-in agent can use.`,
    "Choose a provider's model, or the built-in agent.",
  );
}

/** What lasts as long as the agent's process. */
export interface Launch {
  endpoint: Endpoint;
  modelName: string;
  token: string;
  adapters: [Adapter, ...Adapter[]];
  gauge: PromptGauge;
  prompts: PromptReader;
  mostOutputTokens: number;
  /** Null between turns. */
  keeper: Gatekeeper | null;
  /** That of the latest turn. */
  refusalStatus: number;
}

/** Answers one request of the agent's. Only a generation goes any further than this process. */
export async function serve(
  launch: Launch,
  incoming: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { path, query } = readTarget(incoming);
  const routed = launch.adapters.find(
    (each) => each.generates(path, query) || each.tokenCount?.path.test(path),
  );
  const adapter = routed ?? launch.adapters[0];
  const answer = new Answer(response, adapter);
  if (!carriesToken(incoming, query, launch.token))
    return answer.fail(401, "That is not this launch's token.");
  if (incoming.method === "GET" && path === "/models") {
    return answer.end(JSON.stringify(adapter.modelList(launch.modelName)));
  }
  if (incoming.method !== "POST" || !routed) return answer.fail(404, "Assay's proxy has no such route.");

  // A request belongs to the turn in which it began.
  const { keeper } = launch;
  if (!keeper) return answer.fail(launch.refusalStatus, stoppedText);
  const left = new AbortController();
  response.once("close", () => response.writableEnded || left.abort());
  const body = await readBody(incoming);
  if (body === null) return keeper.stop(unsendable(`is larger than ${largestRequestMb} MB`), answer);
  const request = parse(adapter, maskJson(body), path, keeper.gate.toolsBlocked);
  if (typeof request === "string") return answer.fail(400, request);

  const prompt = launch.prompts.read(request);
  if (adapter.tokenCount?.path.test(path)) {
    return answer.end(JSON.stringify(adapter.tokenCount.answer(await launch.gauge.estimate(prompt))));
  }
  if (request.storedState) {
    const fault = `draws on state kept by the provider (${request.storedState}), whose size Assay cannot count`;
    return keeper.stop(unsendable(fault), answer);
  }
  const { endpoint, mostOutputTokens } = launch;
  const passage = { endpoint, adapter, request, headers: incoming.headers, answer, signal: left.signal };
  await keeper.pass(
    passage,
    prompt,
    Math.min(request.askedOutputTokens ?? mostOutputTokens, mostOutputTokens),
  );
}

/** The request, or what is wrong with it. */
function parse(adapter: Adapter, body: string, path: string, toolsBlocked: boolean): AgentRequest | string {
  try {
    return adapter.parse(JSON.parse(body), path, toolsBlocked);
  } catch (error) {
    if (error instanceof SyntaxError) return "The request is not JSON.";
    if (error instanceof z.ZodError) return `The request is malformed:\n${z.prettifyError(error)}`;
    throw error;
  }
}

function unsendable(fault: string): Failure {
  const message = `The agent's request ${fault}, so it was not sent. Check the agent's settings, or choose another agent.`;
  return { ...cancelled, code: "bad_request", message };
}

/** Anthropic's limit on a request, which leaves room for images. */
const largestRequestMb = 32;

const tooLargeSchema = z.object({ type: z.literal("entity.too.large") });

/** The path without its version, since some SDKs add one to a base URL and others expect it there. */
function readTarget({ url = "" }: IncomingMessage): { path: string; query: URLSearchParams } {
  const [path = "", ...query] = url.split("?");
  return {
    path: path.replace(/^(\/v1(beta|alpha)?)+(?=\/)/, ""),
    query: new URLSearchParams(query.join("?")),
  };
}

function carriesToken({ headers }: IncomingMessage, query: URLSearchParams, token: string): boolean {
  const bearer = headers.authorization?.replace(/^Bearer +/i, "");
  const offered = [bearer, headers["x-api-key"], headers["x-goog-api-key"], query.get("key")];
  // Digests are of equal length, whatever is offered.
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return offered.some((text) => typeof text === "string" && timingSafeEqual(digest(text), digest(token)));
}

/** Null when it is too large. */
async function readBody(incoming: IncomingMessage): Promise<string | null> {
  try {
    const length = incoming.headers["content-length"];
    return decodeUtf8(await getRawBody(incoming, { length, limit: largestRequestMb * 2 ** 20 }));
  } catch (error) {
    if (!tooLargeSchema.safeParse(error).success) throw error;
    // A client that is still sending does not read its answer.
    incoming.resume();
    return null;
  }
}
