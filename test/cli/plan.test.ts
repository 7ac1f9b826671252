import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fix, held, honestAgent, objective, type scenario } from "../support/cli.ts";
import { call, say, write } from "../support/model-server.ts";
import { quickScenario, quickSum } from "./quick.ts";

const plan = "# Make sum add\n\n## Acceptance criteria\n- `sum(2, 3)` is 5 (check: test)\n";
const defective = plan.replace("check: test", "check: nope");
const saved = ".assay/plans/make-sum-add.md";

async function planning(options: Parameters<typeof scenario>[0]) {
  const story = await quickScenario(options);
  return { ...story, plan: (...words: string[]) => story.assay(...story.modelFlags, "plan", ...words) };
}

test("the Planner only reads what git tracks, and its reply becomes a new file", async () => {
  const story = await planning({
    files: {
      ...quickSum,
      ".gitignore": ".env\n",
      ".env": "KEY=hunter2\n",
      "CLAUDE.md": "Use tabs. @.env",
      "lib/AGENTS.md": "No classes.",
      ".assay/profiles/planner.md": "Plan small.",
      ".assay/record.yaml":
        "entries: [{ id: D1, version: 1, type: decision, text: No floats, status: approved }]",
      [saved]: "Mine.\n",
    },
    agent: [
      { calls: ["sum.js", "lib/none.js"].map((path) => ({ name: "read", input: { path } })) },
      call("read", { path: ".env" }),
      call("search", { pattern: "KEY", path: ".env" }),
      call("read", { path: ".git/config" }),
      write("sum.js", "gone"),
      call("shell", { command: "echo ran-$((1+1))" }),
      say(`Here it is:\n\`\`\`markdown\n${plan}\`\`\``),
    ],
  });
  const { exitCode, json } = await story.plan(
    objective,
    "--json",
    "--planner-model",
    "openai-compatible/thinker",
  );
  expect(exitCode).toBe(0);
  expect(json).toMatchObject({ findings: [], judged: true, baseline: [{ check: "test", state: "red" }] });
  expect(readFileSync(json.path, "utf8")).toBe(plan);
  expect(story.repository.git("status", "--short")).toBe("?? .assay/plans/make-sum-add-2.md");
  const last = story.model.requests.agent.at(-1);
  expect([last?.model, story.model.requests.judge[0]?.model]).toEqual(["thinker", "scripted"]);
  expect(last?.tools?.map((tool) => tool.function.name)).toEqual(["read", "list", "search"]);
  expect(last?.text).toMatch(/Use tabs.*Plan small.*No floats.*check\.sh.*a - b.*No classes/s);
  expect(last?.text).not.toMatch(/hunter2|repositoryformatversion|ran-2|failure_mode/);
  expect((await story.assay("usage", "--json")).json.byRole).toMatchObject({
    planner: { input: 700 },
    evaluator: { input: 100 },
    executor: { input: 0 },
  });
});

test("the Planner mends a finding, and the judgement is shown apart", async () => {
  const story = await planning({
    agent: [say(defective), say(plan)],
    judge: [say('{"verdict":"continue","reason":"C1 is vague."}')],
  });
  const { stdout } = await story.plan(objective);
  expect(story.model.requests.agent[1]?.text).toMatch(/Line 4: There is no check named "nope"/);
  expect(story.repository.read(saved)).toBe(plan);
  expect(stdout).toMatch(/Code\s+Nothing found.\s+Judgement\s+\S+:4: C1 is vague.*assay run --plan \.assay/s);
});

test("after two tries the draft is kept with its findings, and a review of it fails", async () => {
  const story = await planning({ agent: [say(defective)] });
  const { exitCode, json } = await story.plan(objective, "--json");
  expect([exitCode, story.model.requests.agent.length]).toEqual([0, 3]);
  expect(json.findings).toMatchObject([{ layer: "code", file: saved, line: 4 }]);
  expect((await story.assay("plan", "--review", saved)).exitCode).toBe(1);
});

test("a limit stops the Planner before it spends more", async () => {
  const story = await planning({ agent: [call("list", {})] });
  const { exitCode, stderr } = await story.plan(objective, "--requests", "2");
  expect([exitCode, story.model.requests.agent.length]).toEqual([2, 2]);
  expect(stderr).toMatch(/The Planner had to stop/);
  expect(existsSync(join(story.repository.root, ".assay/plans"))).toBe(false);
});

test("a rework is a new file, and the old one can no longer be run", async () => {
  const story = await planning({
    files: { ...quickSum, [saved]: plan },
    agent: [say(`${plan}- Zero too\n`)],
  });
  const { json } = await story.plan("--rework", saved, "Cover zero", "--json");
  expect(json.path).toMatch(/make-sum-add-2\.md$/);
  expect(story.model.requests.agent[0]?.text).toMatch(/is 5.*Cover zero/s);
  expect(story.repository.read(saved)).toBe(plan);
  expect((await story.run("--plan", saved)).stderr).toMatch(/sent back for rework/);
});

test("planning pauses the lane's run", async () => {
  const working = held(fix);
  const story = await planning({ agent: [working.step, say(plan)] });
  const running = story.start(objective);
  await working.reached();
  expect((await story.plan(objective)).exitCode).toBe(0);
  working.release();
  expect((await running.ended).exitCode).toBe(4);
});

test("a plan whose check cannot run is refused before any request", async () => {
  const story = await planning({});
  story.repository.write({ [saved]: `---\nchecks:\n  test: no-such-program\n---\n${plan}` });
  const { exitCode, stderr } = await story.run("--plan", saved);
  expect([exitCode, story.model.requests.agent.length]).toEqual([2, 0]);
  expect(stderr).toMatch(/The check test cannot run/);
});

test("an uncommitted plan runs, and an edit saves a new file as the next revision", async () => {
  const story = await planning({ agent: honestAgent });
  const first = `---\nchecks:\n  sums: sh ./check.sh\n---\n${plan.replace("check: test", "check: sums")}`;
  story.repository.write({ [saved]: first });
  expect((await story.run("--plan", saved)).exitCode).toBe(0);
  expect((await story.assay("plan", "--discard", saved)).stderr).toMatch(/already been executed/);

  expect((await story.assay("edit", defective)).exitCode).toBe(2);
  const second =
    "# Make sum add\n## Acceptance criteria\n- It adds (check: sums)\n## Human checks\n- It reads well\n";
  const { json } = await story.assay("edit", second, "--json");
  expect(json).toMatchObject({
    revision: 2,
    isPlan: true,
    criteria: [{ text: "It adds" }, { text: "It reads well" }],
  });
  expect(readdirSync(join(story.repository.root, ".assay/plans"))).toHaveLength(2);
  expect([story.repository.read(saved), readFileSync(json.objective, "utf8")]).toEqual([first, second]);
  expect((await story.assay("apply", "--force")).exitCode).toBe(0);
});
