import { expect, test } from "vitest";
import { belowRequirement } from "../../../src/verifier/evaluator/judge.ts";
import { story, testRun, verdictOn } from "../story.ts";

const line = { file: "sum.js", line: 7, why: "not-run", tried: "" };
const held = { lines: { changed: 3, held: 3, untried: 0, loose: [] } };
const loose = { lines: { changed: 3, held: 1, untried: 1, loose: [line] } };
const untried = { lines: { changed: 3, held: 2, untried: 1, loose: [] } };
const strict = () => story({ require: ["proven", "held"], mutate: "auto" });
const missing = (fields, require = ["held"], outcome = "pass") =>
  belowRequirement(verdictOn(testRun(), outcome, fields), null, require);

test("held refuses loose and untried lines, and source that was not measured", () => {
  expect(missing(held)).toEqual([]);
  expect(missing(loose)).toEqual([
    expect.stringMatching(/`sum.js:7` is loose, and 1 changed line was not tried/),
  ]);
  expect(missing(untried)).toHaveLength(1);
  expect(missing({ lines: null, change: { sourceFiles: 1 } })).toEqual([
    expect.stringContaining("none was measured"),
  ]);
  expect(missing({ lines: null, change: { sourceFiles: 0 } })).toEqual([]);
  expect(missing({ lines: null, change: { sourceFiles: 1 } }, ["held"], "review")).toEqual([]);
});

test("every requirement counts, and held asks nothing of criteria", () => {
  const selfTested = { criteria: [{ id: "C1", text: "x", state: "self-tested" }] };

  expect(missing({ ...selfTested, ...held })).toEqual([]);
  expect(missing({ ...selfTested, ...loose }, ["self-tested", "held", "proven"])).toHaveLength(2);
});

test("loose lines go back to the Executor each time, with no call to the evaluator", () => {
  const it = strict().reply().checks("pass", loose).reply().checks("pass", loose);

  expect([it.doing, it.run.spending.evaluations]).toEqual(["work", 0]);
  expect(it.prompt).toContain("`sum.js:7`: No test runs it");
  expect(it.reply().checks("pass", held).doing).toBe("evaluate");
});

test("untried lines pause the run for the Owner, and a resume measures again", () => {
  const it = strict().reply().checks("pass", untried);

  expect(it.run).toMatchObject({
    status: "paused",
    reason: { message: expect.stringContaining("--mutate") },
  });
  expect(it.resume({ mutate: 300_000 }).doing).toBe("check");
});

test("lines that no more time would settle are not blamed on the time", () => {
  const it = strict()
    .reply()
    .checks("pass", { lines: { ...untried.lines, isExhausted: true } });

  expect(it.run.reason?.message).toMatch(
    /1 changed line could not be tried\. Resume with another --require\.$/,
  );
});

test("a resume that newly requires held measures work that was accepted unmeasured", () => {
  const it = story().reply().checks("pass").evaluator("met").reply(" ", { worked: false });

  expect(it.resume({ require: "held", mutate: "auto" }).doing).toBe("check");
});
