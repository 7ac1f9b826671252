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

/** All that a question must leave as it is. */
const standing = (lane) => ({ ...lane.status(), usage: null, updatedAt: null, activeMs: null });

test("a question is answered from the conversation, and changes nothing whatever the model tries", async () => {
  const long = `Because. ${"And so on. ".repeat(600)}End.`;
  const { lane, start, model, project } = await sumScene({
    agent: [...honestAgent, meddling, say(long), say("No need.")],
  });
  const { worktree } = await start();
  const state = () => [standing(lane), lane.turns(), readFileSync(join(worktree, "sum.js"), "utf8")];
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

test("a spent budget is asked past only with a limit for the question, without the worktree too", async () => {
  const read = call("read", { path: "sum.js" });
  const { lane, start, model } = await sumScene({ agent: [honestAgent[0], read, say("It adds.")] });
  const { worktree, status } = await start({ requests: 1 });
  const before = standing(lane);
  rmSync(worktree, { recursive: true });

  await expect(lane.ask("So?")).rejects.toMatchObject({ code: "requests" });
  expect(model.requests.agent).toHaveLength(1);
  expect((await lane.ask("So?", { requests: 2 })).answer).toBe("It adds.");
  expect(model.requests.agent.at(-1).messages.at(-1).content).toContain("a + b");
  expect([status, standing(lane)]).toEqual(["budget_limited", before]);
  expect(lane.status().usage.requests).toBe(3);
});

test("the run and its questions share one budget, also once it has left its lane", async () => {
  const { lane, start, project } = await sumScene({
    agent: [call("ask_owner", { question: "Floats too?" }), say("One."), say("Two.")],
  });
  const { id } = await start({ requests: 3 });
  await lane.ask("Why?");
  await lane.steer({ type: "clear" });
  await project.run(id).ask("Why?");
  await expect(project.run(id).ask("Why?")).rejects.toMatchObject({ code: "requests" });
  expect([project.run(id).status().usage.requests, project.usage().requests]).toEqual([3, 3]);
});

test("a busy run is asked without waiting, and a question that gets no answer leaves no trace", async () => {
  const first = held(call("ask_owner", { question: "Floats too?" }));
  const { lane, start } = await sumScene({ agent: [first.step, say("Reading."), write("sum.js", "spoilt")] });
  const running = start();
  await first.reached();
  expect((await lane.ask("What now?")).answer).toBe("Reading.");
  first.release();
  expect((await running).status).toBe("blocked");

  const state = () => [standing(lane), lane.activity(100)];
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
  expect((await lane.ask("Why?", { requests: 1 })).notice).toContain("answers in place of opencode");
  expect(model.requests.agent.at(-1).text).toMatch(/tool: write sum\.js.*\n\+.*a \+ b.*Why\?/s);
});

test("an answer takes nothing of the output that a task may write", async () => {
  const { lane, start, store } = await sumScene({ agent: [honestAgent[0], say("It was wrong.")] });
  await start({ requests: 1 });
  const run = store.read();
  store.journal.put({ ...run, policy: { ...run.policy, outputCap: 1000 } });
  const room = ({ policy, spending }) => policy.outputCap - spending.usage.byRole.executor.output;
  const before = room(store.read());
  await lane.ask("Why?", { requests: 1 });
  expect(room(store.read())).toBe(before);
});
