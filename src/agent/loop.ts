import type { Account, Refusal } from "../model/account.ts";
import { meter } from "../model/meter.ts";
import type { Failure, Model, ModelRequest, Reply, ToolCall } from "../model/model.ts";
import { deservesQuickRetry, patiently } from "../model/patience.ts";
import { digest } from "../platform/digest.ts";
import { withRetries } from "../platform/retry.ts";
import { clip, clipMiddle, counted } from "../platform/text.ts";
import type { ActivityNote } from "../protocol/events.ts";
import type { Role } from "../protocol/usage.ts";
import { Background } from "./background.ts";
import { ContextWindow, type TurnView } from "./compaction.ts";
import { Conversation, notices, openTranscript, type RunContext } from "./conversation.ts";
import { type Guided, guidesFor, pathsIn } from "./guides.ts";
import { missedCallNotice } from "./missed-call.ts";
import { definitionOf, failed, type Tool, type ToolRecord, type ToolResult } from "./tool.ts";
import { edit, read, write } from "./tools/files.ts";
import { list, search } from "./tools/find.ts";
import { shell } from "./tools/shell.ts";
import type { Workspace } from "./workspace.ts";

/** `Turn` is what a role's own tools need of each turn, and `End` how they may end it. */
export interface AgentOptions<Turn, End> extends Guided, Pick<Workspace, "sessionDir" | "leftOut"> {
  model: Model;
  /** Whose usage its requests are. */
  role: Role;
  /** The same for every request of a conversation, so that provider caches hit. */
  system: string;
  tools: Tool<Workspace & { turn: Turn }, End>[];
  /** A turn ends after this many requests. */
  maxRequests: number;
  claims?: Claims<Turn, End>;
}

/** For a role whose closing words may claim that its work is done, which nobody must see unverified. */
export interface Claims<Turn, End> {
  /** Prose beside such a call is closing prose, as that of a reply with no call is. */
  isClaim(call: ToolCall): boolean;
  /** What goes to disk in place of a closing message, unless it may go as it is. */
  standIn(message: Reply["message"]): Reply["message"] | undefined;
  /** Takes the prose beside a claim once the calls have run, and gives the turn's end, if any. */
  settle(prose: string, end: End | AgentEnd | undefined, turn: Turn): End | AgentEnd | undefined;
}

/** One prompt, and whom the agent works for until it stops. */
export interface AgentTurn {
  /** Null: carry on with the conversation as it stands. */
  prompt: string | null;
  /** The parts of the prompt that the Owner wrote, which outlive compaction. By default, all of it. */
  ownerMessages?: string[];
  /** `answer`: tools are blocked, and the reply is the final answer. */
  mode?: "work" | "answer";
  /** Only these tools run. The others are still offered, so that the provider's cache hits. */
  onlyTools?: string[];
  /** Aborting ends the request or command in flight. */
  signal: AbortSignal;
  account: Account;
  /** As it is now. The model is told what has changed. */
  context?(): RunContext;
  /** Awaited before the next tool runs. Also shows the call as activity, which is all that happens by default. */
  recordTool?(record: ToolRecord): Promise<void>;
  /** Shows prose or thinking. Closing prose is never shown: it comes back in the turn's end. */
  show(note: ActivityNote): void;
}

export type AgentEnd =
  /** A reply with text and no tool call. */
  | { kind: "replied"; text: string }
  /** The same call gave the same result five times running. */
  | { kind: "looped" }
  /** The turn reached its limit of requests. */
  | { kind: "exhausted" }
  | { kind: "aborted" }
  | Refusal
  | Failure;

export interface Agent<Turn, End> {
  runTurn(turn: Turn): Promise<End | AgentEnd>;
  /** Ends the turn in progress, and waits for it. */
  close(): Promise<void>;
}

const maxCutReplies = 3;
const maxBlockedReplies = 2;
const maxMissedCalls = 3;
const maxOverflows = 4;
/** Models write calls of these even when they are not offered. */
const familiarTools = [read, write, edit, list, search, shell];

/** One turn in progress. */
interface Work<Turn, End> extends AgentOptions<Turn, End>, TurnView {
  turn: Turn & AgentTurn;
  /** The turn was aborted, or the agent closed. */
  signal: AbortSignal;
  conversation: Conversation;
  window: ContextWindow;
  background: Background;
  isLooping: ReturnType<typeof loopDetector>;
}

