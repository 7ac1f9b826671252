import type { ErrorCode } from "./codes.ts";
import type { Driving, RunChoices } from "./events.ts";
import type { Worded } from "./next-steps.ts";

/** What a plan's text says, and what is wrong with it. */
export interface PlanReview {
  version: 1;
  /** Bound to the plan's path and exact text. */
  id: string;
  /** Absolute. */
  path: string;
  text: string;
  /** Null when no contract can be read from the text; a finding says why. */
  contract: PlanContract | null;
  findings: CheckpointFinding[];
  /** What each check does before the work. Empty until the checks have been run. */
  baseline: BaseResult[];
  /** Whether the evaluator's judgement is among the findings. */
  judged: boolean;
  /** The first decision on this text. */
  decision: PlanDecision["type"] | null;
}

export interface PlanContract {
  name: string;
  criteria: {
    id: string;
    text: string;
    human: boolean;
    checks: string[];
    preserves: string[];
    line: number;
  }[];
  /** Every command that would run, in order. Only a check has an `id`. */
  commands: { stage: "setup" | "build" | "check"; id: string | null; command: string }[];
}

export interface BaseResult {
  check: string;
  state: "green" | "red" | "cannot_run" | "not_run";
  /** A sentence for the Owner. */
  summary: string;
}

/** A blank answer leaves the question open. */
export interface PlanAnswer {
  question: string;
  answer: string;
}

/** The notes that come with an approval are frozen with the plan, as the answer to this. */
export const approvalQuestion = "What else should the work heed?";

export type PlanDecision =
  | { type: "run"; notes?: string }
  | { type: "milestone" }
  | { type: "rework"; feedback: string }
  | { type: "discard" };

export interface PlanRequest
  extends Omit<RunChoices, "executor" | "require" | "mutate" | "challenge">,
    Pick<Driving, "signal" | "onActivity"> {
  /** The lane whose run is paused while the Planner works. */
  lane?: string;
}

/** Methods throw `AssayError`. Paths are absolute. */
export interface Plans {
  /** Runs no command and asks no model, so it suits each edit. Without `text`, the file is read. */
  read(path: string, text?: string): Promise<PlanReview>;
  /** The first checkpoint in full, on the saved file. There is a judgement only when a model is chosen. */
  review(path: string, request?: PlanRequest): Promise<PlanReview>;
  /** The Planner writes a new file in `.assay/plans/`. */
  draft(idea: string, request?: PlanRequest): Promise<PlanReview>;
  /** Drafts a new file from this one and leaves it alone. Once that is saved, this one is decided. */
  rework(path: string, feedback: string, request?: PlanRequest): Promise<PlanReview>;
  /** The saved plan's open questions. A start is refused unless its `answers` have an entry for each. */
  questions(path: string): Promise<string[]>;
  hasPlannotator(): Promise<boolean>;
  /**
   * Waits for the Owner in Plannotator, and records nothing. Null when they close it. Refused as `decide` is, before
   * and after the wait.
   */
  annotate(reviewId: string, request?: PlanRequest): Promise<PlanDecision | null>;
  /** The first decision on that review, also after its file has changed. Cheap enough to poll. */
  decisionOn(reviewId: string): Promise<PlanDecision["type"] | null>;
  /**
   * Only records the decision. The caller then starts the run or the milestone with `reviewId`, or calls `rework`.
   * Refused with `stale_review` when the saved file is not the reviewed text, and with `already_decided` after
   * another decision, from any process.
   */
  decide(reviewId: string, decision: PlanDecision): Promise<PlanReview>;
}

export type CheckpointKind =
  // Of a plan. One that cannot be read is refused under the error's own code.
  | ErrorCode
  | "no_criteria"
  | "no_check"
  | "cannot_run"
  | "already_red"
  | "already_green"
  | "uncounted_work"
  | "human_check"
  | "open_question"
  | "requests"
  | "warning"
  // Of packets.
  | "bad_schema"
  | "bad_draft"
  | "bad_parent"
  | "duplicate_id"
  | "unknown_dependency"
  | "circular_dependency"
  | "unknown_pin"
  | "stale_pin"
  | "unapproved_pin"
  | "proposed_pin"
  | "missing_input"
  | "unknown_check"
  | "unknown_criterion"
  | "uncovered_criterion"
  | "check_cannot_start"
  | "check_untried"
  | "context_ceiling"
  | "human_only"
  | "unseen_ui"
  | "unapproved_request"
  // The evaluator's opinion of either, or that it gave none.
  | "judgement"
  | "unavailable";

/**
 * What a checkpoint found in a plan or a packet. The layers are shown apart: `code` rejects, `judgement` is
 * the evaluator's opinion, and `human` states what only the Owner can decide.
 */
export interface CheckpointFinding extends Worded {
  layer: "code" | "judgement" | "human";
  kind: CheckpointKind;
  /** The task's id, for a packet. */
  task: string | null;
  /** Relative to the repository's root, with forward slashes. */
  file: string | null;
  line: number | null;
}

/** The tokens that one request of a task may come to, part by part. */
export interface ContextEstimate {
  overhead: number;
  packet: number;
  inputs: number;
  growth: number;
  response: number;
}

export function peakOf({ overhead, packet, inputs, growth, response }: ContextEstimate): number {
  return overhead + packet + inputs + growth + response;
}

export function describeFinding({ file, line, message }: CheckpointFinding): string {
  return file ? `${file}${line ? `:${line}` : ""}: ${message}` : message;
}

/** The one other file that a plan's review can find fault with. */
export function isAboutConfig({ file }: CheckpointFinding): boolean {
  return file === ".assay/config.yaml";
}
