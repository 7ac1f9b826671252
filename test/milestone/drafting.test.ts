import { expect, onTestFinished, test } from "vitest";
import { loadBacklog, type Sources } from "../../src/milestone/backlog.ts";
import { draftPackets } from "../../src/milestone/drafting.ts";
import { unlimitedAccount } from "../../src/model/account.ts";
import { chooseOptions } from "../../src/objective/options.ts";
import { openPlanner } from "../../src/planning/planner.ts";
import { openRepository } from "../../src/platform/repository.ts";
import { modelServer, say } from "../support/model-server.ts";
import { brokenSum, testRepository } from "../support/repository.ts";

const packet = (id: string, more = "") =>
  `task_id: ${id}\nobjective: Add\nacceptance_criteria: [It adds]\ninputs: [sum.js]\n${more}`;
const fenced = (...texts: string[]) => texts.map((text) => `Next:\n\`\`\`yaml\n${text}\`\`\``).join("\n");
const asJson = (id: string) => ({
  task_id: id,
  objective: "Add",
  acceptance_criteria: ["It adds"],
  inputs: ["sum.js"],
});

async function draft(replies: string[], sources: Sources = {}, split?: string) {
  const { root, base } = testRepository(brokenSum);
  const model = await modelServer({ agent: replies.map(say) });
  onTestFinished(model.close);
  const planner = await openPlanner(
    { repository: await openRepository(root), host: {} },
    chooseOptions({}, { model: "openai-compatible/scripted", baseUrl: model.baseUrl }, {}),
    { account: unlimitedAccount(), signal: new AbortController().signal },
  );
  const parent = loadBacklog(sources).packets.find(({ id }) => id === split);
  const result = await draftPackets(planner, {
    commit: base,
    plan: { text: "# Sum", criteria: [] },
    split: parent && { packet: parent, failure: "Too large" },
    sources,
    examine: async (all) => loadBacklog(all).findings,
  });
  return { ...result, backlog: loadBacklog(result.files), asked: model.requests.agent };
}

test.each([
  ["a block each", fenced(packet("a"), packet("b"))],
  ["one block", fenced(`${packet("a")}---\n${packet("b")}`)],
  ["no fence", `${packet("a")}---\n${packet("b")}`],
  [
    "indented blocks and CRLF",
    fenced(packet("a"), packet("b")).replace(/^/gm, "  ").replaceAll("\n", "\r\n"),
  ],
  ["a JSON list", JSON.stringify({ tasks: [asJson("a"), asJson("b")] })],
])("packets are read from %s", async (_, reply) => {
  const { files, findings, asked } = await draft([reply]);
  expect(Object.keys(files)).toEqual([".assay/tasks/a.yaml", ".assay/tasks/b.yaml"]);
  expect([findings, asked.length]).toEqual([[], 1]);
  expect(asked[0]?.text).not.toContain("failure_mode");
});

test("an unsafe id names no file, and what two tries do not mend is returned", async () => {
  const { files, findings, asked } = await draft([fenced(packet("../up")), "Sorry."]);
  expect(Object.keys(files)).toEqual([".assay/tasks/unnamed.yaml"]);
  expect(findings).toMatchObject([{ kind: "bad_schema" }]);
  expect(asked).toHaveLength(3);
});

test("a Planner that writes no packet is an error", async () => {
  await expect(draft(["*Sorry*"])).rejects.toMatchObject({ code: "no_packets" });
});

test("an entry is only ever proposed, and a pin on it is sent back", async () => {
  const entries = "entries: [{ id: D1, type: decision, text: No floats, status: approved }]\n";
  const pinning = packet("a", "record_refs: [{ id: D1, version: 1 }]\n");
  const { backlog, findings, asked } = await draft([fenced(pinning, entries), fenced(packet("a"), entries)]);
  expect(asked[1]?.text).toMatch(/D1 is only proposed/);
  expect(backlog.record).toMatchObject([{ id: "D1", status: "proposed" }]);
  expect(findings).toEqual([]);
});

test("the parts of a split task get new ids, and take over its criteria and dependencies", async () => {
  const sources = { ".assay/tasks/big.yaml": packet("big", "covers: [C1, C2]\ndepends_on: [first]\n") };
  const parts = fenced(packet("a", "covers: [C1]\n"), packet("b", "depends_on: [a, big]\n"));
  const { backlog, asked } = await draft([fenced(packet("big")), parts], sources, "big");
  expect(asked[1]?.text).toMatch(/Too large.*`big` is taken/s);
  expect(backlog.packets).toMatchObject([
    { id: "a", parent: "big", covers: ["C1"], dependsOn: ["first"] },
    { id: "b", parent: "big", covers: ["C2"], dependsOn: ["first", "a"] },
  ]);
});
