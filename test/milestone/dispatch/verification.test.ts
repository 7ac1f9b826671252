import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { requireLedger } from "../../../src/milestone/state/ledger.ts";
import { openRepository } from "../../../src/platform/repository.ts";
import { say, write } from "../../support/model-server.ts";
import { fixedSum } from "../../support/repository.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { finish, milestoneScene, packet, states } from "../scene.ts";

/** A plan, and a Planner whose packets say nothing of its front matter. */
async function planned(frontMatter: object, criterion: string, steps: Record<string, unknown[]>) {
  const blocks = Object.keys(steps).map((id) => {
    const [text] = Object.values(packet(id, { covers: ["C1"] }));
    return `\`\`\`yaml\n${text}\`\`\``;
  });
  const scene = await milestoneScene([], { ...steps, planner: [say(blocks.join("\n\n"))] });
  const { owner, milestones, choices } = scene;
  owner.write({
    "plan.md": `---\n${stringify(frontMatter)}---\n# Jobs\n\n## Acceptance criteria\n\n- ${criterion}\n`,
  });
  return { ...scene, start: () => milestones.start(join(owner.root, "plan.md"), choices) };
}

async function ledgerFile(root: string): Promise<string> {
  return requireLedger(await openRepository(root)).file;
}

test("a task that breaks the plan's check, what it preserves and what it protects fails", async () => {
  const spoil = [write("c.txt", "spoilt"), write("d.txt", ""), ...finish("a")];
  const { owner, start } = await planned(
    { checks: { empty: "test ! -s c.txt" }, protect: ["c.txt"] },
    "Nothing strays (preserves: tidy)",
    { a: [...spoil, say("Finished.")] },
  );
  owner.commit({ ".assay/config.yaml": "checks: { tidy: test ! -e d.txt }" });
  const { status, tasks } = await start();
  expect([status, tasks[0].state]).toEqual(["blocked", "blocked"]);
  expect(tasks[0].verdict).toMatchObject({
    outcome: "fail",
    checks: [
      { id: "a", outcome: "pass" },
      { id: "tidy", outcome: "fail" },
      { id: "empty", outcome: "fail" },
    ],
    findings: expect.arrayContaining([expect.objectContaining({ kind: "protected-path" })]),
  });
});

test("a plan's check and a detected suite may be red until the last task, and the plan's build and budget bind", async () => {
  const { start, owner } = await planned(
    { checks: { both: "test -e built && sh b.txt" }, build: ["touch built"], tokens: "900k" },
    "Both are there (check: both)",
    {
      a: finish("a"),
      b: [write("b.txt", "echo done"), write("sum.js", fixedSum["sum.js"]), say("Finished.")],
    },
  );
  owner.commit({
    "b.txt": "not-yet-a-program",
    "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test" } }),
    "test/sum.test.js": 'import "../sum.js";\nimport { test } from "node:test";\ntest("loads", () => {});\n',
  });
  const { status, tip, finalCheck } = await start();
  expect([status, finalCheck.commit]).toEqual(["complete", tip]);
  expect(finalCheck.checks).toMatchObject(
    ["both", "a:a", "b:b", "test"].map((id) => ({ id, outcome: "pass" })),
  );
  expect(readFileSync(await ledgerFile(owner.root), "utf8")).toContain('"tokens":"900000"');
});

test("a plan's check that no task made pass blocks, whatever its `when` or if half mended, until the Owner mends it", async () => {
  const { owner, milestones, start, run } = await planned(
    {
      checks: { third: { run: "grep -q done c.txt", when: ["never/**"] }, jobs: "node --test jobs.test.mjs" },
    },
    "The jobs are done",
    { a: finish("a") },
  );
  owner.commit({
    "jobs.test.mjs": `import assert from "node:assert";
import { readFileSync } from "node:fs";
import { test } from "node:test";
for (const id of ["a", "b"]) test(id, () => assert.match(readFileSync(id + ".txt", "utf8"), /done/));
`,
  });
  expect(await start()).toMatchObject({
    status: "blocked",
    reason: { message: expect.stringContaining("no task made it pass") },
    finalCheck: { failures: ["third", "jobs"].map((check) => ({ check, cause: "never_passed" })) },
  });
  expect(await milestones.bundle()).toMatch(/Not finished[\s\S]*Final commit \w+: fail[\s\S]*Do not merge/);

  const { branch } = await milestones.status();
  owner.git("stash", "-q", "--include-untracked");
  owner.git("switch", "-q", branch);
  owner.commit({ "b.txt": "done", "c.txt": "done" });
  owner.git("switch", "-q", "--detach");
  expect(await milestones.status()).toMatchObject({ status: "paused", finalCheck: undefined });
  expect((await run()).status).toBe("complete");
});

test("a check broken from outside its task's inputs names the task, whose retry must mend it", async () => {
  const checks = { a: "grep -q done a.txt && test ! -e stray" };
  const { milestones, choices, run } = await milestoneScene(
    [packet("a", { checks }), packet("b"), packet("c")],
    {
      a: finish("a"),
      b: [write("stray", ""), ...finish("b"), say("Check for strays."), say("Finished.")],
      c: finish("c"),
    },
  );
  const blocked = await run();
  expect([blocked.status, blocked.finalCheck.failures]).toEqual([
    "blocked",
    [{ check: "a:a", cause: "task", task: "b" }],
  ]);
  expect(blocked.reason.message).toContain("assay milestone reject b");

  await milestones.reject("b", "It left a stray file", choices);
  expect(states(await run()).b).toBe("blocked 2");
});

