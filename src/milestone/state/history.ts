import * as z from "zod";
import { criterionSchema } from "../../contract/contract.ts";
import type { Spent } from "../../model/account.ts";
import type { FinalCheck } from "../../protocol/milestone.ts";
import { questionSchema, runStatusSchema, stopReasonSchema } from "../../protocol/run.ts";
import { budgetedTokens, modelCallSchema } from "../../protocol/usage.ts";
import { checkResultSchema, requirementsSchema, verdictSchema } from "../../protocol/verdict.ts";
import { idKey } from "../names.ts";

const planSchema = z.object({
  path: z.string(),
  text: z.string(),
  criteria: z.array(criterionSchema),
  /** The id of its review. `text` does not give it, once the Owner's answers are added. */
  review: z.string().optional(),
});
export type FrozenPlan = z.infer<typeof planSchema>;

/** The Owner's flags, which hold until they give others. */
export const choicesSchema = z
  .object({
    model: z.string(),
    judgeModel: z.string(),
    plannerModel: z.string(),
    effort: z.string(),
    baseUrl: z.string(),
    /** The provider that it was given for, since the models may come from a config that changes. */
    baseUrlFor: z.string(),
    executor: z.string(),
    sandbox: z.enum(["on", "off"]),
    approveCommands: z.boolean(),
    require: requirementsSchema,
    mutate: z.string(),
    challenge: z.enum(["on", "off"]),
    tokens: z.string(),
    requests: z.number(),
    cost: z.string(),
    parallel: z.number(),
  })
  .partial();
type StoredChoices = z.infer<typeof choicesSchema>;

const estimateSchema = z.object({
  overhead: z.number(),
  packet: z.number(),
  inputs: z.number(),
  growth: z.number(),
  response: z.number(),
});

const launchSchema = z.object({
  runId: z.string(),
  estimate: estimateSchema,
});
type Launch = z.infer<typeof launchSchema>;

const workerSchema = z.object({ model: z.string(), baseUrl: z.string().nullable() });

/** What a retry starts from: the earlier candidate, and why it was turned down. */
const setbackSchema = z.object({
  failure: z.string(),
  /** The Owner's own reason, when it was the Owner who turned it down. */
  rejection: z.string().optional(),
  candidate: z.object({ base: z.string(), head: z.string() }).nullable(),
  verdict: verdictSchema.nullable(),
});
export type Setback = z.infer<typeof setbackSchema>;

/** A question that the dispatcher raised. It lapses when the task's `binding` changes. */
const escalationSchema = z.object({
  question: questionSchema,
  binding: z.string(),
  /** What an approval grants. Null: there is nothing to approve, and the next dispatch simply tries again. */
  grants: z.string().nullable(),
});
type Escalation = z.infer<typeof escalationSchema>;

const acceptanceSchema = z.object({ packet: z.string(), verdict: verdictSchema });

const finalCheckSchema: z.ZodType<FinalCheck> = z.object({
  commit: z.string(),
  outcome: z.enum(["pass", "fail", "inconclusive"]),
  checks: z.array(checkResultSchema),
  failures: z.array(
    z.object({
      check: z.string(),
      cause: z.enum(["task", "other_commit", "never_passed"]),
      task: z.string().nullable(),
    }),
  ),
});

export const entrySchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("started"),
    name: z.string(),
    base: z.string(),
    plan: planSchema.nullable(),
    /** Hashes of the packets that earlier milestones verified. */
    inherited: z.array(z.string()),
  }),
  /** `checksFinal` is false for a dispatcher that did not check the final commit. */
  z.object({
    type: z.literal("dispatching"),
    choices: choicesSchema,
    checksFinal: z.boolean(),
    /** `--model`, if this very command gave it. */
    modelFlag: z.string().optional(),
  }),
  /** The Owner tells the dispatcher to start nothing more. The next dispatcher takes that back. */
  z.object({ type: z.literal("pause"), asked: z.boolean(), aborts: z.boolean().optional() }),
  /** The branch up to `commit` was brought into the Owner's working tree. */
  z.object({ type: z.literal("applied"), commit: z.string(), committed: z.boolean() }),
  /** `seen`: digests of the Owner's files, to tell their next edits from the branch's own. */
  z.object({ type: z.literal("taken"), tip: z.string(), seen: z.record(z.string(), z.string()) }),
  z.object({ type: z.literal("charged"), call: modelCallSchema }),
  z.object({ type: z.literal("granted"), task: z.string(), grant: z.string() }),
  z.object({ type: z.literal("escalated"), task: z.string(), escalation: escalationSchema }),
  z.object({ type: z.literal("pinned"), task: z.string(), worker: workerSchema }),
  z.object({ type: z.literal("launched"), task: z.string(), attempt: z.number(), launch: launchSchema }),
  z.object({
    type: z.literal("turned_down"),
    task: z.string(),
    setback: setbackSchema,
    tip: z.string().optional(),
  }),
  z.object({ type: z.literal("verified"), task: z.string(), tip: z.string(), acceptance: acceptanceSchema }),
  /** `tip`: a commit on top of the checked one, which only brings the record into line with the result. */
  z.object({ type: z.literal("final_check"), final: finalCheckSchema, tip: z.string().optional() }),
  z.object({ type: z.literal("stopped"), status: runStatusSchema, reason: stopReasonSchema }),
]);
export type Entry = z.infer<typeof entrySchema>;

