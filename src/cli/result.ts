import type { Line } from "../protocol/receipt.ts";
import type { RunStatus } from "../protocol/run.ts";
import type { Outcome } from "../protocol/verdict.ts";

/** What a command has to say, both for scripts and for people. */
export interface Result {
  exitCode: number;
  /** What `--json` prints. Null when stdout belongs to another protocol. */
  document: object | null;
  /** What people read otherwise. */
  lines?: Line[];
  /** In place of `lines`: text that another program may consume, so a pipe gets it unchanged. */
  verbatim?: string;
  /** For stderr, with or without `--json`. */
  remarks?: Line[];
}

export const exitCodes = { ok: 0, broken: 1, usage: 2, internal: 70, interrupted: 130 };

export const runExitCodes: Record<RunStatus, number> = {
  complete: 0,
  blocked: 3,
  paused: 4,
  budget_limited: 5,
  // A driver that returns from an active run has left it for another to take over.
  active: 4,
};

export const verifyExitCodes: Record<Outcome, number> = { pass: 0, fail: 1, review: 3, inconclusive: 4 };