test("the project's check runs once for each tree of work, and only the final check sees the verdicts", async () => {
  const tally = join(scratchFolder(), "tally");
  const { owner, run } = await milestoneScene([], { a: finish("a"), b: finish("b") });
  const check = `echo "$(cat a.txt b.txt | wc -l) $(ls .assay/verdicts | wc -l)" | xargs >> '${tally}'`;
  owner.commit({ ".assay/config.yaml": stringify({ checks: { count: check } }) });
  owner.write({ ...packet("a"), ...packet("b") });
  expect((await run({ mutate: "off" })).status).toBe("complete");
  expect(readFileSync(tally, "utf8").trim().split("\n")).toEqual(["0 0", "1 0", "2 0", "2 2"]);
});

test("a final check that cannot decide pauses", async () => {
  const { start } = await planned({ checks: { odd: "no-such-program" } }, "The jobs are done", {
    a: finish("a"),
  });
  expect(await start()).toMatchObject({ status: "paused", reason: { code: "inconclusive" } });
});

test("a task held to the project's check of the same name lands as one commit, and a rejection then blocks it", async () => {
  const { owner, milestones, choices, run } = await milestoneScene([], {
    a: [
      ...[write("c.txt", "spoilt"), ...finish("a")],
      ...[write("c.txt", ""), say("Finished.")],
      say("Check for the newline too."),
    ],
  });
  owner.commit({ ".assay/config.yaml": "checks: { a: test ! -s c.txt, broken: exit 1 }" });
  owner.write(packet("a"));
  const { status, branch, tasks } = await run();
  expect([status, states({ tasks })]).toEqual(["complete", { a: "verified 2" }]);
  expect(owner.git("log", "--format=%s", `main..${branch}`).split("\n")).toEqual([
    "Record the verdict on a",
    "Finish job a",
    "Update the packets and the record",
  ]);
  expect(tasks[0].verdict.commit).toBe(owner.git("rev-parse", `${branch}^`));

  // Only an earlier release's ledger is complete without the final check.
  const file = await ledgerFile(owner.root);
  const killed = readFileSync(file, "utf8").replace(/^.*"final_check".*\n/m, "");
  writeFileSync(file, killed);
  expect((await milestones.status()).status).toBe("paused");
  expect((await run()).status).toBe("complete");

  writeFileSync(file, killed.replace(/,"checksFinal":true|,"checksum":"\w+"/g, ""));
  expect([(await milestones.status()).status, (await run()).status]).toEqual(["complete", "complete"]);
  expect(await milestones.bundle()).toContain("never ran on the final commit");

  const { milestone, proposal } = await milestones.reject("a", "No newline", choices);
  expect(owner.git("ls-tree", "-r", branch)).not.toContain("verdicts");
  expect([states(milestone), proposal]).toEqual([{ a: "blocked 2" }, expect.stringContaining("newline too")]);
  expect(milestone.tasks[0].failedAttempts).toMatchObject([
    { attempt: 1 },
    { attempt: 2, why: "You rejected it: No newline" },
  ]);
});

test("a split task's check binds the final commit, and the record is verified only while that passes", async () => {
  const record = "entries: [{ id: R1, type: requirement, text: It is done, status: approved }]\n";
  const part = packet("b", {
    parent: "a",
    record_refs: [{ id: "R1", version: 1 }],
    acceptance_criteria: ["R1 holds (check: b)"],
  });
  const whole = packet("a", { human_checks: ["It reads well"] });
  const { owner, milestones, run } = await milestoneScene([whole, part, { ".assay/record.yaml": record }], {
    b: finish("b"),
    c: [write("a.txt", "done"), ...finish("c")],
  });
  const { status, branch, finalCheck } = await run();
  const onBranch = () => owner.git("show", `${branch}:.assay/record.yaml`);
  expect([status, finalCheck.failures[0].check]).toEqual(["blocked", "a:a"]);
  expect(onBranch()).toContain("status: approved");
  expect(await milestones.bundle()).toMatch(/It reads well[\s\S]*no part has its C1/);

  owner.write(packet("c", { inputs: ["a.txt", "c.txt"] }));
  expect((await run()).status).toBe("complete");
  expect(onBranch()).toContain("status: verified");
});

test("a packet in a subfolder runs its check whatever its `when`, and a later demand is not met by its verdict", async () => {
  const inFolder = (fields: object) => ({
    ".assay/tasks/first/a.yaml": Object.values(
      packet("a", { checks: { a: { run: "test -e a.txt", when: ["never/**"] } }, ...fields }),
    )[0],
  });
  const { run } = await milestoneScene([inFolder({ acceptance_criteria: ["It is nice"] })], {
    a: finish("a"),
  });
  const { status, tasks } = await run();
  expect([status, tasks[0].verdict.checks]).toMatchObject(["complete", [{ id: "a", outcome: "pass" }]]);

  await expect(run({ require: "proven" })).rejects.toMatchObject({ code: "below_requirement" });
});
