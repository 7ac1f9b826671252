import { expect, test } from "vitest";
import { workflowCommand } from "../../src/cli/annotations.ts";
import { markdown } from "../../src/protocol/markdown.ts";
import { evidenceLines, fullReceipt, plainText, receipt } from "../../src/protocol/receipt.ts";
import { parseMutate, readSettings } from "../../src/protocol/settings.ts";
import { findingFor } from "../../src/verifier/challenger/counter-examples.ts";
import { testRun, verdictOn } from "../objective/story.ts";

const verdictWith = (fields, outcome = "pass") => verdictOn(testRun(), outcome, fields);
const shown = (fields, reader = {}) => plainText(receipt(verdictWith(fields), reader));
const looseAt = (line, why = "mutation") => ({ file: "sum.js", line, why, tried: "`<` became `<=`" });
const example = (test, upheld) => ({
  test,
  file: "test/more.test.js",
  kind: "regression",
  upheld,
  failure: `${test} gave 1\n${"a frame\n".repeat(30)}`,
  why: upheld ? undefined : "Nobody asked for that.",
});

test("the headline counts the held lines, and the loose ones follow with what was tried", () => {
  const lines = { changed: 15, held: 12, untried: 1, loose: [looseAt(7), looseAt(3, "not-run")] };
  const [headline, rest] = shown({ lines }).split("\n\n");

  expect(headline).toContain("12 of 15 changed lines are held by tests.");
  expect(rest?.split("\n")).toEqual([
    "2 lines could break with no test noticing:",
    "  `sum.js:7`: `<` became `<=`, and no test failed.",
    "  `sum.js:3`: No test runs it.",
    expect.stringMatching(/^1 changed line was not tried\. .*--mutate/),
  ]);
  expect(shown({ lines }, { forOwner: false })).not.toContain("--mutate");
  expect(plainText(evidenceLines(verdictWith({ lines })))).toMatch(/12 of 15[\s\S]*sum\.js:7/);
});

test("lines that were never tried are not counted against the tests", () => {
  const untried = { changed: 2, held: 0, untried: 2, loose: [] };
  expect(shown({ lines: untried })).toMatch(/not known whether tests hold[\s\S]*--mutate/);
  expect(shown({ lines: { ...untried, isExhausted: true } })).toContain(
    "2 changed lines could not be tried.\n",
  );
});

test("nothing is said of lines that were not measured, or when none holds behaviour", () => {
  for (const lines of [null, { changed: 0, held: 0, untried: 0, loose: [] }])
    expect(shown({ lines })).not.toMatch(/held|loose/);
});

test("counter-examples show their failures, and a dismissed one the evaluator's reason", () => {
  const text = shown({
    challenge: { tests: 4, counterExamples: [example("odd", false), example("zero", true)] },
  });

  expect(text).toMatch(/Counter-example: `zero` passed before and fails now.*\n {2}zero gave 1/);
  expect(text).toMatch(/Dismissed: `odd`.*\n {4}odd gave 1[\s\S]*Nobody asked for that/);
});

test("a counter-example that is a finding is said once, with the way to accept it", () => {
  const challenge = { tests: 1, counterExamples: [example("zero", true)] };
  const finding = findingFor(challenge, example("zero", true));
  const text = plainText(receipt(verdictWith({ challenge, findings: [finding] }, "review")));

  expect(text.match(/`zero`/g)).toHaveLength(1);
  expect(text).toMatch(new RegExp(`zero gave 1[^]*--accept ${finding.id}`));
});

test("many loose lines and counter-examples still fit one screen, and are all counted", () => {
  const fields = {
    lines: {
      changed: 900,
      held: 1,
      untried: 99,
      loose: Array.from({ length: 50 }, (_, line) => looseAt(line)),
    },
    challenge: { tests: 5, counterExamples: [..."abcde"].map((name) => example(name, name < "d")) },
  };

  expect(shown(fields).split("\n").length).toBeLessThanOrEqual(25);
  expect(shown(fields)).toContain("800 lines could break");
  expect(plainText(fullReceipt(verdictWith(fields)))).toContain("and 750 more loose lines");
});

test("a path or a piece of code stays text, in Markdown and in an annotation", () => {
  const loose = {
    ...looseAt(2),
    file: "a,b:%`\n::error::<img>.js",
    tried: "`@all 5%\n::error::x` was taken out",
  };
  const lines = { changed: 1, held: 0, untried: 0, loose: [loose] };

  expect(markdown(receipt(verdictWith({ lines })))).toContain("``a,b:%` ::error::<img>.js:2``");
  expect(workflowCommand(loose)).toBe(
    "::warning file=a%2Cb%3A%25`%0A%3A%3Aerror%3A%3A<img>.js,line=2,title=Not held by tests::" +
      "This changed line could break with no test noticing. `@all 5%25%0A::error::x` was taken out, and no test failed.\n",
  );
});

test("the time for loose lines needs a unit, and false in a setting means off", () => {
  expect(["90s", " OFF", "auto"].map(parseMutate)).toEqual([90_000, "off", "auto"]);
  for (const text of ["90", "0s", "", "soon"]) expect(() => parseMutate(text)).toThrow("is not a time");
  expect(readSettings({}).settings).toMatchObject({ mutate: "auto", challenge: "on" });
  expect(readSettings({ mutate: false, challenge: false }).settings).toMatchObject({
    mutate: "off",
    challenge: "off",
  });
  expect(readSettings({ mutate: 90 }).warnings).toEqual([expect.stringContaining("mutate cannot be 90")]);
});
