import type * as vscode from "vscode";
import type { Host } from "../assay.ts";
import { openLanguageModel } from "./language-model.ts";
import { notify } from "./notifications.ts";
import { inEditorWords } from "./remedies.ts";
import { explicitSettings } from "./settings.ts";

/** What the engine gets from the editor. */
export function editorHost(context: vscode.ExtensionContext): Required<Host> {
  return {
    key: (variable) => findKey(context, variable),
    hostedModel: (name) => openLanguageModel(name, context),
    settings: explicitSettings,
    requireTodos: true,
    onWarning: (message, wording) => notify("Warning", inEditorWords(wording ?? message)),
  };
}

export async function findKey({ secrets }: vscode.ExtensionContext, variable: string) {
  return (await secrets.get(variable)) ?? process.env[variable];
}
