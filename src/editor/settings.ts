import * as vscode from "vscode";
import type { RunChoices } from "../protocol/engine.ts";

export type ModelChoice = Pick<RunChoices, "model" | "judgeModel" | "plannerModel" | "effort" | "baseUrl">;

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

/** Always sets both, so that one provider's key never goes to another's address. */
export async function saveModel({ model, baseUrl }: ModelChoice): Promise<void> {
  await configuration().update("baseUrl", baseUrl, vscode.ConfigurationTarget.Global);
  await configuration().update("model", model, vscode.ConfigurationTarget.Global);
}
