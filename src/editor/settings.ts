import * as vscode from "vscode";
import type { ModelChoice, ModelRole, Selection } from "./model-choice.ts";

const configuration = (section = "assay") => vscode.workspace.getConfiguration(section);

/** Skips workspace values, so a repository cannot redirect a key, and defaults, so the user's config counts. */
function userValue<Value>(name: string, section?: string): Value | undefined {
  return configuration(section).inspect<Value>(name)?.globalValue;
}

export function explicitSettings(section?: string): Record<string, unknown> {
  const entries = Object.keys(configuration(section)).map((name) => [name, userValue(name, section)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export function selectedModel(): ModelChoice {
  const text = (name: string) => userValue<string>(name) || undefined;
  return {
    model: text("model"),
    judgeModel: text("judgeModel"),
    plannerModel: text("plannerModel"),
    effort: text("effort"),
    baseUrl: text("baseUrl"),
  };
}

let changedAt = 0;

/** Notes when the selection changes, by Select Model or in the settings. */
export function watchSelection(): vscode.Disposable {
  let seen = JSON.stringify(selectedModel());
  return vscode.workspace.onDidChangeConfiguration(() => {
    const now = JSON.stringify(selectedModel());
    if (now !== seen) changedAt = Date.now();
    seen = now;
  });
}

export function selection(): Selection {
  return { ...selectedModel(), changedAt };
}

/** Always sets the address too, so that one provider's key never goes to another's. */
export async function saveModel(role: ModelRole, choice: ModelChoice): Promise<void> {
  await configuration().update("baseUrl", choice.baseUrl, vscode.ConfigurationTarget.Global);
  await configuration().update(role, choice[role], vscode.ConfigurationTarget.Global);
  changedAt = Date.now();
}

/** Undefined leaves a milestone with the number that it was given before. */
export function parallelTasks(): number | undefined {
  const count = userValue<unknown>("parallelTasks");
  return typeof count === "number" && Number.isSafeInteger(count) && count > 0 ? count : undefined;
}
