import * as z from "zod";
import { contractSchema } from "../../contract/contract.ts";
import { waitCauses } from "../../model/patience.ts";
import { clipMiddle } from "../../platform/text.ts";
import { type ErrorCode, storedCode } from "../../protocol/codes.ts";
import {
  type OwnerWord,
  type OwnerWords,
  ownerWordsSchema,
  pieceSchema,
  questionSchema,
  runStatusSchema,
  stopReasonSchema,
  todoSchema,
  verdictSummarySchema,
} from "../../protocol/run.ts";
import { effortSchema, mutateSchema, settingsSchema } from "../../protocol/settings.ts";
import { noTokens, roleSchema, tokenBucketsSchema } from "../../protocol/usage.ts";
import { evaluationSchema, requirementsSchema, verdictSchema } from "../../protocol/verdict.ts";
import { challengesSchema } from "../../verifier/challenger/counter-examples.ts";

/** What comes next. `diagnose` asks the evaluator whether a stalled objective is impossible. */
const phaseSchema = z.enum(["work", "check", "challenge", "evaluate", "diagnose", "answer"]);
export type Phase = z.infer<typeof phaseSchema>;

/** Something that the Executor has yet to be told. Assay's own prompts lapse with their revision. */
const promptSchema = z.object({ from: z.enum(["owner", "assay"]), text: z.string() });

/** The one piece of work in flight. It is in the journal before it starts. */
const operationSchema = z.object({
  id: z.number(),
  revision: z.number(),
  kind: z.enum(["prepare", ...phaseSchema.options]),
  /** Back in the queue, should the turn end before the Executor has them. */
  undelivered: z.array(promptSchema),
  /** The Owner has stepped in: no further request starts, and the result decides nothing. */
  superseded: z.boolean(),
  /** The turn is being cut short, because a command failed after it was kept from these hosts. */
  deniedHosts: z.array(z.string()),
});
export type Operation = z.infer<typeof operationSchema>;

const lessonSchema = z.object({
  kind: z.enum(["Decision", "Evidence", "Dead-end"]),
  text: z.string(),
  /** For evidence: the number of the tool call that the note was written after. */
  toolCall: z.number().nullable(),
});
export type Lesson = z.infer<typeof lessonSchema>;

/** How things stood when the Executor was last sent back to work. */
const progressSchema = z.object({
  todos: z.array(z.object({ id: z.string(), digest: z.string() })),
  lessons: z.array(z.string()),
  /** Failing tests, findings and unmet requirements. */
  obstacles: z.array(z.string()),
  /** A tool has run since. */
  worked: z.boolean(),
});
export type Progress = z.infer<typeof progressSchema>;

/** The Challenger's part in one revision. */
const challengeSchema = z.object({
  /** The operations in which it sent a request. */
  paidIn: z.array(z.number()),
  found: challengesSchema.nullable(),
  /** The upheld tests that the Executor was last sent back for, and may dispute. */
  failing: z
    .object({ commit: z.string(), tests: z.array(z.object({ test: z.string(), file: z.string() })) })
    .nullable(),
  /** Its files that may themselves hold the work up. The Executor's edits to these stay. */
  editable: z.array(z.string()),
});

export function unchallenged(): z.infer<typeof challengeSchema> {
  return { paidIn: [], found: null, failing: null, editable: [] };
}

/** The Owner's choices, made at the start and changed by a resume. */
const optionsSchema = z.object({
  model: z.string(),
  judgeModel: z.string().nullable(),
  /** A run has no Planner, but `baseUrl` may be meant for this model. */
  plannerModel: z.string().nullable(),
  /** For `model`, in every role that it has. */
  effort: effortSchema.nullable(),
  baseUrl: z.string().nullable(),
  /** By model, for a task whose route and judge are on different servers. These beat `baseUrl`. */
  addresses: z.record(z.string(), z.string().nullable()).optional(),
  executor: z.string(),
  sandbox: z.boolean(),
  approveCommands: z.boolean(),
  require: requirementsSchema.nullable(),
  mutate: mutateSchema,
  challenge: z.boolean(),
  requireTodos: z.boolean(),
  tokens: z.number().nullable(),
  requests: z.number().nullable(),
  costUsd: z.number().nullable(),
  /** These three are a task's share, and its milestone may have more. */
  sharesBudget: z.boolean().optional(),
  contextCeiling: z.number().nullable(),
  settings: settingsSchema,
});
export type RunOptions = z.infer<typeof optionsSchema>;

