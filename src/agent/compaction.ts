import { PromptGauge, promptTokens, replyAllowance, steepestRate } from "../model/meter.ts";
import type { Failure, Model, Reply, ToolCall } from "../model/model.ts";
import { countMessage, countPrompt, mostTokens, type Prompt } from "../model/tokens.ts";
import { clip, clipMiddle, counted, oneLine } from "../platform/text.ts";
import type { ActivityNote } from "../protocol/events.ts";
import { grouped } from "../protocol/numbers.ts";
import type { Digest, Entry, History, RunContext } from "./conversation.ts";
import { type Conversation, contextText, notices } from "./conversation.ts";
import { fieldsOf } from "./tool.ts";

/** Shares of the window. What the prompt and the reply leave is for errors in the count. */
const promptShare = 0.7;
/** However much the rest of the prompt takes, the model must see what its calls returned. */
const leastHistoryShare = 0.15;
/** A guess never goes lower, since one odd rejection would then cripple every later reply. */
const leastGuessTokens = 8000;

/** What compaction needs of the turn in progress. */
export interface TurnView {
  context(): RunContext;
  show(note: ActivityNote): void;
}

/** Keeps one conversation within what its model can read. */
export class ContextWindow {
  #tokens: number;
  readonly #gauge = new PromptGauge();

  constructor(model: Model) {
    this.#tokens = model.contextWindow;
  }

