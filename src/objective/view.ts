import { contractHash, tiedCriteria } from "../contract/contract.ts";
import { waitWords } from "../model/patience.ts";
import { modelsOf } from "../protocol/models.ts";
import type { RunState, RunView } from "../protocol/run.ts";
import { budgetedTokens, type ContextView } from "../protocol/usage.ts";
import { tokensSpent } from "./machine/budget.ts";
import { branchOf, type Operation, type Run } from "./machine/state.ts";
import { lessonLines } from "./machine/todos.ts";
import { commandsFor } from "./machine/validity.ts";

const doings: Record<Operation["kind"], [RunState, string]> = {
  prepare: ["running", "Preparing the worktree"],
  work: ["running", "Working"],
  check: ["checking", "Running the checks"],
  challenge: ["checking", "Trying the Challenger's tests"],
  evaluate: ["checking", "Asking the evaluator"],
  diagnose: ["checking", "Asking the evaluator why the work has stalled"],
  answer: ["running", "Writing the final answer"],
};

export function viewOf(run: Run, lane: string, driven: boolean): RunView {
  const { contract, options } = run;
  const { usage, context } = run.spending;
  return {
    version: 1,
    id: run.id,
    lane,
    revision: run.revision,
    name: run.name,
    objective: run.planPath ?? contract.objective,
    isPlan: run.planPath !== null,
    status: run.status,
    ...situation(run, driven),
    driven,
    reason: run.reason,
    branch: branchOf(run),
    worktree: run.worktree.path,
    base: run.base,
    head: run.head,
    turn: run.turn,
    criteria: criteriaOf(run),
    checks: contract.checks.map(({ id, run: command }) => ({ id, command })),
    todos: run.todos.held ?? run.todos.items,
    lessons: lessonLines(run.todos.lessons),
    answer: run.answer?.text ?? null,
    answerTo: run.answer?.to ?? null,
    verdict: run.evidence.verdict,
    verdictStale: isStale(run),
    evaluation: run.evidence.evaluation,
    evaluations: run.spending.evaluations,
    history: run.evidence.history,
    question: run.owner.question,
    usage: {
      tokens: tokensSpent(run),
      requests: usage.requests,
      peakContext: usage.peakContext,
      executorTokens: budgetedTokens(usage.byRole.executor),
      evaluatorTokens: budgetedTokens(usage.byRole.evaluator),
      challengerTokens: budgetedTokens(usage.byRole.challenger),
      costUsd: usage.costUsd,
      estimated: usage.estimated,
      selfReported: usage.selfReported,
      unpriced: usage.unpriced,
    },
    context: { requests: context.sizes, limit: contextLimit(run) },
    budget: { tokens: options.tokens, requests: options.requests, costUsd: options.costUsd },
    model: options.model,
    models: modelsOf(options),
    sandbox: options.sandbox,
    applied: run.delivery.applied === run.head,
    activeMs: run.spending.activeMs,
    checkingMs: run.spending.checkingMs,
    setupMs: run.spending.setupMs,
    confidence: run.conversation.confidence,
    past: false,
    startedAt: run.startedAt,
    updatedAt: run.updatedAt,
    commands: commandsFor(run, driven),
  };
}

function situation(run: Run, driven: boolean): Pick<RunView, "state" | "doing"> {
  if (run.status === "budget_limited") return { state: "budget limited", doing: null };
  if (run.reason?.code === "overtaken") return { state: "paused", doing: "Waiting its turn to land" };
  if (run.status !== "active") {
    return { state: run.status, doing: driven && run.operation ? "Finishing the step in flight" : null };
  }
  if (!driven)
    return { state: "waiting", doing: "The process that drove this run has ended. Resume to go on." };
  if (run.retry && !run.operation) {
    const cause = run.retry.cause === "error" ? "The last request failed" : waitWords[run.retry.cause];
    const at = new Date(run.retry.at);
    const isSameDay = at.toDateString() === new Date(run.updatedAt).toDateString();
    return {
      state: "waiting",
      doing: `${cause}. Trying again at ${isSameDay ? at.toLocaleTimeString() : at.toLocaleString()}.`,
    };
  }
  const [state, doing] = doings[run.operation?.kind ?? run.phase];
  return { state, doing };
}

function contextLimit({ options, spending }: Run): ContextView["limit"] {
  if (options.contextCeiling !== null) return { kind: "ceiling", tokens: options.contextCeiling };
  const tokens = spending.context.window ?? options.settings.contextWindow;
  return tokens === null ? null : { kind: "window", tokens };
}

function isStale({ contract, evidence: { verdict }, head }: Run): boolean {
  return verdict !== null && (verdict.commit !== head || verdict.contract !== contractHash(contract));
}

function criteriaOf(run: Run): RunView["criteria"] {
  const { contract } = run;
  const { verdict } = run.evidence;
  const stale = isStale(run);
  const criteria = tiedCriteria(contract, verdict?.checks ?? []);
  return criteria.map(({ id, text, human, checks, preserves }) => {
    const state = verdict?.criteria.find((criterion) => criterion.id === id)?.state;
    if (human) return { id, text, checks, preserves, state: "human" };
    return { id, text, checks, preserves, state: state && stale ? "stale" : (state ?? "unproven") };
  });
}
