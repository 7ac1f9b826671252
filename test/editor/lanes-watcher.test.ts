import { expect, test, vi } from "vitest";
import { LanesWatcher } from "../../src/editor/lanes-watcher.ts";
import { story } from "../objective/story.ts";

/** Each lane holds a complete run, the last the newest, and any other is empty. */
function watching(count: number) {
  const finished = story().finish().view;
  const names = Array.from({ length: count }, (_, index) => `run-${index}`);
  const asked: string[] = [];
  const lane = (name: string) => {
    const updatedAt = names.indexOf(name);
    const run = updatedAt < 0 ? null : { ...finished, id: name, lane: name, updatedAt };
    return { name, status: () => run, statusInTree: async () => asked.push(name) && run };
  };
  const project = { lane, laneNames: () => names, history: vi.fn(() => []), watchLanes: vi.fn() };
  return { watcher: new LanesWatcher(project, vi.fn()), project, asked };
}

test("however many lanes there are, the tree is asked about the latest runs and the one that is shown", () => {
  const { watcher, asked } = watching(40);
  const latest = ["run-39", "run-38", "run-37", "run-36", "run-35"];
  expect(asked.splice(0)).toEqual(latest);
  watcher.lookAgain();
  watcher.read("run-0");
  expect(asked).toEqual([...latest, "run-0"]);
  expect(watcher.runs).toHaveLength(40);
});

test("an empty lane has the past runs read again only when it has changed", () => {
  const { watcher, project } = watching(1);
  const readings = () => {
    watcher.read("main");
    return watcher.past && project.history.mock.calls.length;
  };
  expect([readings(), readings()]).toEqual([1, 1]);
  project.watchLanes.mock.calls[0][0](["main"]);
  expect(readings()).toBe(2);
});
