import { doctorLines, type SetupEntry } from "../../protocol/doctor.ts";
import type { Line } from "../../protocol/receipt.ts";
import { type Flags, runChoices } from "../flags.ts";
import { interruptible } from "../interruption.ts";
import { chosenProject, cliHost, typedPath } from "../open.ts";
import { remark } from "../output.ts";
import { exitCodes, type Result } from "../result.ts";

export function doctor(flags: Flags & { log?: boolean }): Promise<Result> {
  if (flags.log) return setupLog(flags);
  return interruptible(async (signal) => {
    const engine = await import("../../assay.ts");
    const report = await engine.doctor(typedPath(flags, "."), cliHost, {
      ...runChoices(flags),
      signal,
      onProgress: (text) => remark([{ text, tone: "muted" }]),
    });
    const exitCode = report.ok ? exitCodes.ok : exitCodes.broken;
    return { exitCode, document: report, lines: doctorLines(report) };
  });
}

async function setupLog(flags: Flags): Promise<Result> {
  const entries = await (await chosenProject(flags)).setupLog();
  const lines = entries.length > 0 ? entries.map(entryLine) : [{ text: "The set-up log is empty." }];
  return { exitCode: exitCodes.ok, document: { version: 1, entries }, lines };
}

function entryLine({ at, kind, name, value }: SetupEntry): Line {
  const time = new Date(at).toISOString().replace(/\.\d+/, "");
  return { text: `${time}  ${kind.padEnd(15)}${name}: ${value}` };
}
