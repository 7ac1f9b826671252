import { expect, test } from "vitest";
import { story } from "../story.ts";

const finding = (id) => ({
  findings: [{ id, kind: "test_gone", severity: "review", message: "A test is gone", file: "a.test.js" }],
});
const reviewed = () =>
  story().reply().checks("review", finding("f1")).reply("It was obsolete.").checks("review", finding("f1"));

test("failed checks go back to the Executor, and the evaluator is not asked", () => {
  const it = story().reply().checks("fail");
  expect(it.doing).toBe("work");
  expect(it.prompt).toContain("adds");
  expect(it.events).not.toContain("evaluated");
});

test("inconclusive checks pause, and resume runs them again", () => {
  const it = story().reply().checks("inconclusive");
  expect(it.run.reason.code).toBe("inconclusive");
  expect(it.resume().doing).toBe("check");
});

test("a finding that stays blocks the run, with the justification marked unverified", () => {
  expect(reviewed().run.question).toMatchObject({ category: "approval", unverified: "It was obsolete." });
});

test("an approval covers exactly the findings that were shown", () => {
  const it = reviewed().command("approve").resume();
  expect([it.doing, it.run.approvals]).toEqual(["check", ["f1"]]);
  expect(it.checks("review", finding("f2")).run.status).toBe("blocked");
});

test("a rejection reaches the Executor", () => {
  expect(reviewed().command("reject", { why: "Keep that test" }).resume().prompt).toContain("Keep that test");
});

test("resuming without an answer approves nothing", () => {
  expect(reviewed().resume().run.approvals).toEqual([]);
});

test("continue sends the unmet requirements back", () => {
  expect(story().reply().checks("pass").evaluator("continue", ["Document it"]).prompt).toContain(
    "Document it",
  );
});

test("impossible blocks as a contradiction", () => {
  expect(story().reply().checks("pass").evaluator("impossible").run.question.category).toBe("contradiction");
});

test("an unavailable evaluator pauses, and resume retries only the evaluation", () => {
  const it = story().reply().checks("pass").evaluator("unavailable");
  expect(it.run.status).toBe("paused");
  expect(it.resume().doing).toBe("evaluate");
});

test("a verdict is stale once the commit has moved", () => {
  const it = story().reply().checks("fail");
  expect(it.view.criteria[0].state).toBe("failed");
  expect(it.reply().view.criteria[0].state).toBe("stale");
});
