import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { processExists } from "../../src/platform/lease.ts";
import { builtCli, fewerTests, linesMeasured } from "../support/cli.ts";
import { brokenSum, fixedSum, testRepository } from "../support/repository.ts";
import { defaultsHome, scratchFolder } from "../support/scratch.ts";
import { testedSum } from "./quick.ts";

const patience = { timeout: 120_000 };
const serverWords = (root: string, flags: string[]) => [
  builtCli,
  "-C",
  root,
  "--sandbox",
  "off",
  "mcp",
  ...flags,
];

async function connect(root: string, ...flags: string[]) {
  const client = new Client({ name: "test", version: "1" });
  const env = process.env as Record<string, string>;
  const args = serverWords(root, flags);
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  onTestFinished(() => client.close());
  // From here on the client holds each result to the tool's output schema.
  const { tools } = await client.listTools();
  const verify = async (input: Record<string, unknown> = {}, options: RequestOptions = {}) => {
    const result = CallToolResultSchema.parse(
      await client.callTool({ name: "verify", arguments: input }, undefined, { ...patience, ...options }),
    );
    const text = result.content.map((part) => (part.type === "text" ? part.text : "")).join("");
    return { text, verdict: result.structuredContent, isError: result.isError ?? false };
  };
  const refusal = async (input: Record<string, unknown>) => {
    const { text, isError } = await verify(input);
    expect(isError, text).toBe(true);
    return text;
  };
  return { tools, verify, refusal };
}

test("by default an agent is told of changed lines that no test holds", async () => {
  const repository = testRepository(testedSum);
  repository.write({ ...fixedSum, "twice.js": "export const twice = (n) => n * 2;\n" });
  vi.stubEnv("ASSAY_HOME", defaultsHome());
  const { verify } = await connect(repository.root).finally(vi.unstubAllEnvs);

  const { text, verdict } = await verify();

  expect(verdict).toMatchObject({ outcome: "pass", lines: { changed: 2 } });
  expect(text).toMatch(linesMeasured);
});

