import { expect, test } from "vitest";
import type { Step } from "../support/model-server.ts";
import { finish, milestoneScene, packet, states } from "./scene.ts";

const ids = ["a", "b", "c"];
const verifiedOnce = { a: "verified 1", b: "verified 1", c: "verified 1" };

/** No task gets its first reply until all three have asked for theirs, and `meanwhile` is done. */
async function threeAtOnce(meanwhile: () => Promise<unknown> = async () => {}) {
  const waiting: (() => void)[] = [];
  const together =
    (id: string): Step =>
    async () => {
      await new Promise<void>((resolve) => {
        if (waiting.push(resolve) === ids.length)
          void meanwhile().finally(() => waiting.map((release) => release()));
      });
      return finish(id)[0];
    };
  const steps = Object.fromEntries(ids.map((id) => [id, [together(id), ...finish(id)]]));
  return milestoneScene(
    ids.map((id) => packet(id)),
    steps,
  );
}

test("tasks work side by side, and each lands on the tip that it was verified on", async () => {
  const { owner, run } = await threeAtOnce();
  const heard = new Set<string>();
  const forTask = (id: string) => ({ onActivity: () => heard.add(id) });
  const milestone = await run({ parallel: 3, requests: 60 }, { forTask });
  expect([milestone.status, states(milestone), [...heard].sort()]).toEqual(["complete", verifiedOnce, ids]);
  for (const { verdict } of milestone.tasks)
    expect(owner.git("rev-parse", `${verdict.commit}^`)).toBe(verdict.base);
  expect(new Set(milestone.tasks.map(({ verdict }) => verdict.base)).size).toBe(3);
});

test.each(["pause", "stop"] as const)("a %s reaches every task at work, and costs no launch", async (how) => {
  let refusal: unknown;
  const { milestones, model, run } = await threeAtOnce(async () => {
    refusal = await milestones.answer({ type: "say", text: "Hello" }).catch((error) => error);
    await milestones.halt(how);
  });
  const halted = await run({ parallel: 3 });
  expect([halted.status, states(halted), model.requests.agent.length]).toEqual([
    "paused",
    { a: "paused 1", b: "paused 1", c: "paused 1" },
    3,
  ]);
  expect(refusal).toMatchObject({ message: expect.stringContaining("Several tasks") });
  if (how === "stop") expect(states(await run())).toEqual(verifiedOnce);
});
