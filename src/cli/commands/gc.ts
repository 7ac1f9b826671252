import type { GcReport } from "../../protocol/engine.ts";
import type { Line } from "../../protocol/receipt.ts";
import type { Flags } from "../flags.ts";
import { chosenProject } from "../open.ts";
import { exitCodes, type Result } from "../result.ts";

export async function gc(flags: Flags): Promise<Result> {
  const report = await (await chosenProject(flags)).gc();
  return { exitCode: exitCodes.ok, document: report, lines: gcLines(report) };
}

function gcLines({ freedBytes, freed, removed, left }: GcReport): Line[] {
  const shares = Object.entries(freed).flatMap(([part, bytes]) =>
    bytes > 0 ? `${part} ${size(bytes)}` : [],
  );
  return [
    { text: freedBytes > 0 ? `Freed ${size(freedBytes)}: ${shares.join(", ")}.` : "Nothing to free." },
    ...removed.map(({ path, branch }) => ({ text: `Removed ${path}. Its work is on ${branch}.`, depth: 1 })),
    ...left.map(({ path, why }) => ({ text: `Left ${path}. ${why}`, depth: 1 })),
  ];
}

function size(bytes: number): string {
  const units = ["B", "kB", "MB", "GB"];
  const power = Math.min(Math.floor(Math.log10(bytes) / 3), units.length - 1);
  return `${(bytes / 1000 ** power).toLocaleString("en", { maximumFractionDigits: 1 })} ${units[power]}`;
}
