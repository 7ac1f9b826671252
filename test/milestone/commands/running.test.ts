import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openDispatch } from "../../../src/milestone/commands/running.ts";
import { routeOptions } from "../../../src/milestone/dispatch/dispatch.ts";
import { currentLedger } from "../../../src/milestone/state/ledger.ts";
import { baseUrlFor, chooseOptions } from "../../../src/objective/options.ts";
import { openRepository } from "../../../src/platform/repository.ts";
import { call, say, write } from "../../support/model-server.ts";
import { assayHome } from "../../support/scratch.ts";
import { finish, milestoneScene, packet, states } from "../scene.ts";

const baseUrl = "http://127.0.0.1:1/v1";
const routes = { local: { model: "openai-compatible/small" }, cloud: { model: "anthropic/m" } };

function configure(config: object) {
  const home = process.env.ASSAY_HOME;
  assayHome(config, home);
  onTestFinished(() => void assayHome({}, home));
}

test("a milestone's address stays with its provider, whether a flag or the config changes the models", async () => {
  const { owner, choices, run } = await milestoneScene([packet("a")], {});
  configure({ model: choices.model });
  await run({ model: undefined });
  const repository = await openRepository(owner.root);
  const kept = (given = {}) =>
    openDispatch({ repository, host: {} }, currentLedger(repository), given, {}).choices.baseUrl;
  expect([kept(), kept({ model: "anthropic/m" })]).toEqual([choices.baseUrl, undefined]);

  configure({ model: "anthropic/m" });
  expect(kept()).toBeUndefined();
  for (const [key, role] of [
    ["judge_model", "judgeModel"],
    ["planner_model", "plannerModel"],
  ]) {
    configure({ model: "anthropic/m", [key]: choices.model });
    expect([kept(), kept({ [role]: "anthropic/other" })]).toEqual([choices.baseUrl, undefined]);
  }
});

test("with only routes, the address is for the one that needs it", () => {
  configure({ routes });
  const addressOn = (route) => {
    const options = routeOptions({ surroundings: { host: {} }, choices: { baseUrl } }, route);
    return baseUrlFor(options, options.model);
  };
  expect([addressOn("local"), addressOn("cloud")]).toEqual([baseUrl, null]);
});

test("another model that is asked about a routed task does not get the milestone's address", () => {
  configure({ routes });
  const choices = { model: "openai-compatible/m", baseUrl };
  const task = routeOptions({ surroundings: { host: {} }, choices }, "cloud");
  expect(baseUrlFor(chooseOptions({}, { model: "anthropic/other" }, task), "anthropic/other")).toBeNull();
});

test("the draft of a failed start does not run once its plan is discarded", async () => {
  const draft = say(`\`\`\`yaml\n${Object.values(packet("a", { objective: "Do a." }))[0]}\`\`\``);
  const { owner, project, milestones, choices, run } = await milestoneScene([], { planner: [draft] });
  owner.write({
    "plan.md": "# Jobs\n\n## Acceptance criteria\n\n- It is done\n\n## Open questions\n\n- When?\n",
  });
  const path = join(owner.root, "plan.md");
  const answers = [{ question: "When?", answer: "Now" }];
  await expect(milestones.start(path, { ...choices, answers })).rejects.toThrow(/No step is left/);
  await project.plans.decide((await project.plans.read(path)).id, { type: "discard" });

  owner.write(packet("a", { covers: ["C1"] }));
  await expect(run()).rejects.toMatchObject({ code: "already_decided" });
});

test("a glob that a dependency fills with pages refuses its packet only once that is edited", async () => {
  const second = (fields = {}) => packet("b", { depends_on: ["a"], inputs: ["b.txt", "web/**"], ...fields });
  const { owner, run } = await milestoneScene([packet("a", { creates: ["web/**"] }), second()], {
    a: [write("web/a.html", "<p>A</p>\n"), ...finish("a")],
    b: [call("ask_owner", { question: "Round the result?", choices: ["yes", "no"] })],
  });
  expect(states(await run())).toEqual({ a: "verified 1", b: "blocked 1" });
  expect(states(await run())).toEqual({ a: "verified 1", b: "blocked 1" });

  owner.write(second({ constraints: ["Mine"] }));
  await expect(run()).rejects.toThrow(/nothing looks at the result/);
});
