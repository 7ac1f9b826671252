import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import {
  agree,
  type ChatRequest,
  call,
  modelServer,
  type ScriptedReply,
  say,
} from "../../test/support/model-server.ts";
import { contradiction, mended, type Task, tasks } from "./app.ts";
import { planner } from "./planner.ts";

/** One request, as the server saw it. */
export interface Exchange {
  /** Null for the Planner and the evaluator. */
  task: string | null;
  opensSession: boolean;
  text: string;
  usage: { input: number; output: number };
  /** Assay was killed while it waited for this reply. */
  lost: boolean;
}

const isRetry = ({ text }: ChatRequest) => text.includes("second and last attempt");
const callsSoFar = ({ messages }: ChatRequest): string[] =>
  messages.flatMap(({ tool_calls = [] }) => tool_calls.map((each) => each.function.arguments));

/** The same acts in the tools that the request offers: OpenCode's, or the built-in Executor's. */
function toolsOf({ tools = [] }: ChatRequest) {
  const isOpenCode = tools.some((tool) => tool.function.name === "bash");
  const at = (path: string) => (isOpenCode ? { filePath: path } : { path });
  return {
    read: (path: string) => call("read", at(path)),
    write: ([path, content]: [string, string]) => call("write", { ...at(path), content }),
    run: (command: string) =>
      isOpenCode ? call("bash", { command, description: "Run the test" }) : call("shell", { command }),
    report: (input: object) => call(isOpenCode ? "assay_update_objective" : "update_objective", input),
  };
}

function stepsFor(task: Task, request: ChatRequest): ScriptedReply[] {
  const { read, write, run, report } = toolsOf(request);
  const reading = ["package.json", ...task.needs.filter((path) => !path.includes("*"))].map(read);
  if (task.objective.includes(contradiction) && !request.text.includes(mended)) {
    const reason = "100 cents cannot be three equal whole shares that add up to 100.";
    return [...reading, report({ status: "blocked", category: "contradiction", reason })];
  }
  const slips = Object.entries(task.slip ?? {}).map(([path, { wrong, right }]) => [
    path,
    isRetry(request) ? right : wrong,
  ]);
  return [
    ...reading,
    ...Object.entries<string>({ ...task.files, ...Object.fromEntries(slips) }).map(write),
    run(`node --test test/${task.id}.test.js`),
  ];
}

/** The first step that the conversation does not show yet. It claims success whatever its test said. */
function executor(task: Task, request: ChatRequest): ScriptedReply {
  const made = callsSoFar(request);
  const next = stepsFor(task, request).find(({ calls }) => !made.includes(JSON.stringify(calls?.[0]?.input)));
  return next ?? say("Finished.");
}

/** Every reply follows from its request alone. `kill` is called half way through the first attempt at `expenses`. */
export async function scriptedModel(kill: () => Promise<unknown>) {
  const exchanges: Exchange[] = [];

  function metered(request: ChatRequest, reply: ScriptedReply, task: string | null = null, lost = false) {
    const { messages, tools = [], text } = request;
    const usage = {
      input: countTokens([text, ...callsSoFar(request), JSON.stringify(tools)].join("\n")),
      output: countTokens(reply.text ?? JSON.stringify(reply.calls)),
    };
    const opensSession = messages.every(({ role }) => role !== "assistant");
    exchanges.push({ task, opensSession, text, usage, lost });
    return { ...reply, usage };
  }

  async function agent(request: ChatRequest): Promise<ScriptedReply> {
    if (request.text.includes("You are the Planner")) return metered(request, planner(request));
    const task = tasks.find(({ objective }) => request.text.includes(objective.split(". ")[0]));
    if (!task) return { status: 400, text: "The request names no task." };
    const hasWritten = callsSoFar(request).some((input) => input.includes("parseExpenses"));
    const lost = task.id === "expenses" && !isRetry(request) && hasWritten;
    if (lost) await kill();
    return metered(request, executor(task, request), task.id, lost);
  }

  const server = await modelServer({
    agent: [agent],
    judge: [(request) => metered(request, agree(request))],
  });
  return { baseUrl: server.baseUrl, close: server.close, exchanges };
}
