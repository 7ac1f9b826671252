import * as z from "zod";
import type { Effort } from "../../../protocol/settings.ts";
import { toBuckets } from "../../http/sdk.ts";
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

const requestSchema = z.looseObject({
  messages: z.array(z.unknown()),
  tools: z.array(z.looseObject({ type: z.string().nullish() })).nullish(),
  stream: z.boolean().nullish(),
  max_tokens: allowanceSchema,
  thinking: z.looseObject({ budget_tokens: z.number().optional() }).nullish(),
  context_management: z.object({ edits: z.array(z.looseObject({ type: z.string() })).default([]) }).nullish(),
});

const eventSchema = z
  .looseObject({
    usage: lenient(jsonSchema),
    message: lenient(z.object({ usage: lenient(jsonSchema) })),
    delta: lenient(jsonSchema),
  })
  .catch({});

const usageSchema = z.object({
  input_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  output_tokens: count,
});

/** The agent runs these itself. The provider runs the others, outside the sandbox and the meter. */
const agentsTools = /^(custom$|bash_|text_editor_|memory_|computer_)/;
const unmetered = ["mcp_servers", "container", "fallbacks"];
const leastThinkingTokens = 1024;

const errorTypes = new Map([
  [401, "authentication_error"],
  [402, "billing_error"],
  [404, "not_found_error"],
]);

function errorBody(status: number, message: string): Json {
  const type = errorTypes.get(status) ?? (status < 500 ? "invalid_request_error" : "api_error");
  return { type: "error", error: { type, message } };
}

export const messages: Adapter = {
  generates: (path) => path === "/messages",
  tokenCount: { path: /^\/messages\/count_tokens$/, answer: (tokens) => ({ input_tokens: tokens }) },
  modelList: (id) => ({ data: [{ type: "model", id, display_name: id }], has_more: false }),

  parse(given, _path, toolsBlocked) {
    const request = requestSchema.parse(given);
    const tools = (request.tools ?? []).filter(({ type }) => agentsTools.test(type ?? "custom"));
    const body = without(
      { ...request, tools, ...(toolsBlocked && { tool_choice: { type: "none" } }) },
      ...unmetered,
      ...(tools.length > 0 ? [] : ["tools", "tool_choice"]),
    );
    return {
      streams: request.stream === true,
      askedOutputTokens: request.max_tokens,
      messages: [request.system, ...request.messages],
      definitions: [body.tools, request.output_config],
      outgoing: ({ name, effort }, outputTokens) => ({
        path: "/messages",
        body: {
          ...body,
          ...thinkingWithin(request, outputTokens),
          ...(effort && effortFields(body, effort)),
          model: name,
          max_tokens: outputTokens,
        },
      }),
    };
  },

  headers: (key = "", given) => ({
    "x-api-key": key,
    "anthropic-version": String(given["anthropic-version"] ?? "2023-06-01"),
    ...(given["anthropic-beta"] && { "anthropic-beta": String(given["anthropic-beta"]) }),
  }),

  read(given) {
    const { usage, message, delta, content } = eventSchema.parse(given);
    return { usage: usage ?? message?.usage, output: delta ?? content, ended: Boolean(delta?.stop_reason) };
  },

  buckets(given) {
    const usage = usageSchema.parse(given);
    const { cache_read_input_tokens: cacheRead = 0, cache_creation_input_tokens: cacheWrite = 0 } = usage;
    const prompt = (usage.input_tokens ?? 0) + cacheRead + cacheWrite;
    return toBuckets({ prompt, cacheRead, cacheWrite, output: usage.output_tokens });
  },

  errorBody,
  errorEvent: (message) => ({ event: "error", data: errorBody(500, message) }),
};

/** Anthropic refuses more than `high` for a request that turns thinking off, as an agent's side requests do. */
function effortFields({ output_config, thinking }: Json, effort: Effort): Json {
  if (jsonSchema.safeParse(thinking).data?.type === "disabled") return {};
  return { output_config: { ...jsonSchema.safeParse(output_config).data, effort } };
}

/** A thinking budget must be under the allowance. Where the least one is not, the model does not think. */
function thinkingWithin(request: z.infer<typeof requestSchema>, outputTokens: number): Json {
  const asked = request.thinking?.budget_tokens;
  const budget = asked && fitThinking(asked, outputTokens, leastThinkingTokens);
  // Edits that clear thinking are an error without it.
  if (budget && budget >= outputTokens) return { thinking: undefined, context_management: undefined };
  // A compaction at the provider is a second generation, beyond the allowance.
  const edits = request.context_management?.edits.filter(({ type }) => !type.startsWith("compact"));
  return {
    ...(budget && { thinking: { ...request.thinking, budget_tokens: budget } }),
    context_management: edits?.length ? { edits } : undefined,
  };
}
