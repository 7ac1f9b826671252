import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface ChatRequest {
  model: string;
  stream?: boolean;
  max_tokens?: number;
  tools?: { function: { name: string } }[];
  messages: { role: string; content: unknown; tool_calls?: { function: { arguments: string } }[] }[];
  /** Every message's content, joined. */
  text: string;
}

export interface ScriptedReply {
  text?: string;
  calls?: { name: string; input: unknown }[];
  finish?: string;
  /** An HTTP error in place of a reply; `text` is its message. */
  status?: number;
  headers?: Record<string, string>;
  usage?: { input: number; output: number } | null;
}

export type Step = ScriptedReply | ((request: ChatRequest) => ScriptedReply | Promise<ScriptedReply>);

export const say = (text: string): ScriptedReply => ({ text });
export const call = (name: string, input: unknown): ScriptedReply => ({ calls: [{ name, input }] });
export const write = (path: string, content: string) => call("write", { path, content });
export const todos = (status: string, content = "Do the work") =>
  call("todo_write", { todos: [{ id: "1", content, status }] });

const labels = (text: string, letter: string) => [
  ...new Set([...text.matchAll(new RegExp(`\\[(${letter}\\d+)\\]`, "g"))].map((match) => match[1])),
];

/** A judge that finds every criterion met, and cites everything. */
export const agree = ({ text }: ChatRequest) =>
  say(
    JSON.stringify({
      verdict: "met",
      reason: "It all looks right.",
      checks: labels(text, "C").map((criterion) => ({
        criterion,
        requirement: "The objective is met",
        met: true,
        failure_mode: "The result could be wrong for other inputs",
        evidence: labels(text, "E"),
        todos: [],
      })),
    }),
  );

const isEvaluation = (request: ChatRequest) =>
  !request.tools?.length && request.text.includes("failure_mode");

/**
 * A chat-completions server on loopback. The agent and the judge each play their steps in order,
 * and repeat the last one for ever.
 */
export async function modelServer({
  agent = [say("Done.")],
  judge = [agree],
}: {
  agent?: Step[];
  judge?: Step[];
}) {
  const requests = { agent: [] as ChatRequest[], judge: [] as ChatRequest[] };
  const served = { input: 0, output: 0 };
  const server = createServer(async (incoming, response) => {
    const body = (await json(incoming).catch(() => null)) as ChatRequest | null;
    if (!body) return response.writeHead(400).end();
    const contents = body.messages.map(({ content }) =>
      typeof content === "string" ? content : JSON.stringify(content),
    );
    const request = { ...body, text: contents.join("\n") };
    const [steps, seen] = isEvaluation(request) ? [judge, requests.judge] : [agent, requests.agent];
    const number = seen.push(request);
    const step = steps[Math.min(number, steps.length) - 1] ?? {};
    const reply = typeof step === "function" ? await step(request) : step;
    if (reply.status) {
      response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
      return response.end(JSON.stringify({ error: { message: reply.text ?? "Scripted error" } }));
    }
    const usage = reply.usage === undefined ? { input: 100, output: 10 } : reply.usage;
    served.input += usage?.input ?? 0;
    served.output += usage?.output ?? 0;
    const toolCalls = reply.calls?.map(({ name, input }, index) => ({
      index,
      id: `call_${number}_${index}`,
      type: "function",
      function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
    }));
    const message = { role: "assistant", content: reply.text ?? null, tool_calls: toolCalls };
    const choice = { index: 0, finish_reason: reply.finish ?? (toolCalls ? "tool_calls" : "stop") };
    const envelope = {
      id: `reply_${number}`,
      model: request.model,
      usage: usage ? { prompt_tokens: usage.input, completion_tokens: usage.output } : undefined,
    };
    response.writeHead(200, { "content-type": request.stream ? "text/event-stream" : "application/json" });
    return response.end(
      request.stream
        ? `data: ${JSON.stringify({ ...envelope, choices: [{ ...choice, delta: message }] })}\n\ndata: [DONE]\n\n`
        : JSON.stringify({ ...envelope, choices: [{ ...choice, message }] }),
    );
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  server.unref();
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    served,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
