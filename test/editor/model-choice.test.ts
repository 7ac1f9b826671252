import { expect, onTestFinished, test } from "vitest";
import { providers } from "../../src/assay.ts";
import { StoredKeys, serversInUse } from "../../src/editor/keys.ts";
import { choicesToResume, withModel } from "../../src/editor/model-choice.ts";
import { remedyFor, stopRemedies } from "../../src/editor/remedies.ts";
import { baseUrlFor, chooseOptions } from "../../src/objective/options.ts";
import { AssayError } from "../../src/protocol/errors.ts";
import { finish, milestoneScene, packet, states } from "../milestone/scene.ts";
import { scene } from "../objective/scene.ts";
import { modelServer, say, write } from "../support/model-server.ts";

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

test("a key that was stored with no address stays with the server that was selected then", async () => {
  const secrets = new Map([
    ["ASSAY_API_KEY", "mine"],
    ["OPENAI_API_KEY", "theirs"],
  ]);
  const keys = new StoredKeys({
    get: async (name) => secrets.get(name),
    store: async (name, key) => void secrets.set(name, key),
    delete: async (name) => void secrets.delete(name),
  });
  await keys.adopt(providers, { model: own, baseUrl: first });
  await keys.adopt(providers, { model: own, baseUrl: second });
  const sentTo = (models) =>
    Promise.all(serversInUse(providers, models).map((to) => keys.get(to.provider.keyVariable, to.origin)));

  expect(await sentTo({ model: own, judgeModel: "openai/j", baseUrl: first })).toEqual(["mine", "theirs"]);
  expect(await sentTo({ model: own, baseUrl: second })).toEqual([undefined]);
  expect(await sentTo({ model: "openai/m", baseUrl: first })).toEqual([undefined]);
});
