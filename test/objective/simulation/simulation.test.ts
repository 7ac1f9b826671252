import { describe, expect, test } from "vitest";
import { simulateMilestone } from "./milestone.ts";
import { failureReport, simulate } from "./simulate.ts";

const ofRuns = [
  ...["complete", "cleared", "replaced", "rewound", "edited", "answered", "paused", "stopped", "interrupted"],
  ...["tokens", "requests", "timed wait", "bad_key", "stalled", "no_answer"],
  ...["inconclusive", "evaluator_unavailable", "setup_failed"],
  ...["review", "impossible", "requests", "executor_asked", "todos_blocked"].map((code) => `asked: ${code}`),
  ...["late turn", "late verdict", "late evaluation", "duplicate result"],
  ...["reply", "follow-up criterion"],
  ...["challenge", "asked: disputed_test"],
  ...["crash", "full disk", "lost write", "system_error"],
];

const ofMilestones = [
  ...["ends complete", "ends asking: attempts", "ends asking: contradiction", "ends asking: decision"],
  ...[
    "retry",
    "lost run",
    "verified again",
    "milestone paused",
    "milestone budget_limited",
    "crash",
    "full disk",
  ],
  ...["raised budget", "commit by hand", "edited packet", "split", "rejected landing"],
  ...["side by side", "crash side by side", "ran short", "overtaken"],
  ...["approved packet", "answered task", "vanished launch"],
];

describe.each([
  { of: "run", simulate, seeds: 500, situations: ofRuns },
  { of: "milestone", simulate: simulateMilestone, seeds: 120, situations: ofMilestones },
] as const)("a $of", ({ of, simulate, seeds, situations }) => {
  test("keeps the invariants through every kind of trouble, and comes to its end once that is over", () => {
    const reached = new Set<string>();
    for (let seed = 1; seed <= seeds; seed++) {
      const { failure, seen } = simulate(seed);
      if (failure) expect.fail(failureReport(seed, failure, of));
      for (const situation of seen) reached.add(situation);
    }
    expect(situations.filter((situation) => !reached.has(situation))).toEqual([]);
  });

  test("replays exactly from its seed", () => {
    expect(simulate(7)).toEqual(simulate(7));
    expect(simulate(7).trace).not.toEqual(simulate(8).trace);
  });
});
