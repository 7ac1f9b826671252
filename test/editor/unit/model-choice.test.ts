import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { configuredModels, providers } from "../../../src/assay.ts";
import { StoredKeys, serversInUse } from "../../../src/editor/keys.ts";
import { choicesToResume, withModel } from "../../../src/editor/model-choice.ts";
import { remedyFor, stopRemedies } from "../../../src/editor/remedies.ts";
import { baseUrlFor, chooseOptions } from "../../../src/objective/options.ts";
import { AssayError } from "../../../src/protocol/errors.ts";
import { finish, milestoneScene, packet, states } from "../../milestone/scene.ts";
import { scene } from "../../objective/scene.ts";
import { modelServer, say, write } from "../../support/model-server.ts";
import { scratchFolder } from "../../support/scratch.ts";

const own = "openai-compatible/scripted";
const [first, second] = ["http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"];

/** A server that knows no model. */
async function wrongAddress() {
  const server = await modelServer({ agent: [{ status: 404 }], judge: [{ status: 404 }] });
  onTestFinished(server.close);
  return server.baseUrl;
}

/** The choices that Resume takes without asking, once `selected` has just been selected. */
function afterSelecting(stopped, selected) {
  const change = choicesToResume(stopped, { ...selected, changedAt: Number.POSITIVE_INFINITY });
  expect(change?.isCertain).toBe(true);
  return change.choices;
}

test("a run and its evaluator go on at the corrected address", async () => {
  const { lane, start, model } = await scene({ agent: [write("done", ""), say("Finished.")] });
  const stopped = await start({ baseUrl: await wrongAddress(), judgeModel: "openai-compatible/judge" });
  const resumed = await lane.resume(afterSelecting(stopped, { model: own, baseUrl: model.baseUrl }));
  expect(resumed.status).toBe("complete");
  expect(model.requests.judge.map((request) => request.model)).toEqual(["judge"]);
});

test("an evaluator that failed gives way to the selected model", async () => {
  const { lane, start, model } = await scene({
    agent: [write("done", ""), say("Finished.")],
    judge: [{ status: 404 }],
  });
  const stopped = await start({ judgeModel: "openai-compatible/misspelt" });
  await lane.resume(afterSelecting(stopped, { model: own, baseUrl: model.baseUrl }));
  expect(model.requests.judge.map((request) => request.model)).toEqual(["misspelt", "scripted"]);
});

test("a milestone goes on at the corrected address, then with the corrected model", async () => {
  const steps = { a: [{ status: 404 }, ...finish("a")] };
  const { run, milestones, model } = await milestoneScene([packet("a")], steps);
  const misspelt = { model: "openai-compatible/misspelt", baseUrl: model.baseUrl };
  const lost = await run({ ...misspelt, baseUrl: await wrongAddress() });
  const found = await milestones.run(afterSelecting(lost, misspelt));
  const done = await milestones.run(afterSelecting(found, { ...misspelt, model: own }));
  expect(states(done)).toEqual({ a: "verified 1" });
  expect(new Set(model.requests.agent.map((request) => request.model))).toEqual(
    new Set(["misspelt", "scripted"]),
  );
});

test("the Planner of a milestone splits a task at the corrected address", async () => {
  const { run, milestones, model } = await milestoneScene([packet("a")], { a: [{ status: 402 }] });
  const lost = await run({ baseUrl: await wrongAddress(), plannerModel: "openai-compatible/planner" });
  const splitting = milestones.split("a", afterSelecting(lost, { model: own, baseUrl: model.baseUrl }));
  await expect(splitting).rejects.toThrow(`The Planner's request failed. The server at ${model.baseUrl}`);
  expect(model.requests.agent.map((request) => request.model)).toEqual(["planner"]);
});

test.each([
  ["unreachable", { model: own, baseUrl: second, changedAt: 9 }, "switches"],
  ["quota", { model: "vscode/m", changedAt: 9 }, "switches"],
  ["unreachable", { model: own, baseUrl: second, changedAt: 0 }, "asks"],
  ["paused", { model: own, baseUrl: second, changedAt: 9 }, "asks"],
  ["paused", { model: "openai/m", changedAt: 0 }, "asks"],
  ["paused", { model: own, baseUrl: second, changedAt: 0 }, "keeps its own"],
  ["bad_key", { model: own, baseUrl: first, changedAt: 9 }, "keeps its own"],
  ["bad_key", { changedAt: 9 }, "keeps its own"],
])("a run stopped by %s, with %j selected, %s", (code, selection, expected) => {
  const run = { reason: { code }, models: { model: own, baseUrl: first }, startedAt: 5 };
  const change = choicesToResume(run, selection);
  expect(change ? (change.isCertain ? "switches" : "asks") : "keeps its own").toBe(expected);
});

