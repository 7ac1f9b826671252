import type { Repository } from "../../platform/repository.ts";
import type { Driving } from "../../protocol/engine.ts";
import { worded, wordsOf } from "../../protocol/next-steps.ts";
import type { RunView, StopReason } from "../../protocol/run.ts";
import { awaitsJudge } from "../machine/machine.ts";
import type { Run } from "../machine/state.ts";
import type { Fence, Result } from "../machine/transition.ts";
import { viewOf } from "../view.ts";
import type { Controller } from "./controller.ts";
import type { Equipment } from "./equipment.ts";
import { Operations } from "./operations.ts";
import { blameFullDisk, isCutOff, troubleOf } from "./trouble.ts";

const inboxPollMs = 50;

const interruption = "The run was interrupted. Resume to go on.";
const overtaken: StopReason = {
  code: "overtaken",
  message: "Its checks pass, and it waits its turn to be verified on the branch's new tip.",
};

interface Flight {
  fence: Fence;
  abort: AbortController;
  landed: Promise<void>;
  result?: Result;
}

/** The loop: performs one operation after another, and listens to the Owner, until the run stops. */
export async function drive(
  repository: Repository,
  controller: Controller,
  equipment: Equipment,
  lane: string,
  driving: Driving,
): Promise<RunView> {
  const operations = new Operations(repository, controller, equipment);
  const pauseIfMoved = controller.prepareForMove();
  const flights: Flight[] = [];
  const alarm = new Alarm();
  controller.listener = {
    onPerform: (fence) => flights.push(launch(repository, operations, fence, alarm)),
    onAbort: () => flights[0]?.abort.abort(),
    onActivity: driving.onActivity,
    onStatus: driving.onStatus,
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
      if (awaitsJudge(controller.run) && driving.isOvertaken?.())
        controller.dispatch({ type: "interrupted", reason: overtaken });
      controller.dispatch({ type: "advance" });
      const { run } = controller;
      if (run.status !== "active" && !run.operation) return viewOf(run, lane, false);
      await alarm.sleep(inboxPollMs);
    }
  } catch (error) {
    const reason = troubleOf(error, repository);
    controller.listener = {};
    await ground(flights);
    pauseIfMoved(reason);
    return viewOf(pauseAfter(controller, reason), lane, false);
  } finally {
    await operations.close();
  }
}

/** Whatever goes wrong becomes a result, so the run always stops in a named state. */
function launch(repository: Repository, operations: Operations, fence: Fence, alarm: Alarm): Flight {
  const abort = new AbortController();
  const landed = operations
    .perform(fence, abort.signal)
    .then((result) => blameFullDisk(result, repository))
    .catch((error): Result => {
      if (abort.signal.aborted) return { kind: "aborted" };
      // Ends whatever the operation had started beside the part that threw.
      abort.abort();
      return { kind: "trouble", reason: troubleOf(error, repository) };
    })
    .then((result) => {
      flight.result = result;
      alarm.ring();
    });
  const flight: Flight = { fence, abort, landed };
  return flight;
}

async function ground(flights: Flight[]): Promise<void> {
  for (const { abort } of flights) abort.abort();
  await Promise.all(flights.map(({ landed }) => landed));
}

/** Stops the run after the loop itself has failed. The journal may be what failed, and may fail again. */
function pauseAfter(controller: Controller, reason: StopReason): Run {
  try {
    controller.dispatch({ type: "interrupted", reason });
    // The operation stays in the journal, so that the next process commits what it left.
    return controller.run;
  } catch {
    if (controller.run.status !== "active") return controller.run;
    const why = worded(wordsOf(reason), isCutOff(reason) ? "" : " This pause could not be recorded.");
    return { ...controller.run, status: "paused", reason: { code: reason.code, ...why } };
  }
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
