import { expect, test } from "vitest";
import { counterExample, foundIn, ruling, story } from "../story.ts";

const challenging = (fields = {}) => story({ challenge: true }, fields);

/** The Challenger has found a counter-example, and the evaluator has ruled on it. */
function ruled(upheld: boolean, it = challenging()) {
  it.reply()
    .checks("pass")
    .spend(10)
    .checks("pass", { challenge: foundIn(counterExample) });
  return it.settle({ kind: "evaluation", answer: ruling(counterExample, upheld) });
}

const finishAsIs = (it) =>
  it.settle({ kind: "turn", end: { kind: "replied", text: "Wrong." }, head: "same", leftFailing: true });

test("one message asks for a witness and about loose lines, once, before the Challenger is paid", () => {
  const loose = [{ file: "sum.js", line: 3, why: "not-run", tried: "" }];
  const weak = {
    witnesses: [],
    criteria: [{ id: "C1", text: "", state: "unproven" }],
    change: { files: 1, sourceFiles: 1, guardedFiles: 0 },
    lines: { changed: 2, held: 1, untried: 0, loose },
  };
  const it = challenging().reply().checks("pass", weak);
  expect(it.prompt).toMatch(/no test shows[\s\S]*sum\.js:3: No test runs it/);
  expect(it.reply().checks("pass", weak).doing).toBe("challenge");

  const witnessed = challenging().reply().checks("pass", { lines: weak.lines });
  expect(witnessed.prompt).toMatch(/^These changed lines/);
});

test("a dismissed test holds nothing up, and an upheld one goes to the Executor with its source", () => {
  expect(ruled(false).doing).toBe("answer");
  expect(ruled(true).prompt).toMatch(/3 is not 2[\s\S]*sum\(1, 1\)/);
});

test("a task gets an upheld test back in the same attempt", () => {
  const it = challenging();
  it.run.policy = { ...it.run.policy, endsAtSetback: true };
  expect(ruled(true, it).doing).toBe("work");
});

test("a fix that falls short goes back, and only work that is left as it failed is a dispute", () => {
  const it = ruled(true)
    .reply()
    .checks("fail", { failing: [counterExample.test] });
  expect(it.prompt).toContain("The Owner then decides");
  expect(finishAsIs(it).run.reason.code).toBe("disputed_test");
  expect(finishAsIs(ruled(true).reply().checks("fail")).doing).toBe("check");
});

test("a question that names the test is a dispute, and no other answer sets a test aside", () => {
  const ask = (question: string) =>
    ruled(true).endTurn({ kind: "asked", question, choices: [], category: "decision" });
  const standing = (it) => it.command("approve").run.evidence.challenge.found.counterExamples[0].upheld;
  expect(standing(ask("May I use a library?"))).toBe(true);
  expect(standing(ask(`Is ${counterExample.file} right?`))).toBe(false);
});

test("the Executor may edit a kept test only once a linter has objected to it", () => {
  const lint = { id: "lint", outcome: "fail", failures: [], output: `${counterExample.file}: unused import` };
  const it = ruled(true).reply().checks("fail");
  expect(it.run.evidence.challenge.editable).toEqual([]);
  expect(it.reply().checks("fail", { checks: [lint] }).run.evidence.challenge.editable).toEqual([
    counterExample.file,
  ]);
});

test("a kept test may be mended when a finding names it, or other tests keep failing beside it", () => {
  const editable = (it) => it.run.evidence.challenge.editable;
  const twice = (fields) => ruled(true).reply().checks("fail", fields).reply().checks("fail", fields);
  const stuck = twice({ failing: ["another test"] });
  expect(editable(stuck)).toEqual([counterExample.file]);
  expect(stuck.prompt).toContain("you may now mend it");
  expect(editable(twice({ failing: [counterExample.test] }))).toEqual([]);

  const silenced = {
    id: "f",
    kind: "test-silenced",
    severity: "review",
    message: "",
    file: counterExample.file,
  };
  expect(
    editable(
      ruled(true)
        .reply()
        .checks("review", { findings: [silenced] }),
    ),
  ).toEqual([counterExample.file]);
});

test("a counter-example outlasts a message that comes while it is tried, but not a new objective", () => {
  const foundAfter = (type, fields) =>
    challenging()
      .reply()
      .checks("pass")
      .command(type, fields)
      .checks("pass", { challenge: foundIn(counterExample) }).run.evidence.challenge.found;
  expect(foundAfter("say", { text: "Mind the docs." }).counterExamples).toEqual([counterExample]);
  expect(foundAfter("edit", { objective: "Make sum multiply" })).toBeNull();
});

test("a new objective is free of the old one's tests, and has rounds of its own", () => {
  const { challenge } = ruled(true).command("edit", { objective: "Make sum multiply" }).run.evidence;
  expect(challenge).toMatchObject({ paidIn: [], found: null, failing: null });
});

test("a test that was left unjudged by an outage leaves no finding once it is dismissed", () => {
  const it = challenging()
    .reply()
    .checks("pass")
    .checks("pass", { challenge: foundIn(counterExample) });
  it.evaluator("unavailable").resume();
  it.settle({ kind: "evaluation", answer: ruling(counterExample, false) });
  expect(it.run.evidence.verdict).toMatchObject({ proven: true, findings: [] });
});
