import { clip, oneLine } from "../../platform/text.ts";
import { type Failure, isConnectionLost } from "../model.ts";
import type { Endpoint } from "../providers.ts";
import { blankReasoning } from "./sdk.ts";
import { Trouble, type TroubleCode } from "./trouble.ts";

const longestDetail = 400;

/** The cause, the provider's own words without the key, and the next step. */
export function toFailure(trouble: Trouble, endpoint: Endpoint, httpStatus: number | null): Failure {
  const [cause, usualStep] = explain(trouble.code, endpoint);
  const { contextWindow, overloaded } = trouble.particulars;
  const status = httpStatus === null || httpStatus === 200 ? "" : ` (HTTP ${httpStatus})`;
  const keyless = endpoint.key ? trouble.message.replaceAll(endpoint.key, "[key]") : trouble.message;
  const detail = clip(oneLine(keyless.replace(/\p{Cc}/gu, " ")), longestDetail).replace(/\.$/, "");
  return {
    kind: "failure",
    code: trouble.code,
    message: `${cause}${status}${detail && `: ${detail}`}. ${trouble.particulars.nextStep ?? usualStep}`,
    httpStatus,
    retryAfterMs: trouble.particulars.retryAfterMs ?? null,
    ...(contextWindow && { contextWindow }),
    ...((overloaded || (isConnectionLost(trouble.code) && hasReplied(endpoint))) && { outage: true }),
  };
}

function explain(code: TroubleCode, endpoint: Endpoint): [cause: string, nextStep: string] {
  const { provider, name, baseUrl, keyVariable } = endpoint;
  const server = baseUrl === provider.defaultBaseUrl ? provider.label : `The server at ${baseUrl}`;
  const theKey = endpoint.keyIsStored ? "the key stored in the editor" : `the key in ${keyVariable}`;
  switch (code) {
    case "bad_key":
      return [`${server} ${endpoint.key ? `rejected ${theKey}` : "needs a key"}`, keyStep(endpoint)];
    case "no_permission":
      return [`${server} denied the use of ${name}`, `Check what ${theKey} may use.`];
    case "no_credit":
      return [`${server} says that the account has no credit`, "Add credit, or choose another model."];
    case "quota":
      return [
        `${server} says that the quota is used up`,
        "Check the plan and billing, or wait until it resets.",
      ];
    case "unknown_model":
      return [`${server} does not know the model ${name}`, unknownModelStep(endpoint)];
    case "bad_request":
      return [
        `${server} could not serve the request`,
        "Check that the model supports tool calls, or choose another.",
      ];
    case "context_overflow":
      return [`The prompt does not fit the context of ${name}`, "Choose a model with a larger context."];
    case "rate_limited":
      return [`${server} is limiting the rate of requests`, "Wait, then try again."];
    case "unreachable":
      return [`Could not reach ${baseUrl}`, "Check the URL, the network, and that the server is running."];
    case "server_error":
      return [`${server} failed`, "Try again in a moment."];
    case "stream_cut":
      return [`The reply from ${baseUrl} broke off midway`, "Try again; if it recurs, check the connection."];
  }
}

function keyStep({ key, keyVariable, keyIsStored }: Endpoint): string {
  if (keyIsStored === undefined) return `Put a valid key in ${keyVariable}.`;
  if (keyIsStored) return "Replace it with Set API Key.";
  return key
    ? "Store a valid one with Set API Key, which is then used instead."
    : "Store one with Set API Key.";
}

function unknownModelStep({ provider, name }: Endpoint): string {
  if (provider.id === "ollama") return `Check the name, or fetch it with: ollama pull ${name}`;
  if (provider.id === "openrouter") {
    return "Check the name, and pin a provider that serves it without collecting data: openrouter/NAME@PROVIDER.";
  }
  return "Check the model's name, and the base URL's path (usually /v1).";
}

// What this process has learned of servers. It outlives a model, since each role and each task opens its own.
const repliedAt = new Set<string>();
const requestForms = new Map<string, RequestForm>();

export function noteReply({ baseUrl }: Endpoint): void {
  repliedAt.add(baseUrl);
}

function hasReplied({ baseUrl }: Endpoint): boolean {
  return repliedAt.has(baseUrl);
}

const otherName = { max_tokens: "max_completion_tokens", max_completion_tokens: "max_tokens" } as const;

/** How a server of chat completions wants a request. */
interface RequestForm {
  /** The output allowance's name, and its largest size. */
  field: keyof typeof otherName;
  most: number;
  /** Every reply in the history must carry reasoning, also one that another model wrote. */
  needsReasoning?: true;
}

/** Sends again when the server refuses the form of a request, and keeps the form that it took. */
export async function fetchAdapting(
  endpoint: Endpoint,
  send: typeof fetch,
  ...[url, init]: Parameters<typeof fetch>
): Promise<Response> {
  if (!String(url).includes("/chat/completions") || typeof init?.body !== "string") return send(url, init);
  const { max_tokens, max_completion_tokens, ...rest } = JSON.parse(init.body);
  const wanted: number | undefined = max_tokens ?? max_completion_tokens;
  if (wanted === undefined) return send(url, init);

  const model = `${endpoint.baseUrl} ${endpoint.name}`;
  const field = max_tokens === undefined ? "max_completion_tokens" : "max_tokens";
  let form = requestForms.get(model) ?? ({ field, most: Infinity } satisfies RequestForm);
  // Each part of the form is adapted at most once.
  const changed = new Set<string>();
  for (;;) {
    const tokens = Math.min(wanted, form.most);
    try {
      const messages = form.needsReasoning ? rest.messages.map(withReasoning) : rest.messages;
      const body = JSON.stringify({ ...rest, messages, [form.field]: tokens });
      const response = await send(url, { ...init, body });
      if (changed.size > 0) requestForms.set(model, form);
      return response;
    } catch (error) {
      const change = error instanceof Trouble ? changeAskedFor(form.field, tokens, error) : {};
      const [part] = Object.keys(change);
      if (!part || changed.has(part)) throw error;
      changed.add(part);
      form = { ...form, ...change };
    }
  }
}

function withReasoning(message: { role: string; reasoning_content?: string }) {
  return message.role === "assistant" && !message.reasoning_content
    ? { ...message, ...blankReasoning }
    : message;
}

/** Empty when the refusal is about something else. */
function changeAskedFor(
  field: RequestForm["field"],
  sent: number,
  { code, message, particulars }: Trouble,
): Partial<RequestForm> {
  const words = `${particulars.param ?? ""} ${message}`;
  const other = otherName[field];
  if (code !== "bad_request" && code !== "server_error") return {};
  if (words.includes("reasoning_content") && /missing|passed back/i.test(words))
    return { needsReasoning: true };
  // A gateway passes on the name that the server behind it uses.
  if (!/max(imum)?[_ ]?(new|output|completion)?[_ ]?tokens/i.test(words)) return {};
  const [, bound, exclusive] =
    /(?:at most|equal to|limit of|<=|\d >|\[1,|\(inclusive\) to) ?`?(\d{3,})( \(exclusive)?/.exec(words) ??
    [];
  const most = Number(bound) - (exclusive ? 1 : 0);
  if (most < sent) return { most };
  const refusesName = /unsupported|not (supported|permitted|allowed)|unrecogni[sz]ed|unknown/i.test(words);
  return (refusesName && words.includes(field)) || words.includes(other) ? { field: other } : {};
}
