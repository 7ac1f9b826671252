import type { Flags } from "../flags.ts";
import { chosenLane } from "../open.ts";
import { exitCodes, type Result } from "../result.ts";

export async function remember(flags: Flags): Promise<Result> {
  const { path, added } = await (await chosenLane(flags)).remember();
  const headline =
    added.length > 0
      ? `Added to ${path}. A model wrote these, so read them before you commit:`
      : `The run has no lesson that ${path} lacks.`;
  return {
    exitCode: exitCodes.ok,
    document: { version: 1, path, added },
    lines: [{ text: headline }, ...added.map((text) => ({ text, depth: 1 }))],
  };
}
