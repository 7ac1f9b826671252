import { describe, expect, test } from "vitest";
import { headroom } from "../../../src/objective/machine/budget.ts";
import { failure, story, todo } from "../story.ts";

const times = (count, act) => Array.from({ length: count }, (_, index) => act(index));

describe("errors", () => {
  test("three failed turns in a row pause", () => {
    const it = story();
    times(2, () => it.endTurn(failure("server_error")).wait(5000));
    expect(it.run.status).toBe("active");
    expect(it.endTurn(failure("server_error")).run.reason.code).toBe("server_error");
  });

  test("a good turn resets the count", () => {
    const it = story().endTurn(failure("server_error")).wait(5000).reply();
    expect(it.run.guards.errors).toBe(0);
  });

  test("a wrong key pauses at once", () => {
    expect(story().endTurn(failure("bad_key")).run.status).toBe("paused");
  });

  test("a rate limit is a visible wait, and counts as nothing", () => {
    const it = story().endTurn(failure("rate_limited", 30_000)).wait(29_999);
    expect([it.doing, it.view.state]).toEqual([null, "waiting"]);
    expect(it.wait(1).doing).toBe("work");
    expect(it.run.guards).toMatchObject({ errors: 0, stalls: 0, turns: 0 });
  });
});

describe("stalls", () => {
  const stalled = () => {
    const it = story();
    times(4, () => it.reply().checks("fail"));
    return it;
  };

  test("the same failures three more times ask the evaluator once, then pause, even if it says met", () => {
    const it = stalled();
    expect(it.doing).toBe("diagnose");
    expect(it.evaluator("met").run).toMatchObject({
      status: "paused",
      reason: { code: "stalled" },
      evaluation: null,
    });
    expect(it.resume().doing).toBe("work");
  });

  test("a stall on an impossible objective blocks", () => {
    expect(stalled().evaluator("impossible").run.status).toBe("blocked");
  });

  test("fewer failures are progress", () => {
    const it = story();
    times(5, (n) => it.reply("Done", { worked: false }).checks("fail", { failing: [..."abcdef"].slice(n) }));
    expect(it.run.guards.stalls).toBe(0);
  });

  test("adding pending items is no progress, and starting one is", () => {
    const it = story();
    const idle = (...todos) => it.writeTodos(...todos).reply("Soon", { worked: false }).run.guards.stalls;
    expect(idle(todo("1", "pending"))).toBe(1);
    expect(idle(todo("2", "pending"), todo("1", "pending"))).toBe(2);
    expect(idle(todo("2", "pending"), todo("1", "in_progress"))).toBe(0);
  });

  test("a loop counts as a stall whatever else happened", () => {
    const it = story();
    times(3, () => it.endTurn({ kind: "looped" }));
    expect(it.doing).toBe("diagnose");
  });

  test("fifty turns pause a run that always looks busy", () => {
    const it = story();
    times(50, (n) => it.reply().checks("fail", { failing: [`test ${n}`] }));
    expect(it.run).toMatchObject({ turn: 50, reason: { code: "turn_limit" } });
  });
});

describe("the budget", () => {
  const spent = () =>
    story({ tokens: 1000 }).spend(900).endTurn({ kind: "refusal", limit: "tokens", message: "Spent" });

  test("only a higher total resumes a spent run", () => {
    expect(spent().resume().run.status).toBe("budget_limited");
    expect(headroom(spent().resume({ tokens: 5000 }).run).tokens).toBe(4100);
  });

  test("binds the evaluator, and not the final answer", () => {
    const it = story({ tokens: 1000, requests: 1 }).spend(900).reply().checks("pass");
    expect(headroom(it.run)).toMatchObject({ tokens: 100, requests: 0 });
    expect(headroom(it.evaluator("met").run)).toMatchObject({ tokens: null, requests: null });
  });

  test("active time grows only while a turn runs", () => {
    const it = story().wait(1000).reply().wait(60_000).checks("fail").wait(500).reply();
    expect(it.run.activeMs).toBe(1500);
  });
});

test("an edit to the worktree of a stalled run does not get it past the Todo gate", () => {
  const it = story().writeTodos(todo("1", "pending"));
  for (let turns = 0; turns < 3; turns++) it.endTurn({ kind: "looped" });
  it.send({ type: "recovered", head: it.run.head })
    .send({ type: "resume", options: it.run.options })
    .send({ type: "advance" })
    .settle({ kind: "prepared", setupPaths: [], head: "edited" });
  expect(it.doing).toBe("diagnose");
});
