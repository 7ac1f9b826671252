import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Background } from "../../src/agent/background.ts";
import type { ToolRecord } from "../../src/agent/tool.ts";
import { read } from "../../src/agent/tools/files.ts";
import { shell } from "../../src/agent/tools/shell.ts";
import { commandEnvironment } from "../../src/platform/environment.ts";
import { hostShell } from "../../src/platform/shell.ts";
import { call, say } from "../support/model-server.ts";
import { decoyServer, sandboxScene, sandboxTestWith } from "../support/sandbox.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { agentPlaying } from "./scenario.ts";

const server = `require("http").createServer((request, response) => {
  console.log("asked for", request.url);
  response.end("served");
}).listen(0, "127.0.0.1", function () { require("fs").writeFileSync("port", String(this.address().port)); });`;
const ask = 'until [ -s port ]; do sleep 0.05; done; curl -s "http://127.0.0.1:$(cat port)/page"';
const patiently = { timeout: 30_000 };

const isAlive = (word: string) => execFileSync("ps", ["-Aww", "-o", "args"]).includes(word);

/** The tools within one turn. */
async function turnIn(sandboxed: boolean) {
  const place = sandboxed ? await sandboxScene() : { shell: hostShell, worktree: scratchFolder() };
  writeFiles(place.worktree, { "server.cjs": server });
  const sessionDir = scratchFolder();
  const background = new Background(sessionDir);
  onTestFinished(() => background.end());
  const records: ToolRecord[] = [];
  const workspace = {
    ...place,
    sessionDir,
    background,
    env: commandEnvironment(),
    signal: new AbortController().signal,
    recordTool: async (record: ToolRecord) => void records.push(record),
  };
  const run = async (command: string, fields = {}) =>
    (await shell.run({ command, ...fields }, workspace)).text;
  async function start(command: string, fields = {}) {
    const text = await run(command, { background: true, ...fields });
    const path = /output:\w+/.exec(text)?.[0];
    const output = async () => (await read.run({ path }, workspace)).text;
    return { text, output, kill: /kill \d+/.exec(text)?.[0] ?? "" };
  }
  return { run, start, records, end: () => background.end() };
}

describe.each([
  ["without a sandbox", false, test.skipIf(process.platform === "win32")],
  ["in the sandbox", true, sandboxTestWith("curl -V")],
])("%s", (_, sandboxed, test) => {
  test("a later command reaches a server, reads its output and ends it", async () => {
    const { run, start, records } = await turnIn(sandboxed);
    const { output, kill } = await start("node server.cjs &");
    expect(await run(ask)).toBe("served\n[exit code 0]");
    await vi.waitFor(async () => expect(await output()).toBe("asked for /page\n[still running]"), patiently);
    await run(kill);
    await vi.waitFor(async () => expect(await output()).toContain("[ended by a signal]"), patiently);
    expect(await run(ask)).toMatch(/is over: ended by a signal.*exit code 7/s);

    const [started, asked, logged] = records;
    expect(started).toMatchObject({ name: "background", ok: true });
    expect(asked?.since).toBeCloseTo(logged?.since ?? 0, 0);
    expect(records.at(-1)?.since).toBeUndefined();
  });

  test("a command beside it keeps its deadline and leaves nothing, and the turn's end leaves nothing at all", async () => {
    const { run, start, end } = await turnIn(sandboxed);
    const [lasting, brief] = [randomUUID(), randomUUID()];
    const { output } = await start(`node server.cjs ${lasting}`);
    expect(await run(`node server.cjs ${brief} & sleep 600`, { timeout_s: 0.3 })).toContain("timed out");
    await vi.waitFor(() => expect([isAlive(lasting), isAlive(brief)]).toEqual([true, false]), patiently);
    await end();
    await vi.waitFor(() => expect(isAlive(lasting)).toBe(false), patiently);
    expect(await output()).toBe("[ended with the turn]");
  });

  test("one that floods is ended", async () => {
    const { start } = await turnIn(sandboxed);
    const { text, output } = await start("sleep 1.2; yes 0123456789012345678901234567890123456789");
    expect(text).toContain("still running");
    await vi.waitFor(async () => expect(await output()).toContain("printed over 32 MB"), {
      ...patiently,
      interval: 500,
    });
    expect((await output()).length).toBeLessThan(5000);
  });
});

sandboxTestWith("curl -V")(
  "beside a server, the sandbox is as closed, and git keeps its copy of the index",
  async () => {
    const { run, start } = await turnIn(true);
    const { address, seen } = await decoyServer();
    await start("node server.cjs");
    const denied = `curl -sf --noproxy '' http://${address}/`;
    expect(await run(denied)).toContain(`kept this command from ${address}`);
    expect(await run("false")).toBe("[exit code 1]");
    expect(await run(denied)).toContain(`kept this command from ${address}`);
    expect(seen.connections).toBe(0);
    expect(await run("git rm -q a.txt && git status --short -uno")).toMatch(/^D {2}a.txt/);
    expect(await run("git status --short -uno")).toMatch(/^D {2}a.txt/);
  },
);

test("a turn ends its background commands, and the next can read what they printed", async () => {
  const word = randomUUID();
  const agent = await agentPlaying([
    call("shell", { command: `echo up; sleep 600; echo ${word}`, background: true }),
    say("Done."),
    ({ text }) => call("read", { path: /output:\w+/.exec(text)?.[0] }),
    say("Done."),
  ]);
  await agent.turn();
  expect(isAlive(word)).toBe(false);
  await agent.turn();
  expect(agent.results().at(-1)).toBe("up\n[ended with the turn]");
});
