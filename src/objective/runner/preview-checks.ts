import { failed, type ToolResult } from "../../agent/tool.ts";
import { maskAll } from "../../platform/masking.ts";
import { peekAtWorktree } from "../../platform/worktree.ts";
import { AssayError, describeError } from "../../protocol/errors.ts";
import { previewReport } from "../../verifier/feedback.ts";
import { withFollowUps } from "../../verifier/pipeline.ts";
import { verify } from "../../verifier/verify.ts";
import type { Workbench } from "../../verifier/workbench.ts";
import type { Run } from "../machine/state.ts";
import { worktreeOf } from "./steer.ts";

/**
 * The first stage of a verdict on the worktree as it is, for the Executor's eyes. The run's state does not change.
 * The Verifier's cache goes by the tree, so a verdict on the same files runs none of these checks again.
 */
export async function previewChecks(bench: Workbench, run: Run): Promise<ToolResult> {
  try {
    // In mid-turn, any Executor may have a command running.
    const worktree = { ...worktreeOf(bench.repository, run), isLive: run.options.sandbox };
    const input = {
      ...bench,
      base: run.base,
      commit: await peekAtWorktree(worktree, run.head, run.worktree.setupPaths ?? []),
      accepted: run.owner.approvals,
      approvedTests: run.owner.approvedTests,
      inRun: true,
      withoutHidden: true,
    };
    const verdict = await withFollowUps(input, await verify(input));
    return { ok: verdict.outcome === "pass", text: maskAll(previewReport(verdict)) };
  } catch (error) {
    if (bench.signal.aborted) return failed("Stopped before it finished.");
    if (error instanceof AssayError) return failed(`The checks could not run. ${describeError(error)}`);
    throw error;
  }
}
