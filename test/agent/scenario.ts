import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { ReadGuides } from "../../src/agent/guides.ts";
import { builtinExecutor } from "../../src/executor/builtin.ts";
import type { ToolRecord, Turn } from "../../src/executor/executor.ts";
import { unlimitedAccount } from "../../src/model/account.ts";
import { openModel } from "../../src/model/open.ts";
import { commandEnvironment } from "../../src/platform/environment.ts";
import { hostShell } from "../../src/platform/shell.ts";
import type { ActivityNote } from "../../src/protocol/events.ts";
import type { Todo } from "../../src/protocol/run.ts";
import { modelServer, type Step, say } from "../support/model-server.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

type Files = Parameters<typeof writeFiles>[1];

/** The built-in Executor in a real folder, with a model that plays `steps`. */
export async function agentPlaying(
  steps: Step[],
  files: Files = {},
  contextWindow?: number,
  readGuides?: ReadGuides,
) {
  const server = await modelServer({ agent: steps });
  onTestFinished(server.close);
  const model = await openModel(
    { id: "openai-compatible/m", baseUrl: server.baseUrl, contextWindow },
    { key: async () => undefined },
  );
  const worktree = scratchFolder();
  const sessionDir = join(scratchFolder(), "session");
  writeFiles(worktree, files);
  const start = () =>
    builtinExecutor({
      model,
      worktree,
      shell: hostShell,
      env: commandEnvironment(),
      sessionDir,
      instructions: "Use tabs.",
      readGuides,
    });
  let executor = start();
  const seen = { shown: [] as ActivityNote[], tools: [] as ToolRecord[], todos: [] as Todo[] };
  const requests = server.requests.agent;
  return {
    ...seen,
    worktree,
    sessionDir,
    requests,
    restart() {
      executor = start();
    },
    close: () => executor.close(),
    turn: (fields: Partial<Turn> = {}) =>
      executor.runTurn({
        prompt: "Fix it.",
        mode: "work",
        signal: new AbortController().signal,
        account: unlimitedAccount(),
        context: () => ({}),
        writeTodos(todos) {
          seen.todos.push(...todos);
          return { ok: true, text: "Saved." };
        },
        objectionToCompletion: () => null,
        recordTool: async (record) => void seen.tools.push(record),
        show: (note) => seen.shown.push(note),
        ...fields,
      }),
    /** The tool results that the model saw in its latest request. */
    results: () =>
      requests
        .at(-1)
        ?.messages.filter(({ role }) => role === "tool")
        .map(({ content }) => content) ?? [],
    stored: () => readFileSync(join(sessionDir, "transcript.jsonl"), "utf8"),
    file: (path: string) => readFileSync(join(worktree, path), "utf8"),
  };
}

/** Lets a test call one tool at a time, through the model and the whole loop. */
export async function toolsIn(files: Files = {}) {
  const pending: { name: string; input: unknown }[] = [];
  const agent = await agentPlaying(
    [() => (pending.length > 0 ? { calls: pending.splice(0) } : say("Done."))],
    files,
  );
  return {
    ...agent,
    async use(name: string, input: unknown) {
      pending.push({ name, input });
      await agent.turn();
      return String(agent.results().at(-1));
    },
  };
}
