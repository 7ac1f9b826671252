import type { Check } from "../../contract/contract.ts";
import type { ChangedFile } from "../../protocol/engine.ts";
import type { TestResult } from "../reports/report.ts";
import type { CheckRun } from "../running/check-run.ts";

/** One check on both sides. */
export interface Comparison {
  check: Check;
  /** Null for a check that only the candidate has. */
  base: CheckRun | null;
  candidate: CheckRun;
}

export interface Change {
  files: ChangedFile[];
  baseTree: string;
  tree: string;
}

export function testsOf(run: CheckRun | null): TestResult[] {
  return !run || run.report.state === "none" ? [] : run.report.tests;
}

export function isGreen({ stage, trouble, exitCode }: CheckRun): boolean {
  return stage === "check" && trouble === null && exitCode === 0;
}

/** Red because of the code. A run that the machine kept from its work is neither red nor green. */
export function isRed(run: CheckRun | null): boolean {
  if (!run || run.stage === "checkout" || run.stage === "setup") return false;
  return run.trouble === "timed_out" || (run.trouble === null && run.exitCode !== 0);
}
