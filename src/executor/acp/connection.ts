import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { ReadableStream } from "node:stream/web";
import { setTimeout as delay } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk";
import * as z from "zod";
import { parseJson } from "../../platform/jsonl.ts";
import { mask, maskAll } from "../../platform/masking.ts";
import type { Running } from "../../platform/shell.ts";
import { clip, oneLine } from "../../platform/text.ts";
import { AssayError, describeError } from "../../protocol/errors.ts";
import { installAdvice } from "./find.ts";
import { loginAdvice } from "./login.ts";
import type { FoundAgent } from "./presets.ts";

/** Hears what the agent sends of its own accord. */
export interface Listener {
  onUpdate(update: acp.SessionUpdate): void;
  mayRun(call: acp.ToolCallUpdate): boolean;
}

const defaultTimeoutMs = 120_000;
const exitWaitMs = 2000;
const authRequired = acp.RequestError.authRequired().code;
const messageSchema = z.object({ jsonrpc: z.literal("2.0") });
const usageSchema = z.object({ usage: z.unknown() });
const sessionSchema = z.object({ sessionId: z.string() });

/** The protocol with one running agent. Whatever goes wrong with it is thrown as an `AssayError`. */
export class Connection {
  readonly timeoutMs: number;
  /** Null between turns, when nothing is heard and nothing is allowed. */
  listener: Listener | null = null;
  readonly #agent: FoundAgent;
  readonly #process: Running;
  readonly #peer: acp.ClientConnection;
  #fault: AssayError | null = null;
  #sessionId = "";

  constructor(agent: FoundAgent, process: Running) {
    this.timeoutMs = agent.timeoutMs ?? defaultTimeoutMs;
    this.#agent = agent;
    this.#process = process;
    createInterface({ input: process.stdout })
      .on("line", (line) => this.#refuseGarbage(line))
      .on("error", () => this.#peer.close());
    // `Readable.toWeb` throws when data arrives just as it is cancelled.
    const output = ReadableStream.from<Uint8Array>(process.stdout);
    this.#peer = acp
      .client({ name: "assay" })
      .onNotification("session/update", ({ params }) => this.listener?.onUpdate(maskAll(params.update)))
      .onRequest("session/request_permission", ({ params }) => this.#decide(maskAll(params)))
      .connect(acp.ndJsonStream(Writable.toWeb(process.stdin), output));
    // A child of the agent can keep its output open.
    process.exited.then(() => this.#peer.close());
  }

  get sessionId(): string {
    return this.#sessionId;
  }

  get isOpen(): boolean {
    return !this.#peer.signal.aborted;
  }

  /** Loads the session `earlierId` if the agent still can, else starts one. Says whether it was loaded. */
  async openSession(cwd: string, tools: acp.McpServer, earlierId: string | null): Promise<boolean> {
    const deadline = setTimeout(() => this.giveUp(), this.timeoutMs);
    try {
      const { agent } = this.#peer;
      const { loadSession, mcpCapabilities } = await this.#greet();
      const mcpServers = mcpCapabilities?.http ? [tools] : [];
      const request = { cwd, mcpServers, _meta: this.#agent.sessionMeta };
      const load = (sessionId: string) =>
        agent.request("session/load", { ...request, sessionId }).then(
          () => sessionId,
          () => null,
        );
      const loaded = loadSession && earlierId ? await load(earlierId) : null;
      this.#sessionId = loaded ?? sessionSchema.parse(await agent.request("session/new", request)).sessionId;
      return loaded !== null;
    } catch (error) {
      throw await this.#explain(error);
    } finally {
      clearTimeout(deadline);
    }
  }

  /** Resolves when the agent stops, with the usage that it reports. Its reason for stopping is not to be trusted. */
  async prompt(text: string): Promise<unknown> {
    try {
      const prompt = [{ type: "text" as const, text }];
      const response = await this.#peer.agent.request("session/prompt", {
        sessionId: this.#sessionId,
        prompt,
      });
      return usageSchema.safeParse(response).data?.usage;
    } catch (error) {
      throw await this.#explain(error);
    }
  }

  cancel(): void {
    // An agent that cannot be reached fails its prompt, which says why.
    this.#peer.agent.notify("session/cancel", { sessionId: this.#sessionId }).catch(() => {});
  }

  /** Stops waiting for an agent that has gone silent. */
  giveUp(): void {
    const message = `${this.#agent.name} stopped answering, so Assay ended it.${this.#lastWords()}`;
    this.#fail(new AssayError("agent_silent", message, `Resume to start it again. ${this.#ifItRecurs()}`));
  }

  async close(): Promise<void> {
    this.#peer.close();
    await this.#process.end();
  }

  async #greet(): Promise<acp.AgentCapabilities> {
    const { agent } = this.#peer;
    const { name, authMethod } = this.#agent;
    const hello = await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION });
    if (hello.protocolVersion !== acp.PROTOCOL_VERSION) {
      const message = `${name} speaks version ${hello.protocolVersion} of the Agent Client Protocol, and Assay speaks ${acp.PROTOCOL_VERSION}.`;
      throw new AssayError("agent_protocol", message, installAdvice(this.#agent));
    }
    if (authMethod) await agent.request("authenticate", { methodId: authMethod });
    return hello.agentCapabilities ?? {};
  }

  /** Only ever for once: an agent that is allowed something for good may write that into the worktree. */
  #decide({ toolCall, options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
    const wanted = this.listener?.mayRun(toolCall) ? "allow_once" : "reject_once";
    const optionId = options.find(({ kind }) => kind === wanted)?.optionId;
    return { outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
  }

  #refuseGarbage(line: string): void {
    if (!line.trim() || messageSchema.safeParse(parseJson(line)).success) return;
    const message = `${this.#agent.name} printed something that is not the Agent Client Protocol: ${JSON.stringify(clip(mask(line), 200))}.`;
    const nextStep = `Its command must start it in ACP mode, with any logs on stderr. ${installAdvice(this.#agent)}`;
    this.#fail(new AssayError("agent_garbage", message, nextStep));
  }

  #fail(fault: AssayError): void {
    this.#fault ??= fault;
    this.#peer.close();
  }

