import * as z from "zod";
import type { Contract } from "../../contract/contract.ts";
import { contractSchema } from "../../contract/contract.ts";
import type { TurnEnd } from "../../executor/executor.ts";
import type { Refusal } from "../../model/account.ts";
import type { Failure } from "../../model/model.ts";
import { steeringSchema } from "../../protocol/commands.ts";
import type { Evaluation } from "../../protocol/evaluation.ts";
import type { StopReason, Todo } from "../../protocol/run.ts";
import type { ModelCall } from "../../protocol/usage.ts";
import type { Verdict } from "../../protocol/verdict.ts";
import type { Moment } from "./moments.ts";
import type { Policy, RunOptions } from "./state.ts";

/** The saved file and the contract of an edit to a plan's run. */
const editedPlanSchema = z.object({ path: z.string(), name: z.string(), contract: contractSchema });
export type EditedPlan = z.infer<typeof editedPlanSchema>;

/** What any process may send to a run through its lane's inbox. */
export const commandSchema = z.union([
  z.object({ type: z.literal("edit"), objective: z.string(), plan: editedPlanSchema }),
  steeringSchema,
  z.object({ type: z.literal("replace"), newRunId: z.string() }),
  z.object({ type: z.literal("applied"), commit: z.string(), committed: z.boolean() }),
]);
export type Command = z.infer<typeof commandSchema>;

/** Names one operation. What it reports counts only while that operation is the one in flight. */
export interface Fence {
  runId: string;
  revision: number;
  operationId: number;
}

/** How an operation ended. */
export type Result =
  | { kind: "prepared"; setupPaths: string[]; head: string }
  /** The config asks for something on this machine that the Owner has not approved. */
  | { kind: "unapproved"; access: string[] }
  | { kind: "turn"; end: TurnEnd; head: string; worked: boolean }
  | { kind: "verdict"; verdict: Verdict }
  | { kind: "evaluation"; answer: Evaluation | Refusal | Failure }
  | { kind: "aborted" }
  /** Something outside the run is wrong, such as a lost tool or a full disk. */
  | { kind: "trouble"; reason: StopReason };

/** What a task's attempt goes on under, after its packet, its pins or the milestone's branch have changed. */
export interface Frame {
  contract: Contract;
  base: string;
  head: string;
  policy: Policy;
  /** What is asked for has changed, and not only where the work starts from. */
  revised: boolean;
}

/** Everything that can happen to a run. */
export type Input =
  | { type: "started" }
  /** The driver is free. Only this input starts an operation. */
  | { type: "advance" }
  | { type: "command"; id: string; command: Command }
  | { type: "resume"; options: RunOptions }
  /** The driver is going away, because of a signal, a closing window or trouble of its own. */
  | { type: "interrupted"; reason: StopReason }
  /** The last driver died. `head` holds whatever it left in the worktree. */
  | { type: "recovered"; head: string }
  /** `session` holds the conversation as it stood at that moment. */
  | { type: "rewound"; moment: Moment; session: number }
  /** The worktree has been removed, and is laid anew from the frame. */
  | { type: "reframed"; frame: Frame }
  | { type: "files_restored" }
  /** A command of the Executor failed after it was kept from these. */
  | { type: "hosts_denied"; hosts: string[] }
  /** Stored before the worktree is laid anew, so that a half-made one is never taken for work. */
  | { type: "worktree_lost"; fence: Fence }
  | { type: "request_sent"; fence: Fence }
  | { type: "charged"; fence: Fence; call: ModelCall }
  | { type: "todos_written"; fence: Fence; todos: Todo[]; lastToolCall: number | null }
  | { type: "settled"; fence: Fence; result: Result };
