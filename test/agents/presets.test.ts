import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { type ChatCompletionRequest, LLMock } from "@copilotkit/aimock";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { agree, type ChatRequest } from "../support/model-server.ts";
import { fixed, processesIn, project } from "./scenario.ts";

const keys = { OPENAI_API_KEY: "made-up", ANTHROPIC_API_KEY: "made-up", GEMINI_API_KEY: "made-up" };
const repair = `node -e "require('fs').writeFileSync('sum.js', '${fixed}\\n')"`;
const usage = {
  ...{ input_tokens: 100, output_tokens: 10 },
  ...{ promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 },
};

/** Each agent's names for its shell tool, for that tool's command, and for Assay's tool that ends a turn. */
const dialects = {
  opencode: { program: "opencode", shell: "bash", field: "command", claim: "assay_update_objective" },
  claude: {
    program: "claude-agent-acp",
    shell: "Bash",
    field: "command",
    claim: "mcp__assay__update_objective",
  },
  codex: { program: "codex-acp", shell: "exec_command", field: "cmd", claim: "update_objective" },
  gemini: {
    program: "gemini",
    shell: "run_shell_command",
    field: "command",
    claim: "mcp_assay_update_objective",
  },
};

async function scriptedProvider(calls: [string, object][]) {
  const mock = new LLMock({ port: 0, host: "127.0.0.1" });
  const requests: ChatCompletionRequest[] = [];
  mock.on({}, (request) => {
    requests.push(request);
    const prompt = JSON.stringify(request.messages);
    if (prompt.includes("failure_mode"))
      return { content: agree({ text: prompt } as ChatRequest).text ?? "", usage };
    const next = request.tools?.length ? calls.shift() : undefined;
    if (!next) return { content: "sum now adds.", usage };
    return { toolCalls: [{ name: next[0], arguments: JSON.stringify(next[1]) }], usage };
  });
  await mock.start();
  onTestFinished(() => mock.stop());
  return { url: await withNamespaces(mock.url), requests };
}

/** Codex wants the call of an MCP tool to name its namespace, which aimock cannot write. */
async function withNamespaces(url: string) {
  const relay = createServer(async (incoming, response) => {
    const sent = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: await text(incoming),
    };
    const reply = await fetch(`${url}${incoming.url}`, sent);
    response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") ?? "" });
    response.end((await reply.text()).replaceAll('"name":"update_objective"', '"namespace":"mcp__assay",$&'));
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void relay.close());
  return `http://127.0.0.1:${(relay.address() as AddressInfo).port}`;
}

test.for([
  ["opencode", "openai/gpt-5"],
  ["opencode", "anthropic/claude-sonnet-4-5"],
  ["opencode", "google/gemini-2.5-pro"],
  ["claude", "anthropic/claude-sonnet-4-5"],
  ["codex", "openai/gpt-5"],
  ["gemini", "google/gemini-2.5-pro"],
] as const)("%s with %s is sent back once, and completes", async ([executor, model], { skip }) => {
  const { program, shell, field, claim } = dialects[executor];
  skip(!which.sync(program, { nothrow: true }), `${program} is not on PATH`);
  const complete: [string, object] = [claim, { status: "complete", reason: "CLOSING-WORDS" }];
  const run = (command: string): [string, object] => [shell, { [field]: command }];
  const { url, requests } = await scriptedProvider([complete, run("npm test"), run(repair), complete]);
  const { assay, repository, home } = project({ env: keys, files: { "AGENTS.md": "Indent with tabs." } });

  const flags = ["--executor", executor, "--model", model, "--base-url", url];
  const { exitCode, json, stderr } = await assay("run", "Make sum add", ...flags);
  expect(exitCode, stderr).toBe(0);
  expect(json).toMatchObject({ answer: "sum now adds.", usage: { tokens: requests.length * 110 } });
  expect(requests.filter(({ tools }) => tools?.length)).toHaveLength(4);
  expect(JSON.stringify(requests.find(({ tools }) => tools?.length))).toContain("Indent with tabs.");
  expect(repository.git("diff", "--name-only", "main", json.branch)).toBe("sum.js");
  const log = (await assay("log")).stdout;
  expect(log).toMatch(/Checks: fail.*shell npm test.*adds two numbers.*shell node/s);
  expect(log).not.toMatch(/CLOSING-WORDS|update_objective/);
  expect(processesIn(home)).toEqual([]);
});
