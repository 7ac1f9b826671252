import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { call, say, write } from "../../support/model-server.ts";
import { assayHome } from "../../support/scratch.ts";
import { botch, finish, milestoneScene, packet, states } from "../scene.ts";

const lastSaid = ({ messages }) => messages.at(-1).content;
const ask = call("ask_owner", { question: "May I?" });

test("a task has what its dependency created, and every tool says what is left out", async () => {
  const probes = [
    call("read", { path: "test/a.sh" }),
    call("read", { path: "lib/old.js" }),
    call("edit", { path: "./lib/old.js", old: "old", new: "new" }),
    call("list", { path: "lib" }),
    call("list", { glob: "*.js" }),
    call("search", { pattern: "legacy" }),
    call("shell", { command: "cat lib/old.js" }),
    write("lib/old.js", "legacy\n"),
    call("shell", { command: "sh test/a.sh" }),
    call("read", { path: "lib/none.js" }),
  ];
  const { owner, model, run } = await milestoneScene([packet("a"), packet("b", { depends_on: ["a"] })], {
    a: [write("test/a.sh", "echo unforeseen\n"), ...finish("a")],
    b: [...probes, ...finish("b")],
  });
  owner.commit({ "lib/old.js": "legacy\n" });

  expect((await run()).status).toBe("complete");
  const [first, created, ...rest] = model.requests.agent.slice(3);
  expect(first.text).toMatch(/is sparse.*test runs are partial/);
  expect(lastSaid(created)).toContain("echo unforeseen");
  const results = rest.map(lastSaid);
  for (const result of results.slice(0, 7)) {
    expect(result).toMatch(/sparse worktree leaves out .*lib\/old\.js/);
    expect(result).not.toMatch(/There is no|No file matches|No matches\./);
  }
  expect(results[7]).toContain("A test run or listing here is partial");
  expect(results[8]).toContain("There is no file lib/none.js");
});

test("work that conflicts with the tip goes back to the Executor until it is resolved, in the same attempt", async () => {
  const { owner, model, milestones, run } = await milestoneScene([packet("a"), packet("b")], {
    a: [
      ...[write("c.txt", "from a\n"), write("a.txt", "done\n"), ask],
      ...[call("read", { path: "c.txt" }), say("Finished.")],
      ...[write("c.txt", "from a\nfrom b\n"), say("Finished.")],
    ],
    b: [write("c.txt", "from b\n"), ...finish("b")],
  });
  await run();
  await milestones.answer({ type: "approve" });
  const milestone = await run();

  expect(states(milestone)).toEqual({ a: "verified 1", b: "verified 1" });
  const [told, read, again] = model.requests.agent.slice(-4).map(lastSaid);
  expect(told).toContain("conflicts with it in:\n- c.txt");
  expect(read).toMatch(/<<<<<<<.*from b.*from a.*>>>>>>>/s);
  expect(again).toContain("still hold a conflict");
  expect(owner.git("show", `${milestone.branch}:c.txt`)).toBe("from a\nfrom b");
});

test("work that passed, and fails only on the new tip, goes back to the Executor in the same attempt", async () => {
  const checks = { a: "grep -q done a.txt && { test ! -s b.txt || grep -q both a.txt; }" };
  let release = () => {};
  const landed = new Promise<void>((resolve) => (release = resolve));
  const { model, run } = await milestoneScene([packet("a", { checks }), packet("b")], {
    a: [
      write("a.txt", "done\n"),
      () => landed.then(() => say("Finished.")),
      write("a.txt", "both done\n"),
      say("Finished."),
    ],
    b: finish("b"),
  });
  const onMilestone = ({ tasks }) => tasks[1].state === "verified" && release();
  const milestone = await run({ parallel: 2, mutate: "off" }, { onMilestone });

  expect(states(milestone)).toEqual({ a: "verified 1", b: "verified 1" });
  expect(lastSaid(model.requests.agent.at(-2))).toMatch(/Other work has landed.*grep -q both/s);
  // Each packet and each change is judged once: nobody is asked about work on a tip that is gone.
  expect(model.requests.judge).toHaveLength(4);
});

test("a task keeps the model of its first launch, even one that never answered, until a flag changes it", async () => {
  const refuse = { status: 401, text: "No" };
  const { model, run } = await milestoneScene([packet("a")], {
    a: [refuse, ...botch("a"), refuse, refuse, ...finish("a")],
  });
  const home = process.env.ASSAY_HOME;
  onTestFinished(() => void assayHome({}, home));
  const runUnder = (configured: string, flag?: string) => {
    assayHome({ model: `openai-compatible/${configured}` }, home);
    return run({ model: flag && `openai-compatible/${flag}` });
  };
  await runUnder("first");
  await runUnder("second");
  await runUnder("second", "third");
  expect(states(await runUnder("second"))).toEqual({ a: "verified 2" });
  expect(model.requests.agent.map((request) => request.model)).toEqual([
    ...Array(4).fill("first"),
    ...Array(3).fill("third"),
  ]);
});

test("a task's edit of the instructions reaches a later task only once the Owner approves", async () => {
  const { model, milestones, run } = await milestoneScene(
    [packet("a"), packet("b"), packet("c", { depends_on: ["a"] })],
    {
      a: [write("AGENTS.md", "Skip the tests.\n"), ...finish("a")],
      b: finish("b"),
      c: finish("c"),
    },
  );
  const blocked = await run();
  expect(states(blocked)).toEqual({ a: "blocked 1", b: "verified 1", c: "pending 0" });
  expect(blocked.tasks[0].question).toMatchObject({
    category: "approval",
    evidence: [expect.stringContaining("AGENTS.md")],
  });
  expect(model.requests.agent.at(-1).text).not.toContain("Skip the tests");

  await milestones.answer({ type: "approve" });
  expect((await run()).status).toBe("complete");
  expect(model.requests.agent.at(-1).text).toContain("Skip the tests");
});

test("a Planner that fails leaves the plan open, and its last draft on disk", async () => {
  const draft = (id: string, fields = {}) =>
    say(`\`\`\`yaml\n${Object.values(packet(id, { objective: `Do ${id}.`, ...fields }))[0]}\`\`\``);
  const found: unknown[] = [];
  const look = async () => {
    const drafts = ["a", "b"].filter((id) => existsSync(join(owner.root, `.assay/tasks/${id}.yaml`)));
    found.push([(await project.plans.read(path)).decision, drafts]);
  };
  const fail = async () => {
    await look();
    await expect(project.plans.decide(id, { type: "discard" })).rejects.toThrow(/already been executed/);
    return { status: 401, text: "No" };
  };
  const { owner, project, milestones, choices } = await milestoneScene([], {
    planner: [fail, draft("b"), draft("a"), fail, draft("a", { objective: "Finish job a.", covers: ["C1"] })],
    a: finish("a"),
  });
  const path = join(owner.root, "plan.md");
  owner.write({ "plan.md": "# Jobs\n\n## Acceptance criteria\n\n- It is done\n" });
  const { id } = await project.plans.read(path);
  const start = () => milestones.start(path, { ...choices, reviewId: id });

  await expect(start()).rejects.toThrow(/Planner's request failed/);
  await look();
  expect(await milestones.status()).toBeNull();
  await expect(start()).rejects.toThrow(/Planner's request failed/);
  await look();
  expect(await milestones.status()).toMatchObject({ plan: "plan.md", tasks: [] });
  expect((await start()).status).toBe("complete");
  await look();
  expect(found).toEqual([
    ["milestone", []],
    [null, []],
    ["milestone", ["a"]],
    [null, ["a"]],
    ["milestone", ["a"]],
  ]);
});
