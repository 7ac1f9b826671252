import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { loopDetector } from "../../agent/loop.ts";
import { failed, type ToolResult } from "../../agent/tool.ts";
import { type Account, held, type Refusal } from "../../model/account.ts";
import type { Failure } from "../../model/model.ts";
import type { ActivityNote } from "../../protocol/events.ts";
import { maxRequests } from "../../protocol/run.ts";
import { claimsCompletion, objectiveTools, type Turn, type TurnEnd } from "../executor.ts";
import type { Connection, Listener } from "./connection.ts";
import { type Bounds, missingGrants } from "./permissions.ts";
import { isObjectiveTool, type ReportedCall, recordOf, todosIn, todosOf, withUpdate } from "./reports.ts";

const pollMs = 50;
/** For a turn that Assay has ended: time for the reply in flight to finish, so that its usage is exact. */
const windDownMs = 10_000;
const cancelMs = 2000;
const toolSilenceMs = 30 * 60_000;

/** Sends the prompt and waits until the agent stops, by its own will or not. */
export async function supervise(
  connection: Connection,
  prompt: string,
  watch: TurnWatch,
  signal: AbortSignal,
): Promise<{ usage?: unknown; fault?: unknown }> {
  let endedAt: number | undefined;
  let cancelledAt: number | undefined;
  watch.heardAt = performance.now();
  const poll = setInterval(() => {
    const now = performance.now();
    if (watch.end) endedAt ??= now;
    if (cancelledAt !== undefined) {
      if (now - cancelledAt > cancelMs) connection.giveUp();
    } else if (signal.aborted || watch.stop || now - (endedAt ?? now) > windDownMs) {
      cancelledAt = now;
      connection.cancel();
    } else {
      // The proxy has a deadline of its own for a silent model, and so has each check.
      const patienceMs = {
        assay: Number.POSITIVE_INFINITY,
        tool: toolSilenceMs,
        agent: connection.timeoutMs,
      };
      if (now - watch.heardAt > patienceMs[watch.waitingFor]) connection.giveUp();
    }
  }, pollMs);
  try {
    return { usage: await connection.prompt(prompt) };
  } catch (fault) {
    return { fault };
  } finally {
    clearInterval(poll);
  }
}

/** The final answer is exempt from the budget, so it gets room only for retries and an agent's side requests. */
const maxAnswerRequests = 5;

interface Setting extends Bounds {
  /** False for an agent on its own login, whose requests Assay does not see. */
  proxied: boolean;
  onCallEnded(call: ReportedCall): void;
}

/**
 * Follows one turn of an agent from three sides: its reports, its calls of Assay's tools, and its model
 * requests. Assay cannot run the agent's loop, so it ends a turn by admitting no further request.
 */
export class TurnWatch implements Listener {
  /** Model requests that were admitted. Without the proxy, the whole turn counts as one. */
  requests = 0;
  /** What the proxy latched. */
  stop: Refusal | Failure | null = null;
  /** What Assay decided, which beats the refusal that enforces it. */
  end: TurnEnd | null = null;
  heardAt = performance.now();
  readonly #turn: Turn;
  readonly #setting: Setting;
  readonly #narration: Narration;
  readonly #openCalls = new Map<string, ReportedCall>();
  readonly #isLooping = loopDetector();
  #requestsInFlight = 0;
  #toolsInFlight = 0;
  #endedCalls = 0;
  #proseIsClaim = false;
  /** A request has followed the open calls. It can arrive before the report that they have finished. */
  #askedAgain = false;
  #recorded: Promise<unknown> = Promise.resolve();

  constructor(turn: Turn, setting: Setting) {
    this.#turn = turn;
    this.#setting = setting;
    this.#narration = new Narration(turn.show);
  }

