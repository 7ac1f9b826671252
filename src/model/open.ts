import type { ModelInfo } from "@pydantic/genai-prices";
import { AssayError } from "../protocol/errors.ts";
import { nextStep } from "../protocol/next-steps.ts";
import type { Effort } from "../protocol/settings.ts";
import type { Model, Price } from "./model.ts";
import { type Endpoint, isFree, type Provider, pin, providers, splitModelId } from "./providers.ts";

export interface ModelChoice {
  /** `PROVIDER/NAME`. The name may hold more slashes. */
  id: string;
  baseUrl?: string | null;
  /** Replaces the size that is listed or assumed. The editor reports its own models' sizes. */
  contextWindow?: number | null;
  effort?: Effort | null;
  /** How long the server may send nothing. */
  idleTimeoutMs?: number;
}

export interface ModelAccess {
  key(variable: string): Promise<string | undefined>;
  /** The key that the editor stores for the server at `origin`. It beats `key`. */
  storedKey?(variable: string, origin: string): Promise<string | undefined>;
  /** Serves the ids `vscode/NAME`. */
  hosted?(name: string): Promise<Model>;
}

/** Just under the five minutes after which Node's fetch gives up with a vaguer error. */
const defaultIdleTimeoutMs = 290_000;

/** Checks the choice and finds the key. Makes no request. */
export async function openModel(choice: ModelChoice, access: ModelAccess): Promise<Model> {
  const { providerId, name } = splitModelId(choice.id);
  if (name && providerId === "vscode") return openHosted(name, access);
  const endpoint = await findEndpoint(choice, access);
  const { httpModel } = await import("./http/http-model.ts");
  const { contextWindow, ...facts } = await factsOf(endpoint);
  return Object.assign(httpModel(endpoint, contextWindow), facts);
}

export async function findEndpoint(choice: ModelChoice, access: ModelAccess): Promise<Endpoint> {
  const { providerId, name } = splitModelId(choice.id);
  const provider = providers.find(({ id }) => id === providerId);
  if (!name || !provider) {
    throw new AssayError(
      "bad_model",
      `${JSON.stringify(choice.id)} does not name a provider and a model.`,
      `Write it as PROVIDER/NAME, where PROVIDER is one of ${providers.map(({ id }) => id).join(", ")}.`,
    );
  }
  const baseUrl = resolveBaseUrl(provider, choice.baseUrl);
  return {
    provider,
    name,
    baseUrl,
    ...(await findKey(provider, baseUrl, access)),
    chosenWindow: choice.contextWindow,
    idleTimeoutMs: choice.idleTimeoutMs ?? defaultIdleTimeoutMs,
    effort: choice.effort,
  };
}

function openHosted(name: string, access: ModelAccess): Promise<Model> {
  if (access.hosted) return access.hosted(name);
  throw new AssayError(
    "bad_model",
    `The model vscode/${name} is only available inside VS Code.`,
    "Continue in the editor, or choose another model with --model.",
  );
}

