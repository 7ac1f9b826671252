import { expect, test, vi } from "vitest";
import { baseUrlFor, chooseOptions } from "../../src/objective/options.ts";
import { say } from "../support/model-server.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { scene } from "./scene.ts";

const baseUrl = "http://127.0.0.1:1/v1";

test("a base URL for the judge's own server never gets the Executor's key", () => {
  const options = chooseOptions({}, { model: "anthropic/m", judgeModel: "openai-compatible/j", baseUrl }, {});
  expect([baseUrlFor(options, options.model), baseUrlFor(options, options.judgeModel)]).toEqual([
    null,
    baseUrl,
  ]);
});

test("nor does one for the Planner's, and it does not pass to the Executor when that model goes", () => {
  for (const role of ["plannerModel", "judgeModel"]) {
    const options = chooseOptions({}, { model: "anthropic/m", [role]: "openai-compatible/p", baseUrl }, {});
    expect(baseUrlFor(options, "anthropic/m")).toBeNull();
    expect(baseUrlFor(options, "openai-compatible/p")).toBe(baseUrl);
    expect(chooseOptions({}, { [role]: "anthropic/p" }, options).baseUrl).toBeNull();
  }
});

const gateway = { model: "openai/m", baseUrl: "http://127.0.0.1:2/v1" };

function configure(settings: object) {
  const folder = scratchFolder();
  writeFiles(folder, { "config.yaml": JSON.stringify(settings) });
  vi.stubEnv("ASSAY_HOME", folder);
}

test("a model that the command never asks does not take the address from the agent", () => {
  configure({ model: "openai/m", planner_model: "openai-compatible/p", base_url: baseUrl });
  const addressOf = (choices: object, earlier = {}) =>
    baseUrlFor(chooseOptions({}, choices, earlier, ["plannerModel"]), "openai/m");
  const started = chooseOptions({}, {}, {});
  expect([addressOf(gateway), addressOf({ baseUrl }), addressOf(gateway, started)]).toEqual([
    gateway.baseUrl,
    baseUrl,
    gateway.baseUrl,
  ]);
  // The Planner's own address never gets the agent's key.
  expect([addressOf({}), addressOf({ baseUrl }, started)]).toEqual([null, null]);
});

test("an address that could be for the agent or for a configured judge is refused until a flag settles it", () => {
  configure({ model: "openai/m", judge_model: "openai-compatible/j", base_url: baseUrl });
  const addressOf = (choices: object) => baseUrlFor(chooseOptions({}, choices, {}), "openai/m");
  expect(() => addressOf(gateway)).toThrow("could be meant for openai/m or for openai-compatible/j");
  expect(addressOf({ ...gateway, judgeModel: "openai/m" })).toBe(gateway.baseUrl);
  expect(addressOf({ ...gateway, judgeModel: "openai-compatible/j" })).toBeNull();
});

test("a run's base URL does not follow it to another provider", () => {
  const earlier = chooseOptions({}, { model: "openai-compatible/m", baseUrl }, {});
  expect(chooseOptions({}, { model: "openai-compatible/other" }, earlier).baseUrl).toBe(baseUrl);
  expect(chooseOptions({}, { model: "openai/m" }, earlier).baseUrl).toBeNull();
});

test("an Executor cannot stand in for the Owner", async () => {
  const { lane, start } = await scene({ agent: [say("Finished.")] });
  await start({ requests: 1 });
  vi.stubEnv("ASSAY_EXECUTOR", "1");
  for (const act of [
    () => lane.steer({ type: "clear" }),
    () => lane.apply({ force: true }),
    () => lane.ask("Why?"),
    () => lane.rewind(0),
    () => lane.fork("b"),
  ]) {
    await expect(act()).rejects.toMatchObject({ code: "nested_run" });
  }
  vi.unstubAllEnvs();
});
