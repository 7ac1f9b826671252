import { describe, expect, test } from "vitest";
import { maySend } from "../../../src/objective/machine/budget.ts";
import { testContract } from "../../support/contract.ts";
import { failure, story, todo } from "../story.ts";

const aborts = (it) => it.effects.filter(({ type }) => type === "abort").length;
const asked = () =>
  story().endTurn({ kind: "asked", question: "Which?", choices: ["a", "b"], category: "decision" });

describe("pause and stop", () => {
  test("pause lets the work in flight settle, and starts nothing more", () => {
    const it = story().command("pause");
    expect([maySend(it.run), aborts(it)]).toEqual([false, 0]);
    expect(it.reply().doing).toBeNull();
    expect(it.resume().doing).toBe("check");
  });

  test("stop also aborts it", () => {
    expect(aborts(story().command("stop"))).toBe(1);
  });

  test.for([
    ["pause", "paused"],
    ["stop", "stopped"],
  ])("%s makes a closed window's pause the Owner's own", ([command, code]) => {
    const it = story().send({ type: "interrupted", reason: { code: "window_closed", message: "Closed." } });
    expect(it.command(command).run.reason.code).toBe(code);
  });

  test("a complete run cannot resume", () => {
    expect(story().finish().resume().run.status).toBe("complete");
  });
});

describe("edit", () => {
  const edit = (it) => it.command("edit", { objective: " Make sum multiply " });

  test("a turn of the old revision is charged, and decides nothing", () => {
    const it = edit(story()).spend(40).writeTodos(todo("1", "completed")).reply("Old news");
    expect(it.view).toMatchObject({
      revision: 2,
      name: "Make sum multiply",
      todos: [],
      usage: { tokens: 40 },
    });
    expect(it.prompt).toContain("Make sum multiply");
    expect(JSON.stringify(it.effects)).not.toContain("Old news");
  });

  test("a late verdict changes nothing", () => {
    const it = edit(story().reply());
    expect(aborts(it)).toBe(1);
    expect(it.checks("pass").run).toMatchObject({ evidence: { verdict: null }, phase: "work" });
  });

  test("the Todo list must be written again for the new revision", () => {
    const it = edit(story().writeTodos(todo("1", "completed")))
      .reply()
      .reply();
    expect(it.prompt).toContain("earlier objective");
  });

  test("a complete run reopens paused, and a blocked one stays blocked", () => {
    expect(edit(story().finish()).run).toMatchObject({ status: "paused", answer: null });
    expect(edit(asked()).run).toMatchObject({ status: "blocked", owner: { question: null } });
  });
});

describe("say", () => {
  test("discards an evaluation in flight", () => {
    const it = story().reply().checks("pass").command("say", { text: "Also zero" }).evaluator("met");
    expect([it.doing, it.run.evidence.evaluation]).toEqual(["work", null]);
    expect(it.prompt).toContain("Also zero");
  });

  test("is kept for the evaluator with its question, which the log shows too", () => {
    const it = asked();
    const { message } = it.run.owner.question;
    it.command("say", { text: "Take b" });
    expect(it.run.conversation.ownerWords.latest).toEqual([
      { kind: "say", question: message, text: "Take b" },
    ]);
    expect(it.effects.flatMap(({ activity }) => activity?.text ?? []).slice(-2)).toEqual([message, "Take b"]);
  });

  test("keeps the latest words within bounds, and counts the others", () => {
    const it = story();
    for (let n = 0; n < 30; n++) it.command("say", { text: `${n} ${"x".repeat(9000)}` });
    const { latest, dropped } = it.run.conversation.ownerWords;
    expect([latest.length + dropped, latest.at(-1).text.slice(0, 2)]).toEqual([30, "29"]);
    expect(JSON.stringify(latest).length).toBeLessThan(17_000);
  });

  test("answers a pending question", () => {
    expect(asked().command("say", { text: "Take b" }).resume().prompt).toContain("Take b");
  });

  test("survives a crash before the Executor has it", () => {
    const it = asked().command("say", { text: "Take b" }).resume();
    expect(it.send({ type: "recovered", head: "h" }).advance().prompt).toContain("Take b");
  });
});

