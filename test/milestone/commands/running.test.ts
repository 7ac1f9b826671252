import { expect, onTestFinished, test } from "vitest";
import { openDispatch } from "../../../src/milestone/commands/running.ts";
import { routeOptions } from "../../../src/milestone/dispatch/dispatch.ts";
import { currentLedger } from "../../../src/milestone/state/ledger.ts";
import { baseUrlFor, chooseOptions } from "../../../src/objective/options.ts";
import { openRepository } from "../../../src/platform/repository.ts";
import { assayHome } from "../../support/scratch.ts";
import { milestoneScene, packet } from "../scene.ts";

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
