import { setTimeout as delay } from "node:timers/promises";

const pausesMs = [300, 1000];

/** Up to two quick retries. An abort ends the waiting, and the last result is returned. */
export async function withRetries<Result>(
  attempt: () => Promise<Result>,
  worthRetrying: (result: Result) => boolean,
  signal: AbortSignal,
): Promise<Result> {
  let result = await attempt();
  for (const pauseMs of pausesMs) {
    if (!worthRetrying(result)) break;
    await delay(pauseMs, null, { signal }).catch(() => {});
    if (signal.aborted) break;
    result = await attempt();
  }
  return result;
}
