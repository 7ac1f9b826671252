import * as z from "zod";
import { type FailureCode, type StopCode, storedCode } from "./codes.ts";
import { type RunView, runStatusSchema } from "./run.ts";
import { modelCallSchema } from "./usage.ts";
import type { Requirements } from "./verdict.ts";

/** What one evaluation took. A correction is a request to mend a reply that could not be read. */
const evaluationCountsSchema = z.object({
  requests: z.number(),
  timeouts: z.number(),
  corrections: z.number(),
});
export type EvaluationCounts = z.infer<typeof evaluationCountsSchema>;

export function noCounts(): EvaluationCounts {
  return { requests: 0, timeouts: 0, corrections: 0 };
}

const eventDetailSchema = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["started", "edited", "resumed", "completed", "cleared", "rewound"]) }),
  z.object({ type: z.literal("replaced"), newRunId: z.string() }),
  z.object({ type: z.enum(["blocked", "paused", "budget_limited"]), code: storedCode<StopCode>() }),
  z.object({ type: z.literal("stalled"), stalls: z.number() }),
  z.object({
    type: z.literal("agent_error"),
    code: storedCode<FailureCode>(),
    httpStatus: z.number().nullable(),
    errors: z.number(),
  }),
  z.object({
    type: z.literal("evaluated"),
    result: z.enum(["met", "continue", "impossible", "unavailable", "cancelled"]),
    failure: z.string().nullable(),
    // Assay 0.1.0 stored none.
    ...evaluationCountsSchema.partial().shape,
  }),
  z.object({ type: z.literal("model_call"), ...modelCallSchema.shape }),
]);
export type EventDetail = z.infer<typeof eventDetailSchema>;

/** Ids, codes and counters only: never an objective, a prompt, a file name or a provider's words. */
export const runEventSchema = z
  .object({
    version: z.literal(1),
    at: z.number(),
    runId: z.string(),
    revision: z.number(),
    status: runStatusSchema,
  })
  .and(eventDetailSchema);
export type RunEvent = z.infer<typeof runEventSchema>;

export type LaneEvent = RunEvent & { lane: string };

/** One line of what a run did, for people to follow. Never evidence. */
export const activitySchema = z.object({
  at: z.number(),
  turn: z.number(),
  /** `step` and `warning` are Assay's own words; `prose`, `thinking` and `answer` are the model's; a `question` may hold both. */
  kind: z.enum(["step", "warning", "question", "owner", "prose", "thinking", "tool", "verdict", "answer"]),
  text: z.string(),
  /** Assay's words above an `answer`, which say what it answers. */
  heading: z.string().optional(),
  /** Folded away by default, such as a tool's result. */
  detail: z.string().optional(),
  /** Set for a tool call or a verdict. */
  ok: z.boolean().optional(),
});
export type Activity = z.infer<typeof activitySchema>;

/** An activity before the run has stamped it. */
export type ActivityNote = Omit<Activity, "at" | "turn">;

/** A stretch of a run's activity, oldest first. An entry's position names it, and never changes. */
export interface ActivityPage {
  entries: (Activity & { position: number })[];
  hasEarlier: boolean;
}

/** Unset fields fall back to the run's earlier choice, then to the user's config. */
export interface RunChoices {
  /** `PROVIDER/NAME`. */
  model?: string;
  judgeModel?: string;
  plannerModel?: string;
  /** As typed: `high`, or `default` for the model's own. */
  effort?: string;
  baseUrl?: string;
  /** The earlier address does not count, as at a start. */
  forgetBaseUrl?: boolean;
  executor?: string;
  sandbox?: "on" | "off";
  /** Each command of the built-in Executor waits for the Owner's approval. */
  approveCommands?: boolean;
  require?: Requirements;
  /** The time for finding loose lines, as typed: `90s`, `auto` or `off`. */
  mutate?: string;
  challenge?: "on" | "off";
  /** As typed: `50k`, `1.5M`, `50,000`. */
  tokens?: string;
  requests?: number;
  /** US dollars, as typed: `5`, `0.50`, or `none` to lift the budget. */
  cost?: string;
  /** How many of a milestone's tasks may be at work at once. */
  parallel?: number;
  /** Approves what the config asks of this machine: `copy`, `env`, `reach` and `read`. */
  allowRequests?: boolean;
}

export interface Driving {
  /** Aborting stops the work in flight and pauses the run. */
  signal?: AbortSignal;
  /** The reason that an abort pauses with. The editor resumes `window_closed` by itself when it opens again. */
  abortCode?: "interrupted" | "window_closed";
  /** For a resume that nobody asked for: refuses it unless this holds once the lane is ours. */
  onlyIf?(run: RunView): boolean | Promise<boolean>;
  /** For a task: another has landed since it set out, so it pauses once its checks pass, to be judged on the new tip. */
  isOvertaken?(): boolean;
  onActivity?(activity: Activity): void;
  onChange?(run: RunView): void;
  /** How far the running check has got, about once a second. It is not stored. */
  onStatus?(text: string): void;
}
