import { statSync } from "node:fs";
import { isLeased } from "../../platform/lease.ts";
import type { Repository } from "../../platform/repository.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import { currentLedger, dispatcherLease, isPauseAsked } from "./ledger.ts";

const pollMs = 100;

export function isStopAsked(repository: Repository): boolean {
  return isPauseAsked(repository) && (currentLedger(repository)?.read().stopAsked ?? false);
}

function stoppedError(): AssayError {
  return new AssayError("cancelled", "The milestone was stopped.", [
    "Go on with ",
    nextStep("run_milestone"),
    ".",
  ]);
}

/**
 * For the dispatcher's own work, such as checkpoints: `signal`, and also the Owner's stop from any process. The watch
 * ends with the dispatcher's lease.
 */
export function untilStopped(repository: Repository, signal?: AbortSignal): AbortSignal {
  const stop = new AbortController();
  let sizeRead: number | undefined;
  const look = () => {
    if (!isLeased(dispatcherLease(repository))) return clearInterval(timer);
    const file = currentLedger(repository)?.file;
    const size = file ? statSync(file, { throwIfNoEntry: false })?.size : undefined;
    if (size !== sizeRead && isStopAsked(repository)) stop.abort(stoppedError());
    sizeRead = size;
  };
  const timer = setInterval(() => {
    try {
      look();
    } catch {
      // The dispatcher reads the same files, and reports what is wrong with them.
      clearInterval(timer);
    }
  }, pollMs).unref();
  return signal ? AbortSignal.any([signal, stop.signal]) : stop.signal;
}