function resolveBaseUrl(provider: Provider, given: string | null | undefined): string {
  const text = given?.trim() || provider.defaultBaseUrl;
  if (!text) {
    throw new AssayError("no_base_url", `${provider.id} needs a base URL.`, nextStep("give_base_url"));
  }
  const url = URL.canParse(text) ? new URL(text) : null;
  // The text is not repeated: a password or a query may hold a key.
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new AssayError(
      "bad_base_url",
      "The base URL must start with http:// or https://, and hold no password or query.",
      nextStep("mend_base_url", provider.keyVariable),
    );
  }
  const path = url.pathname.replace(/(\/(chat\/completions|messages|responses))?\/*$/, "");
  const usualPath = provider.defaultBaseUrl ? new URL(provider.defaultBaseUrl).pathname : "";
  return url.origin + (path || usualPath);
}

async function findKey(provider: Provider, baseUrl: string, access: ModelAccess) {
  const stored = (await access.storedKey?.(provider.keyVariable, new URL(baseUrl).origin))?.trim();
  const keyIsStored = access.storedKey && Boolean(stored);
  for (const keyVariable of [provider.keyVariable, ...(provider.otherKeyVariables ?? [])]) {
    const key = stored || (await access.key(keyVariable))?.trim();
    if (!key) continue;
    if (/^[ -~]+$/.test(key)) return { key, keyVariable, keyIsStored };
    throw new AssayError(
      "bad_key",
      `${stored ? "The stored key" : keyVariable} holds a line break or another character that no key has.`,
      "Copy the key again.",
    );
  }
  if (!provider.needsKey) return { key: undefined, keyVariable: provider.keyVariable, keyIsStored };
  throw new AssayError(
    "no_key",
    `There is no key for ${provider.label}.`,
    nextStep("set_key", provider.keyVariable),
  );
}

export type ModelFacts = Pick<Model, "contextWindow" | "price" | "thinkingTokens">;

/** Models that only their makers run. Any other server that offers one is a gateway to the maker. */
const makers: [RegExp, string][] = [
  [/^claude-/, "anthropic"],
  [/^(gpt-\d|o\d)/, "openai"],
  [/^gemini-/, "google"],
];

/** Open weights that were tuned on such a model's answers often borrow its name. */
const namesake = /\d+b\b|gguf|distill/;

/** These think unless told not to, and can write 64,000 tokens or more in one reply. */
const thinkers = /^(claude-[a-z]+-[5-9]|gpt-[5-9](?!.*chat)|o[3-9]|gemini-(2\.5|[3-9]|(pro|flash)-latest))/;

/** What is known of a model without asking its server. A size that the Owner set beats the list. */
export async function factsOf(endpoint: Endpoint): Promise<ModelFacts> {
  const listing = await findListing(endpoint);
  const family = bareName(endpoint.name);
  const contextWindow =
    endpoint.chosenWindow ??
    usableWindow(family, listing?.model.context_window) ??
    endpoint.provider.contextWindow;
  const thinks = endpoint.provider.id !== "ollama" && thinkers.test(family);
  const thinkingTokens = Math.min(roomToThink(thinks, endpoint.effort), Math.floor(contextWindow / 4));
  return { contextWindow, price: listing?.price, thinkingTokens };
}

/** Reads the list that was bundled. The library asks the network only when told to update, which it never is. */
async function findListing(endpoint: Endpoint): Promise<{ model: ModelInfo; price?: Price } | null> {
  const places = placesToLook(endpoint);
  if (places.length === 0) return null;
  const { calcPrice } = await import("@pydantic/genai-prices");
  for (const { name, ...where } of places) {
    const found = calcPrice({}, name, where);
    if (!found) continue;
    const price: Price = ({ input, cacheRead, cacheWrite, output }, hourLongWrites = 0) => {
      const usage = {
        input_tokens: input + cacheRead + cacheWrite,
        cache_read_tokens: cacheRead,
        cache_write_tokens: cacheWrite,
        cache_write_1h_tokens: Math.min(hourLongWrites, cacheWrite),
        output_tokens: output,
      };
      return calcPrice(usage, name, where)?.total_price ?? 0;
    };
    // The list leaves out the rates of free models, and of some whose rates it does not know.
    const isPriced = found.model_price.output_mtok !== undefined || name.endsWith(":free");
    return { model: found.model, price: isPriced ? price : undefined };
  }
  return null;
}

/** Open weights cost what their host charges, so they are looked up by the host and never by name alone. */
function placesToLook({ provider, name, baseUrl }: Endpoint) {
  if (isFree(provider.id)) return [];
  if (provider.id === "openrouter") {
    // These variants only choose among the model's hosts.
    return [{ name: pin(name).name.replace(/:(nitro|floor|exacto)$/, ""), providerId: provider.id }];
  }
  const family = bareName(name);
  const maker = namesake.test(family) ? undefined : makers.find(([names]) => names.test(family))?.[1];
  const providerId = baseUrl === provider.defaultBaseUrl ? provider.id : maker;
  return [
    ...(baseUrl.startsWith("https:") ? [{ name, providerApiUrl: baseUrl }] : []),
    ...(providerId ? [{ name: family, providerId }] : []),
  ];
}

/** Without what a gateway puts around it, as in `anthropic/NAME@host` or Bedrock's `us.anthropic.NAME-v1:0`. */
function bareName(name: string): string {
  return name.toLowerCase().replace(/^.*(\/|\banthropic\.)|@.*$|-v\d:\d$/g, "");
}

/** How much of a listed context a plain request can fill. */
function usableWindow(family: string, listed: number | undefined): number | undefined {
  if (listed === undefined) return undefined;
  // More takes a beta header.
  if (/^claude-sonnet-4([-.][05])?(-\d{8})?$/.test(family)) return Math.min(listed, 200_000);
  // OpenAI's figure includes 128,000 tokens that only output may use.
  return /^gpt-[5-9]/.test(family) && listed >= 400_000 ? listed - 128_000 : listed;
}

function roomToThink(thinks: boolean, effort: Effort | null | undefined): number {
  if (!thinks) return effort ? 16_000 : 0;
  return effort === "xhigh" || effort === "max" ? 64_000 : 32_000;
}
