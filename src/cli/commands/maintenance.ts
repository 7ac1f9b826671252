import { doctorLines, type SetupEntry } from "../../protocol/doctor.ts";
import type { Driving, GcReport, Initialised } from "../../protocol/engine.ts";
import type { Line } from "../../protocol/receipt.ts";
import { type Flags, runChoices } from "../flags.ts";
import { chosenProject, cliHost, projectAt, typedPath } from "../open.ts";
import { done, exitCodes, interruptible, type Result } from "../result.ts";
import { outcomeLines } from "../run-text.ts";
import { canAsk, confirms, remark } from "../terminal.ts";
import { drive } from "./run.ts";

const stopConditionTexts: Record<Initialised["stopConditions"], string> = {
  added: "Added the default stop conditions to AGENTS.md.",
  present: "AGENTS.md already has the default stop conditions.",
  left_out:
    "`assay init --agents-md` adds the default stop conditions to AGENTS.md, for other agents to read.",
};

export async function init(flags: Flags & { agentsMd?: boolean }): Promise<Result> {
  const wantsStopConditions = async (path: string) =>
    flags.agentsMd ??
    confirms(
      `Tell agents in ${path} to stop at a contradiction, a missing decision or a step that cannot be undone?`,
    );
  const project = await chosenProject(flags);
  const result = await project.init(flags.agentsMd || canAsk() ? { wantsStopConditions } : {});
  return done(result, [...configLines(result.config), { text: stopConditionTexts[result.stopConditions] }]);
}

function configLines({ path, written, setup, checks }: Initialised["config"]): Line[] {
  if (!written) return [{ text: `${path} already exists, and was left as it is.` }];
  const advice =
    checks.length > 0
      ? "Declared checks must be green for work to be accepted. The file says how to forgive old failures."
      : "No check was detected. Name yours under `checks:`.";
  return [
    { text: `Wrote ${path}.`, tone: "good" },
    ...setup.map((command) => ({ text: `Setup: ${command}`, depth: 1 })),
    ...checks.map(({ id, command }) => ({ text: `Check ${id}: ${command}`, depth: 1 })),
    { text: advice },
    { text: "Commit the file: a change is held to the config of its base." },
  ];
}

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
  return done({ version: 1, entries }, lines);
}

function entryLine({ at, kind, name, value }: SetupEntry): Line {
  const time = new Date(at).toISOString().replace(/\.\d+/, "");
  return { text: `${time}  ${kind.padEnd(15)}${name}: ${value}` };
}

export async function gc(flags: Flags): Promise<Result> {
  const report = await (await chosenProject(flags)).gc();
  return done(report, gcLines(report));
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

/** Shows only the first of a check's runs in a row, since the others would bury the story. */
function abridged(driving: Driving): Driving {
  let wasRunning = false;
  return {
    ...driving,
    onActivity(activity) {
      const isRunning = activity.kind === "step" && activity.text.startsWith("Running ");
      if (!isRunning || !wasRunning) driving.onActivity?.(activity);
      wasRunning = isRunning;
    },
  };
}

export function demo(): Promise<Result> {
  return interruptible(async (signal) => {
    const { startDemo } = await import("../../assay.ts");
    const { folder, request, notice, introduction, close } = await startDemo();
    try {
      remark([{ text: notice, tone: "strong" }, { text: introduction }, { text: "" }]);
      const lane = (await projectAt(folder)).lane();
      const result = await drive(signal, (driving) => lane.start(request, abridged(driving)));
      // The repository is about to go, so there is no branch to name and no next command.
      return { ...result, lines: outcomeLines(result.document) };
    } finally {
      await close();
    }
  });
}
