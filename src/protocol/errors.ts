import type { ErrorCode } from "./codes.ts";
import { piecesOf, textOf, type Words } from "./next-steps.ts";

/**
 * Something the Owner can put right. Hosts show the message and the next step, and no stack.
 * Any other exception is a bug in Assay.
 */
export class AssayError extends Error {
  /** Stable, for hosts and scripts to branch on. */
  readonly code: ErrorCode;
  readonly nextStep: string;
  /** The message and the next step, for a host that has other words than the CLI's. */
  readonly words: { message: Words; nextStep: Words };

  constructor(code: ErrorCode, message: Words, nextStep: Words) {
    super(textOf(message));
    this.name = "AssayError";
    this.code = code;
    this.nextStep = textOf(nextStep);
    this.words = { message, nextStep };
  }
}

/** One line for any thrown value, with the next step when there is one. */
export function errorWords(error: unknown): Words {
  if (error instanceof AssayError) return piecesOf(error.words.message, " ", error.words.nextStep);
  return error instanceof Error ? error.message : String(error);
}

export function describeError(error: unknown): string {
  return textOf(errorWords(error));
}
