import type { Flags } from "../flags.ts";
import { chosenLane } from "../open.ts";
import type { Result } from "../result.ts";
import { steered } from "./steer.ts";

export async function rewind(flags: Flags, turn: string): Promise<Result> {
  return steered(await (await chosenLane(flags)).rewind(Number(turn)));
}

export async function fork(flags: Flags, target: string): Promise<Result> {
  return steered(await (await chosenLane(flags)).fork(target, flags.at));
}
