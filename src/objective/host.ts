import { readUserConfig, type UserConfig } from "../contract/user-config.ts";
import type { Model } from "../model/model.ts";
import type { Repository } from "../platform/repository.ts";
import { readSettings, type Settings } from "../protocol/settings.ts";

/** What the editor or the CLI lends the engine. */
export interface Host {
  /** The key that a variable such as `OPENAI_API_KEY` stands for. By default, from the environment. */
  key?(variable: string): Promise<string | undefined>;
  /** Serves the model ids `vscode/NAME`. */
  hostedModel?(name: string): Promise<Model>;
  /** These beat the settings in the user's config. */
  settings?(): Record<string, unknown>;
  /** Whether a run must keep a Todo list to finish. */
  requireTodos?: boolean;
  onWarning?(message: string): void;
}

export interface Surroundings {
  repository: Repository;
  host: Host;
}

export function preferences(host: Host): Omit<UserConfig, "settings"> & { settings: Settings } {
  const user = readUserConfig();
  const { settings, warnings } = readSettings({ ...user.settings, ...host.settings?.() });
  for (const warning of warnings) host.onWarning?.(warning);
  return { ...user, settings };
}

export async function modelFor(host: Host, id: string, baseUrl: string | null): Promise<Model> {
  const { openModel } = await import("../model/open.ts");
  const key = host.key ?? (async (variable: string) => process.env[variable]);
  return openModel({ id, baseUrl }, { key, hosted: host.hostedModel });
}
