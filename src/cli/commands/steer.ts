import type { Steering } from "../../protocol/commands.ts";
import type { Line } from "../../protocol/receipt.ts";
import type { RunView } from "../../protocol/run.ts";
import type { Flags } from "../flags.ts";
import { chosenLane } from "../open.ts";
import { exitCodes, type Result } from "../result.ts";
import { nextLine, stateLines } from "../run-text.ts";
import { emptyLane } from "./read.ts";

const acknowledgements: Record<Steering["type"], string | null> = {
  pause: null,
  stop: null,
  clear: "Cleared. The run's branch stays.",
  edit: "The objective is changed.",
  say: "The Executor gets your message next.",
  todos: "The Todo list is changed.",
  approve: "Approved.",
  reject: "Rejected.",
};

/** A command that sends one steering to the run, whichever process drives it. */
export function steer(steeringFrom: (flags: Flags, text: string) => Steering) {
  return async (flags: Flags, text: string): Promise<Result> => {
    const lane = await chosenLane(flags);
    const steering = steeringFrom(flags, text);
    const run = await lane.steer(steering);
    const acknowledgement = acknowledgements[steering.type];
    const lines = acknowledgement ? [{ text: acknowledgement }] : [];
    return run ? steered(run, lines) : { ...emptyLane(lane), lines };
  };
}

export function steered(run: RunView, lines: Line[] = []): Result {
  return { exitCode: exitCodes.ok, document: run, lines: [...lines, ...stateLines(run), nextLine(run)] };
}
