import { errnoOf } from "../../platform/errno.ts";
import type { Driving } from "../../protocol/engine.ts";
import { AssayError, describeError } from "../../protocol/errors.ts";
import type { RunView, StopReason } from "../../protocol/run.ts";
import type { Fence, Result } from "../machine/inputs.ts";
import { viewOf } from "../view.ts";
import type { Controller } from "./controller.ts";
import type { Operations } from "./operations.ts";

const inboxPollMs = 50;

const interruption = "The run was interrupted. Resume to go on.";

interface Flight {
  fence: Fence;
  abort: AbortController;
  landed: Promise<void>;
  result?: Result;
}

/** The loop: performs one operation after another, and listens to the Owner, until the run stops. */
export async function drive(
  controller: Controller,
  operations: Operations,
  lane: string,
  driving: Driving,
): Promise<RunView> {
  const flights: Flight[] = [];
  const alarm = new Alarm();
  controller.listener = {
    onPerform: (fence) => flights.push(launch(operations, fence, alarm)),
    onAbort: () => flights[0]?.abort.abort(),
    onActivity: driving.onActivity,
    onChange: (run) => driving.onChange?.(viewOf(run, lane, true)),
  };

  try {
    for (;;) {
      // The Owner comes first, so that a command which arrived in time can supersede a result.
      controller.readInbox();
      const [flight] = flights;
      if (
        driving.signal?.aborted &&
        (controller.run.status === "active" || flight?.abort.signal.aborted === false)
      ) {
        controller.dispatch({
          type: "interrupted",
          reason: { code: driving.abortCode ?? "interrupted", message: interruption },
        });
      }
      if (flight?.result) {
        flights.shift();
        controller.dispatch({ type: "settled", fence: flight.fence, result: flight.result });
      }
      controller.dispatch({ type: "advance" });
      const { run } = controller;
      if (run.status !== "active" && !run.operation) return viewOf(run, lane, false);
      await alarm.sleep(inboxPollMs);
    }
  } finally {
    for (const flight of flights) flight.abort.abort();
    await Promise.all(flights.map(({ landed }) => landed));
    await operations.close();
  }
}

/** Whatever goes wrong becomes a result, so the run always stops in a named state. */
function launch(operations: Operations, fence: Fence, alarm: Alarm): Flight {
  const abort = new AbortController();
  const landed = operations
    .perform(fence, abort.signal)
    .catch(
      (error): Result =>
        abort.signal.aborted ? { kind: "aborted" } : { kind: "trouble", reason: troubleOf(error) },
    )
    .then((result) => {
      flight.result = result;
      alarm.ring();
    });
  const flight: Flight = { fence, abort, landed };
  return flight;
}

function troubleOf(error: unknown): StopReason {
  const message = describeError(error);
  if (error instanceof AssayError) return { code: error.code, message };
  if (errnoOf(error)) return { code: "system_error", message: `${message}. Put that right, then resume.` };
  return {
    code: "internal_error",
    message: `Assay hit a bug: ${message}. The work is kept; resume to try again.`,
  };
}

/** A sleep that can be cut short. Racing the operation's promise instead would leak on every poll. */
class Alarm {
  ring = (): void => {};

  sleep(waitMs: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, waitMs);
      this.ring = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
