import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { fix, honestAgent, objective, scenario } from "../support/cli.ts";
import { call, say, todos, write } from "../support/model-server.ts";
import { brokenSum, fixedSum } from "../support/repository.ts";
import { quickScenario, quickSum, testedSum } from "./quick.ts";

const wrongEdit = write("sum.js", "export const sum = (a, b) => a * b;\n");
const falseClaim = say("Done, all tests pass.");

test("wrong code never completes, though the agent says that all tests pass and the judge agrees", async () => {
  const { run, model, assay } = await scenario({ files: testedSum, agent: [wrongEdit, falseClaim] });

  const { exitCode, json } = await run(objective, "--json");

  expect(exitCode).toBe(4);
  expect(json).toMatchObject({ status: "paused", answer: null, verdict: { outcome: "fail", proven: false } });
  expect(model.requests.agent.at(-1)?.text).toContain("adds two numbers");
  expect((await assay("status")).stdout).toMatch(
    /C1 failed: Make sum add[\s\S]*adds two numbers.*still fails/,
  );
  expect((await assay("apply")).exitCode).toBe(2);
});

test("an agent that is caught and then fixes the code completes as proven, its closing prose is shown nowhere, and apply brings the fix over", async () => {
  const { run, assay, repository, status } = await scenario({
    agent: [
      wrongEdit,
      falseClaim,
      { ...fix, text: "Swapping the operator." },
      say("Trust me, it is flawless."),
      say("sum now adds."),
    ],
  });

  const ran = await run("Make", "sum", "add");
  const { exitCode, stdout } = ran;

  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/^Complete: .*\n {2}C1 proven: Make sum add\n/);
  expect(stdout).toMatch(/adds two numbers` failed before and passes now/);
  expect(stdout).toContain("sum now adds.");
  expect(stdout).toContain("Next: assay apply | diff");
  expect(repository.read("sum.js")).toBe(brokenSum["sum.js"]);

  const [log, ...others] = await Promise.all([
    assay("log", "--details"),
    assay("log", "--json"),
    assay("status", "--json"),
  ]);
  for (const { stdout, stderr } of [ran, log, ...others]) expect(stdout + stderr).not.toContain("flawless");
  for (const text of [ran.stderr, log.stdout]) expect(text).toMatch(/Swapping the operator[\s\S]*sum\.js/);

  expect((await assay("apply", "--json")).json).toEqual({ version: 1, files: ["sum.js"], commit: null });
  expect(repository.read("sum.js")).toBe(fixedSum["sum.js"]);
  expect(await status()).toMatchObject({ applied: true });
});

test("a run leaves the Owner's files, index, stash and branch alone, and gives scripts its document and its patch", async () => {
  const table = "a row with Windows line endings\r\n".repeat(10_000);
  const { run, assay, status, model, repository } = await quickScenario({
    agent: [write("table.txt", table), ...honestAgent],
  });
  const { git, root } = repository;
  repository.write({ "stashed.txt": "put aside" });
  git("stash", "--include-untracked");
  repository.write({ "staged.txt": "staged", "untracked.txt": "untracked" });
  git("add", "staged.txt");
  repository.write({ "staged.txt": "staged, then edited" });
  const ownersState = () => ({
    index: readFileSync(join(root, ".git", "index")),
    status: git("--no-optional-locks", "status", "--porcelain", "--branch", "--ignored"),
    refs: git("rev-parse", "HEAD", "refs/stash"),
    files: ["sum.js", "staged.txt", "untracked.txt"].map(repository.read),
  });
  const before = ownersState();

  const { exitCode, json, stderr } = await run(objective, "--json");

  expect(exitCode).toBe(0);
  expect(stderr).toMatch(/uncommitted/i);
  expect(ownersState()).toEqual(before);

  const sha = expect.stringMatching(/^[0-9a-f]{40}$/);
  const promised = {
    version: 1,
    id: json.id,
    revision: 1,
    name: objective,
    objective,
    status: "complete",
    reason: null,
    branch: `assay/run/${json.id}`,
    worktree: expect.any(String),
    answer: "sum now adds.",
    verdict: { version: 1, outcome: "pass", proven: true, base: sha, commit: sha },
    evaluation: { verdict: "met" },
    question: null,
    usage: {
      tokens: model.served.input + model.served.output,
      requests: model.requests.agent.length + model.requests.judge.length,
      peakContext: expect.any(Number),
    },
  };
  expect(json).toMatchObject(promised);
  expect(await status()).toMatchObject(promised);

  const { stdout: patch } = await assay("diff");
  await execa("git", ["apply"], { cwd: root, input: patch });
  expect(repository.read("sum.js")).toBe(fixedSum["sum.js"]);
  expect(repository.read("table.txt")).toBe(table);
  expect((await assay("diff", "--json")).json).toMatchObject({ patch, files: { length: 2 } });
});

test("a plan is found from the folder that -C names, and a lane keeps its run apart", async () => {
  const plan = "# Addition\n## Acceptance criteria\n- sum adds (check: test)\n";
  const { run, assay } = await quickScenario({ files: { ...quickSum, "docs/plan.md": plan } });

  const { json } = await run("-C", "docs", "--plan", "plan.md", "--lane", "side", "--json");

  expect(json).toMatchObject({ status: "complete", name: "Addition", lane: "side", isPlan: true });
  expect((await assay("--lane", "side", "status")).stdout).toContain("Next: assay --lane side apply");
  expect((await assay("status")).stdout).toContain("No run");
});

test("a list is text and no flag, and a model's text cannot reach the terminal as an escape sequence", async () => {
  const noisy = "a\u001b[2Jb\u001b]0;title\u0007c\u009b1Ad\re";
  const { run, assay } = await quickScenario({
    agent: [
      { ...todos("pending", noisy), text: noisy },
      call("ask_owner", { question: noisy, choices: [noisy] }),
    ],
  });

  const results = [
    await run("- sum adds\n- zero changes nothing"),
    await assay("log", "--details"),
    await assay("status", "--json"),
  ];

  expect(results[2]?.json.criteria).toMatchObject([{ text: "sum adds" }, { text: "zero changes nothing" }]);
  expect(results[0]?.stdout).toContain("abcd");
  for (const { stdout, stderr } of results) expect(stdout + stderr).not.toMatch(/(?![\n\t])\p{Cc}/u);
});
