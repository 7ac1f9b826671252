import { expect, test } from "vitest";
import { step } from "../../src/objective/machine/machine.ts";
import type { Run } from "../../src/objective/machine/state.ts";
import { viewOf } from "../../src/objective/view.ts";
import { modelCall, testRun, todo } from "./story.ts";

/** A run in mid-turn whose list holds two pending Todos. */
function atWork(options = {}) {
  const ready = testRun(options);
  ready.worktree.prepared = true;
  ready.todos.items = [todo("1", "pending"), todo("2", "pending")];
  let run: Run = step(ready, { type: "advance" }, 0).run;
  const fence = { runId: run.id, revision: 1, operationId: 1 };
  const warnings: string[] = [];
  const send = (input) => {
    const next = step(run, { fence, id: String(run.owner.acknowledgements.length), ...input }, 0);
    run = next.run;
    for (const effect of next.effects) if (effect.type === "show") warnings.push(effect.activity.text);
  };
  return {
    warnings,
    send,
    view: () => viewOf(run, "main", true),
    owner: (seen, todos) => send({ type: "command", command: { type: "todos", seen, todos } }),
    executor: (...todos) => send({ type: "todos_written", todos, lastToolCall: null }),
  };
}

test("the Owner's edit keeps what the Executor wrote just before it and just after", () => {
  const { owner, executor, view, warnings } = atWork();
  executor(todo("1", "completed"), todo("2", "pending"));
  owner([todo("2", "pending")], []);
  owner([], [todo("mine", "pending")]);
  executor(todo("1", "completed"), todo("2", "pending"), todo("3", "pending"));
  expect(view().todos).toEqual([todo("1", "completed"), todo("3", "pending"), todo("mine", "pending")]);
  expect(warnings).toEqual([]);
});

test("where both changed a Todo, the Owner's stands and the Executor's is told", () => {
  const { owner, executor, view, warnings } = atWork();
  const reworded = { ...todo("1", "pending"), content: "Reworded" };
  executor(todo("1", "blocked", "No database"), todo("2", "pending"));
  owner([todo("1", "pending")], [reworded]);
  expect(view().todos[0]).toEqual(reworded);
  expect(warnings).toEqual([expect.stringContaining('"Item 1" (blocked; No database)')]);
});

test("the view has the Executor's last 40 request sizes, against the ceiling or else the window", () => {
  const { send, view } = atWork();
  for (let size = 1; size <= 50; size++)
    send({ type: "charged", call: { ...modelCall(size), contextWindow: 900 } });
  send({ type: "charged", call: modelCall(777, "evaluator") });
  expect(view().context).toEqual({
    requests: Array.from({ length: 40 }, (_, index) => index + 11),
    limit: { kind: "window", tokens: 900 },
  });
  expect(atWork({ contextCeiling: 500 }).view().context.limit).toEqual({ kind: "ceiling", tokens: 500 });
});

test("a task that another has overtaken says what it waits for, since nobody paused it", () => {
  const { send, view } = atWork();
  send({ type: "interrupted", reason: { code: "overtaken", message: "It waits." } });
  expect(view()).toMatchObject({ status: "paused", doing: "Waiting its turn to land" });
});
