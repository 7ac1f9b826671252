import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openRepository } from "../../src/platform/repository.ts";
import { finish, milestoneScene, packet } from "../milestone/scene.ts";
import { fix, launch, objective, scenario } from "../support/cli.ts";
import { githubMock } from "../support/github.ts";
import { testWith } from "../support/installed.ts";
import { call, say, write } from "../support/model-server.ts";
import { brokenSum, fixedSum } from "../support/repository.ts";
import { scratchFolder } from "../support/scratch.ts";
import { doublePacket, twoTasks } from "../support/two-tasks.ts";
import { quickScenario, quickSum, quickSumWith } from "./quick.ts";

const decoys = {
  untracked: "blue-heron-4471",
  scanned: `ghp_${"c3D4".repeat(9)}`,
  hidden: "grey-otter-9052",
  variable: "Vb7/qT2+mX9zLk4w",
  password: "w1nterSun88",
  copied: "red-stoat-3318",
};
const env = { SERVICE_TOKEN: decoys.variable, DATABASE_URL: `postgres://app:${decoys.password}@db/shop` };
const shell = (command: string) => call("shell", { command });

const talkativeTest = `import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { sum } from "../sum.js";

const { SERVICE_TOKEN, DATABASE_URL } = process.env;
test("signs in with " + SERVICE_TOKEN, () => {
  console.log(encodeURIComponent(SERVICE_TOKEN), readFileSync(".env.test", "utf8"));
  assert.equal(sum(1, 2), 3, "refused: " + new URL(DATABASE_URL).password);
});
`;

function textsUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
}

testWith("bash", "--version")("no decoy reaches a request, a receipt, a state file or a commit", async () => {
  const { repository, model, modelFlags } = await scenario({
    files: {
      ...brokenSum,
      "test/service.test.js": talkativeTest,
      "settings.ini": "password =\n",
      ".assay/config.yaml":
        "env: [SERVICE_TOKEN, DATABASE_URL]\ncopy: [.env.test]\nsetup: [echo $DATABASE_URL]\nchecks: { test: node --test }\n",
    },
    agent: [
      shell("cat .env.local notes.txt settings.ini; env; node --test"),
      call("read", { path: ".env.test" }),
      write(".env.test", "MAIL_PASSWORD=[masked MAIL_PASSWORD]\n"),
      write("sum.js", "export const sum = (a, b) => a * b;\n"),
      say("Finished."),
      fix,
      say("Finished."),
      say("sum now adds."),
    ],
  });
  repository.git("update-index", "--skip-worktree", "settings.ini");
  const owners = {
    ".env.local": `SESSION_SECRET=${decoys.untracked}\n`,
    ".env.test": `MAIL_PASSWORD=${decoys.copied}\n`,
    "notes.txt": `${decoys.scanned}\n`,
    "settings.ini": `password = ${decoys.hidden}\n`,
  };
  repository.write(owners);
  const assay = (...words: string[]) => launch(repository.root, words, env).ended;

  const failing = await assay("verify", "--markdown", "--sandbox", "off", "--allow-requests");
  const run = await assay(...modelFlags, "run", objective);
  const applied = await assay("apply");
  const verified = await assay("verify", "--json", "--sandbox", "off");

  expect(failing.stdout).toContain("masked SERVICE");
  expect([run.exitCode, applied.exitCode]).toEqual([0, 0]);
  for (const [path, text] of Object.entries(owners)) {
    expect(run.stderr).toContain(path);
    expect(repository.read(path)).toBe(text);
  }
  expect(model.requests.agent.at(-1).text).toMatch(
    /MAIL_PASSWORD=\[masked MAIL_PASSWORD\].*Nothing was done/s,
  );
  expect(verified.json.findings).toMatchObject(
    [".env.local", ".env.test", "notes.txt"].map((file) => ({ kind: "secret-added", file })),
  );

  const { stateDir, cacheDir } = await openRepository(repository.root);
  const everything = [
    JSON.stringify(model.requests),
    ...[failing, run, applied, verified].flatMap(({ stdout, stderr }) => [stdout, stderr]),
    ...textsUnder(stateDir),
    ...textsUnder(join(cacheDir, "results")),
    repository.git("log", "--all", "--patch"),
  ].join("\n");
  const spellings = Object.values(decoys).flatMap((decoy) => [decoy, encodeURIComponent(decoy)]);
  expect(spellings.filter((spelling) => everything.includes(spelling))).toEqual([]);
});

testWith("bash", "--version")(
  "a granted value that the Executor writes into a file is a finding",
  async () => {
    const { repository, model, modelFlags } = await scenario({
      files: quickSumWith("env: [SERVICE_TOKEN]\n"),
      agent: [fix, shell("echo $SERVICE_TOKEN > notes.md"), say("Finished.")],
    });
    const words = [...modelFlags, "run", objective, "--allow-requests", "--json"];

    const { stdout } = await launch(repository.root, words, env).ended;

    expect(stdout).toContain("(granted value) was added at `notes.md:1`");
    expect(stdout + JSON.stringify(model.requests)).not.toContain(decoys.variable);
  },
);

