import { expect, test } from "vitest";
import { executorPeak } from "../../../src/objective/machine/budget.ts";
import { modelCall, story } from "../story.ts";

test("the Executor's peak leaves out other roles, and outlasts the chart of its latest requests", () => {
  const it = story().spend(500);
  it.send({ type: "charged", fence: it.fence, call: modelCall(700, "challenger") });
  expect(executorPeak(it.run)).toBe(500);

  it.spend(900);
  for (let request = 0; request < 50; request++) it.spend(10);
  expect(executorPeak(it.run)).toBe(900);
});
