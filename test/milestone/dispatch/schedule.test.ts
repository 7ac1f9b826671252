import { expect, test } from "vitest";
import { loadBacklog } from "../../../src/milestone/backlog.ts";
import {
  afterEnd,
  afterStart,
  limitsFor,
  newCrew,
  nextFlight,
  nextLaunch,
  schedule,
  taskOf,
} from "../../../src/milestone/dispatch/schedule.ts";
import { addUp } from "../../../src/milestone/state/history.ts";
import { situationOf } from "../../../src/milestone/state/situation.ts";
import { viewOf } from "../../../src/milestone/state/view.ts";
import { packet, states } from "../scene.ts";

type Happening = [what: "launched" | "turned_down" | "verified" | "final_check", task?: string];
const failed = (task: string): Happening[] => [
  ["launched", task],
  ["turned_down", task],
];
const landed = (task: string): Happening[] => [
  ["launched", task],
  ["verified", task],
];

/** The milestone whose ledger tells of `happenings`. `open` is laid over the run of its last launch. */
function after(packets: object[], happenings: Happening[], open?: object) {
  const backlog = loadBacklog(Object.assign({}, ...packets));
  const entries = happenings.map(([type, task], index) => ({
    type,
    task,
    attempt: happenings.slice(0, index + 1).filter(([what, id]) => what === "launched" && id === task).length,
    launch: { runId: "run", estimate: {} },
    setback: { failure: "It is red." },
    acceptance: { packet: backlog.packets.find(({ id }) => id === task)?.hash, verdict: {} },
  }));
  const final = { type: "final_check", final: { commit: "tip", outcome: "pass" } };
  const history = addUp([
    { type: "started", base: "base" },
    { type: "dispatching", choices: {}, checksFinal: true },
    ...entries.map((entry) => (entry.type === "final_check" ? final : entry)),
  ]);
  const read = (attempts: object[]) =>
    situationOf({ history, tip: "tip", sources: {}, backlog, attempts }, 1000);
  const last = read([]).tasks.find((task) => task.history.open);
  const task = { id: last?.packet.id, attempt: last?.history.attempts, binding: last?.binding };
  const usage = { tokens: 0, requests: 0, costUsd: null, peakContext: 0 };
  const run = { runId: "run", current: true, task, usage, base: "tip", isDriven: () => false, ...open };
  const situation = read(open ? [run] : []);
  const view = viewOf({ id: "m", branch: "m" }, situation, false);
  const moves = schedule(situation).map(({ kind, task }) => (task ? `${kind} ${task.packet.id}` : kind));
  return { situation, view, moves };
}

const three = [packet("a"), packet("b", { depends_on: ["a"] }), packet("c")];

test("every task whose dependencies are verified is due, and one that is under way comes first", () => {
  expect(after(three, []).moves).toEqual(["launch a", "launch c"]);
  expect(after(three, landed("a")).moves).toEqual(["launch b", "launch c"]);
  expect(after(three, failed("c")).moves).toEqual(["launch c", "launch a"]);
});

test("a task that has had both launches holds up only those that depend on it", () => {
  const twice = [...failed("a"), ...failed("a")];
  expect(after(three, twice).moves).toEqual(["launch c"]);

  const { view, moves, situation } = after(three, [...twice, ...landed("c")]);
  expect([view.status, states(view), moves]).toEqual([
    "blocked",
    { a: "blocked 2", b: "pending 0", c: "verified 1" },
    [],
  ]);
  expect(view.tasks[0].question.category).toBe("attempts");
  expect(() => nextLaunch(situation.history, situation.tasks[0])).toThrow("no launch left");
});

test("the launch gate counts by the ledger as it is now, and not as it was read", () => {
  const [unlaunched] = after(three, []).situation.tasks;
  expect(nextLaunch(after(three, failed("a")).situation.history, unlaunched)).toBe(2);
});

test.each([
  ["paused cleanly", { status: "paused" }, "resume a"],
  ["accepted on the tip", { status: "complete" }, "land a"],
  ["accepted on an earlier tip", { status: "complete", base: "earlier" }, "resume a"],
  ["lost", undefined, "turn_down a"],
])("an attempt that was %s costs no other launch", (_, run, move) => {
  const { moves, view } = after([packet("a")], [["launched", "a"]], run);
  expect([moves, view.tasks[0].attempts]).toEqual([[move], 1]);
});

