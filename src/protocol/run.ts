import * as z from "zod";
import type { BudgetUnit } from "./budget.ts";
import { type StopCode, storedCode } from "./codes.ts";
import type { Models } from "./models.ts";
import type { StepKind } from "./next-steps.ts";
import type { ContextView, UsageView } from "./usage.ts";
import type { CriterionState, Evaluation, Verdict } from "./verdict.ts";

export const runStatusSchema = z.enum(["active", "paused", "blocked", "budget_limited", "complete"]);
export type RunStatus = z.infer<typeof runStatusSchema>;

/** Plain text, or a next step that each host words. */
export const pieceSchema = z.union([
  z.string(),
  z.object({ step: storedCode<StepKind>(), subject: z.string().optional() }),
]);

/** Why a run stopped. The message names the cause and the next step. */
export const stopReasonSchema = z.object({
  code: storedCode<StopCode>(),
  message: z.string(),
  wording: z.array(pieceSchema).optional(),
});
export type StopReason = z.infer<typeof stopReasonSchema>;

export const todoSchema = z.object({
  id: z.string(),
  content: z.string(),
  status: z.enum(["pending", "in_progress", "completed", "blocked"]),
  note: z.string().optional(),
});
export type Todo = z.infer<typeof todoSchema>;

export const questionCategorySchema = z.enum([
  "contradiction",
  "decision",
  "attempts",
  "budget",
  "environment",
  "approval",
]);
export type QuestionCategory = z.infer<typeof questionCategorySchema>;

export const questionSchema = z.object({
  id: z.string(),
  category: questionCategorySchema,
  message: z.string(),
  /** For `approval`: "approve" and "reject". Otherwise answers to send with `say`. */
  choices: z.array(z.string()),
  /** The choices again, when one of them is a next step that each host words. */
  steps: z.array(pieceSchema).optional(),
  /** What Assay observed. */
  evidence: z.array(z.string()),
  /** The Executor's own account, which nothing has verified. */
  unverified: z.string().nullable(),
});
export type Question = z.infer<typeof questionSchema>;

/** Something that the Owner told a run. `edit` only marks where the objective was replaced. */
const ownerWordSchema = z.object({
  kind: z.enum(["say", "approve", "reject", "edit"]),
  /** What the Owner had been asked. */
  question: z.string().nullable(),
  text: z.string(),
});
export type OwnerWord = z.infer<typeof ownerWordSchema>;

/** The latest, oldest first, and how many before them are no longer kept. */
export const ownerWordsSchema = z.object({ latest: z.array(ownerWordSchema), dropped: z.number() });
export type OwnerWords = z.infer<typeof ownerWordsSchema>;

/** One line of a run's verdict history. */
export const verdictSummarySchema = z.object({
  at: z.number(),
  turn: z.number(),
  revision: z.number(),
  commit: z.string(),
  source: z.enum(["checks", "evaluator"]),
  result: z.enum(["pass", "fail", "review", "inconclusive", "met", "continue", "impossible", "unavailable"]),
  reason: z.string(),
});
export type VerdictSummary = z.infer<typeof verdictSummarySchema>;

/** The status in one word for people: `active` is split by what the run is doing. */
export type RunState =
  "running" | "checking" | "waiting" | "paused" | "blocked" | "budget limited" | "complete";

export type CommandName =
  | "pause"
  | "stop"
  | "resume"
  | "edit"
  | "ask"
  | "say"
  | "clear"
  | "approve"
  | "reject"
  | "diff"
  | "apply"
  | "publish"
  | "rewind"
  | "fork";

export interface CriterionView {
  id: string;
  text: string;
  /** `stale`: the last verdict is for another commit or contract. */
  state: CriterionState | "stale";
  /** Ids of checks that should hold a witness for it. */
  checks: string[];
  /** Ids of checks that only have to keep passing. */
  preserves: string[];
}

/** Stands above an answer that has `answerTo`. */
export const replyNotice = "Reply to your message. No file changed, and the verdict does not cover it.";

/** Stands above the answer to `ask`. */
export const asideNotice =
  "The answer is the model's own word. Nothing has changed, and nothing was checked.";

/** The most characters of an answer that are kept. */
export const answerLength = 20_000;