  get replyTokens(): number {
    return replyAllowance(this.#tokens);
  }

  learn(prompt: Prompt, { usage }: Reply): void {
    if (usage) this.#gauge.learn(prompt, promptTokens(usage));
  }

  /** Compacts when the prompt is near the window. The window may be only assumed, so nothing is refused here. */
  async makeRoom(conversation: Conversation, turn: TurnView): Promise<void> {
    const prompt = conversation.prompt();
    if (mostTokens(prompt) <= this.#tokens * promptShare) return;
    const { history, room } = await this.#measure(prompt, turn);
    // A small gain is not worth the provider's cache.
    if (history > room) await this.#compact(conversation, turn, room, room / 5);
  }

  /** Takes the server's word that the prompt is too large. False when the next request would be no smaller. */
  async shrink(overflow: Failure, conversation: Conversation, turn: TurnView): Promise<boolean> {
    const prompt = conversation.prompt();
    const { replyTokens } = this;
    const stated = overflow.contextWindow ?? Infinity;
    const guess = Math.max(await countPrompt(prompt), leastGuessTokens);
    this.#tokens = stated < this.#tokens ? stated : Math.min(guess, this.#tokens);
    const { history, room } = await this.#measure(prompt, turn);
    const shrank = await this.#compact(conversation, turn, Math.min(room, history), 1);
    return shrank || this.replyTokens < replyTokens;
  }

  /** The history's size and the room for it, both by Assay's own count. */
  async #measure(prompt: Prompt, turn: TurnView): Promise<{ history: number; room: number }> {
    const whole = await countPrompt(prompt);
    const standing = await countPrompt({
      ...prompt,
      messages: [{ role: "user", text: contextText(turn.context()) }],
    });
    const rate = Math.min(Math.max((await this.#gauge.estimate(prompt)) / whole, 1), steepestRate);
    const window = this.#tokens / rate;
    return {
      history: whole - standing,
      room: Math.max(window * promptShare - standing, window * leastHistoryShare),
    };
  }

  async #compact(conversation: Conversation, turn: TurnView, room: number, leastGain: number) {
    const old = conversation.history;
    const history = await compacted(old, turn.context(), room, this.#tokens);
    const before = await countPrompt(conversation.prompt());
    const after = await countPrompt(conversation.prompt(history));
    if (before - after < leastGain) return false;
    conversation.replace(history);
    const sizes = `from ${grouped(before)} to ${counted(after, "token")}`;
    turn.show({ kind: "step", text: `Compacted the agent's history ${sizes}.` });
    const lost = (history.digest?.ownerMessagesLeftOut ?? 0) - (old.digest?.ownerMessagesLeftOut ?? 0);
    if (lost > 0) {
      const text = `The agent no longer sees ${counted(lost, "long earlier message")}. Put what must last in the objective.`;
      turn.show({ kind: "warning", text });
    }
    return true;
  }
}

/** Shares of the room. The latest exchange may take more, since the model has yet to see its results. */
const recentShare = 0.25;
const latestShare = 0.6;

/** A digest, the latest prompt, the latest exchanges, and the run's whole context. No result is parted from its call. */
export async function compacted(
  history: History,
  context: RunContext,
  roomTokens: number,
  windowTokens: number,
): Promise<History> {
  const entries = history.entries
    .filter((entry, index, all) => !(isCarryOn(entry) && all[index - 1]?.message.role === "tool"))
    .map(({ context: _outdated, ...entry }) => entry);
  const [latest = [], ...earlier] = exchanges(entries).reverse();
  const prompt = entries.findLast(({ ownerMessages }) => ownerMessages !== undefined);
  const ending =
    prompt && latest.includes(prompt) ? latest : await squeezed(latest, roomTokens * latestShare);

  let start = entries.length - (ending ? latest.length : 0);
  let tokens = await countEntries(latest);
  for (const exchange of earlier) {
    tokens += await countEntries(exchange);
    if (tokens > roomTokens * recentShare) break;
    start -= exchange.length;
  }
  const old = entries.slice(0, start);
  const kept = [
    ...old.filter((entry) => entry === prompt),
    ...entries.slice(start, entries.length - latest.length),
    ...(ending ?? []),
  ];
  // It ends on a user message, since the calls before it go without their reasoning.
  const last = kept.at(-1)?.message.role === "user" ? kept.pop() : undefined;
  return {
    digest: extendDigest(
      history.digest,
      old.filter((entry) => entry !== prompt),
      windowTokens,
    ),
    entries: [...kept, { message: { role: "user", text: notices.carryOn }, ...last, context }],
  };
}

function isCarryOn({ message }: Entry): boolean {
  return message.role === "user" && message.text === notices.carryOn;
}

/** Each message with the results of its calls. */
function exchanges(entries: Entry[]): Entry[][] {
  const groups: Entry[][] = [];
  for (const entry of entries) {
    if (entry.message.role === "tool") groups.at(-1)?.push(entry);
    else groups.push([entry]);
  }
  return groups;
}

/** The exchange, with its results cut as far as they must be. Null when the calls alone are too large. */
async function squeezed(exchange: Entry[], maxTokens: number): Promise<Entry[] | null> {
  if ((await countEntries(exchange)) <= maxTokens) return exchange;
  for (let maxChars = maxTokens * 4; maxChars >= 100; maxChars *= 0.7) {
    const shorter = exchange.map((entry) => {
      const { message } = entry;
      if (message.role !== "tool" || message.text.length <= maxChars) return entry;
      const text = `${notices.resultCut}\n${clipMiddle(message.text, maxChars)}`;
      return { ...entry, message: { ...message, text } };
    });
    if ((await countEntries(shorter)) <= maxTokens) return shorter;
  }
  return null;
}

async function countEntries(entries: Entry[]): Promise<number> {
  let tokens = 0;
  for (const { message } of entries) tokens += await countMessage(message);
  return tokens;
}

const emptyDigest: Digest = {
  ownerMessages: [],
  ownerMessagesLeftOut: 0,
  changed: [],
  read: [],
  commands: [],
};

/** Characters for each list, per token of the model's window. In all, about a fifth of the window. */
const shares = { ownerMessages: 0.5, changed: 0.04, read: 0.03, commands: 0.1 };

/** Adds removed entries to a digest, whose size stays bounded. It holds none of the model's prose. */
function extendDigest(earlier: Digest | null, removed: Entry[], windowTokens: number): Digest {
  const digest = earlier ?? emptyDigest;
  const calls = finishedCalls(removed);
  const paths = (...tools: string[]) =>
    calls.filter(({ call, ok }) => ok && tools.includes(call.name)).map(({ call }) => field(call, "path"));
  const commands = calls
    .filter(({ call }) => call.name === "shell")
    .map(({ call, result }) => `${field(call, "command")} → ${oneLine(result.slice(-160))}`);
  const newest = (list: "changed" | "read" | "commands", added: string[]) =>
    fitting(distinct([...digest[list], ...added]).reverse(), windowTokens * shares[list]).reverse();

  const said = distinct([...digest.ownerMessages, ...removed.flatMap((entry) => entry.ownerMessages ?? [])]);
  const shortestFirst = said.toReversed().toSorted((a, b) => a.length - b.length);
  const kept = fitting(shortestFirst, windowTokens * shares.ownerMessages);
  return {
    ownerMessages: said.filter((text) => kept.includes(text)),
    ownerMessagesLeftOut: digest.ownerMessagesLeftOut + said.length - kept.length,
    changed: newest("changed", paths("write", "edit")),
    read: newest("read", paths("read")),
    commands: newest("commands", commands),
  };
}

function finishedCalls(entries: Entry[]): { call: ToolCall; result: string; ok: boolean }[] {
  let calls: ToolCall[] = [];
  return entries.flatMap(({ message, ok }) => {
    if (message.role === "assistant") calls = message.toolCalls;
    const call = message.role === "tool" && calls.find(({ id }) => id === message.callId);
    return call && ok !== undefined ? [{ call, result: message.text, ok }] : [];
  });
}

function field({ input }: ToolCall, name: string): string {
  return clip(oneLine(String(fieldsOf(input)?.[name] ?? "")), 200);
}

/** A repeated item takes its latest place. */
function distinct(items: string[]): string[] {
  return [...new Set(items.toReversed())].reverse();
}

function fitting(items: string[], maxChars: number): string[] {
  let chars = 0;
  return items.filter((item) => {
    chars += item.length + 1;
    return chars <= maxChars;
  });
}
