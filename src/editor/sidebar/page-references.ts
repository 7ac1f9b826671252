import { AssayError } from "../../protocol/errors.ts";
import type { RunView } from "../../protocol/run.ts";
import type { CheckResult, Verdict } from "../../protocol/verdict.ts";
import type { CheckReference } from "../../protocol/webview.ts";
import type { Workspace } from "../workspace.ts";

/** The run that the page names, if the host still shows it. */
export function namedRun(workspace: Workspace, runId: string): RunView {
  const run = workspace.shownRun;
  if (run?.id === runId) return run;
  throw new AssayError("stale_run", "That run is no longer shown.", "See where things stand now.");
}

/** The check that the page names, from the host's own snapshot. */
export function namedCheck(
  workspace: Workspace,
  { commit, contract, id }: CheckReference,
): { verdict: Verdict; check: CheckResult } {
  const verdict = [workspace.shownRun, ...(workspace.milestone?.tasks ?? [])]
    .map((holder) => holder?.verdict)
    .find((each) => each?.commit === commit && each.contract === contract);
  const check = verdict?.checks.find((each) => each.id === id);
  if (verdict && check) return { verdict, check };
  throw new AssayError(
    "stale_verdict",
    "A newer verdict has replaced that one.",
    "Open its evidence instead.",
  );
}
