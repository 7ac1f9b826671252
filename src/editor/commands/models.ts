import * as vscode from "vscode";
import type { RunChoices } from "../../protocol/engine.ts";
import type { MilestoneView } from "../../protocol/milestone.ts";
import type { Models } from "../../protocol/models.ts";
import type { RunView } from "../../protocol/run.ts";
import { languageModelName, offeredModels, storedKeys } from "../host.ts";
import { originOf, type Provider, type Server, type StoredKeys, serverOf, serversInUse } from "../keys.ts";
import { choicesToResume, type ModelRole, withModel } from "../model-choice.ts";
import { askText } from "../notifications.ts";
import { saveModel, selectedModel, selection } from "../settings.ts";
import { withoutIcons } from "../text.ts";
import { runIdIn, type Workspace } from "../workspace.ts";

type Chosen = { id: string; baseUrl?: string };
type ModelItem = vscode.QuickPickItem & { choose?(): Promise<Chosen | null>; role?: ModelRole };

const { Separator } = vscode.QuickPickItemKind;
const confirmationMs = 5000;
const copilotBilling = "Copilot may bill every step of a run as a request of its own, often dozens in a run.";
const purposes: Record<ModelRole, string> = {
  model: "",
  judgeModel: " for the evaluator",
  plannerModel: " for the Planner",
};

const say = (text: string) => vscode.window.setStatusBarMessage(withoutIcons(text), confirmationMs);

/** Asks only when no model is selected. False when the user backs out. */
export async function ensureModel(workspace: Workspace): Promise<boolean> {
  return selectedModel().model !== undefined || selectModel(workspace);
}

/** False when the user backs out. */
export function selectModel({ context }: Workspace): Promise<boolean> {
  return selectFor("model", context);
}

async function selectFor(role: ModelRole, context: vscode.ExtensionContext): Promise<boolean> {
  const items = modelItems(context).then((models) => [...models, ...(role === "model" ? roleItems() : [])]);
  const item = await vscode.window.showQuickPick(items, {
    title: `Select Model${purposes[role]}`,
    placeHolder: "A model from the editor, or a provider",
    ignoreFocusOut: true,
  });
  if (item?.role) return selectFor(item.role, context);
  const chosen = await item?.choose?.();
  if (!chosen) return false;
  await saveModel(role, withModel(selectedModel(), role, chosen));
  say(`Assay uses ${chosen.id}${purposes[role]}`);
  return true;
}

async function modelItems(context: vscode.ExtensionContext): Promise<ModelItem[]> {
  const [{ providers }, chats, keys] = await Promise.all([
    import("../../assay.ts"),
    offeredModels(),
    storedKeys(context),
  ]);
  return [
    { label: "In the editor, no key needed", kind: Separator },
    ...chats.map((chat) => ({
      label: chat.name,
      description: chat.vendor,
      detail: chat.vendor === "copilot" ? copilotBilling : undefined,
      choose: async () => ({ id: `vscode/${languageModelName(chat)}` }),
    })),
    { label: "Providers", kind: Separator },
    ...providers.map((provider) => ({
      label: `${provider.label}…`,
      choose: () => askForModel(provider, keys),
    })),
  ];
}

function roleItems(): ModelItem[] {
  const selected = selectedModel();
  if (!selected.model) return [];
  return [
    { label: "A separate model", kind: Separator },
    ...(["judgeModel", "plannerModel"] as const).map((role) => ({
      label: `Select a model${purposes[role]}…`,
      description: withoutIcons(selected[role] ?? "the same as the agent's"),
      role,
    })),
  ];
}

async function askForModel(provider: Provider, keys: StoredKeys): Promise<Chosen | null> {
  const baseUrl = provider.needsBaseUrl ? await askForBaseUrl(provider) : undefined;
  const origin = originOf(baseUrl ?? provider.defaultBaseUrl);
  const name = origin && (await askForName(provider));
  if (!origin || !name) return null;
  const isKeySettled = await settleKey({ provider, origin }, keys);
  return isKeySettled ? { id: `${provider.id}/${name}`, baseUrl } : null;
}

function askForBaseUrl({ label }: Provider): Promise<string | undefined> {
  return askText({
    title: label,
    prompt: "The server's base URL",
    placeHolder: "http://localhost:8080/v1",
    value: selectedModel().baseUrl,
    whenEmpty: "Type the URL.",
    validateInput: problemWithBaseUrl,
  });
}

