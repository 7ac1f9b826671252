import { expect, test } from "vitest";
import { loadBacklog } from "../../../src/milestone/backlog.ts";
import { alteredProofs, type Proof, recordEvidence } from "../../../src/milestone/dispatch/landing.ts";
import { keptChecks, type Shared } from "../../../src/milestone/packet/contract.ts";
import { verdictFromVersion1 } from "../../../src/objective/attempts.ts";
import type { Verdict } from "../../../src/protocol/verdict.ts";
import { passingVerdict } from "../../verifier/evaluator/fixtures.ts";
import { packet } from "../scene.ts";

const { record } = loadBacklog({
  ".assay/record.yaml": "entries: [{ id: R1, type: requirement, text: Sums are right., status: approved }]",
});

/** A task that pins R1, with its one criterion in `state`. Null: it is not verified yet. */
function task(id: string, criterion: string, state: string | null = "proven", fields = {}): Proof {
  const [parsed] = loadBacklog(
    packet(id, { acceptance_criteria: [criterion], record_refs: [{ id: "R1", version: 1 }], ...fields }),
  ).packets;
  const criteria = parsed.criteria.map(({ id, text, human }) => ({
    id,
    text,
    state: human ? "human" : state,
  }));
  return { packet: parsed, verdict: state ? ({ criteria } as Verdict) : null, isSplit: false };
}

const naming = task("a", "R1 holds (check: a)");

test.each(["It meets r1. (check: a)", "sums are right (check: a)"])("%s verifies the entry", (criterion) => {
  expect(recordEvidence(record, [task("a", criterion), task("b", "Other work", "judged")])).toEqual({
    R1: "C1 in .assay/verdicts/a.json",
  });
});

test("a requirement that no criterion names is verified once all the work that pins it is proven", () => {
  expect(recordEvidence(record, [task("a", "It adds (check: a)")])).toEqual({
    R1: "C1 in .assay/verdicts/a.json",
  });
});

test.each([
  ["is about something else", [task("a", "R10 and R1.2 hold (check: a)"), task("b", "Other work", "judged")]],
  ["only preserves", [task("a", "Nothing breaks (preserves: a)")]],
  ["has no witness", [task("a", "R1 holds (preserves: a)")]],
  ["rests on its own tests", [task("a", "R1 holds (check: a)", "self-tested")]],
  ["waits for a person", [task("a", "R1 holds (check: a)", "proven", { human_checks: ["It reads well"] })]],
  ["waits for another task", [naming, task("b", "Other work", null)]],
  ["is only judged in another task", [naming, task("b", "R1 holds for lists", "judged")]],
])("a proof that %s verifies no entry", (_, proofs) => {
  expect(recordEvidence(record, proofs)).toEqual({});
});

test.each([
  ["test/sum.js: adds", {}, 1],
  ["test/sum.js: rounds", {}, 0],
  ["test/sum.js: rounds\nand 3 more", {}, 1],
  ["test/sum.js: rounds", { witnessCount: 9 }, 1],
  ["test/sum.js: rounds", { checks: [{ id: "a", tests: null }] }, 1],
])("an allowed change to %j, after a verdict with %j, raises %i questions", (detail, fields, count) => {
  const verdict = { witnesses: [{ check: "a", test: "adds" }], checks: [], ...fields } as Verdict;
  const finding = {
    id: "f",
    kind: "allowed-change",
    message: "",
    severity: "info",
    file: "test/sum.js",
    detail,
  };
  const change = verdictFromVersion1(passingVerdict({ findings: [finding] })) as Verdict;
  expect(alteredProofs(change, [{ ...naming, verdict }])).toHaveLength(count);
});

test("a verified task's `when` adds to its inputs, and does not narrow them", () => {
  const narrow = task("a", "It works", "proven", { checks: { a: { run: "true", when: ["x.txt"] } } });
  expect(keptChecks(narrow.packet, { checks: [] } as Shared)[0].when).toEqual(["x.txt", "a.txt"]);
});
