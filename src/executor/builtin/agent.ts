import type { Refusal } from "../../model/account.ts";
import { meter } from "../../model/meter.ts";
import {
  type Failure,
  isTransient,
  type Model,
  type ModelRequest,
  type Reply,
  type ToolCall,
} from "../../model/model.ts";
import { withRetries } from "../../platform/retry.ts";
import type { Shell } from "../../platform/shell.ts";
import { counted } from "../../platform/text.ts";
import type { Role } from "../../protocol/usage.ts";
import type { Executor, Turn, TurnEnd } from "../executor.ts";
import { loopDetector, maxRequests } from "../rules.ts";
import { mayClose, withoutClosingProse } from "./closing-prose.ts";
import { ContextWindow } from "./context-window.ts";
import { missedCallNotice } from "./missed-call.ts";
import { notices, systemPrompt } from "./prompt.ts";
import { offeredTools, runTool } from "./tools.ts";
import { openTranscript, resultMessage, type Transcript } from "./transcript.ts";
import type { Workspace } from "./workspace.ts";

export interface BuiltinOptions extends Pick<Workspace, "isApproved"> {
  model: Model;
  worktree: string;
  shell: Shell;
  /** The whole environment of its commands. */
  env: Record<string, string>;
  sessionDir: string;
  /** The project's AGENTS.md, or "". */
  instructions: string;
  /** For another role than the Executor's: its whole system prompt, and the only tools that it has. */
  profile?: { role: Role; system: string; tools: string[] };
}

const maxCutReplies = 3;
const maxBlockedReplies = 2;
const maxMissedCalls = 2;
const maxOverflows = 4;

/** One turn in progress. */
interface Work extends BuiltinOptions {
  turn: Turn;
  /** The turn was aborted, or the Executor closed. */
  signal: AbortSignal;
  transcript: Transcript;
  window: ContextWindow;
  isLooping: ReturnType<typeof loopDetector>;
}

export function builtinExecutor(options: BuiltinOptions): Executor {
  const closed = new AbortController();
  const window = new ContextWindow(options.model);
  let transcript: Transcript | undefined;
  let running: Promise<unknown> = Promise.resolve();
  return {
    async runTurn(turn) {
      transcript ??= loadTranscript(options.sessionDir, turn);
      const signal = AbortSignal.any([turn.signal, closed.signal]);
      const end = runTurn({ ...options, turn, signal, transcript, window, isLooping: loopDetector() });
      // After an exception a call may lack its result, which loading again mends.
      running = end.catch(() => {
        transcript = undefined;
      });
      return end;
    },
    async close() {
      closed.abort();
      await running;
    },
  };
}

async function runTurn(work: Work): Promise<TurnEnd> {
  const { turn, signal } = work;
  addPrompt(work);
  let cutReplies = 0;
  let blockedReplies = 0;
  let missedCalls = 0;

  for (let requests = 0; requests < maxRequests; requests++) {
    if (signal.aborted) return { kind: "aborted" };
    const reply = await ask(work);
    if (reply.kind !== "reply") return signal.aborted ? { kind: "aborted" } : reply;
    const { text, toolCalls } = remember(work, reply);

    cutReplies = reply.cut ? cutReplies + 1 : 0;
    if (reply.cut) {
      decline(work, toolCalls, notices.cut);
      if (cutReplies === maxCutReplies) return outputCut(work.model);
    } else if (toolCalls.length === 0) {
      const notice = turn.mode === "work" ? missedCallNotice(reply) : null;
      if (!notice || ++missedCalls > maxMissedCalls) return { kind: "replied", text };
      decline(work, toolCalls, notice);
    } else if (turn.mode === "answer") {
      decline(work, toolCalls, notices.toolsBlocked);
      if (++blockedReplies === maxBlockedReplies) return { kind: "replied", text };
    } else {
      const end = await runCalls(work, toolCalls);
      if (end?.kind === "claimed") return { ...end, text: `${text}\n\n${end.text}`.trim() };
      // Beside a claim, prose is safe to show only when open Todos stopped that claim.
      if (text && mayClose(reply.message) && turn.objectionToCompletion()) turn.show({ kind: "prose", text });
      if (end) return end;
    }
  }
  return { kind: "exhausted" };
}

