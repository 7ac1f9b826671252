import { providers, splitModelId } from "../providers.ts";

export type Wire = "chat" | "responses" | "messages" | "gemini";

/** The wires on which the proxy serves a model, its provider's own first. It does not translate between them. */
export function wiresOf(modelId: string): Wire[] {
  const { providerId } = splitModelId(modelId);
  switch (providers.find(({ id }) => id === providerId)?.id) {
    case "anthropic":
      return ["messages"];
    case "openai":
      return ["responses", "chat"];
    case "google":
      return ["gemini"];
    case "openrouter":
    case "ollama":
    case "openai-compatible":
      return ["chat"];
    case undefined:
      return [];
  }
}
