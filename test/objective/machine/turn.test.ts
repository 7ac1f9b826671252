import { describe, expect, test } from "vitest";
import { contextOf } from "../../../src/objective/machine/prompts.ts";
import { failure, story, todo } from "../story.ts";

describe("the Todo gate", () => {
  test("an open item gets a continuation and no check", () => {
    const it = story().writeTodos(todo("1", "completed"), todo("2", "pending")).reply();
    expect(it.doing).toBe("work");
    expect(it.prompt).toContain("Item 2");
  });

  test("a settled list makes a candidate", () => {
    expect(story().writeTodos(todo("1", "completed")).reply().doing).toBe("check");
  });

  test("a missing list matters only where the host demands one", () => {
    expect(story().reply().doing).toBe("check");
    expect(story({ requireTodos: true }).reply().prompt).toContain("no Todo list");
  });

  test("a list whose only open items are blocked asks the Owner at once", () => {
    const { run } = story().writeTodos(todo("1", "completed"), todo("2", "blocked", "No credentials"));
    expect(run.status).toBe("blocked");
    expect(run.owner.question.message).toContain("No credentials");
  });
});

describe("closing prose", () => {
  test("is in neither the state nor any effect", () => {
    const it = story().reply("Trust me").checks("fail");
    expect(JSON.stringify([it.run, it.effects])).not.toContain("Trust me");
  });

  test("is shown when it closes nothing", () => {
    const it = story().writeTodos(todo("1", "pending")).reply("Halfway there");
    expect(JSON.stringify(it.effects)).toContain("Halfway there");
  });
});

describe("lessons", () => {
  test("come from notes on settled items, and outlive the list", () => {
    const it = story().writeTodos(
      todo("1", "completed", "Used a map. Evidence: the suite is green"),
      todo("2", "blocked", "The API has no such call"),
      todo("3", "pending", "Not settled"),
    );
    expect(contextOf(it.run).Lessons).toBeUndefined();
    it.writeTodos();
    expect(it.run.todos.lessons).toEqual([
      { kind: "Decision", text: "Used a map.", toolCall: null },
      { kind: "Evidence", text: "the suite is green", toolCall: 7 },
      { kind: "Dead-end", text: "The API has no such call", toolCall: null },
    ]);
    expect(contextOf(it.run).Lessons).toContain("Dead-end: The API has no such call");
  });

  test("are the latest five, each bounded", () => {
    const todos = [1, 2, 3, 4, 5, 6, 7].map((n) => todo(`${n}`, "completed", `${n}`.repeat(900)));
    const { lessons } = story().writeTodos(...todos).run.todos;
    expect(lessons.map(({ text }) => [text[0], text.length])).toEqual([..."34567"].map((n) => [n, 300]));
  });
});

describe("the final answer", () => {
  const accepted = () => story().reply().checks("pass").evaluator("met");

  test("completes the run, trimmed", () => {
    expect(accepted().reply("  Fixed.\n").run).toMatchObject({
      status: "complete",
      answer: { text: "Fixed." },
    });
  });

  test.each([
    ["empty", { kind: "replied", text: " " }],
    ["lost", failure("server_error")],
  ])("pauses when it is %s, and resume retries only the answer", (_, end) => {
    const it = accepted().endTurn(end, { worked: false });
    expect(it.run.status).toBe("paused");
    expect(it.resume().doing).toBe("answer");
  });
});

describe("a command that was kept from a host", () => {
  const deny = (it, ...hosts) => it.send({ type: "hosts_denied", hosts });
  const aborts = (it) => it.effects.filter(({ type }) => type === "abort").length;

  test("cuts the turn short once, and the Owner is asked when it has settled", () => {
    const it = deny(deny(story(), "a.test:443"), "b.test:443");
    expect([aborts(it), it.run.status]).toEqual([1, "active"]);
    expect(it.endTurn({ kind: "aborted" }).run).toMatchObject({
      reason: { code: "host_denied" },
      owner: { awaiting: ["reach a.test:443"] },
    });
  });

  test("cuts nothing short if the Owner has refused it, or no turn is in flight", () => {
    const it = deny(story(), "a.test:443")
      .endTurn({ kind: "aborted" })
      .command("reject", { why: "No" })
      .resume();
    expect(aborts(deny(it, "a.test:443"))).toBe(1);
    expect(aborts(deny(story().reply(), "a.test:443"))).toBe(0);
  });
});
