import { execa } from "execa";
import { call, modelServer, type ScriptedReply, say, todos, write } from "./model-server.ts";
import { brokenSum, fixedSum, testRepository } from "./repository.ts";

/** A model for each wire. The SDKs choose how to replay reasoning by its name. */
export const wireModels = {
  "chat completions": "openai-compatible/scripted",
  Responses: "openai/gpt-5",
  Messages: "anthropic/claude-sonnet-5-5",
  Gemini: "google/gemini-3-pro-preview",
};

const keys = { OPENAI_API_KEY: "made-up", ANTHROPIC_API_KEY: "made-up", GEMINI_API_KEY: "made-up" };
const notes = Array.from({ length: 600 }, (_, line) => `Note ${line}: sums of ${line} and ${line * 7}.`);
const read = (offset: number) => ({ name: "read", input: { path: "notes.txt", offset, limit: 150 } });

/** Why a request cannot begin with the one before it. */
type Break = "restart" | "compaction";

const script: (ScriptedReply & { follows?: Break })[] = [
  todos("in_progress"),
  { text: "I will read the notes.", calls: [read(1), read(151)] },
  call("ask_owner", { question: "Should sum round?" }),
  { calls: [read(301)] },
  { calls: [read(451)] },
  todos("completed"),
  call("update_objective", { status: "complete", reason: "Nothing needs to change." }),
  call("read", { path: "sum.js" }),
  call("ask_owner", { question: "May I edit sum.js?" }),
  // The words of the false claim were never stored, so a new process cannot send them again.
  { ...call("read", { path: "package.json" }), follows: "restart" },
  { status: 400, text: "This model's maximum context length is 12000 tokens." },
  { ...write("sum.js", fixedSum["sum.js"]), follows: "compaction" },
  say("Finished."),
  say("sum now adds."),
];

/**
 * Takes the CLI at `cli` through a question, a resume, a failed check, a second question and resume, a compaction
 * and a final answer. Every command is a process of its own.
 */
export async function eventfulRun(cli: string, model: string, lenient = false) {
  const { root } = testRepository({
    ...brokenSum,
    ".assay/config.yaml": "checks: { test: grep -F + sum.js }\n",
    "notes.txt": notes.join("\n"),
  });
  const agent = script.map((reply, index) => ({ ...reply, thinking: `Thought ${index}.` }));
  const server = await modelServer({ agent, lenient });
  const assay = (...words: string[]) =>
    execa(process.execPath, [cli, ...words], { cwd: root, env: keys, stdin: "ignore", reject: false });
  try {
    const flags = ["--model", model, "--base-url", server.baseUrl, "--sandbox", "off"];
    const ends = [await assay("run", "Make sum add", ...flags, "--json")];
    for (const answer of ["Do not round.", "You may."]) {
      await assay("say", answer);
      ends.push(await assay("resume", "--json"));
    }
    const prompts = server.requests.agent.map(server.promptOf);
    return {
      ends: ends.map(({ stdout }) => JSON.parse(stdout)),
      log: (await assay("log")).stdout,
      refusals: server.refusals,
      requests: server.requests.agent,
      prompts,
      /** For each request but the first: the bytes of the one before, and how many of them it begins with. */
      repeats: prompts.slice(1).map((prompt, index) => ({
        follows: script[index + 1]?.follows,
        ...repeated(Buffer.from(prompts[index] ?? ""), Buffer.from(prompt)),
      })),
    };
  } finally {
    server.close();
  }
}

function repeated(before: Buffer, next: Buffer) {
  const difference = before.findIndex((byte, index) => byte !== next[index]);
  return { bytes: before.length, repeatedBytes: difference < 0 ? before.length : difference };
}
