import * as z from "zod";
import { toBuckets } from "../../http/sdk.ts";
import {
  type Adapter,
  allowanceSchema,
  count,
  jsonSchema,
  lenient,
  openAiConventions,
  without,
} from "../adapter.ts";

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
