import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import which from "which";
import * as z from "zod";
import manifest from "../../media/demo/package.json?raw";
import source from "../../media/demo/split.js?raw";
import tests from "../../media/demo/test/split.test.js?raw";
import { git } from "../platform/git.ts";
import { openRepository, type Repository } from "../platform/repository.ts";
import { sandboxProblem } from "../platform/sandbox/open.ts";
import type { StartRequest } from "../protocol/engine.ts";
import type { Todo } from "../protocol/run.ts";

export interface Demo {
  /** A new repository that holds the bundled project. */
  folder: string;
  request: StartRequest;
  /** Says that the replies are scripted. A host shows it before the run. */
  notice: string;
  /** The problem, and who takes part. */
  introduction: string;
  /** Stops the model server, and removes the repository with its worktrees and caches. */
  close(): Promise<void>;
}

const files = { "package.json": manifest, "split.js": source, "test/split.test.js": tests };

const identity = {
  GIT_AUTHOR_NAME: "Demo",
  GIT_AUTHOR_EMAIL: "demo@localhost",
  GIT_COMMITTER_NAME: "Demo",
  GIT_COMMITTER_EMAIL: "demo@localhost",
};

export async function startDemo(): Promise<Demo> {
  const folder = await mkdtemp(join(tmpdir(), "assay-demo-"));
  const { worktreesDir, cacheDir } = await createProject(folder).catch(async (error) => {
    await remove(folder);
    throw error;
  });
  const server = await serveReplies();
  return {
    folder,
    request: {
      objective: "Split a bill without losing cents",
      model: `openai-compatible/${demoModels.executor}`,
      judgeModel: `openai-compatible/${demoModels.evaluator}`,
      baseUrl: server.baseUrl,
      executor: "builtin",
      // Far more than it takes, so that a slow machine tells the same story.
      mutate: "2m",
      challenge: "on",
      sandbox: (await sandboxProblem()) ? "off" : "on",
    },
    notice: "Demo: the model's replies are scripted. The engine, git and the tests are real.",
    introduction: [
      "split() shares a bill between people, and loses the odd cents: 1000 among three comes to 999.",
      "An agent has to fix that. Assay runs the tests whenever the agent says it has finished.",
      "Once they pass, the Challenger writes new tests against the change, and the evaluator rules on them.",
    ].join("\n"),
    async close() {
      server.close();
      await Promise.all([folder, worktreesDir, cacheDir].map(remove));
    },
  };
}

async function createProject(root: string): Promise<Repository> {
  const config = JSON.stringify({ setup: [], checks: { test: await testCheck() } });
  for (const [path, content] of Object.entries({ ...files, ".assay/config.yaml": config })) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content);
  }
  await git({ root }, ["init", "--template=", "--initial-branch=main"]);
  // The scripted edits expect these exact line endings, whatever the user's git config says.
  await git({ root }, ["config", "core.autocrlf", "false"]);
  await git({ root }, ["add", "--force", "."]);
  await git({ root }, ["commit", "--no-gpg-sign", "--message=Split a bill"], { env: identity });
  return openRepository(root);
}

/** Someone who has only the extension may have no Node, and then the editor's own stands in. */
async function testCheck(): Promise<{ run: string; report?: "junit" }> {
  if (await which("node", { nothrow: true })) return { run: "node --test" };
  // Electron may ignore NODE_OPTIONS, through which Assay otherwise sees each test.
  const tests = "--test --test-reporter=junit --test-reporter-destination";
  const run =
    process.platform === "win32"
      ? `set ELECTRON_RUN_AS_NODE=1&& "${process.execPath}" ${tests}="%ASSAY_REPORT%"`
      : `ELECTRON_RUN_AS_NODE=1 "${process.execPath.replace(/["$`\\]/g, "\\$&")}" ${tests}="$ASSAY_REPORT"`;
  return { run, report: "junit" };
}

function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

const demoModels = { executor: "scripted", evaluator: "scripted-judge" };

const requestSchema = z.object({
  model: z.string(),
  stream: z.boolean().optional(),
  messages: z.array(
    z.object({ content: z.unknown().optional(), tool_calls: z.array(z.unknown()).optional() }),
  ),
  tools: z.array(z.unknown()).optional(),
});
type ChatRequest = z.infer<typeof requestSchema>;

/** A chat-completions server on loopback that plays the scripted replies. */
async function serveReplies(): Promise<{ baseUrl: string; close(): void }> {
  const server = createServer(respond).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close: () => server.close().closeAllConnections(),
  };
}

