import { existsSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { agree, call, modelServer, say, write } from "../../support/model-server.ts";
import { assayHome } from "../../support/scratch.ts";
import { finish, milestoneScene, packet, states } from "../scene.ts";

const contradiction = call("update_objective", {
  status: "blocked",
  category: "contradiction",
  reason: "It cannot be both",
});
const judged = (verdict: string) =>
  say(JSON.stringify({ verdict, reason: "The file must be both empty and full.", checks: [] }));

test("tasks land in dependency order on one branch, a retry mends what a task broke, and main never moves", async () => {
  const { owner, model, project, run } = await milestoneScene(
    [packet("a", { depends_on: ["b"] }), packet("b")],
    {
      b: [call("shell", { command: "ls" }), write("new/file", "kept"), ...finish("b")],
      a: [
        ...[write("b.txt", "spoilt"), write("a.txt", "done in haste"), say("Finished.")],
        ...[call("read", { path: "a.txt" }), ...finish("b")],
      ],
      c: finish("c"),
    },
  );
  const milestone = await run();
  const { branch } = milestone;
  expect([milestone.status, states(milestone)]).toEqual(["complete", { b: "verified 1", a: "verified 2" }]);
  expect(model.requests.agent[1].text).toMatch(/AGENTS\.md\s+b\.txt/);
  expect(owner.git("ls-tree", "-r", "--name-only", branch).split("\n")).toEqual(
    expect.arrayContaining(["c.txt", "new/file", ".assay/tasks/a.yaml", ".assay/verdicts/a.json"]),
  );
  expect(owner.git("show", `${branch}:.assay/tasks/b.yaml`)).toContain("attempt: 1");
  expect(owner.git("rev-parse", "main")).toBe(owner.base);
  expect(existsSync(project.lane("task-a").status().worktree)).toBe(false);

  // The retry is a fresh session on the earlier candidate, and is told the failure.
  const [retry, afterRead] = model.requests.agent.slice(-3);
  expect(retry.messages.map(({ role }) => role)).not.toContain("assistant");
  expect(retry.text).toContain("grep -q done b.txt");
  expect(afterRead.text).toContain("done in haste");
  expect(milestone.tasks.map(({ failedAttempts }) => failedAttempts)).toEqual([
    [],
    [{ attempt: 1, why: expect.stringMatching(/^`grep -q done b.txt` failed\. \w/), failures: [] }],
  ]);
  expect(milestone.tasks[1].runId).toBe(project.lane("task-a").status().id);

  // A deleted branch comes back.
  owner.git("branch", "-D", branch);
  expect((await run()).tip).toBe(owner.git("rev-parse", branch));

  // After the merge, new packets start a new milestone.
  owner.write({ ".assay": null });
  owner.git("merge", "-q", branch);
  owner.write(packet("c", { depends_on: ["a"] }));
  const second = await run();
  expect([second.id === milestone.id, states(second)]).toEqual([false, { c: "verified 1" }]);
});

describe("escalations", () => {
  test("a doubt, a contradiction and human checks each wait for the Owner, while others go on, and cost no launch", async () => {
    const human = { acceptance_criteria: ["It reads well"], checks: {}, human_checks: ["Read b.txt"] };
    const { owner, milestones, model, run } = await milestoneScene(
      [packet("a"), packet("b", human)],
      { a: [write("notes", "so far"), contradiction, ...finish("a")], b: finish("b") },
      [judged("impossible"), agree],
    );
    const doubted = await run();
    const [doubt, humanChecks] = doubted.tasks.map(({ question }) => question);
    expect([states(doubted), humanChecks.category]).toEqual([{ a: "blocked 0", b: "blocked 1" }, "approval"]);
    expect(model.requests.agent.filter(({ text }) => text.includes("Finish job a"))).toEqual([]);
    await expect(milestones.answer({ type: "approve", questionId: "q-old" })).rejects.toMatchObject({
      code: "stale_question",
    });

    await milestones.answer({ type: "approve", questionId: doubt.id });
    const blocked = await run();
    expect([states(blocked).a, blocked.tasks[0].question.category]).toEqual(["blocked 1", "contradiction"]);

    // The mended packet carries on in the same attempt, and the approval outlasts the other task's landing.
    await milestones.answer({ type: "approve", questionId: humanChecks.id });
    owner.write(packet("a", { constraints: ["Only the first"] }));
    const milestone = await run();
    expect(states(milestone)).toEqual({ a: "verified 1", b: "verified 1" });
    expect(
      ["notes", "a.txt", "b.txt"].map((file) => owner.git("show", `${milestone.branch}:${file}`)),
    ).toEqual(["so far", "done", "done"]);
  });

  test("the output cap stops a task before the request is sent", async () => {
    const wordy = { ...write("a.txt", "half"), usage: { input: 100, output: 900 } };
    const { model, run } = await milestoneScene([packet("a", { output_cap: 1000 })], { a: [wordy] });
    expect((await run()).tasks[0].question.category).toBe("budget");
    expect(model.requests.agent.map(({ max_tokens }) => max_tokens)).toEqual([1000]);
  });

  test("the budgets of requests and of cost are the whole milestone's", async () => {
    const halfADollar = { ...say("Finished."), usage: { input: 200_000, output: 10 } };
    const dear = (id: string) => [...finish(id).slice(0, -1), halfADollar];
    const { run } = await milestoneScene([packet("a"), packet("b")], { a: dear("a"), b: dear("b") });
    const model = "openai-compatible/gpt-4o";
    const counted = await run({ model, requests: 6, cost: "0.80" });
    expect([counted.status, counted.usage.requests, states(counted).a]).toEqual([
      "budget_limited",
      6,
      "verified 1",
    ]);

    const limited = await run({ model, requests: 20 });
    expect([limited.status, limited.reason.code, states(limited).a]).toEqual([
      "budget_limited",
      "cost",
      "verified 1",
    ]);
    expect(limited.usage.costUsd).toBeCloseTo(1, 1);
    const milestone = await run({ model, cost: "5" });
    expect([milestone.status, states(milestone)]).toEqual(["complete", { a: "verified 1", b: "verified 1" }]);
  });
});

test("a defective packet is refused before any request or branch", async () => {
  const { owner, model, milestones, run } = await milestoneScene(
    [packet("a"), packet("b", { depends_on: ["z"] })],
    {},
  );
  await expect(run()).rejects.toThrow(/b\.yaml:\d+/);
  expect([model.requests, owner.git("branch", "--list", "assay/*"), await milestones.status()]).toEqual([
    { agent: [], challenger: [], judge: [] },
    "",
    null,
  ]);
});

test("a proven task verifies its requirement, and a changed pin makes its verdict stale", async () => {
  const record = (text: string) => ({
    ".assay/record.yaml": `# Ours\nentries:\n  - { id: R1, version: 1, type: requirement, text: ${text}, status: approved }\n`,
  });
  const pinned = packet("a", {
    record_refs: [{ id: "R1", version: 1 }],
    acceptance_criteria: ["R1 holds (check: a)"],
  });
  const { owner, run } = await milestoneScene([pinned, record("It is done")], { a: finish("a") });
  const { branch } = await run();
  expect(owner.git("show", `${branch}:.assay/record.yaml`)).toMatch(/# Ours[\s\S]*verified/);

  owner.write(record("It is done twice"));
  const milestone = await run();
  expect([milestone.status, states(milestone)]).toEqual(["blocked", { a: "stale 1" }]);
  expect(owner.git("show", `${branch}:.assay/record.yaml`)).not.toContain("verified");
});

test("a task cannot pass for done by naming itself as its parent", async () => {
  const { run } = await milestoneScene([packet("a", { parent: "a" })], {});
  await expect(run()).rejects.toThrow(/its own ancestor/);
});

test("a route's address is for its model, and the judge stays at its own", async () => {
  const { model, run } = await milestoneScene([packet("a", { route: "local" })], {});
  const local = await modelServer({ agent: finish("a") });
  const home = process.env.ASSAY_HOME;
  assayHome({ routes: { local: { model: "openai-compatible/small", base_url: local.baseUrl } } }, home);
  onTestFinished(() => void assayHome({}, home));
  onTestFinished(local.close);
  expect((await run({ judgeModel: "openai-compatible/judge" })).status).toBe("complete");
  expect([local.requests.agent[0].model, local.requests.judge, model.requests.agent]).toEqual([
    "small",
    [],
    [],
  ]);
});
