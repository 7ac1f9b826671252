import * as z from "zod";
import { blankReasoning, cacheWritesIn, toBuckets } from "../../http/sdk.ts";
import { silence } from "../../model.ts";
import { type Endpoint, openRouterReasoning, pin } from "../../providers.ts";
import {
  type Adapter,
  allowanceSchema,
  count,
  fitThinking,
  type Json,
  jsonSchema,
  lenient,
  without,
} from "../adapter.ts";

/** What chat completions and Responses have in common. */
const openAiConventions: Pick<Adapter, "modelList" | "headers" | "errorBody"> = {
  // Codex reads `models`, and falls back on its own catalogue when that is empty.
  modelList: (id) => ({
    object: "list",
    data: [{ id, object: "model", created: 0, owned_by: "assay" }],
    models: [],
  }),
  headers: (key): Record<string, string> => (key ? { authorization: `Bearer ${key}` } : {}),
  errorBody: (status, message) => ({
    error: {
      message,
      type: status < 500 ? "invalid_request_error" : "server_error",
      param: null,
      code: null,
    },
  }),
};

const chatRequestSchema = z.looseObject({
  messages: z.array(z.unknown()),
  tools: z.array(z.looseObject({ type: z.string().optional() })).nullish(),
  stream: z.boolean().nullish(),
  max_tokens: allowanceSchema,
  max_completion_tokens: allowanceSchema,
  reasoning: lenient(z.looseObject({ max_tokens: z.number().optional() })),
});

const replySchema = z
  .object({
    usage: lenient(jsonSchema),
    choices: lenient(z.array(jsonSchema)),
  })
  .catch({});

const chatUsageSchema = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  prompt_tokens_details: lenient(z.object({ cached_tokens: count })),
});

const chatToolFields = ["tools", "tool_choice", "parallel_tool_calls", "functions", "function_call"];
/** Each of these multiplies the output, overrides its allowance, picks another model, or reaches the web. */
const unmetered = ["n", "best_of", "n_predict", "models", "route", "preset", "plugins", "web_search_options"];
const replaced = ["max_tokens", "max_completion_tokens", "stream_options"];

const messageSchema = z.object({ role: z.string(), reasoning_content: z.string().nullish() });

/** Assay ends an agent's turn on a tool's result, and some servers refuse a user message straight after one. */
function alternating(messages: unknown[]): unknown[] {
  let previous: z.infer<typeof messageSchema> | undefined;
  let reasons = false;
  return messages.flatMap((message) => {
    const followsResult = previous?.role === "tool";
    previous = messageSchema.safeParse(message).data;
    reasons ||= Boolean(previous?.reasoning_content);
    if (!followsResult || previous?.role !== "user") return [message];
    return [{ role: "assistant", content: silence, ...(reasons && blankReasoning) }, message];
  });
}

export const chat: Adapter = {
  ...openAiConventions,
  generates: (path) => path === "/chat/completions",

  parse(given, _path, toolsBlocked) {
    const request = chatRequestSchema.parse(given);
    const tools = request.tools?.filter(({ type = "function" }) => type === "function" || type === "custom");
    const hasTools = tools?.length || request.functions;
    const choice = toolsBlocked && { [tools?.length ? "tool_choice" : "function_call"]: "none" };
    const body = without(
      { ...request, tools, ...choice, messages: alternating(request.messages) },
      ...unmetered,
      ...replaced,
      ...(hasTools ? [] : chatToolFields),
    );
    return {
      streams: request.stream === true,
      askedOutputTokens: request.max_completion_tokens ?? request.max_tokens,
      messages: request.messages,
      definitions: [body.tools, body.functions, body.response_format],
      outgoing(endpoint, outputTokens) {
        const { reasoning, stream } = request;
        const thinking = reasoning?.max_tokens && fitThinking(reasoning.max_tokens, outputTokens, 0);
        return {
          path: "/chat/completions",
          body: {
            ...body,
            ...(thinking && { reasoning: { ...reasoning, max_tokens: thinking } }),
            ...(stream && { stream_options: { include_usage: true } }),
            ...providersFields(endpoint, outputTokens),
            ...effortFields(endpoint),
          },
        };
      },
    };
  },

  read(event) {
    const { usage, choices: [choice] = [] } = replySchema.parse(event);
    const output = choice?.delta ?? choice?.message;
    return { usage, output, ended: Boolean(choice?.finish_reason), error: choice?.error };
  },

  buckets(given) {
    const usage = chatUsageSchema.parse(given);
    return toBuckets({
      prompt: usage.prompt_tokens,
      cacheRead: usage.prompt_tokens_details?.cached_tokens,
      cacheWrite: cacheWritesIn(given),
      output: usage.completion_tokens,
    });
  },

  errorEvent: (message) => ({ data: openAiConventions.errorBody(500, message) }),
};

