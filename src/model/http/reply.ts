import { randomBytes } from "node:crypto";
import { parseJson } from "../../platform/jsonl.ts";
import type { Message, Reply, ToolCall } from "../model.ts";
import { splitThinking } from "../written-text.ts";
import type { Replay, SdkOptions, SdkPart, SdkStream } from "./sdk.ts";
import { cacheWritesIn, costIn, toBuckets } from "./sdk.ts";
import { Trouble, troubleInStream } from "./trouble.ts";

type Part<Type> = Extract<SdkPart, { type: Type }>;

interface Block {
  text: string;
  options?: SdkOptions;
}

interface Streamed {
  text: Block;
  reasoning: Block[];
  calls: Part<"tool-call">[];
  finish: Part<"finish">;
}

// The SDK knows only OpenAI's reasons for ending a chat completion, and takes any other for a whole reply.
const cutReasons = /^(length|model_length|max_(output_)?tokens|model_context_window_exceeded)$/i;
const brokenReasons = /^((\w+_)?error|abort(ed)?|insufficient_system_resource)$/i;

/** Reads a stream to its end. Throws a `Trouble` unless it holds a whole reply. */
export async function readReply(stream: SdkStream, history: Message[], author: string): Promise<Reply> {
  const streamed = await gather(stream);
  const { reasoning, finish } = streamed;
  const { text, thoughts } = splitThinking(streamed.text.text);
  checkFinish(streamed);
  const usedIds = new Set(history.flatMap((past) => (past.role === "tool" ? [past.callId] : [])));
  const calls = streamed.calls.map((part) => ({ ...part, toolCallId: claimId(part.toolCallId, usedIds) }));
  const replay = toReplay({ ...streamed, calls }, author);
  return {
    kind: "reply",
    message: {
      role: "assistant",
      text,
      toolCalls: calls.map(toToolCall),
      ...(replay && { replay }),
    },
    thinking: [...reasoning.map((block) => block.text), ...thoughts].join("\n"),
    cut: finish.finishReason.unified === "length" || cutReasons.test(finish.finishReason.raw ?? ""),
    ...readUsage(finish.usage),
  };
}

async function gather(stream: SdkStream): Promise<Streamed> {
  const text: Block = { text: "" };
  const reasoning = new Map<string, Block>();
  const calls: Part<"tool-call">[] = [];
  let finish: Part<"finish"> | undefined;
  for await (const part of stream) {
    switch (part.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
        extend(text, part);
        break;
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end":
        reasoning.set(part.id, extend(reasoning.get(part.id) ?? { text: "" }, part));
        break;
      case "tool-call":
        calls.push(part);
        break;
      case "finish":
        finish = part;
        break;
      case "error":
        throw troubleInStream(part.error);
    }
  }
  if (!finish) throw new Trouble("stream_cut");
  return { text, reasoning: [...reasoning.values()], calls, finish };
}

function extend(block: Block, part: { delta?: string; providerMetadata?: SdkOptions }): Block {
  block.text += part.delta ?? "";
  block.options = part.providerMetadata ?? block.options;
  return block;
}

function checkFinish({ finish, text, calls }: Streamed): void {
  const { unified, raw } = finish.finishReason;
  if (raw === undefined && (unified === "other" || unified === "error")) throw new Trouble("stream_cut");
  if (unified === "error" || brokenReasons.test(raw ?? "")) {
    throw new Trouble("server_error", `The reply ended with ${raw}`);
  }
  if (unified === "content-filter" && !text.text && calls.length === 0) {
    throw new Trouble("no_permission", "A content filter withheld the reply", {
      nextStep: "Reword the objective, or choose another model.",
    });
  }
}

/** Small servers leave ids out, or start again from the same one in every reply. */
function claimId(given: string, used: Set<string>): string {
  const id = given && !used.has(given) ? given : `call_${randomBytes(8).toString("hex")}`;
  used.add(id);
  return id;
}

function toToolCall({ toolCallId: id, toolName: name, input }: Part<"tool-call">): ToolCall {
  try {
    // Gateways to Claude send an empty object before or after the real arguments.
    const parsed: unknown = JSON.parse(input.trim().replace(/^\{\}(?=\{)|(?<=\})\{\}$/, "") || "{}");
    // Some servers encode the arguments twice.
    return { id, name, input: (typeof parsed === "string" ? parseJson(parsed) : null) ?? parsed ?? {} };
  } catch {
    return { id, name, input };
  }
}

function toReplay({ text, reasoning, calls, finish }: Streamed, author: string): Replay | null {
  // OpenAI's SDK asks for the reasoning only of models that it knows by name. Without it, the items' ids are refused.
  const items = reasoning.map(({ options }) => options?.openai).filter((item) => item !== undefined);
  if (items.length > 0 && !items.some((item) => item.reasoningEncryptedContent)) return null;
  const echoed = finish.providerMetadata?.openaiCompatible;
  const replay = {
    author,
    reasoning: reasoning.flatMap(({ text, options }) => (options ? [{ text, options }] : [])),
    text: text.options,
    calls: calls.flatMap(({ toolCallId: id, providerMetadata: options }) =>
      options ? [{ id, options }] : [],
    ),
    message: echoed && { openaiCompatible: echoed },
  };
  return replay.reasoning.length > 0 || replay.calls.length > 0 || replay.text || replay.message
    ? replay
    : null;
}

function readUsage({ inputTokens, outputTokens, raw }: Part<"finish">["usage"]) {
  const usage = toBuckets({
    prompt: inputTokens.total,
    cacheRead: inputTokens.cacheRead,
    cacheWrite: inputTokens.cacheWrite ?? cacheWritesIn(raw),
    output: outputTokens.total,
  });
  return { usage, costUsd: costIn(raw) };
}
