import { expect, onTestFinished, test, vi } from "vitest";
import { EditWatcher } from "../../../src/editor/edit-watcher.ts";
import { sumScene } from "../../objective/scene.ts";
import { say, todos, write } from "../../support/model-server.ts";
import { heldBack } from "../support/scenario.ts";

test("a verdict is stale from the agent's first edit, before its turn ends", async () => {
  const editing = heldBack(write("sum.js", "export const sum = (a, b) => a + b;\n"));
  const ending = heldBack(say("Done."));
  const first = [todos("completed"), write("sum.js", "export const sum = () => 0;\n"), say("Done.")];
  const { project, lane, start } = await sumScene({ agent: [...first, editing.step, ending.step] });
  const onEdit = vi.fn();
  const edits = new EditWatcher(project, onEdit);
  onTestFinished(() => edits.stop());
  const running = start();

  await editing.reached;
  expect(edits.viewOf(lane.status())).toMatchObject({ verdictStale: false, criteria: [{ state: "failed" }] });
  editing.release();
  await ending.reached;
  edits.viewOf(lane.status());
  await expect.poll(() => onEdit.mock.calls, { timeout: 90_000 }).toHaveLength(1);
  expect(lane.status()?.verdictStale).toBe(false);
  expect(edits.viewOf(lane.status())).toMatchObject({ verdictStale: true, criteria: [{ state: "stale" }] });

  ending.release();
  await running;
  expect(edits.viewOf(lane.status())).toMatchObject({ status: "complete", verdictStale: false });
});
