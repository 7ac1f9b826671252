const { delimiter, resolve } = require("node:path");
const vscode = require("vscode");

const model = {
  id: "relay",
  name: "Scripted Relay",
  family: "scripted",
  version: "1",
  maxInputTokens: 100_000,
  maxOutputTokens: 8_000,
  capabilities: { toolCalling: true },
};

/** By call id. The editor carries no reasoning, so a provider must keep what its server wants back. */
const reasoning = new Map();

const partsOf = (content, kind) => content.filter((part) => part instanceof kind);
const textOf = (content) => content.map((part) => part.value ?? "").join("");

function toChat({ role, content }) {
  if (role === vscode.LanguageModelChatMessageRole.Assistant) {
    const calls = partsOf(content, vscode.LanguageModelToolCallPart);
    return {
      role: "assistant",
      content: textOf(content),
      reasoning_content: reasoning.get(calls[0]?.callId),
      tool_calls: calls.map(({ callId, name, input }) => ({
        id: callId,
        function: { name, arguments: JSON.stringify(input) },
      })),
    };
  }
  const results = partsOf(content, vscode.LanguageModelToolResultPart).map((result) => ({
    role: "tool",
    tool_call_id: result.callId,
    content: textOf(result.content),
  }));
  return results.length > 0 && !textOf(content)
    ? results
    : [...results, { role: "user", content: textOf(content) }];
}

/** As Copilot reports a refused key, a quota that is used up, and its two throttles. */
function errorFor(status, message) {
  if (status === 401) return new Error("token expired or invalid: 401");
  if (status === 402)
    return Object.assign(new vscode.LanguageModelError(message), { name: "ChatQuotaExceeded" });
  if (status === 429) return Object.assign(new Error(message), { name: "ChatRateLimited" });
  return status === 422 ? vscode.LanguageModelError.Blocked(message) : new Error(message);
}

async function relay(_model, messages, { tools = [] }, progress) {
  const response = await fetch(
    `${vscode.workspace.getConfiguration("scriptedModel").baseUrl}/chat/completions`,
    {
      method: "POST",
      body: JSON.stringify({
        model: model.id,
        messages: messages.flatMap(toChat),
        tools: tools.map(({ name }) => ({ function: { name } })),
      }),
    },
  );
  if (!response.ok) throw errorFor(response.status, (await response.json()).error.message);
  const { content, reasoning_content, tool_calls = [] } = (await response.json()).choices[0].message;
  if (content) progress.report(new vscode.LanguageModelTextPart(content));
  for (const { id, function: call } of tool_calls) {
    reasoning.set(id, reasoning_content);
    progress.report(new vscode.LanguageModelToolCallPart(id, call.name, JSON.parse(call.arguments)));
  }
}

exports.activate = (context) => {
  // A window's extensions share a process, so this is how one test puts a program on Assay's PATH.
  const { programs } = vscode.workspace.getConfiguration("scriptedModel");
  if (programs)
    process.env.PATH = resolve(vscode.workspace.rootPath, programs) + delimiter + process.env.PATH;
  context.subscriptions.push(
    vscode.lm.registerLanguageModelChatProvider("scripted", {
      provideLanguageModelChatInformation: () => [model],
      provideLanguageModelChatResponse: relay,
      provideTokenCount: async (_model, text) => Math.ceil(JSON.stringify(text).length / 4),
    }),
  );
};
