import * as z from "zod";
import type { Endpoint } from "../providers.ts";
import { chatCompletionsWire } from "./chat-completions.ts";
import { pin } from "./pin.ts";
import type { Wire } from "./sdk.ts";

const messagesSchema = z.array(
  z.looseObject({ content: z.unknown(), cache_control: z.unknown().optional() }),
);

export function openRouterWire(endpoint: Endpoint): Wire {
  const { name, author, routing } = pin(endpoint.name);
  const wire = chatCompletionsWire({ ...endpoint, name }, (body) => ({
    ...body,
    messages: withCacheMarksOnParts(body.messages),
    provider: routing,
  }));
  if (author !== "anthropic") return wire;
  return { ...wire, cacheMark: { openaiCompatible: { cache_control: { type: "ephemeral" } } } };
}

/** The SDK puts a mark on the message; OpenRouter reads it from a part of the content. */
function withCacheMarksOnParts(messages: unknown) {
  return messagesSchema
    .parse(messages)
    .map(({ cache_control, ...message }) =>
      cache_control && message.content
        ? { ...message, content: [{ type: "text", text: message.content, cache_control }] }
        : message,
    );
}
