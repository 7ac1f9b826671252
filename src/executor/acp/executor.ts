import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdir } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { McpServer } from "@agentclientprotocol/sdk";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { contextText } from "../../agent/conversation.ts";
import type { Guided } from "../../agent/guides.ts";
import { failed, type ToolResult } from "../../agent/tool.ts";
import type { ModelProxy } from "../../model/proxy/proxy.ts";
import { digest } from "../../platform/digest.ts";
import { appendLine, linesFromEnd } from "../../platform/jsonl.ts";
import type { Running, Shell } from "../../platform/shell.ts";
import { AssayError, errorWords } from "../../protocol/errors.ts";
import { subjectsOf } from "../../protocol/grants.ts";
import { worded } from "../../protocol/next-steps.ts";
import { type Executor, objectiveTools, standingInstructions, type Turn, type TurnEnd } from "../executor.ts";
import { Connection } from "./connection.ts";
import { installAdvice } from "./find.ts";
import { homeEnvironment, lendLogin } from "./login.ts";
import { PendingGuides } from "./pending-guides.ts";
import type { FoundAgent } from "./presets.ts";
import { hostsBehindFailure, spentBudget, turnAsCall } from "./reports.ts";
import { supervise, TurnWatch } from "./turn-watch.ts";

export interface AcpOptions extends Guided {
  agent: FoundAgent;
  openProxy(): Promise<ModelProxy>;
  shell: Shell;
  /** The environment of the project's commands. */
  env: Record<string, string>;
  /** Where the agent keeps its settings and history. It belongs to this conversation alone. */
  home: string;
  sessionDir: string;
  /** What the Owner has granted. */
  approvals: string[];
  /** The project's instructions, or "". */
  instructions: string;
  /** The repository's files and latest commits. */
  map?: string;
  /** Hears of the hosts that a failed command was kept from. */
  onDenied?(hosts: string[]): void;
}

/** A session can be loaded only from the home that holds it. A null id: it is of no more use. */
const keptSessionSchema = z.object({ version: z.literal(1), home: z.string(), id: z.string().nullable() });

const setting = {
  context: "Each prompt ends with",
  tools:
    "The tools todo_write, update_objective, ask_owner, run_checks and get_objective come from the MCP server named assay. If run_checks times out, it goes on: call it again. Stay inside the worktree, and keep scratch files in $TMPDIR.",
};

const overdueGuides =
  "Folders that you changed have instructions of their own, below. Bring your work in line with them, and finish again.";

/** Drives an agent that speaks the Agent Client Protocol. Its process lives from turn to turn. */
export class AcpExecutor implements Executor {
  readonly #options: AcpOptions;
  readonly #sessionLog: string;
  #proxy: ModelProxy | null = null;
  #tools: ToolServer | null = null;
  #connection: Connection | null = null;
  #watch: TurnWatch | null = null;
  #process: Running | null = null;
  /** The session has yet to put a prompt before the model. */
  #isNew = true;
  readonly #guides: PendingGuides;

  constructor(options: AcpOptions) {
    this.#options = options;
    this.#guides = new PendingGuides(options);
    this.#sessionLog = join(options.sessionDir, "agent.jsonl");
  }

