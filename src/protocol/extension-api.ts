// What Assay exports to other extensions. This file imports nothing, so it can be copied as it is.
// Within one version, fields and members of unions are only added. A field that is not named here may go.

/** From `await vscode.extensions.getExtension<AssayApi>("assay.assay")?.activate()`. Methods reject with `Refusal`. */
export interface AssayApi {
  readonly version: 1;
  /** Without a lane, the one that the window shows. */
  status(lane?: string): Promise<Status>;
  /** Every lane of the window's repository, whichever process drives it. Earlier events are not replayed. */
  onRunEvent(listener: (event: RunEvent) => unknown): Subscription;
  /** What the language-model tool does, without its confirmation. A failing verdict is an answer, not a refusal. */
  verify(input?: VerifyInput, signal?: AbortSignal): Promise<Verification>;
  /** A review has opened in this window on an undecided plan, or its plan has been saved with another text. */
  onPlanReview(listener: (review: PlanReview) => unknown): Subscription;
  /** The reviews that are open in this window, saved and undecided. */
  pendingReviews(): Promise<PlanReview[]>;
  /**
   * Resolves once the decision is recorded, and the run or the milestone then goes on in this window. `rework`
   * resolves to the review of the new draft, and the others to null.
   */
  decide(reviewId: string, decision: PlanDecision): Promise<PlanReview | null>;
}

export interface Subscription {
  dispose(): void;
}

/** An error without a `code` is a bug in Assay. */
export interface Refusal extends Error {
  /** Such as `bad_input`, `untrusted`, `stale_review`, `already_decided` and `cancelled`. */
  code: string;
  nextStep: string;
}

export type RunStatus = "active" | "paused" | "blocked" | "budget_limited" | "complete";
export type CriterionState = "proven" | "self-tested" | "judged" | "unproven" | "failed" | "human";
export type Outcome = "pass" | "fail" | "review" | "inconclusive";

export interface Status {
  /** Every lane that has held a run. */
  lanes: string[];
  run: Run | null;
  milestone: Milestone | null;
}

export interface Run {
  id: string;
  lane: string;
  revision: number;
  name: string;
  /** The objective's text, or the plan's path. */
  objective: string;
  status: RunStatus;
  reason: { code: string; message: string } | null;
  branch: string;
  worktree: string;
  criteria: { id: string; text: string; state: CriterionState | "stale" }[];
  answer: string | null;
  verdict: Verdict | null;
  /** The verdict is for another commit or contract. */
  verdictStale: boolean;
  question: { id: string; category: string; message: string; choices: string[] } | null;
  usage: { tokens: number; requests: number; peakContext: number; costUsd: number | null };
}

export interface Milestone {
  id: string;
  name: string;
  status: RunStatus;
  branch: string;
  tasks: { id: string; state: string; attempts: number; lane: string; verdict: Verdict | null }[];
}

export interface Verdict {
  outcome: Outcome;
  proven: boolean;
  base: string;
  commit: string;
  criteria: { id: string; text: string; state: CriterionState }[];
  checks: {
    id: string;
    outcome: Outcome | "skipped";
    summary: string;
    /** Null when the check counts by its exit code. */
    tests: { passed: number; failed: number; skipped: number } | null;
    failures: { test: string; message: string; file?: string; line?: number }[];
  }[];
  witnesses: { check: string; test: string; origin: "base" | "owner" | "change" | "challenger" }[];
  /** The changed lines that hold behaviour. Null when they were not measured. */
  lines: {
    changed: number;
    held: number;
    untried: number;
    /** The worst of the rest, which could break with no test noticing. */
    loose: { file: string; line: number; why: "not-run" | "mutation" | "revert"; tried: string }[];
  } | null;
  /** The tests that the Challenger wrote, and those that fail on the change. Null when there was none. */
  challenge: {
    tests: number;
    counterExamples: {
      test: string;
      file: string;
      kind: "regression" | "unmet";
      upheld: boolean;
      failure: string;
    }[];
  } | null;
  findings: { id: string; kind: string; message: string; severity: "review" | "accepted" | "info" }[];
  gaps: string[];
}

export interface VerifyInput {
  /** Default: the merge base with the default branch. */
  base?: string;
  /** Default: the saved files of the working tree. */
  commit?: string;
  /** A Markdown plan whose criteria apply, as a path from the repository's root. */
  plan?: string;
}

export interface Verification {
  /** The receipt, and the next step. */
  text: string;
  verdict: Verdict;
}

/** Ids, codes and counters only. `at` is in milliseconds since the epoch. */
export type RunEvent = { at: number; lane: string; runId: string; revision: number; status: RunStatus } & (
  | { type: "started" | "edited" | "resumed" | "completed" | "cleared" | "rewound" }
  | { type: "replaced"; newRunId: string }
  | { type: "blocked" | "paused" | "budget_limited"; code: string }
  | { type: "stalled"; stalls: number }
  | { type: "agent_error"; code: string; httpStatus: number | null; errors: number }
  | {
      type: "evaluated";
      result: "met" | "continue" | "impossible" | "unavailable" | "cancelled";
      failure: string | null;
      /** What the evaluation took. Absent from an event that Assay 0.1.0 stored. */
      requests?: number;
      timeouts?: number;
      corrections?: number;
    }
  | {
      type: "model_call";
      role: "executor" | "evaluator" | "planner" | "challenger";
      provider: string;
      model: string;
      tokens: { input: number; cacheRead: number; cacheWrite: number; output: number };
      costUsd: number | null;
      httpStatus: number | null;
      failure: string | null;
    }
);

export interface PlanReview {
  /** Bound to the plan's path and exact text. */
  id: string;
  /** Absolute. */
  path: string;
  text: string;
  /** Null when no contract can be read from the text; a finding says why. */
  contract: {
    name: string;
    criteria: { id: string; text: string; human: boolean; checks: string[]; preserves: string[] }[];
    /** Every command that would run, in order. */
    commands: { stage: "setup" | "build" | "check"; id: string | null; command: string }[];
  } | null;
  findings: { layer: "code" | "judgement" | "human"; kind: string; message: string; line: number | null }[];
  /** What each check does before the work. Empty until the checks have been run. */
  baseline: { check: string; state: "green" | "red" | "cannot_run" | "not_run"; summary: string }[];
}

export type PlanDecision =
  { type: "run" } | { type: "milestone" } | { type: "rework"; feedback: string } | { type: "discard" };
