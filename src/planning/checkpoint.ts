import { pendingAccess } from "../contract/access.ts";
import type { Contract } from "../contract/contract.ts";
import type { Account } from "../model/account.ts";
import { meter } from "../model/meter.ts";
import type { Surroundings } from "../objective/host.ts";
import type { RunOptions } from "../objective/machine/state.ts";
import { modelUnder } from "../objective/options.ts";
import { trialShell } from "../objective/shells.ts";
import type { CheckpointFinding } from "../protocol/checkpoint.ts";
import type { BaseResult, PlanRequest, PlanReview } from "../protocol/planning.ts";
import type { Judge } from "../verifier/evaluator/call.ts";
import { askJudgement } from "../verifier/evaluator/judgement.ts";
import { baseRemarks, runOnBase } from "./on-base.ts";
import { recordText } from "./planner.ts";
import { prompts } from "./prompts.ts";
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