function problemWithBaseUrl(typed: string): string | null {
  if (!originOf(typed.trim())) return "Type a base URL that starts with http:// or https://.";
  const { username, password, search } = new URL(typed);
  return username || password || search ? "Leave out the password or query. A key is asked for later." : null;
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

/** Asks for a key that is missing, or that the user's own server may want. False when the user backs out. */
async function settleKey(server: Server, keys: StoredKeys): Promise<boolean> {
  const { keyVariable, otherKeyVariables = [], needsKey, needsBaseUrl } = server.provider;
  const variable = [keyVariable, ...otherKeyVariables].find((name) => process.env[name]?.trim());
  const isStored = (await keys.get(keyVariable, server.origin)) !== undefined;
  const present = isStored ? "the stored one" : variable && `the one in ${variable}`;
  if (!needsBaseUrl && (present || !needsKey)) return true;
  const isRequired = needsKey && !present;
  const ifEmpty = present ? `Leave it empty to use ${present}.` : "Leave it empty if the server needs none.";
  const key = await askForKey(server, isRequired ? null : ifEmpty);
  if (key) await keys.set(server, key);
  return key !== undefined;
}

/** `ifEmpty` says what an empty answer does. With null, there must be a key. */
function askForKey({ provider, origin }: Server, ifEmpty: string | null): Promise<string | undefined> {
  return askText({
    title: `API key for ${provider.label}`,
    prompt: `The API key. It is kept in the editor's secret storage, and sent only to ${origin}. ${ifEmpty ?? ""}`,
    password: true,
    whenEmpty: ifEmpty === null ? "Paste the key." : "",
  });
}

/** The servers of the work at hand come first, since one of them has probably just refused a key. */
export async function setApiKey(workspace: Workspace, given: unknown): Promise<void> {
  const { providers } = await import("../../assay.ts");
  const keys = await storedKeys(workspace.context);
  const runId = await runIdIn(given);
  const named = workspace.runs.find(({ id }) => id === runId);
  const inUse = [named?.models, selectedModel(), workspace.shownRun?.models, workspace.milestone?.models];
  const servers = [
    ...inUse.flatMap((models) => (models ? serversInUse(providers, models) : [])),
    ...providers.flatMap((provider) => serverOf(provider, {}) ?? []),
  ];
  const listed = new Map(servers.map((server) => [`${server.provider.id} ${server.origin}`, server]));
  const chosen = await vscode.window.showQuickPick<vscode.QuickPickItem & Partial<Server>>(
    [
      ...[...listed.values()].map((server) => ({
        label: server.provider.label,
        description: withoutIcons(server.origin),
        ...server,
      })),
      ...providers
        .filter(({ needsBaseUrl }) => needsBaseUrl)
        .map((provider) => ({ label: `${provider.label}…`, description: "at another address", provider })),
    ],
    { title: "Set API Key", placeHolder: "Which server is the key for?", ignoreFocusOut: true },
  );
  if (!chosen?.provider) return;
  const origin = chosen.origin ?? originOf(await askForBaseUrl(chosen.provider));
  if (!origin) return;
  const server = { provider: chosen.provider, origin };
  const key = await askForKey(server, "Leave it empty to remove a stored key.");
  if (key === undefined) return;
  await keys.set(server, key);
  say(`${key ? "Stored" : "Removed"} the key for ${origin}`);
}

/** What takes stopped work to the selected models, if they are meant for it. Null when the user backs out. */
export async function modelsToResumeWith(stopped: RunView | MilestoneView): Promise<RunChoices | null> {
  const change = choicesToResume(stopped, selection());
  if (!change) return {};
  if (change.isCertain) {
    say(`Going on with ${change.choices.model}`);
    return change.choices;
  }
  const item = ({ model, judgeModel, baseUrl }: Models, description: string, choices: RunChoices) => ({
    label: withoutIcons(model ?? "The models in your user config"),
    description,
    detail: withoutIcons([baseUrl, judgeModel && `evaluator: ${judgeModel}`].filter(Boolean).join(", ")),
    choices,
  });
  const chosen = await vscode.window.showQuickPick(
    [
      item(stopped.models, `the ${"tasks" in stopped ? "milestone" : "run"}'s model`, {}),
      item(change.choices, "your selected model", change.choices),
    ],
    { title: "Resume", placeHolder: "Which model should carry on?" },
  );
  return chosen?.choices ?? null;
}
