import * as vscode from "vscode";
import type { providers } from "../../assay.ts";
import { findKey, languageModelName, offeredModels } from "../host.ts";
import { askText } from "../notifications.ts";
import { type ModelChoice, saveModel, selectedModel } from "../settings.ts";
import { withoutIcons } from "../text.ts";
import type { Workspace } from "../workspace.ts";

type Provider = (typeof providers)[number];
type ModelItem = vscode.QuickPickItem & { choose?(): Promise<ModelChoice | null> };

const confirmationMs = 5000;
const copilotBilling = "Copilot may bill every step of a run as a request of its own, often dozens in a run.";

/** Asks only when no model is selected. False when the Owner backs out. */
export async function ensureModel(workspace: Workspace): Promise<boolean> {
  return selectedModel().model !== undefined || selectModel(workspace);
}

/** False when the Owner backs out. */
export async function selectModel({ context }: Workspace): Promise<boolean> {
  const chosen = await vscode.window.showQuickPick(modelItems(context), {
    title: "Select Model",
    placeHolder: "A model from the editor, or a provider",
    ignoreFocusOut: true,
  });
  const choice = await chosen?.choose?.();
  if (!choice) return false;
  await saveModel(choice);
  vscode.window.setStatusBarMessage(withoutIcons(`Assay uses ${choice.model}`), confirmationMs);
  return true;
}

async function modelItems(context: vscode.ExtensionContext): Promise<ModelItem[]> {
  const [{ providers }, chats] = await Promise.all([import("../../assay.ts"), offeredModels()]);
  const { Separator } = vscode.QuickPickItemKind;
  return [
    { label: "In the editor, no key needed", kind: Separator },
    ...chats.map((chat) => ({
      label: chat.name,
      description: chat.vendor,
      detail: chat.vendor === "copilot" ? copilotBilling : undefined,
      choose: async () => ({ model: `vscode/${languageModelName(chat)}` }),
    })),
    { label: "Providers", kind: Separator },
    ...providers.map((provider) => ({
      label: `${provider.label}…`,
      choose: () => askForModel(provider, context),
    })),
  ];
}

async function askForModel(
  provider: Provider,
  context: vscode.ExtensionContext,
): Promise<ModelChoice | null> {
  const title = provider.label;
  const baseUrl = provider.needsBaseUrl
    ? await askText({
        title,
        prompt: "The server's base URL",
        placeHolder: "http://localhost:8080/v1",
        value: selectedModel().baseUrl,
        whenEmpty: "Type the URL.",
      })
    : undefined;
  if (provider.needsBaseUrl && !baseUrl) return null;
  const name = await askForName(provider);
  if (!name) return null;
  const lacksKey = provider.needsKey && !(await findKey(context, provider.keyVariable));
  if (lacksKey && !(await askForKey(provider, context))) return null;
  return { model: `${provider.id}/${name}`, baseUrl };
}

async function askForName({ label: title, suggestedModels }: Provider): Promise<string | undefined> {
  if (suggestedModels.length > 0) {
    const another = "Another model…";
    const options = { title, placeHolder: "Which model?", ignoreFocusOut: true };
    const chosen = await vscode.window.showQuickPick([...suggestedModels, another], options);
    if (chosen !== another) return chosen;
  }
  return askText({ title, prompt: "The model's name", whenEmpty: "Type the name." });
}

export async function setApiKey({ context }: Workspace): Promise<void> {
  const { providers } = await import("../../assay.ts");
  const chosen = await vscode.window.showQuickPick(
    providers.map((provider) => ({ label: provider.label, description: provider.keyVariable, provider })),
    { title: "Set API Key", placeHolder: "Which provider is the key for?" },
  );
  if (!chosen) return;
  const key = await askForKey(chosen.provider, context);
  if (key === undefined) return;
  const done = `${key ? "Stored" : "Removed"} the key for ${chosen.label}`;
  vscode.window.setStatusBarMessage(done, confirmationMs);
}

async function askForKey({ label, keyVariable }: Provider, { secrets }: vscode.ExtensionContext) {
  const typed = await vscode.window.showInputBox({
    title: `API key for ${label}`,
    prompt: "Kept in the editor's secret storage. Leave it empty to remove a stored key.",
    password: true,
    ignoreFocusOut: true,
  });
  const key = typed?.trim();
  if (key) await secrets.store(keyVariable, key);
  if (key === "") await secrets.delete(keyVariable);
  return key;
}