  async #explain(error: unknown): Promise<AssayError> {
    const { name } = this.#agent;
    if (error instanceof AssayError) return error;
    if (this.#fault) return this.#fault;
    if (error instanceof acp.RequestError && error.code === authRequired) {
      if (!this.#agent.wire)
        return new AssayError("agent_login", `${name} asks for a login.`, loginAdvice(this.#agent));
      return new AssayError(
        "agent_login",
        `${name} asks for a login. Under Assay it has none, and must take the proxy's token as its key.`,
        installAdvice(this.#agent),
      );
    }
    const nextStep = `The work is kept; resume to start it again. ${this.#ifItRecurs()}`;
    const exitCode = this.isOpen ? undefined : await Promise.race([this.#process.exited, unrefDelay()]);
    if (exitCode === undefined) {
      const message = `${name} failed: ${clip(oneLine(mask(describeError(error))), 500)}.${this.#lastWords()}`;
      return new AssayError("agent_failed", message, nextStep);
    }
    const how = exitCode === null ? "was killed" : `exited with code ${exitCode}`;
    return new AssayError("agent_crashed", `${name} ${how}.${this.#lastWords()}`, nextStep);
  }

  #ifItRecurs(): string {
    return `If it happens again: ${installAdvice(this.#agent)}`;
  }

  #lastWords(): string {
    const words = oneLine(this.#process.stderrTail()).slice(-500);
    return words && ` Its last words: ${JSON.stringify(words)}.`;
  }
}

function unrefDelay(): Promise<undefined> {
  return delay(exitWaitMs, undefined, { ref: false });
}
