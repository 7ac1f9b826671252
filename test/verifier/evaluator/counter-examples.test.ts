import { expect, test } from "vitest";
import { parseAnswer } from "../../../src/verifier/evaluator/call.ts";
import { audit } from "../../../src/verifier/evaluator/evaluate.ts";
import { buildPrompt } from "../../../src/verifier/evaluator/prompt.ts";
import { counterExample, foundIn } from "../../objective/story.ts";
import { evaluationInput, passingVerdict } from "./fixtures.ts";

const loose = [{ file: "sum.js", line: 3, why: "revert" as const, tried: "The old code was put back" }];
const verdict = passingVerdict({
  challenge: foundIn({ ...counterExample, failure: "[T2] is fine" }),
  lines: { changed: 1, held: 0, untried: 0, loose },
});
const input = evaluationInput({ verdict });

test("the evaluator sees a counter-example's source and results, and the loose lines", () => {
  const { text } = buildPrompt(input, 1);
  expect(text).toMatch(/\[T1\] "adds ones".*does not pass before the change[\s\S]*sum\(1, 1\)/);
  expect(text).toContain("sum.js:3: The old code was put back, and no test failed.");
  expect(text).not.toContain("[T2]");
  expect(buildPrompt(evaluationInput(), 1).text).not.toContain("challenges");
});

const dismissal = { test: "T1", upheld: false, why: "Nobody asked." };

test.each([
  ["dismissed with a reason", [dismissal], "met"],
  ["dismissed in other spellings", [{ ...dismissal, test: "[t1]", upheld: "false" }], "met"],
  ["passed over", undefined, "continue"],
  ["dismissed with no reason", [{ ...dismissal, why: " " }], "continue"],
  ["both dismissed and upheld", [dismissal, { ...dismissal, upheld: true }], "continue"],
  ["mistaken for another", [{ ...dismissal, test: "T2" }], "continue"],
])("a `met` with a counter-example that is %s", (_, challenges, expected) => {
  const checks = [{ criterion: "C1", met: true, failure_mode: "It could subtract", evidence: ["E1"] }];
  const { answer } = parseAnswer(JSON.stringify({ verdict: "met", checks, challenges }));
  expect(audit(answer, input, buildPrompt(input, 1).evidence).verdict).toBe(expected);
});