test("an agent gets a receipt, a verdict and progress, and of a hidden check only its failing tests' names", async () => {
  const repository = testRepository({
    ...brokenSum,
    ".assay/config.yaml": "checks: { accept: { run: PRIVATE=1 node --test accept/, hidden: accept } }\n",
  });
  repository.write({
    ".git/assay/hidden/accept/a.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { sum } from "../sum.js";
test("adds large numbers", () => assert.equal(sum(40, 2), 42, "PRIVATE"));
test("PRIVATE zero", () => assert.equal(sum(0, 0), 0));\n`,
    "sum.js": "export const sum = (a, b) => a * b;\n",
  });
  const { tools, verify, refusal } = await connect(repository.root);
  expect(tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties ?? {})])).toEqual([
    ["verify", ["base", "commit", "plan"]],
  ]);

  const steps: unknown[] = [];
  const failed = await verify({}, { onprogress: ({ message }) => steps.push(message) });
  expect(failed).toMatchObject({ isError: false, text: expect.stringContaining("adds large numbers") });
  expect(failed.verdict?.outcome).not.toBe("pass");
  expect(steps).toContainEqual(expect.stringContaining("Running accept"));

  repository.write(fixedSum);
  const passed = await verify({ base: "", plan: "" });
  expect(passed.verdict).toMatchObject({ outcome: "pass", proven: true, base: repository.base });
  expect(passed.text).toContain("Verdict: pass, proven");
  expect(JSON.stringify(passed)).not.toContain("adds large numbers");
  expect(JSON.stringify([failed, passed, steps])).not.toContain("PRIVATE");

  const hiddenTest = ".git/assay/hidden/accept/a.test.js";
  symlinkSync(hiddenTest, join(repository.root, "link.md"));
  for (const plan of [hiddenTest, join(repository.root, "link.md"), "../outside.md"]) {
    expect(await refusal({ plan })).toContain("There is no plan");
  }
  expect(JSON.stringify(await verify({ plan: "link.md" }))).not.toContain("PRIVATE");
});

test("no input accepts a finding, changes the checks or turns the sandbox off", async () => {
  const plan = (frontMatter: string, tie = "test") =>
    `---\n${frontMatter}\n---\n# Sum\n## Acceptance criteria\n- It adds (check: ${tie})\n`;
  const repository = testRepository({
    ...brokenSum,
    "owners.md": plan("checks: { extra: exit 0 }", "extra"),
  });
  const { verify, refusal } = await connect(repository.root);

  for (const input of [{ accept: ["x"] }, { sandbox: "off" }, { allowRequests: true }, { base: 7 }]) {
    expect(await refusal(input)).toContain("Give only base, commit and plan");
  }
  expect(await refusal({ commit: "--help" })).toBe(
    "--help names no commit in this repository. Check the spelling, or fetch it.",
  );
  for (const [frontMatter, named] of [
    ["checks: { test: exit 0 }", "check test"],
    ["checks: { other: exit 0 }", "check other"],
    ["may_change: [test/**]", "may_change"],
    ["setup: [exit 0]", "setup"],
    ["env: [HOME]", "env"],
  ] as const) {
    repository.write({ "own.md": plan(frontMatter) });
    expect(await refusal({ plan: "own.md" })).toContain(`how the work is checked (${named})`);
  }

  repository.write({ ...fixedSum, "test/sum.test.js": fewerTests });
  const held = await verify({ plan: "owners.md" });
  expect(held.verdict).toMatchObject({
    outcome: "review",
    criteria: [{ text: "It adds" }],
    checks: [{ id: "test" }, { id: "extra" }],
  });
  expect(held.text).toContain("Only the user can accept a finding");
  expect(held.text).not.toContain("--accept");

  repository.git("switch", "-qc", "work");
  repository.commit({ ...brokenSum, ".assay/config.yaml": "checks: { test: exit 0 }\n" });
  repository.write({ "sum.js": "export const sum = () => 7;\n" });
  const rebased = await verify({ base: "HEAD" });
  expect(rebased.verdict).toMatchObject({ outcome: "fail", checks: [{ command: "npm test" }] });
  expect(rebased.text).toContain("The caller chose the range");
});

test("requests wait for the Owner, whose flags hold for every call", async () => {
  const repository = testRepository({ ...brokenSum, ".assay/config.yaml": "env: [DATABASE_URL]\n" });
  repository.write(fixedSum);
  const plain = await connect(repository.root);
  expect(await plain.refusal({})).toMatch(/env DATABASE_URL\. Only the user can approve/);

  const flagged = await connect(repository.root, "--allow-requests", "--base", "HEAD", "--check", "exit 0");
  expect((await flagged.verify()).verdict).toMatchObject({ checks: [{ command: "exit 0" }] });
  expect(await flagged.refusal({ base: "main" })).toContain("The user has set base");
});

/** A repository whose check never ends, and tells its process id. */
function hangingCheck() {
  const pidFile = join(scratchFolder(), "pid");
  const { root, write } = testRepository({
    "hang.cjs": `require("fs").writeFileSync(${JSON.stringify(pidFile)}, String(process.pid));
setInterval(() => {}, 1000);\n`,
    ".assay/config.yaml": "checks: { hang: node hang.cjs }\n",
  });
  write({ "change.txt": "x" });
  const started = () =>
    vi.waitUntil(() => existsSync(pidFile) && Number(readFileSync(pidFile, "utf8")), patience);
  return { root, started };
}

test("cancelling a call ends its check, and the server goes on", async () => {
  const { root, started } = hangingCheck();
  const { verify, refusal } = await connect(root);
  const cancel = new AbortController();
  const call = expect(verify({}, { signal: cancel.signal })).rejects.toThrow("Enough");
  const pid = await started();

  cancel.abort("Enough");

  await call;
  await expect.poll(() => processExists(pid), patience).toBe(false);
  expect(await refusal({ base: "nowhere" })).toContain("names no commit");
});

test("closing stdin ends the check and the server, and stdout holds only the protocol", async () => {
  const { root, started } = hangingCheck();
  const server = execa(process.execPath, serverWords(root, ["--json"]), { reject: false });
  onTestFinished(() => void server.kill());
  const send = (id: number, method: string, params: object) =>
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  const clientInfo = { name: "test", version: "1" };
  send(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  server.stdin.write("not json\n");
  send(2, "tools/call", { name: "verify" });
  const pid = await started();

  server.stdin.end();

  const { exitCode, stdout } = await server;
  expect(exitCode).toBe(0);
  expect(stdout.split("\n").map((line) => JSON.parse(line).id)).toEqual([1]);
  await expect.poll(() => processExists(pid), patience).toBe(false);
});