const usageSchema = z.object({
  byRole: z.record(roleSchema, tokenBucketsSchema),
  requests: z.number(),
  peakContext: z.number(),
  costUsd: z.number().nullable(),
  estimated: z.boolean(),
  selfReported: z.boolean(),
  /** Tokens were spent at a price that is not known, so `costUsd` leaves them out. */
  unpriced: z.boolean().optional(),
});
export type Usage = z.infer<typeof usageSchema>;

export function noUsage(): Usage {
  const byRole = { executor: noTokens, evaluator: noTokens, planner: noTokens, challenger: noTokens };
  return { byRole, requests: 0, peakContext: 0, costUsd: null, estimated: false, selfReported: false };
}

export const taskSchema = z.object({
  milestone: z.string(),
  id: z.string(),
  attempt: z.number(),
  /** Names the packet, its pins and its limits, as the dispatcher last gave them. */
  binding: z.string(),
});
export type Task = z.infer<typeof taskSchema>;

/** All that differs between the Owner's own run and an attempt at a milestone's task. It is given at launch. */
const policySchema = z.object({
  task: taskSchema.nullable(),
  /** Null for a branch that is named after the run. */
  branch: z.string().nullable(),
  /** The run is over once its work is turned down, stalls, uses up its turns or dies in mid-turn. */
  endsAtSetback: z.boolean(),
  /** The run is over once the Owner rejects a finding. */
  endsAtRejection: z.boolean(),
  writesAnswer: z.boolean(),
  outputCap: z.number().nullable(),
});
export type Policy = z.infer<typeof policySchema>;

export const ownRunPolicy: Policy = {
  task: null,
  branch: null,
  endsAtSetback: false,
  endsAtRejection: false,
  writesAnswer: true,
  outputCap: null,
};

/** A rejection ends only the last attempt. In the first, the Executor gets to put it right. */
export function attemptPolicy({ outputCap, ...task }: Task & Pick<Policy, "outputCap">): Policy {
  const branch = `wt/${task.milestone}/${task.id}`;
  return {
    task,
    branch,
    endsAtSetback: true,
    endsAtRejection: task.attempt > 1,
    writesAnswer: false,
    outputCap,
  };
}

/** Why a command was not carried out. */
const rebuffSchema = z.object({
  code: storedCode<ErrorCode>(),
  message: z.string(),
  nextStep: z.union([pieceSchema, z.array(pieceSchema)]),
});
export type Rebuff = z.infer<typeof rebuffSchema>;

