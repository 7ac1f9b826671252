import { readUserConfig, type UserConfig } from "../contract/user-config.ts";
import type { Model } from "../model/model.ts";
import type { ModelAccess, ModelChoice } from "../model/open.ts";
import type { ModelProxy } from "../model/proxy/proxy.ts";
import { insideExecutorVariable } from "../platform/environment.ts";
import type { Repository } from "../platform/repository.ts";
import { AssayError } from "../protocol/errors.ts";
import type { Models } from "../protocol/models.ts";
import type { Warn } from "../protocol/next-steps.ts";
import { readSettings, type Settings } from "../protocol/settings.ts";

/** What the editor or the CLI lends the engine. */
export interface Host {
  /** The key that a variable such as `OPENAI_API_KEY` stands for. By default, from the environment. */
  key?(variable: string): Promise<string | undefined>;
  /** The key that was stored for the server at `origin`. It beats `key`. */
  storedKey?(variable: string, origin: string): Promise<string | undefined>;
  /** Serves the model ids `vscode/NAME`. */
  hostedModel?(name: string): Promise<Model>;
  /** These beat the settings in the user's config. */
  settings?(): Record<string, unknown>;
  /** Whether a run must keep a Todo list to finish. */
  requireTodos?: boolean;
  onWarning?: Warn;
}

export interface Surroundings {
  repository: Repository;
  host: Host;
}

/** An Executor has a shell, and must not use Assay's commands to stand in for the Owner. */
export function assertOwner(): void {
  if (!process.env[insideExecutorVariable]) return;
  throw new AssayError(
    "nested_run",
    "Assay does not start or steer a run from inside one of its own.",
    "Do the work directly, or ask the user.",
  );
}

export function preferences(host: Host): Omit<UserConfig, "settings"> & { settings: Settings } {
  const user = readUserConfig();
  const { settings, warnings } = readSettings({ ...user.settings, ...host.settings?.() });
  for (const warning of warnings) host.onWarning?.(warning);
  return { ...user, settings };
}

/** The default models and the routes of the user's config. None while it cannot be read, which a start reports. */
export function configuredModels(): Models[] {
  try {
    const { model, judgeModel, plannerModel, baseUrl, routes } = readUserConfig();
    return [{ model, judgeModel, plannerModel, baseUrl }, routes.local ?? [], routes.cloud ?? []].flat();
  } catch {
    return [];
  }
}

export type Chosen = Pick<ModelChoice, "id" | "baseUrl" | "effort">;

export async function modelFor(host: Host, chosen: Chosen): Promise<Model> {
  const { openModel } = await import("../model/open.ts");
  const { choice, access } = routeTo(host, chosen);
  return openModel(choice, access);
}

/** The same model on loopback, for an agent that must not hold its key. */
export async function proxyFor(host: Host, chosen: Chosen): Promise<ModelProxy> {
  const { startProxy } = await import("../model/proxy/proxy.ts");
  return startProxy({ ...routeTo(host, chosen), role: "executor" });
}

function routeTo(host: Host, chosen: Chosen): { choice: ModelChoice; access: ModelAccess } {
  const key = host.key ?? (async (variable: string) => process.env[variable]);
  const { contextWindow } = preferences({ ...host, onWarning: undefined }).settings;
  return {
    choice: { ...chosen, contextWindow },
    access: { key, storedKey: host.storedKey, hosted: host.hostedModel },
  };
}