test("an address that was cleared is left behind, unless the run's own evaluator needs it", () => {
  const resumed = (started, model: string) => {
    const models = chooseOptions({}, { ...started, baseUrl: first }, {});
    return chooseOptions({}, afterSelecting({ reason: { code: "unreachable" }, models }, { model }), models);
  };
  expect(resumed({ model: "ollama/m" }, "ollama/m").baseUrl).toBeNull();
  const options = resumed({ model: own, judgeModel: "openai-compatible/j" }, "openai/m");
  expect([baseUrlFor(options, "openai/m"), baseUrlFor(options, "openai-compatible/j")]).toEqual([
    null,
    first,
  ]);
});

test("the address selected for one provider is not given to the run's own evaluator", () => {
  const models = { model: own, judgeModel: "openai-compatible/j", baseUrl: first };
  const stopped = { reason: { code: "unreachable" }, models };
  expect(afterSelecting(stopped, { model: "openai/m", baseUrl: second }).baseUrl).toBe(first);
});

test.each([
  [{ model: own }, "model", "openai/m", undefined],
  [{ model: "ollama/m" }, "model", "ollama/m", undefined],
  [{ model: own, judgeModel: own }, "model", "openai/m", first],
  [{ model: own }, "judgeModel", "openai/m", first],
  [{ model: "openai/m", plannerModel: own }, "plannerModel", "openai/m", undefined],
])("from %j, selecting as %s %s leaves the address %s", (selected, role, id, baseUrl) => {
  expect(withModel({ ...selected, baseUrl: first }, role, { id })).toEqual({
    ...selected,
    [role]: id,
    baseUrl,
  });
});

test.each([
  ["bad_key", { model: own }, ["Set API Key", "Select Model"]],
  ["bad_key", { model: "vscode/m" }, ["Select Model"]],
  ["bad_key", { model: "vscode/m", judgeModel: own }, ["Set API Key", "Select Model"]],
  ["unreachable", { model: own }, ["Select Model"]],
  ["quota", { model: own }, ["Select Model"]],
  ["stalled", { model: own }, []],
])("%s under %j offers %j, as a stop and as an error", (code, models, labels) => {
  expect(stopRemedies({ reason: { code }, models }).map(({ label }) => label)).toEqual(labels);
  expect(remedyFor(new AssayError(code, "", ""), models)?.label).toBe(labels[0]);
});

test("an evaluator's refused key offers Set API Key", () => {
  const stopped = { reason: { code: "evaluator_unavailable" }, evaluation: { failure: "bad_key" } };
  expect(stopRemedies({ ...stopped, models: { model: own } })[0]?.label).toBe("Set API Key");
});

function keysHolding(stored: Record<string, string>) {
  const secrets = new Map(Object.entries(stored));
  return new StoredKeys({
    get: async (name) => secrets.get(name),
    store: async (name, key) => void secrets.set(name, key),
    delete: async (name) => void secrets.delete(name),
  });
}

test("a key that was stored with no address stays with the server that was selected then", async () => {
  const keys = keysHolding({ ASSAY_API_KEY: "mine", OPENAI_API_KEY: "theirs" });
  await keys.adopt(providers, { model: own, baseUrl: first });
  await keys.adopt(providers, { model: own, baseUrl: second });
  const sentTo = (models) =>
    Promise.all(serversInUse(providers, models).map((to) => keys.get(to.provider.keyVariable, to.origin)));

  expect(await sentTo({ model: own, judgeModel: "openai/j", baseUrl: first })).toEqual(["mine", "theirs"]);
  expect(await sentTo({ model: own, baseUrl: second })).toEqual([undefined]);
  expect(await sentTo({ model: "openai/m", baseUrl: first })).toEqual([undefined]);
});

test("a key with no address and no server is not sent to one that is selected later", async () => {
  const keys = keysHolding({ ASSAY_API_KEY: "old" });
  await keys.adopt(providers, { model: "openai/m" });
  await keys.adopt(providers, { model: own, baseUrl: second });
  expect(await keys.get("ASSAY_API_KEY", new URL(second).origin)).toBeUndefined();
});

test("a key with no address goes on to the servers in the user's config, and replaces no newer key", async () => {
  const config = scratchFolder();
  vi.stubEnv("ASSAY_HOME", config);
  onTestFinished(() => void vi.unstubAllEnvs());
  const routes = { local: { model: own, base_url: second } };
  writeFileSync(join(config, "config.yaml"), JSON.stringify({ model: own, base_url: first, routes }));
  const origins = [first, second, "http://127.0.0.1:3"].map((url) => new URL(url).origin);
  const keys = keysHolding({ ASSAY_API_KEY: "old", [`ASSAY_API_KEY ${origins[2]}`]: "new" });
  await keys.adopt(providers, { model: own, baseUrl: origins[2] }, ...configuredModels());
  const sent = await Promise.all(origins.map((origin) => keys.get("ASSAY_API_KEY", origin)));
  expect(sent).toEqual(["old", "old", "new"]);
});