test("the Owner's Todos apply when the turn settles, and drop a queued final answer", () => {
  const it = story()
    .reply()
    .checks("pass")
    .evaluator("met")
    .command("todos", { todos: [todo("9", "pending")] });
  expect(it.run.todos.items).toEqual([]);
  expect(it.reply("Done").run).toMatchObject({
    status: "active",
    answer: null,
    todos: { items: [{ id: "9" }] },
  });
});

test("a stale question id is refused", () => {
  const { run } = asked().command("approve", { questionId: "q-old" });
  expect([run.status, run.owner.acknowledgements.at(-1).rebuff.code]).toEqual(["blocked", "stale_question"]);
});

test("a command that is delivered twice is carried out once", () => {
  const input = { type: "command", id: "same", command: { type: "edit", objective: "Other" } };
  expect(story().send(input).send(input).run.revision).toBe(2);
});

test("clear waits for the work to settle before its tombstone", () => {
  const it = story().command("clear");
  expect(it.effects).not.toContainEqual({ type: "tombstone" });
  expect(it.reply().effects.at(-1)).toEqual({ type: "tombstone" });
});

test("a result for another run, revision or operation changes nothing", () => {
  const it = story();
  const before = it.run;
  for (const wrong of [{ runId: "other" }, { revision: 9 }, { operationId: 9 }]) {
    it.send({ type: "settled", fence: { ...it.fence, ...wrong }, result: { kind: "aborted" } });
  }
  expect(it.run).toBe(before);
});

describe("resume", () => {
  test("with a higher requirement, sends weaker proof back though it was accepted", () => {
    const judged = { criteria: [{ id: "C1", text: "Make sum add", state: "judged" }], witnesses: [] };
    const it = story().reply().checks("pass", judged).evaluator("met").reply(" ", { worked: false });
    expect(it.resume({ require: "proven" }).doing).toBe("work");
  });

  test("with another model, does not wait out the old one's rate limit", () => {
    const limited = () => story().endTurn(failure("rate_limited", 3_600_000)).command("pause");
    expect(limited().resume().doing).toBeNull();
    expect(limited().resume({ model: "ollama/other" }).doing).toBe("work");
  });

  test("checks again when the worktree was edited meanwhile", () => {
    const it = story().reply().checks("pass").evaluator("unavailable");
    it.send({ type: "resume", options: it.run.options }).send({ type: "advance" });
    expect(it.settle({ kind: "prepared", setupPaths: [], head: "edited" }).doing).toBe("check");
  });
});

test("an edit aborts the evaluator", () => {
  expect(aborts(story().reply().checks("pass").command("edit", { objective: "Other" }))).toBe(1);
});

test("an edit too large in bytes is rebuffed", () => {
  const { run } = story().command("edit", { objective: "語".repeat(90_000) });
  expect([run.revision, run.owner.acknowledgements.at(-1).rebuff.code]).toEqual([1, "too_long"]);
});

test("closing prose of a new revision is no reply to an old finding", () => {
  const findings = [{ id: "f", kind: "test-gone", severity: "review", message: "Gone" }];
  const it = story().reply().checks("review", { findings }).command("edit", { objective: "Other" });
  expect(JSON.stringify(it.reply().reply("Trust me").run)).not.toContain("Trust me");
});

test("rejected requests leave the contract, so that the run can go on", () => {
  const it = story({}, { contract: testContract({ env: ["DATABASE_URL", "TZ"] }) })
    .command("pause")
    .reply();
  it.send({ type: "resume", options: it.run.options }).send({ type: "advance" });
  it.settle({ kind: "unapproved", access: ["env DATABASE_URL"] }).command("reject", { why: "No" });
  expect(it.run.contract.env).toEqual(["TZ"]);
});