/** A model with tools, in one conversation that is kept in `sessionDir`. */
export function openAgent<Turn extends AgentTurn = AgentTurn, End extends { kind: string } = never>(
  options: AgentOptions<Turn, End>,
): Agent<Turn, End> {
  const closed = new AbortController();
  const window = new ContextWindow(options.model);
  let conversation: Conversation | undefined;
  let isLooping = loopDetector();
  let running: Promise<unknown> = Promise.resolve();
  return {
    async runTurn(turn) {
      conversation ??= openConversation(options, turn);
      const signal = AbortSignal.any([turn.signal, closed.signal]);
      const view: TurnView = { context: () => turn.context?.() ?? {}, show: (note) => turn.show(note) };
      const background = new Background(options.sessionDir);
      const work = { ...options, ...view, turn, signal, conversation, window, background, isLooping };
      const end = runTurn(work).finally(() => background.end());
      // After an exception a call may lack its result, which loading again mends.
      running = end.catch(() => {
        conversation = undefined;
      });
      // A wait for the server does not end a loop.
      if ((await end).kind !== "failure") isLooping = loopDetector();
      return end;
    },
    async close() {
      closed.abort();
      await running;
    },
  };
}

/** Waits out a server's trouble. The conversation then goes on from where it was, so the prompt is not said again. */
export function takePatiently<End extends { kind: string }>(
  turn: AgentTurn,
  run: (turn: AgentTurn) => Promise<End | Failure>,
): Promise<End | Failure> {
  let replies = 0;
  const charge: Account["charge"] = (call) => {
    if (call.failure === null) replies += 1;
    turn.account.charge(call);
  };
  const account = { ...turn.account, charge };
  return patiently((isRepeat) => run({ ...turn, account, prompt: isRepeat ? null : turn.prompt }), {
    ...turn,
    replies: () => replies,
  });
}

async function runTurn<Turn, End>(work: Work<Turn, End>): Promise<End | AgentEnd> {
  const { turn, signal, claims } = work;
  work.conversation.begin(turn.prompt, work.context(), turn.ownerMessages);
  let cutReplies = 0;
  let blockedReplies = 0;
  let missedCalls = 0;

  for (let requests = 0; requests < work.maxRequests; requests++) {
    if (signal.aborted) return { kind: "aborted" };
    const reply = await ask(work);
    if (reply.kind !== "reply") return signal.aborted ? { kind: "aborted" } : reply;
    const { text, toolCalls } = remember(work, reply);

    cutReplies = reply.cut ? cutReplies + 1 : 0;
    if (reply.cut) {
      decline(work, toolCalls, notices.cut);
      if (cutReplies === maxCutReplies) return outputCut(work.model);
    } else if (toolCalls.length === 0) {
      const notice = missedCallNotice(reply, [...familiarTools, ...work.tools]);
      if (!notice) return { kind: "replied", text };
      decline(work, toolCalls, turn.mode === "answer" ? notices.toolsBlocked : notice);
      if (++missedCalls === maxMissedCalls) return callsMissed(work.model);
    } else if (turn.mode === "answer") {
      decline(work, toolCalls, notices.toolsBlocked);
      if (++blockedReplies === maxBlockedReplies) return { kind: "replied", text };
    } else {
      missedCalls = 0;
      const ran = await runCalls(work, toolCalls);
      const end = claims && toolCalls.some(claims.isClaim) ? claims.settle(text, ran, turn) : ran;
      if (end) return end;
    }
  }
  return { kind: "exhausted" };
}

function openConversation<Turn, End>(options: AgentOptions<Turn, End>, turn: AgentTurn): Conversation {
  const { sessionDir, model, system, tools } = options;
  const transcript = openTranscript(sessionDir);
  if (transcript.damagedLines > 0) {
    const lines = counted(transcript.damagedLines, "damaged line");
    turn.show({ kind: "warning", text: `Skipped ${lines} of the agent's transcript.` });
  }
  return new Conversation(transcript, {
    model: `${model.provider}/${model.name}`,
    system,
    tools: tools.map(definitionOf),
  });
}

/** Gets the next reply, and compacts the history when it is near the window or the server finds it too large. */
async function ask<Turn, End>(work: Work<Turn, End>): Promise<Reply | Failure | Refusal> {
  const { turn, conversation, window } = work;
  // A task that outgrows its ceiling was cut too large, which compaction would hide.
  if (turn.account.headroom().contextCeiling !== null) return send(work);
  await window.makeRoom(conversation, work);
  for (let overflows = 1; ; overflows++) {
    const result = await send(work);
    if (result.kind === "reply") window.learn(conversation.prompt(), result);
    if (result.kind !== "failure" || result.code !== "context_overflow") return result;
    if (overflows === maxOverflows || !(await window.shrink(result, conversation, work))) {
      const advice = "Compaction could not make it fit; a shorter objective, message or AGENTS.md may.";
      return { ...result, message: `${result.message} ${advice}` };
    }
  }
}

