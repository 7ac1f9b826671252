import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { assayIn, fewerTests, linesMeasured } from "../support/cli.ts";
import { brokenSum, fixedSum, testRepository } from "../support/repository.ts";
import { defaultsHome, scratchFolder } from "../support/scratch.ts";
import { testedSum } from "./quick.ts";

const claude = { id: "claude", file: ".claude/settings.local.json", event: "Stop", decision: "block" };
const codex = { id: "codex", file: ".codex/hooks.json", event: "Stop", decision: "block" };
const gemini = { id: "gemini", file: ".gemini/settings.json", event: "AfterAgent", decision: "deny" };
const copilot = { id: "copilot", file: ".github/hooks/assay.json", event: "Stop", decision: "block" };
const cursor = { id: "cursor", file: ".cursor/hooks.json", event: "stop", decision: "" };
const regression = { "sum.js": brokenSum["sum.js"] };

/** A green project with the hook installed. */
function hooked(agent = claude, files: Record<string, string> = {}) {
  const project = { ...testedSum, ...fixedSum, ...files };
  return install(testRepository(project, scratchFolder("Jo's $café")), agent);
}

/** `stop` calls the hook as the agent would: through a shell, with JSON. */
async function install(repository: ReturnType<typeof testRepository>, agent: typeof claude) {
  const installation = await assayIn(repository.root, "hook", "install", agent.id, "--sandbox", "off");
  const [entry] = JSON.parse(repository.read(agent.file)).hooks[agent.event];
  const { command } = entry.hooks?.[0] ?? entry;
  const stop = async ({ session = "one", env = {}, input = "" } = {}) => {
    const event = JSON.stringify({ session_id: session, cwd: repository.root });
    return JSON.parse((await execa(command, { shell: true, env, input: input || event })).stdout);
  };
  return { agent, repository, installation, stop };
}

test("each agent is sent back with the failure, three times a session at most, and never inside one of Assay's Executors", async () => {
  const { repository, stop } = await hooked();
  const others = [await install(repository, codex), await install(repository, gemini)];
  repository.write(regression);
  const reason = expect.stringContaining("adds two numbers");

  expect(await stop({ env: { ASSAY_EXECUTOR: "1" } })).toEqual({});
  for (let time = 0; time < 3; time++)
    expect(await stop()).toMatchObject({ decision: claude.decision, reason });
  expect(await stop()).toEqual({ systemMessage: expect.stringMatching(/3 times[\s\S]*Verdict: fail/) });
  expect((await stop({ session: "two" })).decision).toBe("block");
  for (const { agent, stop } of others)
    expect(await stop()).toMatchObject({ decision: agent.decision, reason });
});

test("Copilot and Cursor are sent back in their own form, by Claude's hook until they have their own", async () => {
  const { repository, stop } = await hooked();
  repository.write(regression);
  const reason = expect.stringContaining("adds two numbers");
  const ofCopilot = { timestamp: "2026-01-01T00:00:00Z", hook_event_name: "Stop", sessionId: "one" };
  const ofCursor = { conversation_id: "one", workspace_roots: [repository.root], status: "completed" };
  const blocked = { decision: "block", reason };
  const cases = [
    [copilot, ofCopilot, { ...blocked, hookSpecificOutput: { hookEventName: "Stop", ...blocked } }],
    [cursor, ofCursor, { followup_message: reason }],
  ] as const;

  expect(await stop({ input: JSON.stringify({ ...ofCursor, status: "aborted" }) })).toEqual({});
  for (const [agent, event, reply] of cases) {
    const input = JSON.stringify(event);
    expect(await stop({ input })).toEqual({ ...reply, systemMessage: expect.stringContaining("1 of 3") });
    const own = await install(repository, agent);
    expect(await stop({ input })).toEqual({});
    expect(await own.stop({ input })).toEqual({ ...reply, systemMessage: expect.stringContaining("2 of 3") });
    await assayIn(repository.root, "hook", "remove", agent.id);
    expect(existsSync(join(repository.root, agent.file))).toBe(false);
  }
  const later = JSON.stringify({ ...ofCopilot, sessionId: "two" });
  expect((await stop({ input: later })).systemMessage).toContain("1 of 3");
});

test("a pass, a finding and an error let the agent stop, and tell the person", async () => {
  const { repository, stop } = await hooked();

  repository.write({ "README.md": "Sums" });
  expect(await stop()).toEqual({ systemMessage: expect.stringContaining("Verdict: pass") });
  repository.write({ "test/sum.test.js": fewerTests });
  expect(await stop()).toEqual({ systemMessage: expect.stringContaining("--accept") });
  expect(await stop({ input: "{" })).toEqual({ systemMessage: expect.stringContaining("could not verify") });
});

test("a settings file that git tracks gets a warning, and is no work to verify", async () => {
  const { installation, stop } = await hooked(gemini, { [gemini.file]: "{}\n" });

  expect(installation.stderr).toContain("Do not commit it");
  expect(await stop()).toEqual({});
});

test("a new settings file stays out of git, and removal leaves nothing behind", async () => {
  const { repository } = await hooked(codex);
  expect(repository.git("status", "--porcelain")).toBe("");

  expect(
    (await assayIn(repository.root, "hook", "install", "codex", "--sandbox", "off", "--json")).json.changed,
  ).toBe(false);
  await assayIn(repository.root, "hook", "remove", "codex");

  expect(existsSync(join(repository.root, codex.file))).toBe(false);
  expect(repository.read(".git/info/exclude")).not.toContain("codex");
});

test("an unreadable file and an unknown agent are refused, and nothing changes", async () => {
  const repository = testRepository({ [claude.file]: "{ oops" });

  expect(await assayIn(repository.root, "hook", "install", "claude")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("line 1 is not valid JSON"),
  });
  expect(await assayIn(repository.root, "hook", "install", "eliza")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("claude, codex, gemini"),
  });
  expect(repository.git("status", "--porcelain", "--ignored")).toBe("");
});

test("by default the person is told of changed lines that no test holds, and the agent may stop", async () => {
  const { repository, stop } = await hooked();
  repository.write({ "twice.js": "export const twice = (n) => n * 2;\n" });

  expect(await stop({ env: { ASSAY_HOME: defaultsHome() } })).toEqual({
    systemMessage: expect.stringMatching(linesMeasured),
  });
});
