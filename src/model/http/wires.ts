import type { Endpoint } from "../providers.ts";
import type { SdkModel, SdkOptions } from "./sdk.ts";

/** A provider's protocol, and how a prompt must be shaped for it. */
export interface Wire {
  /** The key and URL are always passed, or the SDK would look for its own in the environment. */
  connect(fetch: typeof globalThis.fetch): SdkModel;
  options?: SdkOptions;
  /** Marks a message as the end of a prefix to cache. Without it, the provider caches by itself. */
  cacheMark?: SdkOptions;
  /** Call ids may hold only letters, digits, `_` and `-`. */
  plainCallIds?: boolean;
  /** Must be told that tool schemas are not strict, or it makes optional parameters required. */
  strictByDefault?: boolean;
}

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
