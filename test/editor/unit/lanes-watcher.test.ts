import { expect, test, vi } from "vitest";
import { freeLane, LanesWatcher } from "../../../src/editor/lanes-watcher.ts";
import { story } from "../../objective/story.ts";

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

test("a new run takes an empty lane, and once ten are in use that of the oldest applied run", () => {
  const finished = story().finish().view;
  const choose = (count: number, fields = {}, claimed: string[] = []) => {
    const names = Array.from({ length: count }, (_, index) => (index ? `run-${index + 1}` : "main"));
    const runIn = (lane: string) => ({ ...finished, lane, driven: false, applied: false, ...fields[lane] });
    const lane = (name: string) => ({ status: () => (names.includes(name) ? runIn(name) : null) });
    return freeLane({ lane }, "main", new Set(claimed));
  };
  const applied = {
    main: { applied: true, updatedAt: 3 },
    "run-2": { applied: true, updatedAt: 1, status: "paused" },
    "run-3": { applied: true, updatedAt: 2 },
  };
  expect(choose(0)).toBe("main");
  expect(choose(0, {}, ["main"])).toBe("run-2");
  expect(choose(9, applied)).toBe("run-10");
  expect(choose(10, applied)).toBe("run-3");
  expect(choose(10, applied, ["run-3"])).toBe("main");
  expect(choose(12)).toBe("run-13");
});
