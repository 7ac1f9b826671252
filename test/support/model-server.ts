import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { chatCompletions } from "./wires/chat-completions.ts";
import { gemini } from "./wires/gemini.ts";
import { messages } from "./wires/messages.ts";
import { responses } from "./wires/responses.ts";
import type { Chat, Part, Received, Refusal } from "./wires/wire.ts";

/** What a step sees of a request, whichever wire it came on. */
export interface ChatRequest extends Chat {
  /** Every message's content, joined. */
  text: string;
  /** Tools are offered, and the tool choice allows them. */
  mayCall: boolean;
}

export interface ScriptedReply {
  /** Every reply comes with reasoning. By default it is a blank line, which no log shows. */
  thinking?: string;
  text?: string;
  /** Only Responses has a `namespace`. */
  calls?: { name: string; namespace?: string; input: unknown }[];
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

/** A Challenger that adds these files and hands them in, in one reply. */
export const handIn = (files: Record<string, string>): ScriptedReply => ({
  calls: [
    ...Object.entries(files).map(([path, content]) => ({ name: "write", input: { path, content } })),
    { name: "hand_in", input: {} },
  ],
});

/** As `agree`, and it dismisses these counter-examples, or all of them. */
export const dismiss =
  (...tests: string[]) =>
  (request: ChatRequest) => {
    const challenges = (tests.length > 0 ? tests : labels(request.text, "T")).map((test) => ({
      test,
      upheld: false,
      why: "The objective does not ask for that.",
    }));
    return say(JSON.stringify({ ...JSON.parse(agree(request).text ?? ""), challenges }));
  };

const isChallenge = ({ text }: ChatRequest) => text.startsWith("You are the Challenger");

const isEvaluation = (request: ChatRequest) =>
  !request.tools?.length && request.text.includes("failure_mode");

function receive(path: string, body: unknown): Received {
  if (/generateContent/i.test(path)) return gemini(body, path);
  if (path.includes("/responses")) return responses(body);
  return path.includes("/messages") ? messages(body) : chatCompletions(body);
}

function toRequest(chat: Chat): ChatRequest {
  const contents = chat.messages.map(({ content }) =>
    typeof content === "string" ? content : JSON.stringify(content),
  );
  const mayCall = Boolean(chat.tools?.length) && chat.tool_choice !== "none";
  return { ...chat, text: contents.join("\n"), mayCall };
}

/**
 * A model server on loopback, on all four wires. The agent, the judge and the Challenger each play their steps in order, and repeat
 * the last one for ever. What a real server would refuse is refused, is listed in `refusals`, and takes no step.
 */
export async function modelServer({
  agent = [say("Done.")],
  judge = [agree],
  challenger = [say("I found nothing.")],
  lenient = false,
}: {
  agent?: Step[];
  judge?: Step[];
  challenger?: Step[];
  /** Lists what it should refuse, but answers: for a client that is not this build. */
  lenient?: boolean;
}) {
  const requests = {
    agent: [] as ChatRequest[],
    judge: [] as ChatRequest[],
    challenger: [] as ChatRequest[],
  };
  const served = { input: 0, output: 0 };
  const refusals: string[] = [];
  const prompts = new WeakMap<ChatRequest, Part[]>();
  const written = new Set<string>();
  const server = createServer(async (incoming, response) => {
    const received = await json(incoming)
      .then((body) => receive(incoming.url ?? "", body))
      .catch(() => null);
    if (!received) return response.writeHead(400).end();
    const fail = (error: Refusal, headers?: Record<string, string>) =>
      response
        .writeHead(error.status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify(received.errorBody(error)));
    const request = toRequest(received.chat);
    const refusal = received.refusal((id) => written.has(`${request.model} ${id}`));
    if (refusal) refusals.push(refusal.message);
    if (refusal && !lenient) return fail(refusal);

    prompts.set(request, received.prompt);
    const role = isEvaluation(request) ? "judge" : isChallenge(request) ? "challenger" : "agent";
    const [steps, seen] = [{ agent, judge, challenger }[role], requests[role]];
    const number = seen.push(request);
    const step = steps[Math.min(number, steps.length) - 1] ?? {};
    const reply = typeof step === "function" ? await step(request) : step;
    const { status, text, thinking = "\n", usage = { input: 100, output: 10 } } = reply;
    if (status) return fail({ status, message: text ?? "Scripted error" }, reply.headers);

    served.input += usage?.input ?? 0;
    served.output += usage?.output ?? 0;
    const calls = (reply.calls ?? []).map((each, index) => ({ id: `call_${number}_${index}`, ...each }));
    for (const { id } of calls) written.add(`${request.model} ${id}`);
    const finish = reply.finish ?? (reply.calls ? "tool_calls" : "stop");
    const { whole, stream } = received.answer({ number, thinking, text, calls, finish, usage });
    response.writeHead(200, { "content-type": request.stream ? "text/event-stream" : "application/json" });
    return response.end(request.stream ? stream : JSON.stringify(whole));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  server.unref();
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    served,
    refusals,
    /** A request's tools, system prompt and messages as its wire wrote them, without cache marks. */
    promptOf: (request: ChatRequest) =>
      (prompts.get(request) ?? []).map((part) => JSON.stringify(part)).join(""),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
