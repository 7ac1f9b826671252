import { delimiter } from "node:path";
import { expect, test } from "vitest";
import { honestAgent, launch } from "../support/cli.ts";
import { say } from "../support/model-server.ts";
import { installPlannotator, prints } from "../support/plannotator.ts";
import { answering, withTerminal } from "../support/terminal.ts";
import { quickScenario } from "./quick.ts";

const plan = "# Make sum add\n\n## Acceptance criteria\n- `sum(2, 3)` is 5 (check: test)\n";
const asking = `${plan}## Edge cases\n- No numbers\n## Open questions\n- Floats?\n- Strings?\n`;

async function withPlan(text: string, agent = honestAgent) {
  const story = await quickScenario({ agent });
  story.repository.write({ "plan.md": text });
  return { ...story, told: () => JSON.stringify(story.model.requests.agent[0]) };
}

test("without a terminal, a plan starts only once each question is answered or left open", async () => {
  const story = await withPlan(asking);
  for (const start of [
    ["run", "--plan"],
    ["milestone", "start"],
  ]) {
    const refused = await story.assay(...story.modelFlags, ...start, "plan.md", "--answer", "Round them");
    expect([refused.exitCode, story.model.requests.agent]).toEqual([2, []]);
    expect(refused.stderr).toContain("1. Floats?\n2. Strings?");
  }
  const { exitCode, stderr } = await story.run("--plan", "plan.md", "--answer", "Round them", "--leave-open");
  expect(exitCode).toBe(0);
  expect(stderr).toMatch(/line 6: No numbers[\s\S]*leaves 1 question open.\s+line 9: Strings\?/);
  expect(story.told()).toContain("Answer: Round them");
});

withTerminal("a terminal asks a plan's questions before it runs", async () => {
  const story = await withPlan(asking);
  const words = [...story.modelFlags, "run", "--plan", "plan.md"];
  await answering(story.repository.root, words, ["Round them", "Refuse them"]);
  expect(story.told()).toMatch(/Floats\?.*Answer: Round them.*Strings\?.*Answer: Refuse them/);
});

/** Reviews with a stand-in for Plannotator that runs `script`. */
async function annotated(script: string, agent = honestAgent) {
  const story = await withPlan(plan, agent);
  const { root } = story.repository;
  const env = { PATH: installPlannotator(root, script) + delimiter + process.env.PATH };
  const words = [...story.modelFlags, "plan", "--review", "plan.md", "--plannotator", "--json"];
  return { story, result: await launch(root, words, env).ended };
}

const onPosix = test.skipIf(process.platform === "win32");

onPosix("an approval in Plannotator decides the review, and its notes reach the Executor", async () => {
  const { story, result } = await annotated(prints("approved", "Keep it short"));
  expect(result.json.decision).toBe("run");
  expect(result.stderr).toContain("Open the page");
  expect((await story.assay("plan", "--discard", "plan.md")).stderr).toContain("already been");
  await story.run("--plan", "plan.md");
  expect(story.told()).toContain("Keep it short");
});

onPosix("feedback in Plannotator has the plan reworked", async () => {
  const { story, result } = await annotated(prints("annotated", "Add zero"), [say(`${plan}- Zero adds\n`)]);
  expect(result.json.text).toContain("Zero adds");
  expect(story.told()).toContain("Add zero");
  expect((await story.run("--plan", "plan.md")).stderr).toContain("sent back for rework");
});

onPosix.each([
  ["is closed", prints("dismissed"), 0, '"decision": null'],
  ["answers in prose", "echo My notes", 2, "gave no decision. My notes"],
  ["fails", `${prints("approved")}; exit 1`, 2, "gave no decision"],
  ["approves a changed plan", `echo "- More" >> "$2"; ${prints("approved", "Mine")}`, 2, "Mine"],
])("nothing is decided when Plannotator %s", async (_, script, exitCode, said) => {
  const { story, result } = await annotated(script);
  expect(result.exitCode).toBe(exitCode);
  expect(result.stdout + result.stderr).toContain(said);
  expect((await story.assay("plan", "--discard", "plan.md")).exitCode).toBe(0);
});
