import { expect, test } from "vitest";
import { say, todos, write } from "../../support/model-server.ts";
import { fileIn, scene } from "../scene.ts";

const twoTurns = [
  write("first", "one"),
  todos("completed", "First try"),
  say("Finished."),
  write("done", "second turn"),
  todos("completed", "Second try"),
  say("Finished."),
  say("The answer."),
];
const otherEnding = [write("done", "another way"), say("Finished."), say("Another answer.")];

async function finished() {
  const it = await scene({ agent: [...twoTurns, ...otherEnding] });
  return { ...it, complete: await it.start() };
}

test("a rewind brings back files, Todos and conversation, and keeps the later work and the tokens", async () => {
  const { lane, model, owner, complete } = await finished();
  expect(lane.unseenSince(1)).toBe(0);
  await lane.steer({ type: "say", text: "One more thing" });
  expect(lane.unseenSince(1)).toBe(1);
  const rewound = await lane.rewind(1);
  expect(rewound).toMatchObject({
    status: "paused",
    turn: 1,
    answer: null,
    usage: complete.usage,
    todos: [{ content: "First try" }],
  });
  expect([fileIn(rewound, "first"), fileIn(rewound, "done")]).toEqual(["one", null]);
  expect(owner.git("for-each-ref", "--contains", complete.head)).toContain("refs/assay/rewound");

  const again = await lane.resume({});
  expect([again.status, fileIn(again, "done")]).toEqual(["complete", "another way"]);
  const conversation = JSON.stringify(model.requests.agent.at(-1).messages);
  expect(conversation).toContain("First try");
  expect(conversation).not.toContain("second turn");
  expect(lane.turns().map(({ commit }) => commit)).toEqual([complete.base, rewound.head, again.head]);
});

test("a fork goes its own way, and each token is counted once", async () => {
  const { project, lane, model, complete } = await finished();
  await lane.fork("other", 1);
  const forked = await project.lane("other").resume({});
  expect(forked.id).not.toBe(complete.id);
  expect([fileIn(forked, "first"), fileIn(forked, "done")]).toEqual(["one", "another way"]);
  expect(lane.status()).toEqual(complete);

  await lane.steer({ type: "clear" });
  expect(project.usage()).toMatchObject({
    inputTokens: model.served.input,
    outputTokens: model.served.output,
  });
  expect(project.usage("main").requests).toBe(complete.usage.requests);
});

test("an unknown turn and a taken lane are refused, and change nothing", async () => {
  const { lane, complete } = await finished();
  await expect(lane.rewind(9)).rejects.toMatchObject({ nextStep: "Name one from 0, its start, to 2." });
  await expect(lane.fork("main")).rejects.toMatchObject({ code: "lane_taken" });
  expect(lane.status()).toEqual(complete);
});