  async runTurn(turn: Turn): Promise<TurnEnd> {
    const end = await this.#promptOnce(turn);
    const hasFinished = turn.mode === "work" && (end.kind === "claimed" || end.kind === "replied");
    if (!hasFinished || !(await this.#guides.areOverdue())) return end;
    return this.#promptOnce({ ...turn, prompt: overdueGuides });
  }

  async #promptOnce(turn: Turn): Promise<TurnEnd> {
    const { agent, onDenied } = this.#options;
    const refusal = agent.wire ? null : spentBudget(turn.account.headroom());
    if (refusal) return refusal;
    const watch = new TurnWatch(turn, {
      ...this.#options,
      proxied: agent.wire !== null,
      onCallEnded: (call) => {
        this.#guides.note(call);
        onDenied?.(hostsBehindFailure(call, this.#process?.deniedHosts?.() ?? []));
      },
    });
    try {
      const end = await this.#converse(turn, watch);
      if (end.kind === "aborted") await this.close();
      return end;
    } catch (error) {
      await this.close();
      if (turn.signal.aborted) return { kind: "aborted" };
      // Thrown, the prompt goes back in the queue. Returned, the turn's work is committed.
      if (watch.requests === 0 || !(error instanceof AssayError)) throw error;
      return { kind: "broke", reason: { code: error.code, ...worded(errorWords(error)) } };
    }
  }

  async close(): Promise<void> {
    const [connection, tools, proxy] = [this.#connection, this.#tools, this.#proxy];
    this.#connection = this.#tools = this.#proxy = null;
    await connection?.close();
    tools?.close();
    await proxy?.close();
  }

  async #converse(turn: Turn, watch: TurnWatch): Promise<TurnEnd> {
    const { agent } = this.#options;
    if (!this.#connection?.isOpen) await this.close();
    if (agent.wire) this.#proxy ??= await this.#options.openProxy();
    const proxy = this.#proxy;
    const connection = this.#connection ?? (await this.#launch(turn, proxy));
    const isNew = this.#isNew;

    connection.listener = this.#watch = watch;
    const prompt = await this.#promptFor(turn, isNew);
    const fault = proxy
      ? await this.#promptMetered(connection, prompt, watch, turn, proxy)
      : await this.#promptUnmetered(connection, prompt, watch, turn);
    connection.listener = this.#watch = null;
    if (isNew && watch.requests > 0) {
      this.#keepSession(connection.sessionId);
      this.#isNew = false;
    }
    // An agent that was given up on must not write while its work is being committed.
    if (!connection.isOpen) await this.close();

    const end = await watch.settle();
    if (turn.signal.aborted) return { kind: "aborted" };
    const hasHistory = !isNew || (turn.mode === "work" && watch.requests > 1);
    if (hasHistory && outgrewModel(end, turn)) return this.#startAfresh(turn);
    if (end) return end;
    if (fault) throw fault;
    if (watch.requests > 0) return { kind: "replied", text: watch.reply };
    throw new AssayError(
      "agent_unmetered",
      `${agent.name} ended its turn without asking the model through Assay's proxy.`,
      installAdvice(agent),
    );
  }

  /** Returns what went wrong, if anything. */
  async #promptMetered(
    connection: Connection,
    prompt: string,
    watch: TurnWatch,
    turn: Turn,
    proxy: ModelProxy,
  ) {
    proxy.open({
      account: watch.account,
      refusalStatus: this.#options.agent.refusalStatus,
      toolsBlocked: turn.mode === "answer",
      onStop(stop) {
        watch.stop = stop;
      },
    });
    const { fault } = await supervise(connection, prompt, watch, turn.signal);
    await proxy.shut();
    return fault;
  }

  async #promptUnmetered(connection: Connection, prompt: string, watch: TurnWatch, turn: Turn) {
    const startedAt = performance.now();
    const { usage, fault } = await supervise(connection, prompt, watch, turn.signal);
    if (!fault) watch.noteWork();
    if (watch.requests > 0) {
      const durationMs = Math.round(performance.now() - startedAt);
      turn.account.charge(
        await turnAsCall(this.#options.agent.name, { usage, prompt, reply: watch.reply, durationMs }),
      );
    }
    return fault;
  }

  async #launch({ signal }: Turn, proxy: ModelProxy | null): Promise<Connection> {
    const { agent, shell, worktree, home, approvals } = this.#options;
    const { args, env } = agent.launch(proxy && agent.wire && { ...proxy, wire: agent.wire });
    const scratch = join(home, "tmp");
    await mkdir(scratch, { recursive: true, mode: 0o700 });
    this.#tools = await serveTools((name, input) => this.#callTool(name, input));
    const login = proxy ? { files: [], env: {} } : await lendLogin(agent, home);
    this.#process = await shell.start({
      file: agent.file,
      args,
      cwd: worktree,
      env: { ...this.#options.env, ...homeEnvironment(home), TMPDIR: scratch, ...login.env, ...env },
      writable: [worktree, home, ...login.files, ...subjectsOf(approvals, "write")],
      readable: subjectsOf(approvals, "read"),
      reach: [...(proxy ? [new URL(proxy.origin).host] : agent.login.hosts), this.#tools.address],
    });
    const connection = new Connection(agent, this.#process);
    this.#connection = connection;
    const giveUp = () => connection.giveUp();
    signal.throwIfAborted();
    signal.addEventListener("abort", giveUp);
    const loaded = await connection
      .openSession(worktree, this.#tools.offer, this.#keptSessionId())
      .finally(() => signal.removeEventListener("abort", giveUp));
    this.#isNew = !loaded;
    if (!loaded) this.#guides.startAfresh();
    return connection;
  }

  async #callTool(name: string, input: unknown): Promise<ToolResult<unknown>> {
    const watch = this.#watch;
    if (!watch) return failed("Not run: the turn has ended.");
    const result = await watch.callTool(name, input);
    // Once the turn has ended, the model would not read them.
    const guides = watch.end ? {} : await this.#guides.take();
    if (Object.keys(guides).length === 0) return result;
    return { ...result, text: `${result.text}\n\n${contextText(guides)}` };
  }

  async #promptFor(turn: Turn, isNew: boolean): Promise<string> {
    const { instructions, map } = this.#options;
    const rules = isNew ? [standingInstructions(setting, instructions, map)] : [];
    const context = { ...turn.context(), ...(turn.mode === "work" && (await this.#guides.take())) };
    return [...rules, turn.prompt ?? "Work on the objective.", contextText(context)].join("\n\n");
  }

  /** The objective, Todos and lessons are all in the context, so they survive a conversation that is full. */
  async #startAfresh(turn: Turn): Promise<TurnEnd> {
    this.#keepSession(null);
    await this.close();
    turn.show({ kind: "step", text: "The conversation outgrew the model's context. Starting a new one." });
    return turn.mode === "answer" ? this.runTurn(turn) : { kind: "exhausted" };
  }

  #keptSessionId(): string | null {
    const [last] = linesFromEnd(this.#sessionLog);
    const kept = keptSessionSchema.safeParse(last?.value).data;
    return kept?.home === this.#options.home ? kept.id : null;
  }

  #keepSession(id: string | null): void {
    appendLine(this.#sessionLog, { version: 1, home: this.#options.home, id });
  }
}

/** Under a ceiling the work was cut too large, which a new conversation would hide. */
function outgrewModel(end: TurnEnd | null, { account }: Turn): boolean {
  return (
    end?.kind === "failure" && end.code === "context_overflow" && account.headroom().contextCeiling === null
  );
}

export interface ToolServer {
  /** `host:port`, for the sandbox to allow. */
  address: string;
  /** What the agent is told, so that it can connect. */
  offer: McpServer;
  close(): void;
}

type CallTool = (name: string, input: unknown) => Promise<ToolResult<unknown>>;

/** Offers the objective and Todo tools over MCP, on loopback, to whoever holds this launch's token. */
async function serveTools(callTool: CallTool): Promise<ToolServer> {
  const authorization = `Bearer ${randomUUID()}`;
  const http = createServer((request, response) => {
    // Digests are compared, so that timing says nothing of the token.
    if (digest(request.headers.authorization ?? "") !== digest(authorization)) response.writeHead(401).end();
    else if (request.method !== "POST") response.writeHead(405).end();
    else answer(request, response, callTool).catch(() => response.destroy());
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${(http.address() as AddressInfo).port}`;
  const headers = [{ name: "Authorization", value: authorization }];
  return {
    address,
    offer: { type: "http", name: "assay", url: `http://${address}/mcp`, headers },
    close() {
      http.close();
      http.closeAllConnections();
    },
  };
}

/** The tools keep no state of their own, so each request gets a server of its own. */
async function answer(request: IncomingMessage, response: ServerResponse, callTool: CallTool): Promise<void> {
  const server = new Server({ name: "assay", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: objectiveTools.map(({ name, description, inputSchema }) => ({
      name,
      description,
      inputSchema: { ...inputSchema, type: "object" },
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const { ok, text } = await callTool(params.name, params.arguments);
    return { content: [{ type: "text", text }], isError: !ok };
  });
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
  response.once("close", () => server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
}
