import { expect, test } from "vitest";
import { gapFields, gapsOf, noteGap, verdictGaps } from "../../src/protocol/gaps.ts";
import { verdictSchema } from "../../src/protocol/verdict.ts";
import { gapsWith } from "../../src/verifier/compare/gaps.ts";
import { passingVerdict } from "../verifier/evaluator/fixtures.ts";

const bare = passingVerdict({ criteria: [{ id: "C1", text: "It adds", state: "unproven" }] });
const own = verdictGaps(bare, bare);
const noWitness = { kind: "no-witness", criterion: "C1" };

test("a gap closes by its type, so a note in the same words stays", () => {
  const [sentence] = gapFields([noWitness]).gaps;
  const verdict = { ...bare, ...gapFields([noteGap(sentence), noWitness]) };
  expect(gapsWith(verdict, [])).toEqual([noteGap(sentence)]);
});

test("a verdict stored with a kind that this version lacks keeps every gap", () => {
  const gaps = [...gapFields(own).gaps, "Something else."];
  const verdict = verdictSchema.parse({ ...bare, gaps, typedGaps: [{ kind: "later" }] });
  expect(gapFields(gapsOf(verdict)).gaps).toEqual(gaps);
});
