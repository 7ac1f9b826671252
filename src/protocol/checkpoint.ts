import type { ErrorCode } from "./codes.ts";
import type { Worded } from "./next-steps.ts";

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
