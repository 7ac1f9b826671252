import { expect, test } from "vitest";
import { attemptPolicy } from "../../../src/objective/machine/state.ts";
import { story } from "../story.ts";

type Story = ReturnType<typeof story>;
const policy = attemptPolicy({ milestone: "m", id: "a", attempt: 1, binding: "b", outputCap: null });
const attempt = () => story({}, { policy });
const paused = (it: Story) => it.command("stop").settle({ kind: "aborted" });
const accepted = () => attempt().reply().checks("pass").evaluator("met");
const overtaken = () => paused(attempt().reply().checks("pass"));

function carried(it: Story, base = "tip") {
  const frame = { contract: it.run.contract, base, head: `on ${base}`, policy, revised: false };
  return it.send({ type: "reframed", frame }).resume();
}

test.each<[string, () => Story]>([
  ["accepted work fails its checks", () => carried(accepted()).checks("fail")],
  ["accepted work is found wanting", () => carried(accepted()).checks("pass").evaluator("continue")],
  ["work that had passed its checks fails them", () => carried(overtaken()).checks("fail")],
  [
    "work fails after checks that could not decide",
    () => carried(accepted()).checks("inconclusive").resume().checks("fail"),
  ],
  ["work is carried twice, and fails", () => carried(paused(carried(accepted())), "later").checks("fail")],
])("when %s on a new tip, the Executor is told and gets one try", (_, failing) => {
  const it = failing();
  expect([it.run.failure, it.prompt]).toEqual([null, expect.stringMatching(/^Other work has landed/)]);
  expect(it.reply().checks("fail").run.reason.code).toBe("attempt_failed");
});

test("an evaluator that had not accepted the work ends the attempt, on any tip", () => {
  expect(carried(overtaken()).checks("pass").evaluator("continue").run.reason.code).toBe("attempt_failed");
});

test("unfinished work is told of the new tip at once, and answers for what it hands in", () => {
  const it = carried(paused(attempt()));
  expect(it.prompt).toContain("Other work has landed");
  expect(it.reply().checks("fail").run.reason.code).toBe("attempt_failed");
});
