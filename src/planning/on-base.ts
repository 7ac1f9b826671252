import { isAbsolute } from "node:path";
import type { Check, Contract } from "../contract/contract.ts";
import { clip, counted, lastLine, oneLine } from "../platform/text.ts";
import type { BaseResult, PlanContract } from "../protocol/planning.ts";
import { testsOf } from "../verifier/compare/comparison.ts";
import type { CheckRun } from "../verifier/running/check-run.ts";
import { runChecks } from "../verifier/running/trial.ts";
import type { Workbench } from "../verifier/workbench.ts";
import type { Remark } from "./reading.ts";

const notExecutableExitCode = 126;
const shellSyntaxError = /^\S*sh: (-c: )?(line )?\d+: (syntax error|unexpected EOF)/i;
const missingName =
  /([^\s:'"]+): (?:not found|No such file)|(?:cannot|Can't) open ([^\s:]+)|'([^']+)' is not recognized/;
const installedFolder = /(^|[\\/])(node_modules|\.?venv)[\\/]/;

export async function runOnBase(bench: Workbench, base: string, checks: Check[]): Promise<BaseResult[]> {
  const runs = await runChecks(bench, { commit: base, label: "the base" }, checks);
  return [...runs].map(([check, run]) => ({ check: check.id, ...standingOf(check, run, bench.contract) }));
}

function standingOf({ cwd }: Check, run: CheckRun, { objective }: Contract): Omit<BaseResult, "check"> {
  const command = `\`${clip(oneLine(run.command), 120)}\``;
  const lastWords = clip(oneLine(lastLine(run.output.trim())), 200);
  const red = (summary: string) => ({ state: "red" as const, summary });
  const cannotRun = (why: string) => ({
    state: "cannot_run" as const,
    summary: `${command} ${why}${lastWords && ` (${lastWords})`}.`,
  });

  if (run.stage === "checkout" || run.stage === "setup") return cannotRun(`failed in ${run.stage}`);
  switch (run.trouble) {
    case "tool_missing": {
      const lacksFolder = cwd !== "." && run.output.includes("could not start in");
      const file = lacksFolder ? `the folder ${cwd}` : fileToCome(run.output, objective);
      return file
        ? red(`${command} needs ${file}, which the work must create.`)
        : cannotRun("needs a program that was not found");
    }
    case "timed_out":
      return red(`${command} timed out. If it needs longer, raise the check's \`timeout\`.`);
    case "network":
      return cannotRun("could not reach the network");
    case "disk_full":
      return cannotRun("found the disk full");
    case "outside_code":
      return cannotRun("would test code from outside the checkout");
    case "no_browser":
      return cannotRun("needs a browser");
    case "port_taken":
      return cannotRun("needs its port");
    case null:
      if (run.exitCode === 0) return { state: "green", summary: `${command} passes.` };
      if (run.exitCode === notExecutableExitCode) return cannotRun("names a file that cannot be executed");
      if (shellSyntaxError.test(run.output)) return cannotRun("is no valid command");
      return red(`${command} fails${failedTests(run)}.`);
  }
}

function failedTests(run: CheckRun): string {
  const failed = testsOf(run).filter(({ status }) => status === "failed");
  return failed.length > 0 ? ` in ${counted(failed.length, "test")}` : "";
}

/** What was not found, when that is a file of the project and no program of the machine. */
function fileToCome(output: string, objective: string): string | null {
  const module = /No module named '?([\w.]+)/.exec(output)?.[1]?.replaceAll(".", "/");
  if (module) return [`${module}.py`, `${module}/`].find((path) => objective.includes(path)) ?? null;
  const name = missingName.exec(output.slice(-1000))?.slice(1).find(Boolean);
  if (!name || isAbsolute(name) || installedFolder.test(name)) return null;
  return /[\\/]|\.(sh|bash|bat|cmd|ps1)$/.test(name) ? name : null;
}

/** A check that cannot run rejects the plan. One that cannot prove its criterion is only pointed out. */
export function baseRemarks(text: string, { criteria }: PlanContract, results: BaseResult[]): Remark[] {
  const stateOf = (id: string) => results.find(({ check }) => check === id)?.state;
  const unable = results
    .filter(({ state }) => state === "cannot_run")
    .map(({ check, summary }): Remark => {
      const user = criteria.find(({ checks, preserves }) => [...checks, ...preserves].includes(check));
      const line = declarationLine(text, check) ?? user?.line ?? null;
      return {
        layer: "code",
        kind: "cannot_run",
        message: `The check ${check} cannot run: ${summary}`,
        line,
      };
    });
  const weak = criteria.flatMap(({ id, checks, preserves, line }): Remark[] => {
    const remarks: Pick<Remark, "kind" | "message">[] = preserves
      .filter((check) => stateOf(check) === "red")
      .map((check) => ({ kind: "already_red", message: `${id} preserves ${check}, which already fails.` }));
    if (checks.length > 0 && checks.every((check) => stateOf(check) === "green")) {
      const message = `${id}'s check (${checks.join(", ")}) already passes, so it proves nothing unless the work adds a test to it.`;
      remarks.push({ kind: "already_green", message });
    }
    return remarks.map((remark) => ({ layer: "human", line, ...remark }));
  });
  return [...unable, ...weak];
}

function declarationLine(text: string, check: string): number | null {
  const index = text.split("\n").findIndex((row) => /^\s+["']?([^\s"':]+)["']?\s*:/.exec(row)?.[1] === check);
  return index < 0 ? null : index + 1;
}