test("children take a split task's place", () => {
  const packets = [packet("a"), packet("b", { parent: "a" }), packet("c", { depends_on: ["a"] })];
  const twice = [...failed("a"), ...failed("a")];
  const done = [...twice, ...landed("b"), ...landed("c")];
  expect(after(packets, twice).moves).toEqual(["launch b"]);
  expect(after(packets, done).moves).toEqual(["conclude"]);

  const { view, moves } = after(packets, [...done, ["final_check"]]);
  expect([view.status, states(view), moves]).toEqual([
    "complete",
    { a: "split 2", b: "verified 1", c: "verified 1" },
    [],
  ]);
});

test("an attempt may spend its share, on top of what it has spent itself", () => {
  const share = { tokens: 300, requests: null, costUsd: 0.5 };
  const run = { usage: { tokens: 200, requests: 3, costUsd: null } };
  expect([limitsFor(share, null), limitsFor(share, run)]).toEqual([share, { ...share, tokens: 500 }]);
});

const noLimits = { tokens: null, requests: null, costUsd: null };
const four = ["a", "b", "c", "d"].map((id) => packet(id));

/** The crew once everything has started that can. */
function filled(situation, crew, limits = noLimits) {
  const flight = nextFlight(situation, crew, () => limits);
  return flight ? filled(situation, afterStart(crew, flight), limits) : crew;
}
const inFlight = ({ flights }) => flights.map(({ move }) => `${move.kind} ${taskOf(move)}`);
const stopFor = (code: string) => ({ type: "stopped", status: "paused", reason: { code } });

test("up to the allowed number of independent tasks start, and one at a time on a local model", () => {
  expect(inFlight(filled(after(four, []).situation, newCrew(1, false)))).toEqual(["launch a"]);
  expect(inFlight(filled(after(three, []).situation, newCrew(3, false)))).toEqual(["launch a", "launch c"]);

  const routed = ["local", "local", "cloud"].map((route, index) => packet("abc"[index], { route }));
  expect(inFlight(filled(after(routed, []).situation, newCrew(3, true)))).toEqual(["launch a", "launch c"]);
});

test("the shares add up to what is left of each budget, and a later task gets only what has come free", () => {
  const situation = { ...after(four, []).situation, spent: { tokens: 100, requests: 2, costUsd: 0.5 } };
  const limits = { tokens: 1000, requests: 12, costUsd: 2 };
  const crew = filled(situation, newCrew(3, false), limits);
  expect(crew.flights.map(({ share }) => share)).toEqual(
    [4, 3, 3].map((requests) => ({ tokens: 300, requests, costUsd: 0.5, isPart: true })),
  );

  const later = { ...after(four, landed("a")).situation, spent: { tokens: 200, requests: 3, costUsd: 0.75 } };
  const { flights } = filled(later, afterEnd(crew, crew.flights[0], null), limits);
  expect(flights[2].share).toEqual({ tokens: 200, requests: 3, costUsd: 0.25, isPart: true });
});

test("a task that uses up its share waits to go on alone, and only then can the budget stop the milestone", () => {
  const { situation } = after(four, []);
  const limits = { ...noLimits, tokens: 1000 };
  const both = filled(situation, newCrew(2, false), limits);
  const waiting = filled(situation, afterEnd(both, both.flights[1], stopFor("tokens")), limits);
  expect([inFlight(waiting), waiting.stop]).toEqual([["launch a"], null]);

  const alone = filled(situation, afterEnd(waiting, both.flights[0], null), limits);
  expect([inFlight(alone), alone.flights[0].share]).toEqual([["launch b"], { ...limits, isPart: false }]);
  expect(afterEnd(alone, alone.flights[0], stopFor("tokens")).stop).toEqual(stopFor("tokens"));
});

test("after any other stop, nothing more starts", () => {
  const { situation } = after(four, []);
  const crew = filled(situation, newCrew(2, false));
  const stopped = filled(situation, afterEnd(crew, crew.flights[0], stopFor("bad_key")));
  expect([inFlight(stopped), stopped.stop]).toEqual([["launch b"], stopFor("bad_key")]);
});
