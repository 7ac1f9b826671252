import type { ErrorCode } from "../protocol/codes.ts";
import { AssayError, describeError } from "../protocol/errors.ts";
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

const runExitCodes: Record<RunStatus, number> = {
  complete: 0,
  blocked: 3,
  paused: 4,
  budget_limited: 5,
  // A driver that returns from an active run has left it for another to take over.
  active: 4,
};

/** A command that did what it was asked. */
export function done(document: object, lines: Line[]): Result {
  return { exitCode: exitCodes.ok, document, lines };
}

/** How the command ends that drove a run or a milestone until it stopped. */
export function stoppedAt(status: RunStatus, signal?: AbortSignal): Pick<Result, "exitCode" | "remarks"> {
  const interrupted = signal?.aborted && status !== "complete";
  return { exitCode: interrupted ? exitCodes.interrupted : runExitCodes[status], remarks: [{ text: "" }] };
}

export const verifyExitCodes: Record<Outcome, number> = { pass: 0, fail: 1, review: 3, inconclusive: 4 };

/** How any thrown value ends the command. Only ASSAY_DEBUG shows a stack. */
export function failureResult(error: unknown): Result {
  // Ctrl-C also reaches child processes, so whatever failed after it failed because of it.
  if (interruption.aborted) {
    return failed(exitCodes.interrupted, "interrupted", "Interrupted.", "Run the command again when ready.");
  }
  if (error instanceof AssayError) return failed(exitCodes.usage, error.code, error.message, error.nextStep);
  const stack = process.env.ASSAY_DEBUG && error instanceof Error ? error.stack : undefined;
  return failed(
    exitCodes.internal,
    "internal",
    `Internal error: ${stack ?? describeError(error)}`,
    "Run it again with ASSAY_DEBUG=1 for the stack, and report that.",
  );
}

function failed(
  exitCode: number,
  code: ErrorCode | "interrupted" | "internal",
  message: string,
  nextStep: string,
): Result {
  return {
    exitCode,
    document: { version: 1, error: { code, message, nextStep } },
    remarks: [{ text: message, tone: "bad" }, { text: nextStep }],
  };
}

const graceMs = 15_000;
const controller = new AbortController();

/** Aborts on SIGINT, SIGTERM or SIGHUP, once a command has called `interruptible`. */
const interruption = controller.signal;

/**
 * Turns those signals into an abort, so that `work` can wind down, and gives up on it after a grace period.
 * A second signal does not cut that short: under `npm start` one Ctrl-C arrives twice.
 */
export function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => controller.abort());
  const overdue = new Promise<never>((_, reject) => {
    interruption.addEventListener("abort", () => setTimeout(reject, graceMs, interruption.reason));
  });
  return Promise.race([work(interruption), overdue]);
}