/** A run as hosts show it and as `--json` prints it. Times are milliseconds since the epoch. */
export interface RunView {
  version: 1;
  id: string;
  lane: string;
  revision: number;
  name: string;
  /** The objective's text, or the plan's path. */
  objective: string;
  isPlan: boolean;
  status: RunStatus;
  state: RunState;
  /** What an active run is doing or waiting for. */
  doing: string | null;
  /** Whether a live process holds the lane. */
  driven: boolean;
  reason: StopReason | null;
  branch: string;
  worktree: string;
  base: string;
  head: string;
  turn: number;
  criteria: CriterionView[];
  checks: { id: string; command: string }[];
  todos: Todo[];
  lessons: string[];
  answer: string | null;
  /** Set when `answer` replies to this message and no file changed. The verdict claims nothing for it. */
  answerTo: string | null;
  verdict: Verdict | null;
  /** The verdict is for another commit or contract. */
  verdictStale: boolean;
  evaluation: Evaluation | null;
  evaluations: number;
  history: VerdictSummary[];
  question: Question | null;
  usage: UsageView;
  context: ContextView;
  budget: { tokens: number | null; requests: number | null; costUsd: number | null };
  model: string;
  models: Models;
  sandbox: boolean;
  /** Whether all of the run's change has been brought into the working tree. */
  applied: boolean;
  /** The time in the Executor's turns, up to `updatedAt`. */
  activeMs: number;
  /** The same for the checks, the Challenger and the evaluator. */
  checkingMs: number;
  /** The same for preparing the worktree. */
  setupMs: number;
  /** As the Executor last stated it in this revision. It is no evidence, and decides nothing. */
  confidence: number | null;
  /** The run has left its lane, cleared or replaced, and can no longer be steered. */
  past: boolean;
  startedAt: number;
  updatedAt: number;
  commands: CommandName[];
}

/** One line of the repository's history. */
export type RunSummary = Pick<
  RunView,
  | "id"
  | "lane"
  | "name"
  | "status"
  | "state"
  | "past"
  | "branch"
  | "applied"
  | "usage"
  | "startedAt"
  | "updatedAt"
> & { proven: boolean };

/** What the Owner can tell a run from any terminal or window. */
export const steeringSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("pause") }),
  z.object({ type: z.literal("stop") }),
  z.object({ type: z.literal("clear") }),
  z.object({ type: z.literal("edit"), objective: z.string() }),
  z.object({ type: z.literal("say"), text: z.string() }),
  /** With `seen`, `todos` replaces only those items, and whatever else the list holds by then stays. */
  z.object({ type: z.literal("todos"), todos: z.array(todoSchema), seen: z.array(todoSchema).optional() }),
  z.object({ type: z.literal("approve"), questionId: z.string().optional() }),
  z.object({ type: z.literal("reject"), questionId: z.string().optional(), why: z.string() }),
]);
export type Steering = z.infer<typeof steeringSchema>;

const always: CommandName[] = ["diff", "ask", "say", "edit", "rewind", "fork", "clear"];

const commandsByStatus: Record<RunStatus, CommandName[]> = {
  active: ["pause", "stop", ...always],
  paused: ["resume", ...always],
  blocked: ["resume", ...always],
  budget_limited: ["resume", ...always],
  complete: ["apply", ...always, "publish"],
};

export interface RunSituation {
  status: RunStatus;
  /** A live process holds the lane. */
  driven: boolean;
  /** Work is still in flight, though the run may already be paused. */
  settling: boolean;
  hasQuestion: boolean;
}

/** The commands that are valid now, most useful first. Feeds the palette, the sidebar and the CLI. */
export function validCommands({ status, driven, settling, hasQuestion }: RunSituation): CommandName[] {
  const commands = commandsByStatus[status];
  if (hasQuestion) return ["approve", "reject", ...commands];
  if (status === "active") return driven ? commands : ["resume", ...commands];
  return settling ? [...commands, "stop"] : commands;
}

/** Which total a budget-limited run needs raised in order to resume. */
export function spentLimit({ reason }: Pick<RunView, "reason">): BudgetUnit {
  return reason?.code === "requests" || reason?.code === "cost" ? reason.code : "tokens";
}

/** A turn ends after this many model requests. */
export const maxRequests = 200;