function addPrompt({ turn, transcript }: Work): void {
  const last = transcript.messages().at(-1);
  const prompt = turn.prompt ?? (last === undefined || last.role === "assistant" ? notices.carryOn : null);
  // A turn that failed before any reply is tried again with the same prompt.
  const alreadySaid = last?.role === "user" && last.text === prompt;
  if (!prompt || alreadySaid) return;
  transcript.append({ role: "user", text: prompt }, { ownerMessages: turn.ownerMessages ?? [prompt] });
}

function loadTranscript(sessionDir: string, turn: Turn): Transcript {
  const transcript = openTranscript(sessionDir);
  if (transcript.damagedLines > 0) {
    const lines = counted(transcript.damagedLines, "damaged line");
    turn.show({ kind: "warning", text: `Skipped ${lines} of the Executor's transcript.` });
  }
  return transcript;
}

/** Gets the next reply, and compacts the history when it is near the window or the server finds it too large. */
async function ask(work: Work): Promise<Reply | Failure | Refusal> {
  const { turn, transcript, window } = work;
  // A task that outgrows its ceiling was cut too large, which compaction would hide.
  if (turn.account.headroom().contextCeiling !== null) return send(work);
  await window.makeRoom(nextRequest(work), transcript, turn);
  for (let overflows = 1; ; overflows++) {
    const result = await send(work);
    if (result.kind === "reply") window.learn(nextRequest(work), result);
    if (result.kind !== "failure" || result.code !== "context_overflow") return result;
    if (overflows === maxOverflows || !(await window.shrink(nextRequest(work), result, transcript, turn))) {
      const advice = "Compaction could not make it fit; a shorter objective, message or AGENTS.md may.";
      return { ...result, message: `${result.message} ${advice}` };
    }
  }
}

function send(work: Work): Promise<Reply | Failure | Refusal> {
  const metered = meter(work.model, work.profile?.role ?? "executor", work.turn.account);
  return withRetries(
    () => metered.send(nextRequest(work)),
    (result) => result.kind === "failure" && isTransient(result.code),
    work.signal,
  );
}

function nextRequest(work: Work): ModelRequest {
  const { turn } = work;
  return {
    system: work.profile?.system ?? systemPrompt(work.shell.name, work.instructions),
    messages: work.transcript.messages(),
    context: turn.context(),
    tools: turn.mode === "work" ? offeredTools(work.profile?.tools) : [],
    maxOutputTokens: work.window.replyTokens,
    signal: work.signal,
  };
}

/** Adds the reply to the conversation, and shows what is sure not to be closing prose. */
function remember({ turn, transcript }: Work, { message, thinking, cut }: Reply): Reply["message"] {
  const text = message.text.trim();
  const toolCalls = cut ? message.toolCalls.map((call) => ({ ...call, input: {} })) : message.toolCalls;
  const said = { ...message, toolCalls };
  const withheld = turn.mode === "work" && mayClose(said);
  const stored = withheld ? withoutClosingProse(said) : said;
  // Providers refuse an empty message.
  transcript.append(text || toolCalls.length > 0 ? said : stored, { stored });
  if (thinking.trim()) turn.show({ kind: "thinking", text: thinking.trim() });
  if (text && !withheld && turn.mode === "work") turn.show({ kind: "prose", text });
  return { ...said, text };
}

/** Runs the calls in order until one ends the turn. Every call gets a result. */
async function runCalls(work: Work, calls: ToolCall[]): Promise<TurnEnd | undefined> {
  const { turn, transcript, signal } = work;
  let end: TurnEnd | undefined;
  for (const call of calls) {
    if (end || signal.aborted) {
      transcript.append(resultMessage(call, notices.turnEnded));
      continue;
    }
    const result = await runTool(call, work, turn, work.profile?.tools);
    transcript.append(resultMessage(call, result.text), { ok: result.ok });
    const looped = work.isLooping([call.name, call.input, result.text]);
    end = result.end ?? (looped ? { kind: "looped" } : undefined);
  }
  return end ?? (signal.aborted ? { kind: "aborted" } : undefined);
}

function decline({ transcript }: Work, calls: ToolCall[], notice: string): void {
  if (calls.length === 0) transcript.append({ role: "user", text: notice });
  for (const call of calls) transcript.append(resultMessage(call, notice));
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
