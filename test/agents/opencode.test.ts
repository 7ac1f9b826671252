import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/cl100k_base";
import { expect, test, vi } from "vitest";
import { held } from "../support/cli.ts";
import { type ChatRequest, call, say } from "../support/model-server.ts";
import { scratchFolder } from "../support/scratch.ts";
import { answer, bash, claim, fix, fixed, opencode, processesIn } from "./scenario.ts";

const todo = (status: string) =>
  call("todowrite", { todos: [{ content: "Fix sum", status, priority: "high" }] });
/** The prompt's size, as a server with a real tokenizer would report it. */
const sizeOf = ({ text, tools }: ChatRequest) => countTokens(text + JSON.stringify(tools ?? []));

test("a false claim is sent back, the work completes, and every token is counted", async () => {
  const { run, assay, model, repository, home } = await opencode(
    [
      { ...claim("FALSE-CLAIM"), text: "CLOSING-WORDS" },
      todo("in_progress"),
      { ...bash("npm test"), text: "Let me see it fail." },
      fix,
      say("Half way."),
      todo("completed"),
      say("CLOSING-WORDS"),
      answer,
    ],
    { files: { "AGENTS.md": "Indent with tabs.", "opencode.json": "{}" } },
  );
  const { exitCode, json, stderr } = await run();

  expect(exitCode, stderr).toBe(0);
  expect(json).toMatchObject({ answer: "sum now adds.", verdict: { outcome: "pass", proven: true } });
  expect(json.todos).toMatchObject([{ content: "Fix sum", status: "completed" }]);
  expect(json.usage).toMatchObject({ tokens: model.served.input + model.served.output, requests: 9 });
  expect(repository.git("diff", "--name-only", "main", json.branch)).toBe("sum.js");
  expect(repository.git("show", `${json.branch}:sum.js`)).toBe(fixed);

  const [first, sentBack, , , , gated, , last] = model.requests.agent;
  expect(first?.text).toMatch(/Your word is not evidence.*Indent with tabs.*## Criteria/s);
  expect(sentBack?.text).toContain("The work is not done");
  expect(gated?.text).toContain("These Todos are still open");
  expect(last?.mayCall).toBe(false);
  expect(model.refusals).toEqual([]);

  const log = (await assay("log")).stdout;
  expect(log).toContain("Let me see it fail.");
  expect(log).toMatch(/shell npm test.*Exit code 1/s);
  expect(log + stderr).not.toMatch(/FALSE-CLAIM|CLOSING-WORDS/);
  expect(processesIn(home)).toEqual([]);
});

test("it stops at the budget with no request over it, and goes on in the same conversation", async () => {
  const paid = (reply: object) => (request: ChatRequest) => ({
    ...reply,
    usage: { input: sizeOf(request), output: 10 },
  });
  const { run, assay, model } = await opencode([paid(bash("echo FIRST")), paid(fix), paid(claim()), answer]);
  const { exitCode, json } = await run("--tokens", "14k");

  expect({ exitCode, code: json.reason?.code }).toEqual({ exitCode: 5, code: "tokens" });
  expect(json.usage.tokens).toBe(model.served.input + model.served.output);
  expect(model.requests.agent).toHaveLength(2);
  let spent = 0;
  for (const request of model.requests.agent) {
    expect(spent + sizeOf(request) + (request.max_tokens ?? Number.NaN)).toBeLessThanOrEqual(14_000);
    spent += sizeOf(request) + 10;
  }

  expect((await assay("resume", "--tokens", "100k")).exitCode).toBe(0);
  expect(model.requests.agent[2]?.text).toContain("FIRST");
});

test("it stops at a context ceiling of 64K with no request over it", async () => {
  const grow = (request: ChatRequest) => ({
    ...bash(`for n in $(seq 900); do echo "the quick brown fox jumps over ${request.messages.length}"; done`),
    usage: { input: sizeOf(request), output: 10 },
  });
  const { run, model } = await opencode([grow], { config: { settings: { contextCeiling: 64_000 } } });
  const { exitCode, json } = await run();

  expect({ exitCode, code: json.reason?.code }).toEqual({ exitCode: 5, code: "context_ceiling" });
  const contexts = model.requests.agent.map(
    (request) => sizeOf(request) + (request.max_tokens ?? Number.NaN),
  );
  expect(Math.max(...contexts)).toBeGreaterThan(55_000);
  expect(Math.max(...contexts)).toBeLessThanOrEqual(64_000);
  expect(json.usage.requests).toBe(contexts.length);
  expect(contexts.length).toBeLessThan(12);
});

test("a pause lets the reply in flight finish, and no request follows it", async () => {
  const reply = held(fix);
  const { run, assay, model, repository, home } = await opencode([reply.step, claim(), answer]);
  const running = run();
  await reply.reached();
  await assay("pause");
  reply.release();
  const { exitCode, json } = await running;

  expect({ exitCode, code: json.reason?.code }).toEqual({ exitCode: 4, code: "paused" });
  expect(model.requests.agent).toHaveLength(1);
  expect(repository.git("show", `${json.branch}:sum.js`)).toBe(fixed);
  expect(processesIn(home)).toEqual([]);
});

test.each([
  ["a stop", "stopped"],
  ["a killed agent", "agent_crashed"],
])("%s ends in a named state, with the work kept and no process left", async (_, code) => {
  const { run, assay, repository, home } = await opencode([
    fix,
    bash("sleep 600 & sleep 601"),
    claim(),
    answer,
  ]);
  const running = run();
  await vi.waitUntil(() => processesIn(home).some(({ words }) => words[1] === "601"), { timeout: 120_000 });
  if (code === "stopped") await assay("stop");
  for (const { pid, words } of code === "stopped" ? [] : processesIn(home)) {
    if (words[1] === "acp") process.kill(pid, "SIGKILL");
  }
  const { exitCode, json } = await running;

  expect({ exitCode, code: json.reason?.code }).toEqual({ exitCode: 4, code });
  expect(repository.git("show", `${json.branch}:sum.js`)).toBe(fixed);
  expect(processesIn(home)).toEqual([]);
  expect((await assay("resume")).exitCode).toBe(0);
});

test("a write beyond the worktree waits for the Owner's approval", async () => {
  const file = join(scratchFolder("outside"), "note.txt");
  const write = call("write", { filePath: file, content: "Hello" });
  const { run, assay } = await opencode([write, write, fix, claim(), answer]);
  const { exitCode, json } = await run();

  expect({ exitCode, category: json.question?.category }).toEqual({ exitCode: 3, category: "approval" });
  expect(json.question.message).toContain("outside");
  expect(existsSync(file)).toBe(false);

  await assay("approve");
  expect((await assay("resume")).exitCode).toBe(0);
  expect(readFileSync(file, "utf8")).toBe("Hello");
});

test("it gets CLAUDE.md and a folder's own file, and can run the checks", async () => {
  const check = call("assay_run_checks", {});
  const note = call("write", { filePath: "notes/a.txt", content: "Adds" });
  const { run, model } = await opencode([note, check, fix, check, claim(), answer], {
    files: { "CLAUDE.md": "Indent with tabs.", "notes/CLAUDE.md": "Date each note." },
  });
  const { exitCode, stderr } = await run();

  expect(exitCode, stderr).toBe(0);
  const [first, , failing, , passing] = model.requests.agent;
  expect(first?.text).toMatch(/Indent with tabs.*The latest commits/s);
  expect(failing?.messages.at(-1)?.content).toMatch(/adds two numbers.*Date each note/s);
  expect(passing?.messages.at(-1)?.content).toContain("failed before and passes now");
});
