import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { version } from "../../package.json";
import { describeError } from "../protocol/errors.ts";
import {
  parseToolInput,
  type ToolAnswer,
  type ToolInput,
  toolDescription,
  toolInputSchema,
  toolVerdictSchema,
} from "../protocol/verify-tool.ts";
import { remark } from "./terminal.ts";

interface Call {
  signal: AbortSignal;
  onProgress(text: string): void;
}
type Verify = (input: ToolInput, call: Call) => Promise<ToolAnswer>;

/** Some clients give up on a call that stays silent, and one check can take minutes. */
const heartbeatMs = 10_000;

const jsonSchema = (schema: z.ZodObject) =>
  z.toJSONSchema(schema, { target: "draft-7", io: "input" }) as Tool["inputSchema"];

const tool: Tool = {
  name: "verify",
  title: "Verify with Assay",
  description: toolDescription,
  inputSchema: jsonSchema(toolInputSchema),
  outputSchema: jsonSchema(toolVerdictSchema),
};

/** Serves until stdin ends or `signal` aborts, and resolves once every call's processes have ended. */
export async function serveMcp(verify: Verify, signal: AbortSignal): Promise<void> {
  const server = new Server({ name: "assay", version }, { capabilities: { tools: {} } });
  const inFlight = new Set<Promise<unknown>>();
  server.onerror = (error) => remark([{ text: `Warning: ${describeError(error)}`, tone: "attention" }]);
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [tool] }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal, sendNotification }) => {
    if (params.name !== tool.name) {
      throw new McpError(ErrorCode.InvalidParams, `Assay has only the tool ${tool.name}.`);
    }
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const onProgress = (message: string) => {
      if (progressToken === undefined) return;
      const notice = { progressToken, progress: ++progress, message };
      sendNotification({ method: "notifications/progress", params: notice }).catch(server.onerror);
    };
    const result = answer(verify, params.arguments, { signal, onProgress });
    inFlight.add(result);
    return result.finally(() => inFlight.delete(result));
  });

  // Closing the server aborts its calls. The transport does not do that when its input ends.
  const closed = new Promise<void>((resolve) => (server.onclose = resolve));
  await server.connect(new StdioServerTransport());
  const close = () => void server.close();
  process.stdin.once("end", close).once("close", close);
  signal.addEventListener("abort", close);
  if (signal.aborted) close();
  await closed;
  await Promise.all(inFlight);
}

/** A failing verdict is an answer. Only a call that gave no verdict is an error. */
async function answer(verify: Verify, input: unknown, { signal, onProgress }: Call): Promise<CallToolResult> {
  let doing = "Verifying";
  const heartbeat = setInterval(() => onProgress(doing), heartbeatMs);
  try {
    const { text, verdict } = await verify(parseToolInput(input), {
      signal,
      onProgress(step) {
        doing = step;
        onProgress(step);
      },
    });
    return { content: [{ type: "text", text }], structuredContent: verdict };
  } catch (error) {
    return { content: [{ type: "text", text: describeError(error) }], isError: true };
  } finally {
    clearInterval(heartbeat);
  }
}
