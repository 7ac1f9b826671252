import type { Connection } from "./connection.ts";
import type { TurnWatch } from "./turn-watch.ts";

const pollMs = 50;
/** For a turn that Assay has ended: time for the reply in flight to finish, so that its usage is exact. */
const windDownMs = 10_000;
const cancelMs = 2000;
const toolSilenceMs = 30 * 60_000;

/** Sends the prompt and waits until the agent stops, by its own will or not. */
export async function supervise(
  connection: Connection,
  prompt: string,
  watch: TurnWatch,
  signal: AbortSignal,
): Promise<{ usage?: unknown; fault?: unknown }> {
  let endedAt: number | undefined;
  let cancelledAt: number | undefined;
  watch.heardAt = performance.now();
  const poll = setInterval(() => {
    const now = performance.now();
    if (watch.end) endedAt ??= now;
    if (cancelledAt !== undefined) {
      if (now - cancelledAt > cancelMs) connection.giveUp();
    } else if (signal.aborted || watch.stop || now - (endedAt ?? now) > windDownMs) {
      cancelledAt = now;
      connection.cancel();
    } else {
      // The proxy has a deadline of its own for a silent model.
      const patienceMs = {
        model: Number.POSITIVE_INFINITY,
        tool: toolSilenceMs,
        agent: connection.timeoutMs,
      };
      if (now - watch.heardAt > patienceMs[watch.waitingFor]) connection.giveUp();
    }
  }, pollMs);
  try {
    return { usage: await connection.prompt(prompt) };
  } catch (fault) {
    return { fault };
  } finally {
    clearInterval(poll);
  }
}
