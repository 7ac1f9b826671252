import * as z from "zod";
import type { Endpoint } from "../providers.ts";
import { chatCompletionsWire } from "./chat-completions.ts";
import type { Wire } from "./sdk.ts";

/** Authors who serve their own models under another slug. */
const authorsProviders = new Map([
  ["google", "google-ai-studio"],
  ["mistralai", "mistral"],
  ["qwen", "alibaba"],
  ["x-ai", "xai"],
]);

const messagesSchema = z.array(
  z.looseObject({ content: z.unknown(), cache_control: z.unknown().optional() }),
);

/** `AUTHOR/MODEL@PROVIDER` is served by that provider alone, and `AUTHOR/MODEL` by its author alone. */
export function openRouterWire(endpoint: Endpoint): Wire {
  const [name = "", chosen] = endpoint.name.split("@");
  const [author = ""] = name.split("/");
  const pinned = [chosen || (authorsProviders.get(author) ?? author)];
  const wire = chatCompletionsWire({ ...endpoint, name }, (body) => ({
    ...body,
    messages: withCacheMarksOnParts(body.messages),
    provider: { order: pinned, only: pinned, allow_fallbacks: false, data_collection: "deny" },
    usage: { include: true },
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
