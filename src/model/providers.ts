import type { Effort } from "../protocol/settings.ts";

export interface Provider {
  id: "anthropic" | "openai" | "google" | "openrouter" | "ollama" | "openai-compatible";
  label: string;
  keyVariable: string;
  /** Tried in order when `keyVariable` is not set. */
  otherKeyVariables?: string[];
  needsKey: boolean;
  needsBaseUrl: boolean;
  defaultBaseUrl: string | null;
  /** Assumed for a model that the price list does not know. It decides when to compact, and limits nothing. */
  contextWindow: number;
  /** Current models for a first run, best choice first, without the `PROVIDER/` part. Empty for one's own server. */
  suggestedModels: readonly string[];
}

export const providers: readonly Provider[] = [
  {
    id: "anthropic",
    label: "Anthropic",
    keyVariable: "ANTHROPIC_API_KEY",
    needsKey: true,
    needsBaseUrl: false,
    defaultBaseUrl: "https://api.anthropic.com/v1",
    contextWindow: 200_000,
    suggestedModels: ["claude-sonnet-5-5", "claude-opus-5-5", "claude-haiku-5-5"],
  },
  {
    id: "openai",
    label: "OpenAI",
    keyVariable: "OPENAI_API_KEY",
    needsKey: true,
    needsBaseUrl: false,
    defaultBaseUrl: "https://api.openai.com/v1",
    contextWindow: 128_000,
    suggestedModels: ["gpt-6.1-sol", "gpt-6-astra", "gpt-6-luna"],
  },
  {
    id: "google",
    label: "Google",
    keyVariable: "GEMINI_API_KEY",
    otherKeyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
    needsKey: true,
    needsBaseUrl: false,
    defaultBaseUrl: "https://generativelanguage.googleapis.com/v1beta",
    contextWindow: 200_000,
    suggestedModels: ["gemini-3.8-flash", "gemini-4-argon"],
  },
  {
    id: "openrouter",
    label: "OpenRouter",
    keyVariable: "OPENROUTER_API_KEY",
    needsKey: true,
    needsBaseUrl: false,
    defaultBaseUrl: "https://openrouter.ai/api/v1",
    contextWindow: 128_000,
    suggestedModels: ["anthropic/claude-sonnet-5.5", "openai/gpt-6.1-sol", "google/gemini-3.8-flash"],
  },
  {
    id: "ollama",
    label: "Ollama",
    keyVariable: "OLLAMA_API_KEY",
    needsKey: false,
    needsBaseUrl: false,
    defaultBaseUrl: "http://127.0.0.1:11434/v1",
    contextWindow: 32_000,
    suggestedModels: [],
  },
  {
    id: "openai-compatible",
    label: "OpenAI-compatible server",
    keyVariable: "ASSAY_API_KEY",
    needsKey: false,
    needsBaseUrl: true,
    defaultBaseUrl: null,
    contextWindow: 64_000,
    suggestedModels: [],
  },
];

/** Its models run on the Owner's machine. Any other server without a known price may well charge. */
export function isFree(providerId: string): boolean {
  return providerId === "ollama";
}

/** Both parts are missing when the id is not `PROVIDER/NAME`. */
export function splitModelId(id: string): { providerId?: string; name?: string } {
  const [, prefix, name] = /^([^/]+)\/(.+)$/.exec(id.trim()) ?? [];
  return { providerId: prefix?.toLowerCase(), name };
}

/** One model at one address. It holds the key, so it is never stored or shown. */
export interface Endpoint {
  provider: Provider;
  name: string;
  baseUrl: string;
  key: string | undefined;
  /** Where the key came from, or where it should be put. */
  keyVariable: string;
  /** Whether the key is one that the editor stores. Missing outside the editor. */
  keyIsStored?: boolean;
  idleTimeoutMs: number;
  /** The size of context that the Owner set, if any. */
  chosenWindow?: number | null;
  effort?: Effort | null;
}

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

// Anthropic and OpenAI take each level of effort by its own name. Google and OpenRouter need a translation.

const geminiBudgets = { low: 2048, medium: 8192, high: 16_384, xhigh: 24_576, max: 24_576 };

/** Google's `thinkingConfig`. Gemini 2 takes a number of tokens, and few later models go above `high`. */
export function geminiThinking(name: string, effort: Effort) {
  if (name.includes("gemini-2")) return { thinkingBudget: geminiBudgets[effort] };
  const highest = /hydrogen|neon/.test(name) ? "xhigh" : "high";
  return { thinkingLevel: effort === "xhigh" || effort === "max" ? highest : effort };
}

/** OpenRouter's `reasoning`, which it translates for each model. */
export function openRouterReasoning(effort: Effort) {
  return { effort: effort === "max" ? "xhigh" : effort };
}

/** Authors who serve their own models under another slug. */
const authorsProviders = new Map([
  ["google", "google-ai-studio"],
  ["mistralai", "mistral"],
  ["qwen", "alibaba"],
  ["x-ai", "xai"],
]);

/** On OpenRouter, `AUTHOR/MODEL@PROVIDER` is served by that provider alone, and `AUTHOR/MODEL` by its author alone. */
export function pin(chosenName: string) {
  const [name = "", chosen] = chosenName.split("@");
  const [author = ""] = name.split("/");
  const pinned = [chosen || (authorsProviders.get(author) ?? author)];
  const routing = { order: pinned, only: pinned, allow_fallbacks: false, data_collection: "deny" };
  return { name, author, routing };
}
