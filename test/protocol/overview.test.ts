import { expect, test } from "vitest";
import { listOf, type Overview, questionsIn, statusLineOf } from "../../src/protocol/overview.ts";
import type { RunView } from "../../src/protocol/run.ts";
import { story } from "../objective/story.ts";

const question = { id: "q1", category: "decision", message: "Which?", choices: [], evidence: [] };
const named = (name: string, run: RunView, fields = {}) => ({
  ...run,
  id: name,
  name,
  lane: name,
  ...fields,
});
const working = named("working", story().view);
const asking = named("asking", working, { status: "blocked", state: "blocked", question });
const finished = story().finish().view;
const done = (proven: boolean) => named("done", finished, { verdict: { ...finished.verdict, proven } });
const milestone = (...tasks: object[]) => ({
  name: "app",
  status: "active",
  tasks,
  usage: { costUsd: null },
});

/** The first run is the shown one. */
function overview(runs: RunView[], fields = {}): Overview {
  const shown = runs[0] ? { kind: "run", run: runs[0] } : { kind: "empty" };
  return { shown, runs, past: [], unreadable: [], milestone: null, ...fields };
}

const status = (runs: RunView[], fields = {}) => statusLineOf(overview(runs, fields));

test("the status bar tells a failed try, until the work passes or the objective changes", () => {
  const text = ({ view }) => status([named("sum", view)]).text;
  const failed = () => story().reply().checks("fail");
  expect(text(story())).toBe("Assay: running · sum");
  expect(text(failed())).toBe("Assay: running · sum · last try failed");
  expect(text(story().reply().checks("pass").evaluator("continue"))).toContain("last try failed");
  expect(text(failed().reply().checks("pass"))).toBe("Assay: checking · sum");
  expect(text(failed().command("edit", { objective: "Something else" }))).not.toContain("failed");
});

test("proven and unproven work differ in the status bar, in words and in the icon", () => {
  expect([status([done(true)]), status([done(false)])]).toMatchObject([
    { icon: "verified-filled", text: "Assay: complete · done · proven" },
    { icon: "unverified", text: "Assay: complete · done · not proven" },
  ]);
});

test("a question in another lane shows in the status bar, also while nothing is shown", () => {
  expect(status([working, asking])).toMatchObject({
    text: "Assay: running · working · 1 question elsewhere",
    needsYou: true,
    elsewhere: [{ runId: "asking" }],
  });
  expect(status([working, asking], { shown: { kind: "empty" } })).toMatchObject({
    text: "Assay: blocked · asking",
    needsYou: true,
  });
  expect([status([working]).needsYou, status([])]).toEqual([false, null]);
});

test("a milestone that works on while one task asks says so", () => {
  const app = milestone({ id: "a", question }, { id: "b", question: null });
  const shown = { kind: "milestone", milestone: app, atWork: null };
  expect(status([], { shown, milestone: app }).text).toBe("Assay milestone: running · app · 1 question");
});

test("questions are counted in every lane, a task's only once, and none when they are answered", () => {
  const runs = [working, asking, named("task-a", asking)];
  expect(questionsIn(overview(runs, { milestone: milestone({ id: "a", question }) }))).toEqual([
    { runId: "asking", name: "asking" },
    { runId: null, name: "Task a" },
  ]);
  expect(questionsIn(overview([working, { ...asking, question: null }]))).toEqual([]);
});

test("the list has the milestone, present runs and past ones, newest first, each with what it needs", () => {
  const usage = { ...working.usage, costUsd: 0.42, unpriced: false };
  const runs = [
    { ...done(true), startedAt: 1, usage },
    { ...asking, startedAt: 4 },
    named("spent", working, { status: "budget_limited", startedAt: 3 }),
    named("orphan", working, { driven: false, startedAt: 2 }),
    named("task-a", working),
  ];
  const past = [named("old", finished, { past: true, proven: false }), named("task-b", finished)];
  const listed = listOf(overview(runs, { past, unreadable: ["torn"], milestone: milestone({ id: "a" }) }));
  expect(listed.map(({ name, need, facts }) => [name, need, ...facts])).toEqual([
    ["app", null, "milestone", "0 of 1 verified"],
    ["asking", "needs your answer"],
    ["spent", "needs a higher budget"],
    ["orphan", "needs resuming"],
    ["done", null, "proven", "ready to apply", "$0.42"],
    ["Lane torn", null],
    ["old", null, "not proven", "not applied"],
  ]);
  expect(listed.filter(({ isShown }) => isShown)).toMatchObject([{ runId: "done" }]);
});