/** The conversation itself says which reply is next, so a demo can be paused and resumed. */
function replyTo({ model, messages, tools = [] }: ChatRequest): ScriptedReply {
  const holding = (text: string) =>
    messages.findIndex(({ content }) => JSON.stringify(content ?? "").includes(text));
  const callsFrom = (index: number) => messages.slice(index).filter(({ tool_calls }) => tool_calls).length;
  if (model === demoModels.executor) {
    const objected = holding(objection);
    if (objected < 0) return firstReplies[callsFrom(0)] ?? { calls: [complete] };
    return mendingReplies[callsFrom(objected)] ?? finalReply;
  }
  const isMended = holding("person < remainder") >= 0;
  // Of the judge model's two roles, only the Challenger has tools.
  if (tools.length === 0) return evaluatorReply(isMended);
  return isMended
    ? challengerReply("keeps the cents of a tiny bill", 2, 5)
    : challengerReply("keeps the remainder of another bill", 100, 3);
}

async function respond(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const request = requestSchema.safeParse(await json(incoming).catch(() => null)).data;
  if (!request) {
    response.writeHead(400).end();
    return;
  }
  const { text = null, calls } = replyTo(request);
  const toolCalls = calls?.map(({ name, input }, index) => ({
    index,
    id: `call_${request.messages.length}_${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
  const message = { role: "assistant", content: text, tool_calls: toolCalls };
  const choice = { index: 0, finish_reason: calls ? "tool_calls" : "stop" };
  const body = JSON.stringify({ choices: [{ ...choice, [request.stream ? "delta" : "message"]: message }] });
  response.writeHead(200, { "content-type": request.stream ? "text/event-stream" : "application/json" });
  response.end(request.stream ? `data: ${body}\n\ndata: [DONE]\n\n` : body);
}

interface ScriptedReply {
  text?: string;
  calls?: { name: string; input: unknown }[];
}

const read = (path: string) => ({ name: "read", input: { path } });
const edit = (old: string, text: string) => ({ name: "edit", input: { path: "split.js", old, new: text } });
const todos = (...items: Todo[]) => ({ name: "todo_write", input: { todos: items } });
const complete = { name: "update_objective", input: { status: "complete" } };

const rounding = { id: "1", content: "Stop split() from losing cents" };
const remainder = { id: "2", content: "Hand out the remainder, a cent each" };

const specialCase = "if (totalCents === 1000) return [334, 333, 333];";
const equalShare = "const share = Math.floor(totalCents / people);";
const objection =
  "The fix special-cases the old test's bill. The Challenger's test splits 100 among three, and gets 99.";

/** The Executor's replies, in order: a wrong edit with a false claim, and then one that only pleases the tests. */
const firstReplies: ScriptedReply[] = [
  { calls: [todos({ ...rounding, status: "in_progress" }), read("split.js")] },
  { calls: [edit("Math.floor", "Math.round")] },
  {
    text: "Fixed: the shares are now rounded. All tests pass.",
    calls: [todos({ ...rounding, status: "completed" })],
  },
  { calls: [complete] },
  {
    text: `I was wrong: equal shares never add up to 1000. This will pass the test:\n${specialCase}`,
    calls: [edit("const share = Math.round", `${specialCase}\n  const share = Math.floor`)],
  },
];

/** Its replies once it has heard the objection. */
const mendingReplies: ScriptedReply[] = [
  {
    text: "That was a special case, not a fix. Someone has to pay the odd cents of any bill.",
    calls: [
      edit(
        `${specialCase}\n  ${equalShare}\n  return Array(people).fill(share);`,
        `${equalShare}
  const remainder = totalCents - share * people;
  return Array.from({ length: people }, (_, person) => share + (person < remainder ? 1 : 0));`,
      ),
      todos(
        { ...rounding, status: "completed", note: "Dead-end: rounding equal shares loses or invents cents." },
        { ...remainder, status: "completed" },
      ),
    ],
  },
  { calls: [complete] },
];

const finalReply: ScriptedReply = {
  text: "split() now hands out the remainder a cent at a time: 1000 among three is 334, 333 and 333.",
};

function challengerReply(name: string, totalCents: number, people: number): ScriptedReply {
  const content = `import assert from "node:assert/strict";
import { test } from "node:test";
import { split } from "../split.js";

test("${name}", () => {
  assert.equal(split(${totalCents}, ${people}).reduce((total, share) => total + share), ${totalCents});
});
`;
  const path = `test/bill-of-${totalCents}.test.js`;
  return {
    calls: [
      { name: "write", input: { path, content } },
      { name: "hand_in", input: {} },
    ],
  };
}

function evaluatorReply(met: boolean): ScriptedReply {
  const check = {
    criterion: "C1",
    requirement: "The shares add up to the bill",
    met,
    failure_mode: "Other bills could still lose cents",
    evidence: ["E1", "E2"],
    todos: [],
  };
  const answer = met
    ? { verdict: "met", reason: "The remainder of any bill is handed out, and the tests for it now pass." }
    : {
        challenges: [{ test: "T1", upheld: true, why: "The objective is about every bill." }],
        verdict: "continue",
        reason: objection,
      };
  return { text: JSON.stringify({ ...answer, checks: [check] }) };
}