  get waitingFor(): "assay" | "tool" | "agent" {
    if (this.#requestsInFlight + this.#toolsInFlight > 0) return "assay";
    return this.#openCalls.size > 0 ? "tool" : "agent";
  }

  readonly account: Account = {
    headroom: () => this.#turn.account.headroom(),
    admit: () => {
      if (this.requests === this.#limit) this.end ??= { kind: "exhausted" };
      if (this.end || this.#turn.signal.aborted || !this.#turn.account.admit()) return false;
      this.requests += 1;
      this.#requestsInFlight += 1;
      this.#askedAgain = true;
      if (this.#openCalls.size === 0) this.#showProse();
      return true;
    },
    charge: (call) => {
      this.#requestsInFlight -= 1;
      this.heardAt = performance.now();
      this.#turn.account.charge(call);
    },
  };

  /** Without the proxy, the first sign of work shows that the model has the prompt. */
  noteWork(): void {
    if (this.#setting.proxied || this.requests > 0) return;
    this.requests = 1;
    if (!this.#turn.account.admit()) this.stop = held;
  }

  onUpdate(update: SessionUpdate): void {
    this.heardAt = performance.now();
    if (/^(agent_|tool_call)/.test(update.sessionUpdate)) this.noteWork();
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        // Agents speak notices of their own, such as the proxy's refusal, in the model's voice.
        if (update.content.type === "text" && this.requests > 0 && !this.stop)
          this.#narration.say(update.content.text);
        break;
      case "agent_thought_chunk":
        if (update.content.type === "text") this.#narration.think(update.content.text);
        break;
      case "tool_call":
      case "tool_call_update":
        this.#onCall(update);
        break;
      case "plan":
        if (update.entries.length > 0 && this.#isWorking) this.#turn.writeTodos(todosOf(update.entries));
        break;
    }
  }

  mayRun(request: ToolCallUpdate): boolean {
    if (!this.#isWorking) return false;
    const call = withUpdate(this.#openCalls.get(request.toolCallId), request);
    const grants = missingGrants(call, this.#setting);
    if (grants.length > 0) this.end = { kind: "needs_permission", grants, call: recordOf(call).summary };
    return grants.length === 0;
  }

  /** Runs one of Assay's own tools for the agent. */
  async callTool(name: string, input: unknown): Promise<ToolResult<TurnEnd>> {
    const tool = objectiveTools.find((offered) => offered.name === name);
    if (!tool) return failed(`There is no tool named ${name}.`);
    if (!this.#isWorking) return failed("Not run: tools are blocked now.");
    // Beside a claim, prose is safe to show only when open Todos stop that claim.
    this.#proseIsClaim ||= claimsCompletion({ id: "", name, input }) && !this.#turn.objectionToCompletion();
    this.#toolsInFlight += 1;
    const result = await tool.run(input, this.#turn).finally(() => {
      this.#toolsInFlight -= 1;
      this.heardAt = performance.now();
    });
    this.end ??= result.end ?? null;
    this.#countRepeat([name, input, result.text]);
    return result;
  }

  /** How the turn ended, once the agent has stopped. Null when only the agent ended it. */
  async settle(): Promise<TurnEnd | null> {
    await this.#recorded;
    this.#narration.showThinking();
    if (this.end?.kind === "claimed") {
      return { ...this.end, text: `${this.#narration.takeProse()}\n\n${this.end.text}`.trim() };
    }
    // A turn that was cut short may have lost the claim which its last words led up to.
    if (this.#openCalls.size === 0) this.#showProse();
    return this.end ?? this.stop;
  }

  get reply(): string {
    return this.#narration.reply;
  }

  get #limit(): number {
    return this.#turn.mode === "work" ? maxRequests : maxAnswerRequests;
  }

  get #isWorking(): boolean {
    return this.#turn.mode === "work" && !this.end && !this.#turn.signal.aborted;
  }

  #onCall(update: ToolCallUpdate): void {
    const earlier = this.#openCalls.get(update.toolCallId);
    const call = withUpdate(earlier, update);
    if (!earlier) {
      this.#narration.callStarted();
      this.#askedAgain = false;
    }
    this.#openCalls.set(call.toolCallId, call);
    if (call.status !== "completed" && call.status !== "failed") return;
    this.#openCalls.delete(call.toolCallId);
    if (this.#askedAgain && this.#openCalls.size === 0) this.#showProse();
    if (!this.#setting.proxied && ++this.#endedCalls === this.#limit) this.end ??= { kind: "exhausted" };
    if (isObjectiveTool(call) || this.#turn.mode === "answer") return;

    this.#setting.onCallEnded(call);
    const record = recordOf(call);
    const todos = todosIn(call);
    if (!todos) this.#recorded = Promise.all([this.#recorded, this.#turn.recordTool(record)]);
    else if (record.ok) this.#turn.writeTodos(todos);
    // A failure to record is thrown by `settle`, and must not go unhandled until then.
    this.#recorded.catch(() => {});
    this.#countRepeat([record, call.rawInput]);
  }

  #countRepeat(callAndResult: unknown): void {
    if (this.#isLooping(callAndResult)) this.end ??= { kind: "looped" };
  }

  #showProse(): void {
    const text = this.#narration.takeProse();
    if (text && !this.#proseIsClaim && this.#turn.mode === "work") this.#turn.show({ kind: "prose", text });
    this.#proseIsClaim = false;
  }
}

/**
 * An agent's words as they stream in. Prose may be a claim that the work is done until the model is asked
 * again after the tool calls beside it, so it is held back until then.
 */
class Narration {
  readonly #show: (note: ActivityNote) => void;
  #thinking = "";
  #sinceLastCall = "";
  #besideCalls: string[] = [];

  constructor(show: (note: ActivityNote) => void) {
    this.#show = show;
  }

  think(text: string): void {
    this.#thinking += text;
  }

  say(text: string): void {
    this.showThinking();
    this.#sinceLastCall += text;
  }

  callStarted(): void {
    this.showThinking();
    this.#besideCalls.push(this.#sinceLastCall);
    this.#sinceLastCall = "";
  }

  showThinking(): void {
    if (this.#thinking.trim()) this.#show({ kind: "thinking", text: this.#thinking.trim() });
    this.#thinking = "";
  }

  /** The prose beside the latest tool calls, which is from then on the caller's to show or withhold. */
  takeProse(): string {
    return this.#besideCalls.splice(0).join("\n\n").trim();
  }

  /** What was said after the last tool call. */
  get reply(): string {
    return this.#sinceLastCall.trim();
  }
}
