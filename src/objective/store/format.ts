import * as z from "zod";
import type { Format } from "../../platform/jsonl.ts";
import { AssayError } from "../../protocol/errors.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import { attemptPolicy, noUsage, noWords, ownRunPolicy, taskSchema } from "../machine/state.ts";

// The one place that knows how earlier versions stored a run.

export const version = 2;

/** For every file whose entries hold a `run`, or a `moment` of one. */
export function runFormat(path: string): Format {
  return {
    version,
    migrate(entry, storedAs) {
      const key = "moment" in entry ? "moment" : "run";
      const run = entry[key];
      if (!isFields(run)) return entry;
      return { ...entry, [key]: filled(storedAs === 1 ? fromVersion1(run) : run, addedFields()) };
    },
    newer: () => newerJournal(path),
  };
}

/** What a stored run gets for a field that it lacks. A new field is one line here, and a new role needs none. */
function addedFields(): Fields {
  const usage = { byRole: noUsage().byRole, selfReported: false };
  return {
    options: { effort: null, approveCommands: false, costUsd: null, contextCeiling: null },
    conversation: { ownerWords: noWords },
    evidence: { vetoed: null },
    reopened: { commit: null, followUp: null },
    owner: { refusedHosts: [], declined: [] },
    guards: { cuts: 0, replies: 0 },
    answered: [],
    spending: { usage, inherited: usage, context: { sizes: [], window: null } },
  };
}

/** Version 1 had every field at the top. Those that have moved are left there too, for the schema to drop. */
function fromVersion1(run: Fields): Fields {
  const pick = (...names: string[]) => Object.fromEntries(names.map((name) => [name, run[name]]));
  const { outageSince, rateLimits } = fieldsOf(run.guards);
  const { requests, window } = fieldsOf(run.context);
  const task = taskSchema
    .extend({ outputCap: z.number().nullable() })
    .safeParse(run.task, { jitless: true }).data;
  return {
    ...run,
    // A task that cannot be read leaves no policy, so that the entry counts as damaged.
    policy: run.task ? task && attemptPolicy(task) : ownRunPolicy,
    failure: fieldsOf(run.task).failure ?? null,
    operation: run.operation && { ...run.operation, deniedHosts: [] },
    worktree: { path: run.worktree, stale: run.filesStale, ...pick("prepared", "setupPaths") },
    delivery: pick("checkout", "applied", "committed"),
    conversation: pick(
      "session",
      "queue",
      "ownerWords",
      "prompted",
      "justifying",
      "justification",
      "confidence",
    ),
    todos: {
      items: run.todos,
      revision: run.todosRevision,
      held: run.ownerTodos ?? null,
      lessons: run.lessons,
    },
    evidence: pick("verdict", "evaluation", "vetoed", "history"),
    answer: run.answer === null ? null : { text: run.answer, to: run.answerTo ?? null },
    reopened: { commit: run.reopenedAt, followUp: run.followUp },
    owner: { ...pick("question", "awaiting", "approvals", "refusedHosts"), acknowledgements: run.receipts },
    progress: { ...fieldsOf(run.checkpoint), worked: run.worked },
    guards: {
      ...fieldsOf(run.guards),
      outage: outageSince == null ? null : { since: outageSince, waits: rateLimits },
    },
    spending: {
      ...pick("usage", "inherited", "evaluations", "activeMs"),
      context: { sizes: requests, window },
    },
  };
}

type Fields = Record<string, unknown>;

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {};
}

function filled(stored: unknown, added: unknown): unknown {
  if (stored === undefined) return added;
  if (!isFields(stored) || !isFields(added)) return stored;
  const fields = Object.entries(added).map(([name, value]) => [name, filled(stored[name], value)]);
  return { ...stored, ...Object.fromEntries(fields) };
}

export function newerJournal(path: string): AssayError {
  return new AssayError(
    "newer_journal",
    `${path} was written by a newer Assay, and has been left as it is.`,
    ["Update Assay, or ", nextStep("switch_lane"), "."],
  );
}