/** Everything that decides a run's next step. The journal stores it whole. */
export const runSchema = z.object({
  id: z.string().regex(/^[\w-]+$/),
  revision: z.number(),
  name: z.string(),
  planPath: z.string().nullable(),
  contract: contractSchema,
  options: optionsSchema,
  policy: policySchema,

  status: runStatusSchema,
  reason: stopReasonSchema.nullable(),
  /** Why the run is over, under a policy that ends it. */
  failure: z.string().nullable(),
  phase: phaseSchema,
  turn: z.number(),
  operation: operationSchema.nullable(),
  operations: z.number(),
  retry: z.object({ at: z.number(), cause: z.enum([...waitCauses, "error"]) }).nullable(),
  /** Set by a clear or a replacement. The tombstone follows once the work in flight has settled. */
  ending: z.object({ newRunId: z.string().nullable() }).nullable(),

  base: z.string(),
  head: z.string(),
  /** Files in which a task's work met the milestone's branch, and that the Executor has yet to resolve. */
  conflicts: z.array(z.string()),
  /** How far a task's work had got when it was laid on a new tip. Null once the Executor has been told of that. */
  carriedAt: phaseSchema.nullable(),
  worktree: z.object({
    path: z.string(),
    /** It has been checked since this driver took over. */
    prepared: z.boolean(),
    /** The run has gone back in time, and the files have yet to follow. */
    stale: z.boolean(),
    /** What setup laid there, which is never committed. Null before setup. */
    setupPaths: z.array(z.string()).nullable(),
  }),
  /** What has reached the Owner's working tree. */
  delivery: z.object({
    /** The Owner's checkout that the run began in, since linked worktrees share their lanes. */
    checkout: z.string().optional(),
    /** The last commit that was brought there, and the last one that was also committed. */
    applied: z.string().nullable(),
    committed: z.string().nullable(),
  }),

  /** What the Executor has been told, and has yet to be. */
  conversation: z.object({
    /** Going back in time starts another. */
    session: z.number(),
    queue: z.array(promptSchema),
    ownerWords: ownerWordsSchema,
    /** Keys of the prompts that are sent only once in a revision. */
    prompted: z.array(z.string()),
    /** The Executor has been told of a finding, and its next closing prose answers that. */
    justifying: z.boolean(),
    /** That answer. It is the only closing prose that is ever stored. */
    justification: z.string().nullable(),
    confidence: z.number().nullable(),
  }),
  todos: z.object({
    items: z.array(todoSchema),
    /** The run's revision when they were written. */
    revision: z.number(),
    /** The Owner's list, waiting for the turn to settle. */
    held: z.array(todoSchema).nullable(),
    lessons: z.array(lessonSchema),
  }),
  evidence: z.object({
    verdict: verdictSchema.nullable(),
    evaluation: evaluationSchema.nullable(),
    /** The commit that `evaluation` turned down, until a tool runs or the Owner steps in. */
    vetoed: z.string().nullable(),
    challenge: challengeSchema,
    history: z.array(verdictSummarySchema),
  }),
  /** `to` is the follow-up that it replies to, or null for the final answer of verified work. */
  answer: z.object({ text: z.string(), to: z.string().nullable() }).nullable(),
  /** The commit subjects that came with the last final answer or a task's closing words, each for the work between two commits. */
  subjects: z.array(z.object({ since: z.string(), head: z.string(), text: z.string() })),
  reopened: z.object({
    /** The commit that was complete when the Owner last reopened the run. */
    commit: z.string().nullable(),
    /** A message to the complete run. It becomes a criterion once a file changes. */
    followUp: z.string().nullable(),
  }),

  /** What the Owner is asked, and has decided. */
  owner: z.object({
    question: questionSchema.nullable(),
    /** What approving the question would grant. Empty when it comes from the Executor or the evaluator. */
    awaiting: z.array(z.string()),
    /** Findings by their ids, and other grants by their text. */
    approvals: z.array(z.string()),
    /** The changes to old tests that were last approved, and the commit in which the Owner saw them. */
    approvedTests: z.object({ commit: z.string(), gists: z.array(z.string()) }).nullable(),
    /** Addresses that the Owner would not open, and is not asked about again. */
    refusedHosts: z.array(z.string()),
    /** What the checks were found to need, and the Owner would not give. */
    declined: z.array(z.string()),
    /** The latest commands from the inbox, so that each is carried out once and its sender learns how it went. */
    acknowledgements: z.array(z.object({ id: z.string(), rebuff: rebuffSchema.nullable() })),
  }),

  progress: progressSchema,
  /** Each counts in a row; a resume or an edit resets them. */
  guards: z.object({
    errors: z.number(),
    /** Turns that ended at the output limit. Their replies did arrive, so they are counted apart from errors. */
    cuts: z.number(),
    stalls: z.number(),
    turns: z.number(),
    /** Replies since the last turn that was counted. */
    replies: z.number(),
    /** Waits for the model's server, of any cause, and when the first began. */
    outage: z.object({ since: z.number(), waits: z.number() }).nullable(),
  }),
  /** The roles whose model has replied at its present address, which is therefore a right one. */
  answered: z.array(roleSchema),

  spending: z.object({
    usage: usageSchema,
    /** The part of `usage` that the run this one was forked from spent. */
    inherited: usageSchema,
    /** The sizes of the Executor's latest requests, and its model's window at the last of them. */
    context: z.object({ sizes: z.array(z.number()), window: z.number().nullable() }),
    evaluations: z.number(),
    /** The time in the Executor's turns, in reaching verdicts, and in preparing the worktree. */
    activeMs: z.number(),
    checkingMs: z.number(),
    setupMs: z.number(),
  }),
  startedAt: z.number(),
  updatedAt: z.number(),
});
/** Only `move` changes the phase. */
export type Run = Omit<z.infer<typeof runSchema>, "phase"> & { readonly phase: Phase };

export type RunSeed = Pick<Run, "id" | "name" | "planPath" | "contract" | "options" | "base"> &
  Partial<
    Pick<Run, "policy" | "head" | "conflicts"> &
      Pick<Run["conversation"], "queue" | "ownerWords"> &
      Pick<Run["evidence"], "challenge">
  > & {
    worktree: string;
    checkout?: string;
  };

export function freshGuards(): Run["guards"] {
  return { errors: 0, cuts: 0, stalls: 0, turns: 0, replies: 0, outage: null };
}

function unlaidWorktree(path: string): Run["worktree"] {
  return { path, prepared: false, stale: false, setupPaths: null };
}

