const graceMs = 15_000;
const controller = new AbortController();

/** Aborts on SIGINT, SIGTERM or SIGHUP, once a command has called `interruptible`. */
export const interruption = controller.signal;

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
