import type { Effort } from "../protocol/effort.ts";
import { AssayError } from "../protocol/errors.ts";
import { nextStep } from "../protocol/next-steps.ts";
import { factsOf } from "./catalogue.ts";
import type { Model } from "./model.ts";
import { type Endpoint, type Provider, providers, splitModelId } from "./providers.ts";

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
  return {
    provider,
    name,
    baseUrl: resolveBaseUrl(provider, choice.baseUrl),
    ...(await findKey(provider, access)),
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

async function findKey(provider: Provider, access: ModelAccess) {
  for (const keyVariable of [provider.keyVariable, ...(provider.otherKeyVariables ?? [])]) {
    const key = (await access.key(keyVariable))?.trim();
    if (!key) continue;
    if (/^[ -~]+$/.test(key)) return { key, keyVariable };
    throw new AssayError(
      "bad_key",
      `${keyVariable} holds a line break or another character that no key has.`,
      "Copy the key again.",
    );
  }
  if (!provider.needsKey) return { key: undefined, keyVariable: provider.keyVariable };
  throw new AssayError(
    "no_key",
    `There is no key for ${provider.label}.`,
    nextStep("set_key", provider.keyVariable),
  );
}