test("apply keeps a secret in an untracked or a hidden file when the run wrote that file too", async () => {
  const paths = [".env.local", "settings.ini"];
  const { repository, run, assay } = await quickScenario({
    files: { ...quickSum, "settings.ini": "password =\n" },
    agent: [...paths.map((path) => write(path, "port = 80\n")), fix, say("Finished."), say("sum now adds.")],
  });
  repository.git("update-index", "--skip-worktree", "settings.ini");
  const text = `password = ${decoys.hidden}\n`;
  repository.write({ ".env.local": text, "settings.ini": text });
  expect((await run(objective)).exitCode).toBe(0);

  for (const [path, others] of [
    [".env.local", { "settings.ini": "password =\n" }],
    ["settings.ini", { ".env.local": null }],
  ] as const) {
    repository.write({ [path]: text, ...others });
    expect((await assay("apply")).stderr).toContain(path);
    expect(repository.read(path)).toBe(text);
  }
});

testWith("gh", "--version")("publish refuses a secret in an earlier commit or in a message", async () => {
  const { owner: repository, run } = await milestoneScene([], { a: finish("a") });
  repository.commit(packet("a"));
  const github = await githubMock();
  const { git, root } = repository;
  const bare = scratchFolder();
  git("init", "-q", "--bare", bare);
  git("remote", "add", "origin", `${github.url}.git`);
  git("config", "remote.origin.pushurl", bare);
  const added = repository.commit({ "key.txt": `\n${decoys.scanned}\n` }).slice(0, 7);
  git("rm", "-q", "key.txt");
  git("commit", "-qm", `Remove ${decoys.scanned}`);
  const removed = git("rev-parse", "HEAD").slice(0, 7);
  await run();
  const publish = () => launch(root, ["milestone", "publish", "--json"], github.env).ended;

  const { json, stdout, stderr } = await publish();

  expect(json.error.message).toContain(`key.txt:2 in commit ${added}, the message of commit ${removed}.`);
  expect(stdout + stderr).not.toContain(decoys.scanned);
  expect([git("--git-dir", bare, "for-each-ref"), github.pullRequests]).toEqual(["", []]);

  git("push", "-q", "origin", "main");
  expect((await publish()).json).toMatchObject({ created: true });
});

test.runIf(process.platform === "linux")(
  "where no sandbox can start, drafted commands wait for --sandbox off",
  async () => {
    const PATH = scratchFolder();
    symlinkSync(process.execPath, join(PATH, "node"));
    for (const name of readdirSync("/usr/bin").filter((each) => !["bwrap", "node"].includes(each)))
      symlinkSync(join("/usr/bin", name), join(PATH, name));
    const trace = join(scratchFolder(), "ran");
    const command = `echo > "${trace}"`;
    const { repository } = await twoTasks();
    const plan = ".assay/plans/sum.md";
    repository.commit({ ".assay/tasks/double.yaml": doublePacket({ checks: { double: command } }) });
    repository.write({
      ...fixedSum,
      [plan]: `---\nchecks:\n  mine: ${command}\n---\n# Sum\n\n## Acceptance criteria\n\n- It adds (check: mine)\n`,
    });
    const assay = (...words: string[]) => launch(repository.root, words, { PATH }).ended;

    expect((await assay("plan", "--review", plan)).stderr).toContain("The checks were not tried.");
    expect((await assay("milestone", "check")).stderr).toContain("The checks were not tried.");
    expect(await assay("verify", "--plan", plan)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("--sandbox off"),
    });
    expect(existsSync(trace)).toBe(false);

    const chosen = await assay("plan", "--review", plan, "--sandbox", "off");
    expect(existsSync(trace), chosen.stdout + chosen.stderr).toBe(true);
  },
);

test("the judge of a verify sees no uncommitted secret, even when its finding is accepted", async () => {
  const { repository, model, modelFlags, assay } = await quickScenario();
  repository.write({
    ...fixedSum,
    ".env.local": `SESSION_SECRET=${decoys.untracked}\n`,
    "client.js": `export const token = "${decoys.scanned}";\n`,
  });
  const words = [...modelFlags.slice(2), "verify", "--json", "--judge-model", "openai-compatible/scripted"];
  const { findings } = (await assay(...words)).json;
  expect(findings).toMatchObject([".env.local", "client.js"].map((file) => ({ kind: "secret-added", file })));

  const { json } = await assay(...words, ...findings.flatMap(({ id }) => ["--accept", id]));

  expect(json.evaluation.verdict).toBe("met");
  for (const decoy of [decoys.untracked, decoys.scanned])
    expect(JSON.stringify(model.requests)).not.toContain(decoy);
});

test("a run is applied in the checkout where it began, unless that one is gone", async () => {
  const { repository, modelFlags, assay } = await quickScenario();
  const [linked, moved] = [join(scratchFolder(), "linked"), join(scratchFolder(), "moved")];
  repository.git("worktree", "add", "-q", "-b", "feature", linked);
  expect((await launch(linked, [...modelFlags, "run", objective]).ended).exitCode).toBe(0);
  repository.git("worktree", "move", linked, moved);

  expect((await assay("apply")).stderr).toContain(`another checkout: ${moved}`);
  expect(repository.read("sum.js")).toBe(brokenSum["sum.js"]);
  expect((await launch(moved, ["apply"]).ended).exitCode).toBe(0);

  repository.git("worktree", "remove", "--force", moved);
  expect((await assay("apply")).exitCode).toBe(0);
});
