import * as z from "zod";
import { contractHash, contractSchema } from "../../contract/contract.ts";
import { tieSoleCriterion } from "../../contract/revise.ts";
import type { Format } from "../../platform/jsonl.ts";
import { isObject } from "../../platform/jsonl.ts";
import { AssayError } from "../../protocol/errors.ts";
import { noteGap } from "../../protocol/gaps.ts";
import { nextStep } from "../../protocol/next-steps.ts";
import { type Finding, type Gap, verdictSchema } from "../../protocol/verdict.ts";
import { attemptPolicy, noUsage, noWords, ownRunPolicy, taskSchema, unchallenged } from "../machine/state.ts";

// The one place that knows how earlier versions stored a run and its verdict.

export const version = 2;

/** For every file whose entries hold a `run`, or a `moment` of one. */
export function runFormat(path: string): Format {
  return {
    version,
    migrate(entry, storedAs) {
      const key = "moment" in entry ? "moment" : "run";
      const run = entry[key];
      if (!isObject(run)) return entry;
      return {
        ...entry,
        [key]: filled(storedAs === 1 ? fromVersion1(withLateTie(run)) : run, addedFields()),
      };
    },
    newer: () => newerJournal(path),
  };
}

/** What a stored run gets for a field that it lacks. A new field is one line here, and a new role needs none. */
function addedFields(): Fields {
  const usage = { byRole: noUsage().byRole, selfReported: false };
  return {
    options: {
      plannerModel: null,
      effort: null,
      approveCommands: false,
      costUsd: null,
      contextCeiling: null,
      mutate: "off",
      challenge: false,
    },
    conversation: { ownerWords: noWords },
    evidence: { vetoed: null, challenge: unchallenged() },
    conflicts: [],
    carriedAt: null,
    subjects: [],
    reopened: { commit: null, followUp: null },
    owner: { refusedHosts: [], declined: [], approvedTests: null },
    guards: { cuts: 0, replies: 0 },
    answered: [],
    spending: { usage, inherited: usage, context: { sizes: [], window: null }, checkingMs: 0, setupMs: 0 },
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
    evidence: { verdict: verdictFromVersion1(run.verdict), ...pick("evaluation", "vetoed", "history") },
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

/**
 * With no checks on the base, version 1 tied a plain objective to those detected later, and stored no mark of that.
 * The mark changes the contract's hash but not its meaning, so a verdict that held for it still does.
 */
function withLateTie(run: Fields): Fields {
  if (run.planPath !== null || run.task || run.status === "complete") return run;
  const stored = contractSchema.safeParse(run.contract, { jitless: true }).data;
  if (!stored || stored.checks.length > 0) return run;
  const contract = { ...stored, criteria: tieSoleCriterion(stored.criteria, [], []) };
  const verdict = fieldsOf(run.verdict);
  const holds = verdict.contract === contractHash(stored);
  return { ...run, contract, ...(holds && { verdict: { ...verdict, contract: contractHash(contract) } }) };
}

/** Version 1 had a verdict's gaps, and the tests of its findings, only as text. */
export function verdictFromVersion1(stored: unknown): unknown {
  const verdict = verdictSchema.safeParse(stored, { jitless: true }).data;
  if (!verdict) return stored;
  const { gaps, typedGaps = gaps.map(gapInSentence), findings } = verdict;
  return { ...verdict, typedGaps, findings: findings.map(withTests) };
}

/** Only the kinds that something depends on. The words are those of version 1, whatever they are today. */
function gapInSentence(text: string): Gap {
  const [, criterion, state] = /^(\S+) (has no witness|rests on the change's own tests)/.exec(text) ?? [];
  if (criterion) return { kind: state === "has no witness" ? "no-witness" : "self-tested", criterion };
  const [, skipped, summary = ""] = /^Check (\S+) was left out\. (.*)/s.exec(text) ?? [];
  if (skipped) return { kind: "skipped-check", check: skipped, summary };
  const [, check] = /^Check (\S+) has witnesses that came with the change/.exec(text) ?? [];
  if (check) return { kind: "own-witnesses", check };
  if (text.startsWith("No check was declared or detected")) return { kind: "no-checks" };
  return text === "The checks ran without a sandbox." ? { kind: "no-sandbox" } : noteGap(text);
}

/** A milestone goes back to these two kinds. Each line of `detail` is a test, after its file if it has one. */
function withTests(finding: Finding): Finding {
  const { kind, detail, file, tests } = finding;
  if (tests || !detail || (kind !== "still-failing" && kind !== "allowed-change")) return finding;
  const [list = "", unlisted = 0] = detail.split(/\nand (\d+) more$/);
  const nameIn = (line: string) =>
    line.startsWith(`${file}: `) ? line.slice(`${file}: `.length) : line.replace(/^.*?: /, "");
  const names = list.split("\n").map((line) => (file === undefined ? line : nameIn(line)));
  return { ...finding, tests: { names, count: names.length + Number(unlisted) } };
}

type Fields = Record<string, unknown>;

function fieldsOf(value: unknown): Fields {
  return isObject(value) ? value : {};
}

function filled(stored: unknown, added: unknown): unknown {
  if (stored === undefined) return added;
  if (!isObject(stored) || !isObject(added)) return stored;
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
