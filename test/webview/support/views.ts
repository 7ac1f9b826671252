// What the host sends. The runs are the machine's own views, told as stories.
import { runName } from "../../../src/contract/name.ts";
import type { MilestoneView, TaskView } from "../../../src/protocol/milestone.ts";
import type { RunView } from "../../../src/protocol/run.ts";
import type { SidebarSnapshot, Snapshot } from "../../../src/protocol/webview.ts";
import { counterExample, foundIn, story } from "../../objective/story.ts";
import { testContract } from "../../support/contract.ts";

const objective = "Split a bill so that the shares add up to the total";
export const failingTest = "gives the odd cent to the first person when the total does not divide";
export const testFile = "test/billing/split-between-people.test.js";

const criterion = (text: string, index: number) => ({
  ...testContract().criteria[0],
  id: `C${index + 1}`,
  text,
});
const criteria = ["The shares of `split(total, people)` add up to the total", "No share is negative"];

const started = () =>
  story(
    {},
    { name: runName(objective), contract: testContract({ objective, criteria: criteria.map(criterion) }) },
  )
    .writeTodos(
      { id: "1", content: "Find where the remainder is lost", status: "completed" },
      { id: "2", content: "Hand the remaining cents out one by one", status: "in_progress" },
    )
    .spend(12_000)
    .spend(31_000);

export const failure = {
  test: failingTest,
  change: "regressed",
  message: "Expected values to be strictly deep-equal:\n[ 333, 333, 333 ] !== [ 334, 333, 333 ]",
  file: testFile,
  line: 12,
} as const;

export const failingCheck = {
  id: "test",
  command: "npm test",
  outcome: "fail",
  summary: "1 test fails.",
  coverage: "all",
  tests: { passed: 11, failed: 1, skipped: 0 },
  failures: [failure],
  output: "not ok 3",
  log: null,
};

const passing = {
  checks: [{ ...failingCheck, outcome: "pass", summary: "12 tests passed.", tests: null, failures: [] }],
  witnesses: [{ check: "test", test: failingTest, origin: "base" }],
};

function priced({ view }: { view: RunView }): RunView {
  return {
    ...view,
    model: "anthropic/claude-sonnet-4-5",
    usage: { ...view.usage, costUsd: 0.42, unpriced: false },
  };
}

export const running = () =>
  priced(
    started()
      .reply()
      .checks("fail", { checks: [failingCheck] }),
  );

export function complete(): RunView {
  const lines = { changed: 6, held: 6, untried: 0, loose: [] };
  const told = started()
    .reply()
    .checks("pass", { ...passing, lines });
  return priced(told.evaluator("met").reply("`split` now hands out the remainder.", { worked: false }));
}

export const choices = ["The first person", "Whoever paid the bill, as the receipts of last year have it"];

export const asking = (message = "Who should get the odd cent when a total does not divide?"): RunView => ({
  ...priced(started()),
  status: "blocked",
  state: "blocked",
  driven: false,
  doing: null,
  question: { id: "q1", category: "decision", message, choices, evidence: [], unverified: null },
});

/** The agent has bent a test, was told so, and stands by it. */
export function changedTest(): RunView {
  const before = "assert.deepEqual(split(1000, 3), [334, 333, 333]);";
  const after = "assert.deepEqual(split(1000, 3), [333, 333, 333]);";
  const diff = `diff --git a/${testFile} b/${testFile}\n@@ -12 +12 @@\n-${before}\n+${after}`;
  const finding = {
    id: "guarded-change-1",
    kind: "guarded-change",
    severity: "review",
    message: "A test was changed.",
    file: testFile,
    detail: `${testFile}: ${failingTest}\n\n${diff}`,
    tests: { names: [failingTest], count: 1 },
  };
  const rewrites = {
    lines: [{ file: testFile, line: 12, before, after }],
    count: 1,
    deleted: { names: [], count: 0 },
  };
  const review = { ...passing, findings: [finding], rewrites };
  return priced(started().reply().checks("review", review).reply().checks("review", review));
}

export function challenged(): RunView {
  const run = running();
  const loose = [{ file: "src/billing/split.js", line: 7, why: "not-run", tried: "" }];
  const challenge = foundIn({ ...counterExample, why: "The objective asks for it." }, 3);
  const lines = { changed: 6, held: 5, untried: 0, loose };
  return { ...run, verdict: { ...run.verdict, ...passing, challenge, lines } };
}

const entries = [
  { kind: "tool", text: "read src/billing/split.js", detail: "export function split() {}", ok: true },
  { kind: "prose", text: "The division rounds each share down, so the remainder is lost." },
  { kind: "verdict", text: "The checks failed: 1 test fails.", ok: false },
  { kind: "tool", text: `shell node --test ${testFile}`, detail: "not ok 3", ok: false },
];

export const activityOf = (notes: object[] = entries) => ({
  entries: notes.map((note, position) => ({ at: 0, turn: 1, position, ...note })),
  hasEarlier: false,
  isLatest: true,
});

export const sidebarOf = (shown: Snapshot, fields: Partial<SidebarSnapshot> = {}): SidebarSnapshot => ({
  shown,
  runs: [],
  takenDrafts: [],
  ...fields,
});

export const runPage = (run: RunView, activity = activityOf()) => sidebarOf({ kind: "run", run, activity });

export const task = (id: string, fields: Partial<TaskView> = {}): TaskView => ({
  id,
  objective: `Finish the ${id} of a bill.`,
  state: "running",
  attempts: 1,
  failedAttempts: [],
  verdict: null,
  dependsOn: [],
  parent: null,
  lane: `task-${id}`,
  runId: `run-${id}`,
  question: null,
  usage: { tokens: 43_000, peakContext: 31_000, costUsd: 0.42 },
  estimatedPeakContext: null,
  ...fields,
});

export function milestonePage(tasks: TaskView[], fields: Partial<MilestoneView> = {}, shownTask?: string) {
  const milestone: MilestoneView = {
    version: 1,
    id: "m1",
    name: "Share bills between friends",
    status: "active",
    reason: null,
    driven: (fields.status ?? "active") === "active",
    branch: "assay/milestone/share-bills-between-friends",
    base: "base",
    tip: "tip",
    plan: null,
    tasks,
    usage: { tokens: 129_000, requests: 31, costUsd: 1.26 },
    ...fields,
  };
  const atWork = shownTask ? { task: shownTask, run: running(), activity: activityOf() } : null;
  return sidebarOf({ kind: "milestone", milestone, atWork, askingRuns: [] });
}

export const failedAttempt = (attempt: number) => ({
  attempt,
  why: "`npm test` failed.",
  failures: [failure],
});

export function blockedMilestone() {
  const question = {
    id: "q2",
    category: "attempts",
    message: "shares has had both its attempts, and is not verified.",
    choices: ["Split the task into smaller ones"],
    steps: [{ step: "split_task", subject: "shares" }],
    evidence: ["The work is not done.\n\nFix the cause. Do not weaken a test."],
    unverified: null,
  };
  const failedAttempts = [1, 2].map(failedAttempt);
  const tasks = [
    task("totals", { state: "verified", verdict: complete().verdict }),
    task("shares", { state: "blocked", attempts: 2, failedAttempts, verdict: running().verdict, question }),
    task("export", { state: "pending", attempts: 0, runId: null, dependsOn: ["shares"] }),
  ];
  return milestonePage(tasks, { status: "blocked" });
}

export function parallelMilestone() {
  const retried = task("shares", { attempts: 2, failedAttempts: [failedAttempt(1)] });
  return milestonePage([task("totals"), retried, task("export")], {}, "totals");
}
