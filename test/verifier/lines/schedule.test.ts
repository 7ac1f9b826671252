import { expect, test } from "vitest";
import {
  type Facts,
  keyOf,
  nextStep,
  noFacts,
  type Plan,
  type PlannedLine,
  type Result,
  type Suite,
  standings,
  type TrialStep,
  withResult,
} from "../../../src/verifier/lines/schedule.ts";

const [own, other, third] = ["own.test.js", "other.test.js", "third.test.js"];
const suite: Suite = { id: "test", fileCount: 3, ownFiles: [own], unsteady: [], chancy: [] };
const breakage = (id: string, at = 0) => ({
  id,
  tried: id,
  splices: [{ path: "a.js", start: at, end: at + 1, text: id }],
});

/** Line 1 has the mutants `1a`, `1b`… With `hunk`, all the lines are one, whose revert is `old`. */
function linesWith(counts: number[], hunk?: { isTidyUp: boolean }): PlannedLine[] {
  const lines: PlannedLine[] = counts.map((count, index) => ({
    path: "a.js",
    line: index + 1,
    mutants: [..."abc".slice(0, count)].map((letter) => breakage(`${index + 1}${letter}`, index)),
  }));
  const shared = hunk && { ...hunk, revert: breakage("old"), lines };
  for (const line of lines) line.hunk = shared;
  return lines;
}

const result = (kind: Result["kind"], ms = 100) => ({ kind, ms, failures: [], isCutShort: false });
const failure = (file: string, isTimeout = false) => ({
  ...result("failed"),
  failures: [{ id: file, file, isTimeout }],
  isCutShort: true,
});

interface World {
  /** What the tests do, given the edits. Left out, they pass. */
  run?(edits: string[], step: TrialStep): Omit<Result, "isWhole"> | false | undefined;
  reach?: Record<number, string[]>;
  suite?: Partial<Suite>;
  unseen?: string[];
  /** The time ends after so many steps. */
  steps?: number;
}

/** A world in which each of these edits fails the test of a file, if that file is run. */
const noticing =
  (files: Record<string, string>): World["run"] =>
  (edits, step) => {
    const file = edits
      .map((edit) => files[edit])
      .find((each) => each && (step.files?.includes(each) ?? true));
    return file !== undefined && failure(file);
  };

function search(lines: PlannedLine[], world: World) {
  const plan: Plan = { lines, suites: [{ ...suite, ...world.suite }] };
  let facts: Facts = { ...noFacts(), unseen: { test: world.unseen ?? [] } };
  const log: string[] = [];
  while (log.length < (world.steps ?? 200)) {
    const step = nextStep(plan, facts, new Set());
    if (!step) break;
    if (step.kind === "reach") {
      const known = Object.entries(world.reach ?? {}).map(([line, files]) => [
        keyOf({ path: "a.js", line: Number(line) }),
        files,
      ]);
      facts = { ...facts, reach: { test: Object.fromEntries(known) } };
      log.push("reach");
      continue;
    }
    const edits = step.breakage?.splices.map(({ text }) => text) ?? [];
    const seen = world.run?.(edits, step) || result("passed");
    facts = withResult(facts, step, { ...seen, isWhole: !step.files });
    log.push(`${edits.join("+") || "control"} ${step.files?.join("+").replaceAll(".test.js", "") ?? "all"}`);
  }
  expect(log.length).toBeLessThan(200);
  const found = standings(plan, facts).map((each) => (typeof each === "string" ? each : each.why));
  return { found, log };
}

const ownNoticesAll: World["run"] = (edits) => edits.length > 0 && failure(own);

test("every line gets one try before any gets a second, and tests that notice all need no coverage", () => {
  expect(search(linesWith([2, 2], { isTidyUp: false }), { run: ownNoticesAll })).toEqual({
    found: ["held", "held"],
    log: ["control own", "1a own", "2a own", "old own", "1b own", "2b own"],
  });
});

test("what the time did not reach is untried, even in a hunk that is noticed", () => {
  const lines = linesWith([1, 1, 1], { isTidyUp: false });
  expect(search(lines, { run: ownNoticesAll, steps: 2 }).found).toEqual(["held", "untried", "untried"]);
});

test("a mutant is missed only once every file that reaches it has passed, and its line gets no more", () => {
  const reach = { 1: [own, other], 2: [own, other] };
  const { found, log } = search(linesWith([3, 1]), { run: noticing({ "2a": other }), reach });
  expect(found).toEqual(["mutation", "held"]);
  expect(log).toEqual(["control own", "1a own", "2a own", "reach", "1a other", "2a other", "control other"]);
});

test("a second mutant that only the first tests missed leaves its line untried", () => {
  const { found, log } = search(linesWith([2]), { run: noticing({ "1a": own, "1b": other }), steps: 3 });
  expect([found, log.at(-1)]).toEqual([["untried"], "1b own"]);
});

