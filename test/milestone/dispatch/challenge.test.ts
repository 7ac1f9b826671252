import { expect, test } from "vitest";
import { example, examplePath, fit } from "../../support/challenge.ts";
import { fix } from "../../support/cli.ts";
import { handIn, say, write } from "../../support/model-server.ts";
import { brokenSum } from "../../support/repository.ts";
import { finish, milestoneScene, packet, states } from "../scene.ts";

test("a test that was upheld in a sparse task binds its second attempt, and lands with it", async () => {
  const task = packet("a", {
    acceptance_criteria: ["sum adds (check: test)"],
    checks: { test: "node --test" },
    inputs: ["sum.js"],
    output_cap: 4000,
  });
  const done = say("Finished.");
  const agent = [fit, done, write("a.txt", "Thinking."), done, write(examplePath, ""), fix, done];
  const { owner, run, model } = await milestoneScene([task], { a: agent }, undefined, [
    handIn(example),
    say("Nothing more."),
  ]);
  owner.commit(brokenSum);
  const milestone = await run({ challenge: "on" });

  expect(states(milestone)).toEqual({ a: "verified 2" });
  expect(owner.git("show", `${milestone.branch}:${examplePath}`)).toBe(example[examplePath].trim());
  expect(model.requests.agent[2].text).toContain("adds other numbers");
  // The Challenger's requests are larger, and bound by neither the cap nor the ceiling.
  const [{ usage, estimatedPeakContext }] = milestone.tasks;
  expect(usage.peakContext).toBeGreaterThan(4000);
  expect(usage.peakContext).toBeLessThanOrEqual(estimatedPeakContext);
});

test("a share that is too small for the Challenger costs the task neither its challenge nor a launch", async () => {
  const task = packet("b", {
    acceptance_criteria: ["sum adds (check: test)"],
    checks: { test: "node --test" },
    inputs: ["sum.js"],
  });
  const looks = Array.from({ length: 6 }, (_, index) => write("notes.txt", `${index}`));
  // Once a has landed, b would be challenged on the new tip, with all that is left.
  let release = () => {};
  const ranShort = new Promise<void>((resolve) => (release = resolve));
  const afterThat = () => ranShort.then(() => finish("a")[0]);
  const steps = { a: [afterThat, say("Finished.")], b: [...looks, fix, say("Finished.")] };
  const { owner, run, model } = await milestoneScene([packet("a"), task], steps, undefined, [
    say("Nothing more."),
  ]);
  owner.commit(brokenSum);
  const said: string[] = [];
  const onActivity = ({ text }) => said.push(text) && text.includes("has used its share") && release();
  const milestone = await run({ challenge: "on", mutate: "off", parallel: 2, requests: 20 }, { onActivity });

  expect(states(milestone)).toEqual({ a: "verified 1", b: "verified 1" });
  expect(said).toContainEqual(expect.stringContaining("Task b has used its share"));
  expect(model.requests.challenger).toHaveLength(1);
});
