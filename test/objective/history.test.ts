import { expect, test } from "vitest";
import { asItLeft } from "../../src/objective/history.ts";
import { honestAgent } from "../support/cli.ts";
import { sumScene } from "./scene.ts";
import { story } from "./story.ts";

test("only a run that was complete when it left its lane counts as complete", () => {
  const left = (it) =>
    asItLeft(it.send({ type: "command", id: "end", command: { type: "clear" } }).run).status;
  expect(left(story().finish())).toBe("complete");
  expect(left(story().reply().checks("pass").evaluator("met"))).toBe("paused");
  expect(left(story().finish().command("say", { text: "Also zero" }))).toBe("paused");
  expect(left(story().finish().command("edit", { objective: "Divide" }))).toBe("paused");
});

test("a past run is found by the start of its id, applied and never steered, and the lane's run is left alone", async () => {
  const { lane, start, project, store } = await sumScene({ agent: honestAgent });
  const first = await start();
  const archived = store.read();
  const second = await start({ requests: 1 });
  const current = lane.status();
  const past = project.run(first.id.slice(0, 7).toUpperCase());

  expect(past.status()).toMatchObject({ status: "complete", past: true, answer: "sum now adds." });
  expect(past.activity(1)[0].text).toBe("sum now adds.");
  expect((await past.diff()).patch).toContain("a + b");
  await expect(past.steer({ type: "clear" })).rejects.toMatchObject({ code: "past_run" });
  expect((await past.apply({})).files).toEqual(["sum.js"]);
  expect(project.history()).toMatchObject([
    { id: second.id, past: false, applied: false },
    { id: first.id, past: true, status: "complete", applied: true },
  ]);
  expect([lane.status(), project.run(second.branch).status()]).toEqual([current, current]);

  store.archive({ ...archived, id: "zz1", head: "1".repeat(40) });
  store.archive({ ...archived, id: "zz2" });
  expect(() => project.run("zz")).toThrow("The ids of 2 runs start with zz");
  for (const id of ["", "../x"]) expect(() => project.run(id)).toThrow("No run's id starts with");
  await expect(project.run("zz1").diff()).rejects.toMatchObject({ code: "lost_commit" });
});
