import type * as vscode from "vscode";
import type { providers } from "../assay.ts";
import { type Models, providerOf, servedProvider } from "../protocol/models.ts";

export type Provider = (typeof providers)[number];

/** Where a key is sent. `origin` is the scheme, the host and the port. */
export interface Server {
  provider: Provider;
  origin: string;
}

/** Null unless it is an address that a key could be sent to. */
export function originOf(baseUrl: string | null | undefined): string | null {
  const url = baseUrl && URL.canParse(baseUrl) ? new URL(baseUrl) : null;
  return url && /^https?:$/.test(url.protocol) ? url.origin : null;
}

/** Where these models reach the provider. Null when they lack its address. */
export function serverOf(provider: Provider, models: Models): Server | null {
  const given = servedProvider(models) === provider.id ? models.baseUrl : null;
  const origin = originOf(given || provider.defaultBaseUrl);
  return origin ? { provider, origin } : null;
}

export function serversInUse(known: readonly Provider[], models: Models): Server[] {
  const ids = [models.model, models.judgeModel, models.plannerModel].map((id) => id && providerOf(id));
  return ids.flatMap((id) =>
    known.filter((provider) => provider.id === id).flatMap((provider) => serverOf(provider, models) ?? []),
  );
}

const secretName = (variable: string, origin: string) => `${variable} ${origin}`;

/** The editor's secret storage. Each key is kept under its server's address, so no other server can be sent it. */
export class StoredKeys {
  readonly #secrets: Pick<vscode.SecretStorage, "get" | "store" | "delete">;

  constructor(secrets: Pick<vscode.SecretStorage, "get" | "store" | "delete">) {
    this.#secrets = secrets;
  }

  async get(variable: string, origin: string): Promise<string | undefined> {
    return this.#secrets.get(secretName(variable, origin));
  }

  /** An empty key removes the stored one. */
  async set({ provider, origin }: Server, key: string): Promise<void> {
    const name = secretName(provider.keyVariable, origin);
    await (key ? this.#secrets.store(name, key) : this.#secrets.delete(name));
  }

  /**
   * A key that was stored with no address belongs to the servers that `chosen` sends it to, or else to its
   * provider's own. One with no server is set aside, so that a server that is selected later is not sent it.
   */
  async adopt(known: readonly Provider[], ...chosen: Models[]): Promise<void> {
    for (const provider of known) {
      const key = await this.#secrets.get(provider.keyVariable);
      if (!key) continue;
      const using = chosen.filter(
        (models) => servedProvider(models) === provider.id || serversInUse([provider], models).length > 0,
      );
      const origins = using.flatMap((models) => serverOf(provider, models)?.origin ?? []);
      if (origins.length === 0) origins.push(serverOf(provider, {})?.origin ?? "nowhere");
      for (const origin of origins) {
        const name = secretName(provider.keyVariable, origin);
        if (!(await this.#secrets.get(name))) await this.#secrets.store(name, key);
      }
      await this.#secrets.delete(provider.keyVariable);
    }
  }
}
