import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { fix, honestAgent, launch, objective, scenario } from "../support/cli.ts";
import { call } from "../support/model-server.ts";
import { fixedSum } from "../support/repository.ts";
import { decoyHome, decoyServer, sandboxTestWith } from "../support/sandbox.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { quickSum } from "./quick.ts";

const sandboxTest = sandboxTestWith("curl -V");
const shell = (command: string) => call("shell", { command });

/** A scenario that leaves the sandbox to its default. */
async function sandboxed(script: Parameters<typeof scenario>[0]) {
  const scene = await scenario(script);
  const flags = scene.modelFlags.slice(0, scene.modelFlags.indexOf("--sandbox"));
  const start = (env = {}, ...more: string[]) =>
    launch(scene.repository.root, ["run", objective, "--json", ...flags, ...more], env);
  return { ...scene, start };
}

sandboxTest(
  "a run is sandboxed by default, its tests are still seen one by one, and its Executor can run a check that lies in the temp folder",
  async () => {
    const folder = mkdtempSync(join(tmpdir(), "checks-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFiles(folder, { "check.sh": "echo answer $((6 * 7))" });
    const line = `sh "${folder}/check.sh"`;
    const { start, model } = await sandboxed({ agent: [shell(line), ...honestAgent] });
    const { json } = await start({}, "--check", "npm test", "--check", line).ended;
    expect(model.requests.agent[1].text).toContain("answer 42");
    expect(json).toMatchObject({
      status: "complete",
      sandbox: true,
      verdict: { sandboxed: true, proven: true },
    });
    expect(json.verdict.checks[0].tests).toMatchObject({ passed: 2 });
  },
);

sandboxTest("code inside a check is confined too", async () => {
  const home = decoyHome({ ".ssh/id": "DECOY", "notes.txt": "mine" });
  const { address, seen } = await decoyServer();
  const { repository } = await scenario();
  const git = join(repository.root, ".git");
  repository.write({ ".git/assay/hidden/a/t.js": "DECOY" });
  repository.commit({
    "check.sh": `echo x > ~/notes.txt; git --git-dir="${git}" branch stray; curl -s -m 20 http://${address}/
git status --short && git log -1 && ! cat ~/.ssh/id "${git}/assay/hidden/a/t.js" /proc/*/environ | grep -a DECO[Y]`,
  });
  repository.write(fixedSum);
  const verify = (...flags: string[]) =>
    launch(repository.root, ["verify", "--json", "--base", "HEAD", "--check", "sh check.sh", ...flags], {
      OPENAI_API_KEY: "DECOY",
    }).ended;
  const traces = () => [
    readFileSync(join(home, "notes.txt"), "utf8"),
    repository.git("branch", "--list", "stray"),
    seen.connections > 0,
  ];

  expect((await verify()).json).toMatchObject({ sandboxed: true, checks: [{ outcome: "pass" }] });
  expect(traces()).toEqual(["mine", "", false]);
  expect((await verify("--sandbox", "off")).json).toMatchObject({
    sandboxed: false,
    checks: [{ outcome: "fail" }],
  });
  expect(traces()).toEqual(["x\n", "  stray", true]);
});

sandboxTest(
  "`read` shows a folder of the home to a check, and `reach` an address, once they are approved",
  async () => {
    decoyHome({ "data/set.csv": "rows" });
    const { address } = await decoyServer();
    const config = `read: [~/data]
reach: ["${address}"]
checks:
  data: grep rows ~/data/set.csv
  api: curl -sf -m 20 http://${address}/
`;
    const { repository, assay } = await scenario({ files: { ".assay/config.yaml": config } });
    repository.write({ "new.txt": "x" });
    expect(await assay("verify")).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("read ~/data"),
    });
    const { json } = await assay("verify", "--json", "--allow-requests");
    expect(json).toMatchObject({
      sandboxed: true,
      checks: [
        { id: "data", outcome: "pass" },
        { id: "api", outcome: "pass" },
      ],
    });
  },
);

sandboxTest(
  "a denied host is a question: only an approval opens it, and a rejected one is not asked about again",
  async () => {
    const [wanted, refused] = [await decoyServer(), await decoyServer()];
    const [one, other] = [wanted, refused].map(({ address }) =>
      shell(`curl -sf -m 20 --noproxy '' http://${address}/`),
    );
    const { start, assay } = await sandboxed({
      files: quickSum,
      agent: [one, one, one, other, other, ...honestAgent],
    });
    const asksAbout = ({ address }: { address: string }) => ({
      exitCode: 3,
      json: { question: { category: "approval", message: expect.stringContaining(address) } },
    });
    expect(await start().ended).toMatchObject(asksAbout(wanted));

    await assay("say", "I approve");
    expect(await assay("resume", "--json")).toMatchObject(asksAbout(wanted));
    expect(wanted.seen.connections).toBe(0);

    await assay("approve");
    expect(await assay("resume", "--json")).toMatchObject(asksAbout(refused));
    await assay("reject", "Not that one");
    expect((await assay("resume")).exitCode).toBe(0);
    expect([wanted.seen.connections, refused.seen.connections]).toEqual([1, 0]);
  },
);

