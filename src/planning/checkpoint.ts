import { isAbsolute } from "node:path";
import { pendingAccess } from "../contract/access.ts";
import type { Check, Contract } from "../contract/contract.ts";
import type { Account } from "../model/account.ts";
import { meter } from "../model/meter.ts";
import type { Surroundings } from "../objective/host.ts";
import type { RunOptions } from "../objective/machine/state.ts";
import { modelUnder } from "../objective/options.ts";
import { trialShell } from "../objective/shells.ts";
import { clip, counted, lastLine, oneLine } from "../platform/text.ts";
import type {
  BaseResult,
  CheckpointFinding,
  PlanContract,
  PlanRequest,
  PlanReview,
} from "../protocol/planning.ts";
import { testsOf } from "../verifier/compare/comparison.ts";
import type { Judge } from "../verifier/evaluator/call.ts";
import { askJudgement } from "../verifier/evaluator/judgement.ts";
import type { CheckRun } from "../verifier/running/check-run.ts";
import { runChecks } from "../verifier/running/trial.ts";
import { whyUnstarted } from "../verifier/running/unstarted.ts";
import type { Workbench } from "../verifier/workbench.ts";
import { prompts, recordText } from "./planner.ts";
import { type Reading, type Remark, withRemarks } from "./reading.ts";

/** One command's work on plans, against one base. */
export interface Desk extends Surroundings, Pick<PlanRequest, "sandbox" | "onActivity"> {
  base: string;
  signal: AbortSignal;
}

export function tell({ onActivity }: Pick<Desk, "onActivity">, text: string): void {
  onActivity?.({ kind: "step", text, at: Date.now(), turn: 0 });
}

/** The findings that reject, at either checkpoint. */
export function defectsIn(findings: CheckpointFinding[]): CheckpointFinding[] {
  return findings.filter(({ layer }) => layer === "code");
}

/** Completes the code layer with what each check does on the base. */
export async function tryChecks(desk: Desk, { review, contract }: Reading): Promise<PlanReview> {
  if (!contract || !review.contract) return review;
  const baseline = await baselineOf(desk, contract, contract.checks);
  return withRemarks(
    desk.repository,
    { ...review, baseline },
    baseRemarks(review.text, review.contract, baseline),
  );
}

export async function baselineOf(
  desk: Desk,
  contract: Contract,
  checks: Contract["checks"],
): Promise<BaseResult[]> {
  const { repository, signal } = desk;
  if (checks.length === 0) return [];
  const notRun = (summary: string) =>
    checks.map(({ id }): BaseResult => ({ check: id, state: "not_run", summary }));
  if (pendingAccess(repository, contract).length > 0) return notRun("It waits for your approval.");
  const shell = await trialShell(desk, desk.sandbox, contract);
  if (!shell) return notRun("No sandbox can start here.");
  const bench = { repository, contract, shell, signal, onProgress: (text: string) => tell(desk, text) };
  return runOnBase(bench, desk.base, checks).finally(shell.close);
}

export async function openJudge(
  desk: Pick<Desk, "repository" | "host" | "signal" | "onActivity">,
  options: RunOptions,
  account: Account,
): Promise<Judge> {
  const id = options.judgeModel ?? options.model;
  return {
    model: meter(await modelUnder(desk.host, options, id), "evaluator", account),
    sessionDir: desk.repository.stateDir,
    timeoutMs: options.settings.evaluationTimeoutMs,
    redact: options.settings.redact,
    signal: desk.signal,
    show: (note) => desk.onActivity?.({ ...note, at: Date.now(), turn: 0 }),
  };
}

/** Adds the judgement layer. A plan that code rejects is not worth the call. */
export async function judgePlan(desk: Desk, judge: Judge, review: PlanReview): Promise<PlanReview> {
  if (!review.contract || defectsIn(review.findings).length > 0) return review;
  const { criteria } = review.contract;
  tell(desk, "Asking the evaluator");
  const record = await recordText(desk.repository, desk.base);
  const material = [
    `The plan:\n${review.text}`,
    `Its criteria:\n${criteria.map(({ id, text, human }) => `[${id}] ${text}${human ? " (a human check)" : ""}`).join("\n")}`,
    `The record:\n${record || "(empty)"}`,
  ].join("\n\n");
  const answer = await askJudgement(judge, { question: prompts.judgement, material });
  desk.signal.throwIfAborted();
  if (!Array.isArray(answer)) {
    const message = `The evaluator gave no judgement. ${answer.message}`;
    return withRemarks(desk.repository, review, [
      { layer: "judgement", kind: "unavailable", message, line: null },
    ]);
  }
  const remarks = answer.map((message): Remark => {
    const named = /\bC\d+\b/.exec(message)?.[0];
    const line = criteria.find(({ id }) => id === named)?.line ?? null;
    return { layer: "judgement", kind: "judgement", message, line };
  });
  return withRemarks(desk.repository, { ...review, judged: true }, remarks);
}

const notExecutableExitCode = 126;
const shellSyntaxError = /^\S*sh: (-c: )?(line )?\d+: (syntax error|unexpected EOF)/i;
const missingName =
  /([^\s:'"]+): (?:not found|No such file)|(?:cannot|Can't) open ([^\s:]+)|'([^']+)' is not recognized/;
const installedFolder = /(^|[\\/])(node_modules|\.?venv)[\\/]/;

async function runOnBase(bench: Workbench, base: string, checks: Check[]): Promise<BaseResult[]> {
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
      const file = run.lacksFolder ? `the folder ${cwd}` : fileToCome(run.output, objective);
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
    case "unstarted":
      return red(`${command} cannot start its build: ${whyUnstarted(run.output) ?? "its log says why"}.`);
    case "no_toolchain":
      return cannotRun("needs a toolchain that is missing or too old");
    case "no_browser":
      return cannotRun("needs a browser");
    case "wrong_node":
      return cannotRun("needs another version of Node");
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
function baseRemarks(text: string, { criteria }: PlanContract, results: BaseResult[]): Remark[] {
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
