import type { Endpoint } from "../providers.ts";
import type { Wire } from "./sdk.ts";

export async function loadWire(endpoint: Endpoint): Promise<Wire> {
  const { name } = endpoint;
  const settings = { baseURL: endpoint.baseUrl, apiKey: endpoint.key };
  switch (endpoint.provider.id) {
    case "anthropic": {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      return {
        connect: (fetch) => createAnthropic({ ...settings, fetch })(name),
        cacheMark: { anthropic: { cacheControl: { type: "ephemeral" } } },
        plainCallIds: true,
      };
    }
    case "openai": {
      const { createOpenAI } = await import("@ai-sdk/openai");
      return {
        connect: (fetch) => createOpenAI({ ...settings, fetch }).responses(name),
        options: { openai: { store: false } },
        plainCallIds: true,
        strictByDefault: true,
      };
    }
    case "google": {
      const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
      return { connect: (fetch) => createGoogleGenerativeAI({ ...settings, fetch })(name) };
    }
    case "openrouter":
      return (await import("./openrouter.ts")).openRouterWire(endpoint);
    case "ollama":
    case "openai-compatible":
      return (await import("./chat-completions.ts")).chatCompletionsWire(endpoint);
  }
}