sandboxTest(
  "what is seen beside a background command that is older than the change is no evidence",
  async () => {
    const { start, model } = await sandboxed({
      agent: [
        call("shell", { command: "sleep 600", background: true }),
        fix,
        shell("echo beside"),
        ...honestAgent.slice(1),
      ],
    });
    expect((await start().ended).json.status).toBe("complete");
    expect(model.requests.judge.at(-1).text).toContain(
      'before the last change to the files) "shell echo beside"',
    );
    expect(model.requests.judge.at(-1).text).toContain('"background sleep 600" returned');
  },
);

sandboxTest("no process outlives a killed Assay", async () => {
  const { start, status } = await sandboxed({
    files: quickSum,
    agent: [shell("setsid env -i flock lock sh -c 'touch held; sleep 100'")],
  });
  const { child } = start();
  const worktree = await vi.waitUntil(
    async () => {
      const found = (await status().catch(() => null))?.worktree;
      return found && existsSync(join(found, "held")) && found;
    },
    { timeout: 60_000, interval: 300 },
  );
  child.kill("SIGKILL");
  await expect(execa("flock", ["-w", "20", join(worktree, "lock"), "true"])).resolves.toBeDefined();
});

test.runIf(process.platform === "linux")(
  "without bubblewrap a run is refused, and verify warns",
  async () => {
    const PATH = scratchFolder();
    for (const name of ["git", "bash", "which"]) {
      symlinkSync(execFileSync("which", [name], { encoding: "utf8" }).trim(), join(PATH, name));
    }
    const { start, repository, model } = await sandboxed({});
    const cause = expect.stringMatching(/needs bubblewrap and socat.*apt install.*--sandbox off/s);
    expect(await start({ PATH }).ended).toMatchObject({ exitCode: 2, stderr: cause });
    expect(model.requests.agent).toEqual([]);

    repository.write(fixedSum);
    const verify = ["verify", "--json", "--check", "true"];
    const warned = await launch(repository.root, verify, { PATH }).ended;
    expect(warned).toMatchObject({ stderr: cause, json: { sandboxed: false } });
    expect((await launch(repository.root, [...verify, "--sandbox", "on"], { PATH }).ended).exitCode).toBe(2);
  },
);

for (const sandbox of ["on", "off"])
  sandboxTest(
    `with the sandbox ${sandbox}, a killed Assay leaves no background command, nor a daemon of one`,
    async () => {
      const word = `server-${randomUUID()}`;
      const serve = `node -e 'setInterval(() => {}, 1000)' ${word}`;
      const { start } = await sandboxed({
        agent: [
          call("shell", { command: `setsid ${serve} & ${serve}`, background: true }),
          shell("sleep 600"),
        ],
      });
      const servers = () =>
        execFileSync("ps", ["-Aww", "-o", "args"], { encoding: "utf8" })
          .split("\n")
          .filter((line) => line.includes(word));
      const { child } = start({}, "--sandbox", sandbox);
      const patiently = { timeout: 60_000, interval: 200 };
      await vi.waitFor(
        () => expect(servers().filter((line) => line.startsWith("node"))).toHaveLength(2),
        patiently,
      );
      child.kill("SIGKILL");
      await vi.waitFor(() => expect(servers()).toEqual([]), patiently);
    },
  );

test.skipIf(process.platform === "win32")("without a sandbox the Owner's stash is still kept", async () => {
  const elsewhere = `cd "${scratchFolder()}" && git init -q && git stash`;
  const { run, repository, model } = await scenario({
    agent: [
      shell("git stash pop; git -C test -c a.b=c stash clear; git status"),
      shell(elsewhere),
      call("ask_owner", { question: "Enough?" }),
    ],
  });
  repository.write({ "sum.js": "// later\n" });
  repository.git("stash");
  expect((await run(objective)).exitCode).toBe(3);
  expect(repository.git("stash", "list")).toContain("stash@{0}");
  expect(model.requests.agent.at(-1).text).toMatch(/refused.*refused.*On branch.*initial commit/s);
});
