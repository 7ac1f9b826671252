import { setTimeout as delay } from "node:timers/promises";
import type { ActivityNote } from "../protocol/events.ts";
import type { Refusal } from "./account.ts";
import { cancelled, type Failure, isConnectionLost, isTransient, type Reply } from "./model.ts";

export const waitCauses = ["rate_limit", "quota", "overload", "connection"] as const;
type WaitCause = (typeof waitCauses)[number];

export const waitWords: Record<WaitCause, string> = {
  rate_limit: "Rate limited",
  quota: "The quota is used up",
  overload: "The model's server is overloaded",
  connection: "The connection to the model is lost",
};

/** A stretch of time in which every request had to wait. */
interface Outage {
  since: number;
  waits: number;
}

interface Wait {
  kind: "wait";
  cause: WaitCause;
  ms: number;
  outage: Outage;
}

const patienceMs = 30 * 60_000;
const backoffMs = { least: 1000, first: 2000, most: 120_000 };
/** After this many waits, a server that keeps naming a short one gets the back-off too. */
const trustedWaits = 5;

/** Worth sending again within a second or so, unless the server named a time. */
export function deservesQuickRetry(result: Reply | Failure | Refusal): boolean {
  return result.kind === "failure" && isTransient(result.code) && !result.retryAfterMs;
}

/** Null when no wait mends the failure. A server that has never `answered` may be at a wrong address. */
export function waitCause({ code, outage, retryAfterMs }: Failure, answered: boolean): WaitCause | null {
  if (code === "rate_limited") return "rate_limit";
  if (code === "quota") return retryAfterMs === null ? null : "quota";
  if (isConnectionLost(code)) return outage || answered ? "connection" : null;
  return outage ? "overload" : null;
}

interface Circumstances {
  outage: Outage | null;
  answered: boolean;
  now: number;
}

/** The next wait, or the failure to stop with once patience has run out. Null when no wait mends it. */
export function planWait(failure: Failure, { outage, answered, now }: Circumstances): Wait | Failure | null {
  const cause = waitCause(failure, answered || outage !== null);
  if (!cause) return null;
  const { since, waits } = outage ?? { since: now, waits: 0 };
  const stated = failure.retryAfterMs;
  if (cause === "quota" && stated !== null && stated > backoffMs.most) {
    return { kind: "wait", cause, ms: stated, outage: { since: now + stated, waits: 0 } };
  }
  if (now - since >= patienceMs) {
    const minutes = Math.floor((now - since) / 60_000);
    return { ...failure, message: `No reply for ${minutes} minutes. ${failure.message}` };
  }
  const backoff = Math.min(backoffMs.most, backoffMs.first * 2 ** waits, since + patienceMs - now);
  const ms = Math.max(backoffMs.least, stated ?? 0, stated === null || waits >= trustedWaits ? backoff : 0);
  return { kind: "wait", cause, ms, outage: { since, waits: waits + 1 } };
}

export function waitNote({ cause, ms }: Wait, { message }: Failure): ActivityNote {
  const length = ms <= backoffMs.most ? `${Math.ceil(ms / 1000)} s` : `${Math.ceil(ms / 60_000)} min`;
  return { kind: "warning", text: `${waitWords[cause]}. Waiting ${length}.`, detail: message };
}

interface Waiter {
  signal: AbortSignal;
  show?(note: ActivityNote): void;
  /** How many replies have arrived, where one attempt makes many requests. */
  replies?(): number;
}

/** Waits by the same rules for work that has no run to keep the time. */
export async function patiently<Result extends { kind: string }>(
  attempt: (isRepeat: boolean) => Promise<Result | Failure>,
  { signal, show, replies = () => 0 }: Waiter,
): Promise<Result | Failure> {
  let outage: Outage | null = null;
  for (;;) {
    const before = replies();
    const result: Result | Failure = await attempt(outage !== null);
    if (!isFailure(result)) return result;
    if (replies() > before) outage = null;
    const plan = planWait(result, { outage, answered: replies() > 0, now: Date.now() });
    if (plan?.kind !== "wait") return plan ?? result;
    outage = plan.outage;
    show?.(waitNote(plan, result));
    await delay(Math.min(plan.ms, 2 ** 31 - 1), null, { signal }).catch(() => {});
    if (signal.aborted) return cancelled;
  }
}

function isFailure(result: { kind: string }): result is Failure {
  return result.kind === "failure";
}
