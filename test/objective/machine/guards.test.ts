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

  test("so does a reply in a turn that then fails, until the turns run out", () => {
    const it = story();
    times(49, () => it.spend(1).endTurn(failure("server_error")).wait(5000));
    expect(it.run.status).toBe("active");
    expect(it.spend(1).endTurn(failure("server_error")).wait(5000).run.reason.code).toBe("turn_limit");
  });

  test("cut replies do not reset their own count", () => {
    const it = story();
    times(3, () => it.spend(1).endTurn(failure("output_cut")).wait(5000));
    expect(it.run.reason.code).toBe("output_cut");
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

describe("outages", () => {
  const overload = { ...failure("server_error"), outage: true };
  const minutes = 60_000;
  const waitOut = (it) => it.wait(it.run.retry.at - it.now);

  test("the waits grow, and after 30 minutes the run pauses with the provider's words", () => {
    const it = story();
    const waits = [];
    while (it.endTurn(overload).run.status === "active") {
      waits.push(it.run.retry.at - it.now);
      waitOut(it);
    }
    expect(waits.slice(0, 8)).toEqual([2, 4, 8, 16, 32, 64, 120, 120].map((seconds) => seconds * 1000));
    expect(it.run.reason).toEqual({ code: "server_error", message: "No reply for 30 minutes. server_error" });
    expect(it.run.guards).toMatchObject({ errors: 0, stalls: 0, turns: 0 });
    expect(it.resume().endTurn(overload).view.doing).toContain("overloaded");
  });

  test("a restart keeps the clock, and a reply starts it anew", () => {
    const late = () =>
      story()
        .endTurn(overload)
        .resume()
        .wait(31 * minutes);
    expect(late().endTurn(overload).run.status).toBe("paused");
    expect(late().spend(1).endTurn(overload).run.status).toBe("active");
  });

  test("a lost connection is waited for, unless the server has never answered", () => {
    const after = (it) => {
      times(3, () => it.endTurn(failure("unreachable")).wait(minutes));
      return it.run.status;
    };
    expect(after(story())).toBe("paused");
    expect(after(story().spend(1))).toBe("active");
    const moved = story().spend(1).reply().command("pause").checks("fail");
    expect(after(moved.resume({ baseUrl: "http://127.0.0.1:1/v1" }).checks("fail"))).toBe("paused");
  });

  test("a quota is waited for only when it states its reset", () => {
    expect(story().endTurn(failure("quota")).run.status).toBe("paused");
    const it = story().endTurn(failure("quota", 600 * minutes));
    expect(it.wait(599 * minutes).doing).toBeNull();
    expect(it.wait(minutes).endTurn(overload).run.status).toBe("active");
  });

  test("the evaluator and the final answer wait too", () => {
    const it = story().reply().checks("pass");
    expect(waitOut(it.settle({ kind: "evaluation", answer: overload })).doing).toBe("evaluate");
    expect(waitOut(it.evaluator("met").endTurn(overload, { worked: false })).doing).toBe("answer");
  });

  test("an evaluator that has never answered is unavailable at once", () => {
    const it = story().spend(1).reply().checks("pass");
    it.settle({ kind: "evaluation", answer: failure("unreachable") });
    expect(it.run.reason.code).toBe("evaluator_unavailable");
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
      evidence: { evaluation: null },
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

  test("the time of turns and that of checking are counted apart, and a pause is in neither", () => {
    const it = story().wait(1000).reply().wait(60_000).checks("fail").wait(500).reply();
    it.wait(200).checks("pass").wait(30).command("pause").evaluator("met").wait(9999).resume();
    expect(it.view).toMatchObject({ activeMs: 1500, checkingMs: 60_230 });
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
