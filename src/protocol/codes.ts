import * as z from "zod";

/**
 * A code that is read back. Another version of Assay may have stored one that is not listed, and it is kept as it
 * is. So a `switch` on one needs a default, and what people read is the message beside it.
 */
export function storedCode<Code extends string>(): z.ZodType<Code> {
  return z.string() as z.ZodType as z.ZodType<Code>;
}

/** Why a request to a model failed. */
export type FailureCode =
  | "no_permission"
  | "bad_key"
  | "no_credit"
  | "quota"
  | "unknown_model"
  | "bad_request"
  | "context_overflow"
  | "rate_limited"
  | "unreachable"
  | "server_error"
  | "stream_cut"
  | "output_cut"
  | "cancelled";

/** What kept a request to a model from being sent. */
export type LimitCode = "tokens" | "requests" | "cost" | "output_cap" | "context_ceiling" | "held";

/** Why a command was refused, or could not be carried out. */
export type ErrorCode =
  | FailureCode
  | LimitCode
  // What the Owner typed or wrote.
  | "usage"
  | "bad_input"
  | "bad_flag"
  | "bad_config"
  | "bad_cost"
  | "bad_duration"
  | "bad_effort"
  | "bad_lane"
  | "bad_requests"
  | "bad_tokens"
  | "empty_message"
  | "empty_objective"
  | "empty_reason"
  | "too_long"
  | "objective_too_large"
  | "instructions_too_large"
  | "ambiguous_file"
  | "unreadable_file"
  | "unwritable_file"
  | "stray_link"
  | "hidden_missing"
  | "hidden_too_large"
  // The machine and the repository.
  | "no_folder"
  | "no_repository"
  | "no_commit"
  | "no_base"
  | "no_browser"
  | "unknown_revision"
  | "shallow_clone"
  | "submodule_missing"
  | "git_busy"
  | "git_failed"
  | "git_unavailable"
  | "branch_moved"
  | "lost_commit"
  | "lost_worktree"
  | "repository_gone"
  | "lease_lost"
  | "disk_full"
  | "sandbox_unavailable"
  // Models and other agents.
  | "no_model"
  | "no_key"
  | "no_base_url"
  | "no_price"
  | "bad_model"
  | "bad_base_url"
  | "unknown_executor"
  | "wrong_wire"
  | "cannot_approve_commands"
  | "overhead_unmeasured"
  | "agent_broken"
  | "agent_crashed"
  | "agent_failed"
  | "agent_garbage"
  | "agent_login"
  | "agent_missing"
  | "agent_on_subscription"
  | "agent_protocol"
  | "agent_silent"
  | "agent_too_old"
  | "agent_unmetered"
  // Runs and verdicts.
  | "no_run"
  | "unknown_run"
  | "past_run"
  | "unanswered"
  | "stale_run"
  | "task_run"
  | "nested_run"
  | "unfinished_run"
  | "already_running"
  | "driver_busy"
  | "lane_taken"
  | "wrong_state"
  | "stale_question"
  | "budget_spent"
  | "bad_todos"
  | "unknown_turn"
  | "unfinished_lessons"
  | "newer_journal"
  | "newer_transcript"
  | "requests_pending"
  | "nothing_to_require"
  // Applying a change.
  | "apply_conflict"
  | "apply_failed"
  | "apply_unsettled"
  | "apply_unsupported"
  | "commit_refused"
  | "not_checked_out"
  | "other_branch"
  | "taken_out"
  | "not_in_change"
  | "unfinished_work"
  // Plans.
  | "no_plan"
  | "bad_plan"
  | "empty_plan"
  | "open_questions"
  | "plan_not_saved"
  | "plannotator"
  | "planner_stuck"
  | "cannot_run"
  | "already_decided"
  | "stale_review"
  // Milestones.
  | "no_milestone"
  | "unfinished_milestone"
  | "no_packets"
  | "bad_packets"
  | "too_many_packets"
  | "unknown_check"
  | "unknown_task"
  | "unapproved_request"
  | "several_questions"
  | "below_requirement"
  | "branch_checked_out"
  | "branch_rewritten"
  | "damaged_ledger"
  | "newer_ledger"
  // Publishing.
  | "nothing_verified"
  | "no_remote"
  | "no_gh"
  | "gh_failed"
  | "gh_logged_out"
  | "hook_refused"
  | "push_failed"
  | "push_rejected"
  | "secret_in_history"
  | "nothing_to_publish"
  | "no_base_branch"
  | "unpublished_base"
  | "writes_mask"
  // Hooks and the verify tool.
  | "unknown_agent"
  | "bad_agent_settings"
  | "bad_hook_event"
  | "fixed_by_owner"
  | "plan_changes_checks"
  // The editor.
  | "untrusted"
  | "no_workspace"
  | "no_worktree"
  | "no_location"
  | "no_selection"
  | "bad_selection"
  | "outside_project"
  | "unsaved"
  | "stale_verdict"
  | "engine_died";

/** Why a run is blocked on the Owner. */
export type QuestionCode =
  | "review"
  | "old_failures"
  | "disputed_test"
  | "requests"
  | "base_needs"
  | "host_denied"
  | "command_approval"
  | "agent_permission"
  | "executor_asked"
  | "todos_blocked"
  | "impossible";

/** Why a run or a milestone is not going on. Any error may stop one, under its own code. */
export type StopCode =
  | ErrorCode
  | QuestionCode
  // The Owner's doing.
  | "paused"
  | "stopped"
  | "interrupted"
  | "window_closed"
  | "cleared"
  | "replaced"
  | "edited"
  | "rewound"
  | "answered"
  | "follow_up"
  // A guard, or work that cannot be judged.
  | "stalled"
  | "turn_limit"
  | "no_answer"
  | "aborted"
  | "setup_failed"
  | "inconclusive"
  | "evaluator_unavailable"
  // Trouble of Assay's own.
  | "damaged_journal"
  | "system_error"
  | "internal_error"
  // Only of a task or a milestone.
  | "attempt_failed"
  | "overtaken"
  | "reframed"
  | "idle"
  | "escalated"
  | "final_check_failed";

/** The stop lasts until the Owner raises a total. */
export function isOverBudget(code: StopCode): boolean {
  return code === "tokens" || code === "requests" || code === "cost" || code === "budget_spent";
}
