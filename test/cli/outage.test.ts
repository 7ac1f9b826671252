import { expect, test } from "vitest";
import { fix, objective } from "../support/cli.ts";
import { agree, call, say } from "../support/model-server.ts";
import { quickScenario } from "./quick.ts";

const busy = { status: 529, text: "Overloaded", headers: { "retry-after": "1" } };
const waits = (stderr: string) => stderr.split("overloaded. Waiting 1 s.").length - 1;

test("the Executor, the evaluator and the final answer each wait out an overload, and a cost that leaves out one model is a lower bound", async () => {
  const { run } = await quickScenario({
    agent: [busy, fix, say("Finished."), busy, say("sum now adds.")],
    judge: [busy, agree],
  });
  const { exitCode, stdout, stderr } = await run(objective, "--judge-model", "openai-compatible/gpt-4o");
  expect([exitCode, waits(stderr)]).toEqual([0, 3]);
  expect(stdout).toContain("at least $0.00035");
});

test("the Planner and the plan's judge wait too, and the Planner goes on from where it was", async () => {
  const plan = "# Make sum add\n\n## Acceptance criteria\n- `sum(2, 3)` is 5 (check: test)\n";
  const { assay, modelFlags, model } = await quickScenario({
    agent: [call("read", { path: "sum.js" }), busy, say(plan)],
    judge: [busy, agree],
  });
  const { exitCode, stderr } = await assay(...modelFlags, "plan", objective);
  expect([exitCode, waits(stderr)]).toEqual([0, 2]);
  expect(model.requests.agent[2]?.messages).toEqual(model.requests.agent[1]?.messages);
});