test("one try of the whole suite confirms many lines that no test runs", () => {
  const world = { reach: { 1: [], 2: [], 3: [] }, suite: { ownFiles: [] } };
  expect(search(linesWith([2, 0, 2]), world)).toEqual({
    found: ["not-run", "not-run", "not-run"],
    log: ["reach", "1a+3a all"],
  });
});

test("a line that coverage missed is held all the same", () => {
  const world = { run: noticing({ "1a": third }), reach: { 1: [], 2: [] }, suite: { ownFiles: [] } };
  expect(search(linesWith([1, 1]), world).found).toEqual(["held", "not-run"]);
});

test("what does not compile says nothing, so the next mutant or the hunk decides", () => {
  const run: World["run"] = (edits) =>
    edits.some((edit) => edit.endsWith("a")) ? result("silent") : edits.length > 0 && failure(own);
  expect(search(linesWith([2, 1]), { run }).found).toEqual(["held", "untried"]);
  expect(search(linesWith([2, 1], { isTidyUp: false }), { run }).found).toEqual(["held", "held"]);
});

test("a hunk that can be put back unnoticed is loose, unless it is a tidy-up", () => {
  const world = { run: noticing({ "1a": own }), reach: { 1: [own], 2: [own] } };
  expect(search(linesWith([1, 0], { isTidyUp: false }), world).found).toEqual(["revert", "revert"]);
  expect(search(linesWith([1, 0], { isTidyUp: true }), world).found).toEqual(["held", "untried"]);
});

test("a hunk that is noticed does not hold a line of it that never runs", () => {
  const world = { run: noticing({ old: own }), reach: { 1: [own], 2: [] } };
  expect(search(linesWith([0, 0], { isTidyUp: false }), world).found).toEqual(["held", "untried"]);
});

test("a test file that fails by itself holds nothing by that", () => {
  const run: World["run"] = (edits, { files }) =>
    (files || edits.includes("2a")) && failure(files ? own : other);
  expect(search(linesWith([1, 1]), { run }).found).toEqual(["mutation", "held"]);
});

test("a test that fails at times holds no line, whichever runs it fails in", () => {
  for (let pattern = 0; pattern < 2 ** 8; pattern++) {
    // It passes five controls and fails one mutant three times only as a test that does notice would.
    const fails = (turn: number) => Boolean((pattern >> turn) & 1);
    let turn = 0;
    const seen = { controls: 0, mutants: 0 };
    const run: World["run"] = (edits) => {
      const isFailure = fails(turn++);
      if (isFailure === edits.length > 0) seen[isFailure ? "mutants" : "controls"]++;
      return isFailure && failure(own);
    };
    const { found } = search(linesWith([1]), { run, suite: { fileCount: 1, chancy: [own] } });
    expect(found[0] === "held").toBe(seen.controls === 5 && seen.mutants === 3);
  }
});

test("a test that is known to be flaky neither holds a line nor stops the others from doing so", () => {
  const run: World["run"] = (edits, { untilFailure }) => {
    const failures = [...failure(third).failures, ...(edits.includes("1a") ? failure(own).failures : [])];
    return { ...result("failed"), failures: untilFailure ? failures.slice(0, 1) : failures };
  };
  expect(search(linesWith([1, 1]), { run, suite: { unsteady: [third] } }).found).toEqual(["held", "untried"]);
});

test("a hang holds its line only if the unbroken tests are quick right after it", () => {
  const hanging =
    (controlMs: number): World["run"] =>
    (edits, { key }) =>
      edits.length > 0 ? result("hung", 1300) : result("passed", key.includes("after") ? controlMs : 100);
  expect(search(linesWith([1]), { run: hanging(100) }).found).toEqual(["held"]);
  expect(search(linesWith([1]), { run: hanging(1000) }).found).toEqual(["untried"]);
});

test("a test's own timeout has to repeat", () => {
  let timeouts = 1;
  const run: World["run"] = (edits) => edits.length > 0 && timeouts-- > 0 && failure(own, true);
  expect(search(linesWith([1]), { run }).found).toEqual(["mutation"]);
  timeouts = 2;
  expect(search(linesWith([1]), { run }).found).toEqual(["held"]);
});

test("a source whose old build the tests may load is not called loose", () => {
  expect(search(linesWith([1]), { unseen: ["a.js"] }).found).toEqual(["untried"]);
});

test("steps that run at once are of different lines", () => {
  const plan = { lines: linesWith([3, 3]), suites: [suite] };
  const running = new Set<string>();
  const next = () => nextStep(plan, noFacts(), running);
  for (let step = next(); step; step = next()) running.add(step.key);
  expect([...running].map((key) => key.split(" ")[0])).toEqual(["control", "1a", "2a"]);
});