function send<Turn, End>(work: Work<Turn, End>): Promise<Reply | Failure | Refusal> {
  const { turn, signal } = work;
  const metered = meter(work.model, work.role, turn.account);
  const request = (): ModelRequest => ({
    ...work.conversation.prompt(),
    forbidCalls: turn.mode === "answer",
    maxOutputTokens: work.window.replyTokens,
    signal,
  });
  return withRetries(() => metered.send(request()), deservesQuickRetry, signal);
}

/** Adds the reply to the conversation, and shows what is sure not to be closing prose. */
function remember<Turn, End>(work: Work<Turn, End>, { message, thinking, cut }: Reply): Reply["message"] {
  const { turn, conversation, claims } = work;
  const text = message.text.trim();
  const toolCalls = cut ? message.toolCalls.map((call) => ({ ...call, input: {} })) : message.toolCalls;
  const said = { ...message, toolCalls };
  const isWorking = turn.mode !== "answer";
  const mayClose = toolCalls.length === 0 || toolCalls.some((call) => claims?.isClaim(call));
  conversation.hear(said, isWorking && mayClose ? claims?.standIn(said) : undefined);
  if (thinking.trim()) turn.show({ kind: "thinking", text: thinking.trim() });
  if (text && isWorking && !mayClose) turn.show({ kind: "prose", text });
  return { ...said, text };
}

/** Runs the calls in order until one ends the turn. Every call gets a result. */
async function runCalls<Turn, End>(
  work: Work<Turn, End>,
  calls: ToolCall[],
): Promise<End | AgentEnd | undefined> {
  const { conversation, signal } = work;
  let end: End | AgentEnd | undefined;
  for (const call of calls) {
    if (end || signal.aborted) {
      conversation.answer(call, notices.turnEnded, work.context());
      continue;
    }
    const result = await runTool(work, call);
    const guides = await guidesFor(work, pathsIn(call.input));
    conversation.answer(call, result.text, { ...work.context(), ...guides }, result.ok);
    const looped = work.isLooping([call.name, call.input, result.text]);
    end = result.end ?? (looped ? { kind: "looped" } : undefined);
  }
  return end ?? (signal.aborted ? { kind: "aborted" } : undefined);
}

/** Whatever is wrong with the call comes back as a failed result that the model can act on. */
async function runTool<Turn, End>(work: Work<Turn, End>, call: ToolCall): Promise<ToolResult<End>> {
  const { tools, turn, worktree, leftOut, sessionDir, signal, background } = work;
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) {
    const missing = `There is no tool ${JSON.stringify(clip(call.name, 60))}.`;
    turn.show({ kind: "tool", text: missing, ok: false });
    return failed(`${missing} The tools are: ${tools.map(({ name }) => name).join(", ")}.`);
  }
  if (turn.onlyTools && !turn.onlyTools.includes(tool.name)) {
    turn.show({ kind: "tool", text: `${tool.name} was not run`, ok: false });
    return failed(notices.onlyTools(turn.onlyTools));
  }
  const recordTool = async (record: ToolRecord) => {
    if (turn.recordTool) return turn.recordTool(record);
    const { name, summary, result, ok } = record;
    turn.show({ kind: "tool", text: `${name} ${summary}`, detail: clipMiddle(result, 2000), ok });
  };
  return tool.run(call.input, { turn, worktree, leftOut, sessionDir, signal, background, recordTool });
}

function decline<Turn, End>(
  { conversation, context }: Work<Turn, End>,
  calls: ToolCall[],
  notice: string,
): void {
  if (calls.length === 0) conversation.tell(notice, context());
  for (const call of calls) conversation.answer(call, notice, context());
}

/** A turn ends when the same cycle of calls has given the same results this many times running. */
const maxRepeats = 5;
const longestCycle = 6;

/** Follows one turn's calls, each given with its result. True for the one that must end the turn. */
export function loopDetector(): (callAndResult: unknown) => boolean {
  let latest: string[] = [];
  const repeats = (cycle: number) => {
    const stretch = latest.slice(-cycle * maxRepeats);
    return stretch.length === cycle * maxRepeats && stretch.every((key, at) => key === stretch[at % cycle]);
  };
  return (callAndResult) => {
    latest = [...latest, digest(callAndResult)].slice(-longestCycle * maxRepeats);
    return Array.from({ length: longestCycle }, (_, index) => index + 1).some(repeats);
  };
}

function callsMissed({ name }: Model): Failure {
  return {
    kind: "failure",
    code: "bad_request",
    message: `${name} tried to call a tool ${maxMissedCalls} times running, and its server delivered no call. Turn on tool calls for this model in the server, or resume with another model.`,
    httpStatus: null,
    retryAfterMs: null,
  };
}

function outputCut({ name }: Model): Failure {
  return {
    kind: "failure",
    code: "output_cut",
    message: `${name} was cut at its output limit ${maxCutReplies} times running. Ask for smaller steps, or resume with another model.`,
    httpStatus: null,
    retryAfterMs: null,
  };
}
