import * as vscode from "vscode";
import type { Failure, Host, Message, Model, ModelRequest, Reply } from "../assay.ts";
import { AssayError } from "../protocol/errors.ts";
import { StoredKeys } from "./keys.ts";
import { notify } from "./notifications.ts";
import { inEditorWords } from "./remedies.ts";
import { explicitSettings, selectedModel } from "./settings.ts";

/** What the engine gets from the editor. */
export function editorHost(context: vscode.ExtensionContext): Required<Host> {
  return {
    key: async (variable) => process.env[variable],
    storedKey: async (variable, origin) => (await storedKeys(context)).get(variable, origin),
    hostedModel: (name) => openLanguageModel(name, context),
    settings: explicitSettings,
    requireTodos: true,
    onWarning: (message, wording) => notify("Warning", inEditorWords(wording ?? message)),
  };
}

let adopting: Promise<void> | undefined;

/** Secret storage can open the system's keyring, so nothing reads it until a model is selected or opened. */
export async function storedKeys({ secrets }: vscode.ExtensionContext): Promise<StoredKeys> {
  const keys = new StoredKeys(secrets);
  const { providers, configuredModels } = await import("../assay.ts");
  adopting ??= keys.adopt(providers, selectedModel(), ...configuredModels()).catch((error: unknown) => {
    adopting = undefined;
    throw error;
  });
  await adopting;
  return keys;
}

const { User, Assistant } = vscode.LanguageModelChatMessage;
const justification = "Assay uses this model to work on your objective and to judge the result.";
/** Includes the time that the user takes over the editor's dialog. */
const consentTimeoutMs = 10 * 60_000;

/** What follows `vscode/` in a model's id. */
export const languageModelName = ({ vendor, id }: vscode.LanguageModelChat) => `${vendor}/${id}`;

/** These list models for chat sessions of their own, and end every other request with no reply. */
const muteVendors = ["copilotcli", "claude-code"];

export async function offeredModels(): Promise<vscode.LanguageModelChat[]> {
  return (await vscode.lm.selectChatModels()).filter(({ vendor }) => !muteVendors.includes(vendor));
}

/** A model that another extension offers through `vscode.lm`, with the user's consent. */
async function openLanguageModel(name: string, context: vscode.ExtensionContext): Promise<Model> {
  const offered = await offeredModels();
  const chat = offered.find((model) => languageModelName(model) === name || model.id === name);
  if (!chat) {
    throw new AssayError(
      "unknown_model",
      `The editor offers no model ${name}.`,
      "Sign in to the extension that provides it, or select another model.",
    );
  }
  await obtainConsent(chat, context);
  return {
    provider: "vscode",
    name,
    contextWindow: chat.maxInputTokens,
    send: (request) => send(chat, request),
  };
}

/**
 * The editor asks for consent on the first request, which must not come after the user has walked away.
 * `canSendRequest` can be true before anyone was asked, so it is trusted only after one request.
 */
async function obtainConsent(chat: vscode.LanguageModelChat, context: vscode.ExtensionContext) {
  const key = `consent:${languageModelName(chat)}`;
  if (context.globalState.get(key) && context.languageModelAccessInformation.canSendRequest(chat)) return;
  const result = await send(chat, {
    system: "This is a test of the connection.",
    messages: [{ role: "user", text: "Reply with OK." }],
    tools: [],
    maxOutputTokens: 100,
    signal: AbortSignal.timeout(consentTimeoutMs),
  });
  // A request gets as far as a throttle or an outage only with consent, and the run will wait for either.
  if (result.kind === "failure" && (result.code === "rate_limited" || result.outage)) return;
  if (result.kind === "failure" && result.code !== "cancelled") {
    throw new AssayError(result.code, result.message, "Then try again.");
  }
  if (result.kind === "failure" || !(result.message.text.trim() || result.cut)) {
    throw new AssayError(
      "unknown_model",
      `${chat.name} gave no reply to a test request.`,
      "Select another model.",
    );
  }
  await context.globalState.update(key, true);
}

async function send(chat: vscode.LanguageModelChat, request: ModelRequest): Promise<Reply | Failure> {
  const { signal } = request;
  const { cancelled } = await import("../assay.ts");
  if (signal.aborted) return cancelled;
  const cancellation = new vscode.CancellationTokenSource();
  // A provider may ignore its token, and stopping must not wait for it.
  const aborted = new Promise<Failure>((resolve) =>
    cancellation.token.onCancellationRequested(() => resolve(cancelled)),
  );
  const cancel = () => cancellation.cancel();
  signal.addEventListener("abort", cancel);
  try {
    return await Promise.race([aborted, stream(chat, request, cancellation.token)]);
  } finally {
    signal.removeEventListener("abort", cancel);
    cancellation.dispose();
  }
}

async function stream(
  chat: vscode.LanguageModelChat,
  { system, messages, tools }: ModelRequest,
  token: vscode.CancellationToken,
): Promise<Reply | Failure> {
  const { readHostedError, splitThinking } = await import("../assay.ts");
  // `vscode.lm` has no system role.
  const prompt = [User(system), ...messages.map(chatMessage)];
  const message: Reply["message"] = { role: "assistant", text: "", toolCalls: [] };
  const reply: Reply = { kind: "reply", message, thinking: "", cut: false, usage: null, costUsd: null };
  try {
    // `vscode.lm` cannot forbid calls, and its providers need the tools of earlier ones. The caller declines them.
    const response = await chat.sendRequest(prompt, { justification, tools }, token);
    for await (const part of response.stream) {
      if (part instanceof vscode.LanguageModelTextPart) message.text += part.value;
      if (part instanceof vscode.LanguageModelToolCallPart) {
        message.toolCalls.push({ id: part.callId, name: part.name, input: part.input });
      }
    }
    const { text, thoughts } = splitThinking(message.text);
    return { ...reply, message: { ...message, text }, thinking: thoughts.join("\n") };
  } catch (error) {
    const failure = readHostedError(error);
    return failure.code === "output_cut" ? { ...reply, cut: true } : failure;
  }
}

function chatMessage(message: Message): vscode.LanguageModelChatMessage {
  const text = new vscode.LanguageModelTextPart(message.text);
  switch (message.role) {
    case "user":
      return User([text]);
    case "tool":
      return User([new vscode.LanguageModelToolResultPart(message.callId, [text])]);
    case "assistant": {
      const calls = message.toolCalls.map(
        ({ id, name, input }) =>
          new vscode.LanguageModelToolCallPart(id, name, typeof input === "object" && input ? input : {}),
      );
      return Assistant(message.text || calls.length === 0 ? [text, ...calls] : calls);
    }
  }
}