export interface TaskHistory {
  attempts: number;
  launch: Launch | null;
  /** Its model, from its first launch on. */
  worker: z.infer<typeof workerSchema> | null;
  /** The latest `--model` that the Owner has given since that was pinned. */
  modelFlag: string | null;
  /** The last launch has been neither verified nor turned down. */
  open: boolean;
  /** What the next attempt starts from. */
  setback: Setback | null;
  /** The setback of each attempt that had one. */
  setbacks: (Setback & { attempt: number })[];
  acceptance: z.infer<typeof acceptanceSchema> | null;
  escalation: Escalation | null;
  grants: string[];
}

/** A ledger's entries, added up. */
export interface History {
  name: string;
  base: string;
  tip: string;
  plan: FrozenPlan | null;
  inherited: string[];
  choices: StoredChoices;
  seen: Record<string, string> | null;
  /** Spent outside the tasks' runs, by the Planner and the checkpoints. */
  spent: Spent;
  stop: Extract<Entry, { type: "stopped" }> | null;
  pauseAsked: boolean;
  /** The pause is a stop, which also aborts the work in flight. */
  stopAsked: boolean;
  /** The commits of the branch that were last applied, and last committed. */
  delivery: { applied: string | null; committed: string | null };
  tasks: Map<string, TaskHistory>;
  /** The branch's tip before and after each task landed, oldest first. */
  landings: { task: string; from: string; to: string }[];
  /** The latest, which may be of an earlier tip. */
  final: FinalCheck | null;
  /** Where that check left the branch. */
  finalTip: string | null;
  /** Where a release that did not check the final commit left the branch. What was complete there stays so. */
  uncheckedTip: string | null;
}

export function historyOfTask({ tasks }: History, id: string): TaskHistory {
  return (
    tasks.get(idKey(id)) ?? {
      attempts: 0,
      launch: null,
      worker: null,
      modelFlag: null,
      open: false,
      setback: null,
      setbacks: [],
      acceptance: null,
      escalation: null,
      grants: [],
    }
  );
}

/** Null until the milestone has started. */
export function addUp(entries: Entry[]): History | null {
  const first = entries.find((entry) => entry.type === "started");
  if (!first) return null;
  const { name, base, plan, inherited } = first;
  const spent = { tokens: 0, requests: 0, costUsd: 0 };
  const history: History = {
    name,
    base,
    tip: base,
    plan,
    inherited,
    choices: {},
    seen: null,
    spent,
    stop: null,
    pauseAsked: false,
    stopAsked: false,
    delivery: { applied: null, committed: null },
    tasks: new Map(),
    landings: [],
    final: null,
    finalTip: null,
    uncheckedTip: null,
  };
  let checksFinal = false;
  for (const entry of entries) {
    if ("tip" in entry && entry.tip) history.tip = entry.tip;
    if (!checksFinal) history.uncheckedTip = history.tip;
    if (entry.type === "verified")
      history.landings.push({ task: entry.task, from: entry.acceptance.verdict.base, to: entry.tip });
    if ("task" in entry)
      history.tasks.set(idKey(entry.task), afterTaskEntry(historyOfTask(history, entry.task), entry));
    else if (entry.type === "taken") history.seen = entry.seen;
    else if (entry.type === "final_check") {
      history.final = entry.final;
      history.finalTip = entry.tip ?? entry.final.commit;
    } else if (entry.type === "stopped") history.stop = entry;
    else if (entry.type === "pause") {
      history.pauseAsked = entry.asked;
      history.stopAsked = entry.aborts ?? false;
    } else if (entry.type === "applied") {
      history.delivery.applied = entry.commit;
      if (entry.committed) history.delivery.committed = entry.commit;
    } else if (entry.type === "charged") {
      spent.tokens += budgetedTokens(entry.call.tokens);
      spent.requests += 1;
      spent.costUsd += entry.call.costUsd ?? 0;
    } else if (entry.type === "dispatching") {
      history.choices = entry.choices;
      history.stop = null;
      checksFinal ||= entry.checksFinal;
      for (const task of history.tasks.values()) {
        if (task.escalation?.grants === null) task.escalation = null;
        task.modelFlag = entry.modelFlag ?? task.modelFlag;
      }
    }
  }
  return history;
}

function afterTaskEntry(task: TaskHistory, entry: Extract<Entry, { task: string }>): TaskHistory {
  switch (entry.type) {
    case "granted":
      return { ...task, escalation: null, grants: [...task.grants, entry.grant] };
    case "escalated":
      return { ...task, escalation: entry.escalation };
    case "pinned":
      return { ...task, worker: entry.worker, modelFlag: null };
    case "launched":
      return {
        ...task,
        attempts: entry.attempt,
        launch: entry.launch,
        open: true,
        acceptance: null,
        escalation: null,
      };
    case "turned_down": {
      const { setback } = entry;
      const setbacks = [...task.setbacks, { ...setback, attempt: task.attempts }];
      return { ...task, open: false, setback, setbacks, acceptance: null, escalation: null };
    }
    case "verified":
      return { ...task, open: false, setback: null, acceptance: entry.acceptance };
  }
}