/** OpenAI's reasoning models reject `max_tokens`, and it is the only name that other servers all know. */
function providersFields({ provider, name }: Endpoint, outputTokens: number): Json {
  if (provider.id === "openai") return { model: name, max_completion_tokens: outputTokens };
  if (provider.id !== "openrouter") return { model: name, max_tokens: outputTokens };
  const pinned = pin(name);
  return { model: pinned.name, max_tokens: outputTokens, provider: pinned.routing };
}

function effortFields({ provider, effort }: Endpoint): Json {
  if (!effort) return {};
  return provider.id === "openrouter"
    ? { reasoning: openRouterReasoning(effort), reasoning_effort: undefined }
    : { reasoning_effort: effort };
}

const requestSchema = z.looseObject({
  input: z.union([z.string(), z.array(jsonSchema)]),
  tools: z.array(z.looseObject({ type: z.string() })).nullish(),
  stream: z.boolean().nullish(),
  max_output_tokens: allowanceSchema,
});

const eventSchema = z.looseObject({ type: lenient(z.string()), response: lenient(jsonSchema) }).catch({});

const usageSchema = z.object({
  input_tokens: count,
  output_tokens: count,
  input_tokens_details: lenient(z.object({ cached_tokens: count, cache_write_tokens: count })),
});

/** The agent runs these itself. The provider runs the others, outside the sandbox and the meter. */
const agentsTools = ["function", "custom", "namespace", "local_shell", "apply_patch", "tool_search"];
const toolFields = ["tools", "tool_choice", "parallel_tool_calls"];
const storedFields = ["previous_response_id", "conversation", "prompt"];

export const responses: Adapter = {
  ...openAiConventions,
  generates: (path) => path === "/responses",
  tokenCount: {
    path: /^\/responses\/input_tokens$/,
    answer: (tokens) => ({ object: "response.input_tokens", input_tokens: tokens }),
  },

  parse(given, _path, toolsBlocked) {
    const request = requestSchema.parse(given);
    const tools = (request.tools ?? []).filter(({ type }) => agentsTools.includes(type));
    const dropped = ["background", "context_management", ...(tools.length > 0 ? [] : toolFields)];
    const body = without({ ...request, tools, ...(toolsBlocked && { tool_choice: "none" }) }, ...dropped);
    const items = typeof request.input === "string" ? [{ content: request.input }] : request.input;
    const refers = items.some((item) => (item.type ? item.type === "item_reference" : !("content" in item)));
    return {
      streams: request.stream === true,
      askedOutputTokens: request.max_output_tokens,
      messages: [request.instructions, ...items],
      definitions: [body.tools, request.text],
      storedState: refers ? "item_reference" : storedFields.find((field) => request[field]),
      outgoing: ({ name, effort }, outputTokens) => ({
        path: "/responses",
        body: {
          ...body,
          model: name,
          max_output_tokens: outputTokens,
          store: false,
          ...(effort && { reasoning: { ...jsonSchema.safeParse(body.reasoning).data, effort } }),
        },
      }),
    };
  },

  read(given) {
    const event = eventSchema.parse(given);
    const response = event.type ? event.response : event;
    return {
      usage: jsonSchema.safeParse(response?.usage).data,
      output: event.delta ?? event.output,
      ended: event.type === "response.completed" || event.type === "response.incomplete",
      error: event.type === "error" ? event : response?.error,
    };
  },

  buckets(given) {
    const usage = usageSchema.parse(given);
    return toBuckets({
      prompt: usage.input_tokens,
      cacheRead: usage.input_tokens_details?.cached_tokens,
      cacheWrite: usage.input_tokens_details?.cache_write_tokens,
      output: usage.output_tokens,
    });
  },

  errorEvent: (message) => ({
    event: "response.failed",
    data: {
      type: "response.failed",
      sequence_number: 0,
      response: { status: "failed", error: { code: "server_error", message } },
    },
  }),
};