export function newRun(given: RunSeed, now: number): Run {
  const {
    policy = ownRunPolicy,
    worktree,
    checkout,
    queue = [],
    ownerWords = noWords,
    challenge = unchallenged(),
    ...seed
  } = given;
  return {
    ...seed,
    policy,
    revision: 1,
    status: "active",
    reason: null,
    failure: null,
    phase: "work",
    turn: 0,
    operation: null,
    operations: 0,
    retry: null,
    ending: null,
    head: seed.head ?? seed.base,
    conflicts: seed.conflicts ?? [],
    carriedAt: null,
    worktree: unlaidWorktree(worktree),
    delivery: { ...(checkout !== undefined && { checkout }), applied: null, committed: null },
    conversation: {
      session: 1,
      queue,
      ownerWords,
      prompted: [],
      justifying: false,
      justification: null,
      confidence: null,
    },
    todos: { items: [], revision: 1, held: null, lessons: [] },
    evidence: { verdict: null, evaluation: null, vetoed: null, challenge, history: [] },
    answer: null,
    subjects: [],
    reopened: { commit: null, followUp: null },
    owner: {
      question: null,
      awaiting: [],
      approvals: [],
      approvedTests: null,
      refusedHosts: [],
      declined: [],
      acknowledgements: [],
    },
    progress: { todos: [], lessons: [], obstacles: [], worked: false },
    guards: freshGuards(),
    answered: [],
    spending: {
      usage: noUsage(),
      inherited: noUsage(),
      context: { sizes: [], window: null },
      evaluations: 0,
      activeMs: 0,
      checkingMs: 0,
      setupMs: 0,
    },
    startedAt: now,
    updatedAt: now,
  };
}

/** Whether its Executor was shown masks in place of granted values. */
export function sawMasks({ contract }: Run): boolean {
  return contract.env.length + contract.copy.length > 0;
}

export function branchOf({ id, policy }: Run): string {
  return policy.branch ?? `assay/run/${id}`;
}

/** The run's work, as `apply` sees it. */
export function changeOf({ base, head, delivery }: Run): Pick<Run, "base" | "head"> & Run["delivery"] {
  return { base, head, ...delivery };
}

/** The part of a run that goes back in time. What was spent, granted or applied stays as it is. */
export const momentSchema = runSchema.pick({
  revision: true,
  name: true,
  planPath: true,
  contract: true,
  phase: true,
  head: true,
  turn: true,
  conversation: true,
  todos: true,
  evidence: true,
  reopened: true,
  progress: true,
});
export type Moment = z.infer<typeof momentSchema>;

/** The run at `moment`, paused. */
export function asOf(run: Run, moment: Moment, news: string): Run {
  return {
    ...run,
    ...structuredClone(moment),
    status: "paused",
    reason: { code: "rewound", message: `${news} Resume to go on.` },
    owner: { ...run.owner, question: null },
    answer: null,
    retry: null,
    guards: freshGuards(),
  };
}

/** How many of the user's messages the agent has not seen, and never would after going back to `moment`. */
export function unseenSince({ conversation, operation }: Run, moment: Moment): number {
  const kept = moment.conversation.queue.map(({ text }) => text);
  const waiting = [...(operation?.undelivered ?? []), ...conversation.queue];
  return waiting.filter(({ from, text }) => from === "owner" && !kept.includes(text)).length;
}

/** A new run that goes on from `moment`. Its budget starts with what the original has spent. */
export function forkOf(
  original: Run,
  moment: Moment,
  place: { id: string; worktree: string },
  now: number,
): Run {
  const run = asOf(original, moment, `Forked from run ${original.id} at turn ${moment.turn}.`);
  return {
    ...run,
    id: place.id,
    operation: null,
    ending: null,
    worktree: unlaidWorktree(place.worktree),
    delivery: { ...run.delivery, applied: null, committed: null },
    owner: { ...run.owner, acknowledgements: [] },
    spending: { ...run.spending, inherited: run.spending.usage },
    startedAt: now,
    updatedAt: now,
  };
}

const limits = { words: 50, totalLength: 16_000, textLength: 4000, questionLength: 1000 };

export const noWords: OwnerWords = { latest: [], dropped: 0 };

/** Adds to what the evaluator is told of the Owner's wishes. Later words win, so the oldest make room. */
export function withWord({ latest, dropped }: OwnerWords, { kind, question, text }: OwnerWord): OwnerWords {
  const added = {
    kind,
    question: question && clipMiddle(question, limits.questionLength),
    text: clipMiddle(text, limits.textLength),
  };
  const kept = [...latest, added].slice(-limits.words);
  while (lengthOf(kept) > limits.totalLength) kept.shift();
  return { latest: kept, dropped: dropped + latest.length + 1 - kept.length };
}

function lengthOf(words: OwnerWord[]): number {
  return words.reduce((sum, { question, text }) => sum + (question?.length ?? 0) + text.length, 0);
}

export function usesBuiltin({ executor }: RunOptions): boolean {
  return executor.trim().toLowerCase() === "builtin";
}
