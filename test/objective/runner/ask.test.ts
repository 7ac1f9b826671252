import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { held, honestAgent } from "../../support/cli.ts";
import { call, say, todos, write } from "../../support/model-server.ts";
import { sumScene } from "../scene.ts";

const meddling = {
  calls: [
    write("sum.js", "spoilt"),
    call("edit", { path: "sum.js", old: "+", new: "*" }),
    call("shell", { command: "echo spoilt > sum.js" }),
    todos("pending"),
    call("update_objective", { status: "blocked", reason: "No." }),
    call("ask_owner", { question: "Really?" }),
    call("read", { path: "sum.js" }),
  ].flatMap(({ calls = [] }) => calls),
};

test("a question is answered from the conversation, and changes nothing whatever the model tries", async () => {
  const long = `Because. ${"And so on. ".repeat(600)}End.`;
  const { lane, start, model, project } = await sumScene({
    agent: [...honestAgent, meddling, say(long), say("No need.")],
  });
  const { worktree } = await start();
  const state = () => [lane.status(), lane.turns(), readFileSync(join(worktree, "sum.js"), "utf8")];
  const [before, { requests }] = [state(), project.usage()];

  expect(await lane.ask("Why plus?")).toMatchObject({ answer: long, usage: { requests: 2, tokens: 220 } });
  expect(state()).toEqual(before);
  expect(project.usage().requests).toBe(requests + 2);
  const [last, asked, afterTools] = model.requests.agent.slice(2);
  expect([asked.tools, asked.messages[0]]).toEqual([last.tools, last.messages[0]]);
  expect(asked.text).toMatch(/sum now adds.*Why plus\?/s);
  expect(afterTools.text.match(/Not run: only these tools/g)).toHaveLength(6);
  expect(afterTools.messages.at(-1).content).toContain("a + b");
  expect(lane.activity(3).map(({ text }) => text)).toEqual(["sum now adds.", "Why plus?", long]);

  await lane.steer({ type: "say", text: "Then do that" });
  await lane.resume({});
  expect(model.requests.agent.at(-1).text).toMatch(/Then do that.*Q: Why plus\?\nA: Because\./s);
  expect(model.requests.agent.at(-1).text).not.toContain("spoilt");
});

test("a budget-limited run can be asked, without its worktree too, and the question has limits of its own", async () => {
  const read = call("read", { path: "sum.js" });
  const { lane, start, model } = await sumScene({ agent: [honestAgent[0], read, read, say("It adds.")] });
  const { worktree, status } = await start({ requests: 1 });
  const before = lane.status();
  rmSync(worktree, { recursive: true });

  await expect(lane.ask("So?")).rejects.toMatchObject({ code: "requests" });
  expect((await lane.ask("So?", { requests: 2 })).answer).toBe("It adds.");
  expect(model.requests.agent.at(-1).messages.at(-1).content).toContain("a + b");
  expect([status, lane.status()]).toEqual(["budget_limited", before]);
});

test("a busy run is asked without waiting, and a question that gets no answer leaves no trace", async () => {
  const first = held(call("ask_owner", { question: "Floats too?" }));
  const { lane, start } = await sumScene({ agent: [first.step, say("Reading."), write("sum.js", "spoilt")] });
  const running = start();
  await first.reached();
  expect((await lane.ask("What now?")).answer).toBe("Reading.");
  first.release();
  expect((await running).status).toBe("blocked");

  const state = () => [lane.status(), lane.activity(100)];
  const before = state();
  await expect(lane.ask("Why?")).rejects.toMatchObject({ code: "unanswered" });
  await expect(lane.ask(" ")).rejects.toMatchObject({ code: "empty_message" });
  expect(state()).toEqual(before);
});

test("the run's model stands in for another agent, and is given the log and the change", async () => {
  const { lane, start, model, store } = await sumScene({ agent: [honestAgent[0], say("It was wrong.")] });
  await start({ requests: 1 });
  const run = store.read();
  store.journal.put({ ...run, options: { ...run.options, executor: "opencode" } });
  expect((await lane.ask("Why?")).notice).toContain("answers in place of opencode");
  expect(model.requests.agent.at(-1).text).toMatch(/tool: write sum\.js.*\n\+.*a \+ b.*Why\?/s);
});
