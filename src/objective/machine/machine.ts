import { counted } from "../../platform/text.ts";
import { noCounts } from "../../protocol/events.ts";
import { askAboutAccess, askAboutHosts, askAboutNeeds, onHostsDenied } from "./approvals.ts";
import { onCharged } from "./budget.ts";
import { countRound, keepFound, onChallenged } from "./challenge.ts";
import { endsAtSetback, noteReply } from "./guards.ts";
import { prompts } from "./prompts.ts";
import type { Operation, Run } from "./state.ts";
import { asOf, type Moment } from "./state.ts";
import { onCommand, onReframed, onResume, promoteFollowUp, stop } from "./steering.ts";
import { adoptOwnerTodos, onTodosWritten } from "./todos.ts";
import type { Fence, Input, Result } from "./transition.ts";
import { type Effect, emit, halt, outdateVerdict, show, type Transition } from "./transition.ts";
import { onAnswerEnd, onTurnEnd } from "./turn.ts";
import { onEvaluation, onVerdict } from "./verdict.ts";

interface Step {
  run: Run;
  effects: Effect[];
}

/** Where the time of each operation is counted. */
const clocks = {
  prepare: "setupMs",
  work: "activeMs",
  answer: "activeMs",
  check: "checkingMs",
  challenge: "checkingMs",
  evaluate: "checkingMs",
  diagnose: "checkingMs",
} as const satisfies Record<Operation["kind"], keyof Run["spending"]>;

/** The controller. Pure: the same run, input and time always give the same step. */
export function step(before: Run, input: Input, now: number): Step {
  if ("fence" in input && !isInFlight(before, input.fence)) return { run: before, effects: [] };
  if (input.type === "advance" && !isDue(before, now)) return { run: before, effects: [] };

  const transition: Transition = { run: structuredClone(before), now, effects: [] };
  const { run } = transition;
  if (run.operation && input.type !== "recovered")
    run.spending[clocks[run.operation.kind]] += Math.max(0, now - run.updatedAt);
  run.updatedAt = now;
  handle(transition, input);
  const turnEnded = before.operation?.kind === "work" && !run.operation;
  if (turnEnded || input.type === "started") transition.effects.push({ type: "keep_moment" });
  if (run.ending && !run.operation) bury(transition, run.ending.newRunId);
  return { run, effects: transition.effects };
}

export function isInFlight({ id, operation }: Run, fence: Fence): boolean {
  return id === fence.runId && operation?.id === fence.operationId && operation.revision === fence.revision;
}

function isDue(run: Run, now: number): boolean {
  return run.status === "active" && !run.operation && (run.retry?.at ?? now) <= now;
}

/** The checks have passed, and a model is about to be paid for judging the work. */
export function awaitsJudge({ status, operation, phase }: Run): boolean {
  return status === "active" && !operation && (phase === "challenge" || phase === "evaluate");
}

function isTurn(operation: Operation | null): boolean {
  return operation?.kind === "work" || operation?.kind === "answer";
}

function handle(transition: Transition, input: Input): void {
  switch (input.type) {
    case "started":
      transition.run.conversation.queue.unshift({ from: "assay", text: prompts.begin(transition.run) });
      return emit(transition, { type: "started" });
    case "advance":
      return begin(transition);
    case "command":
      return onCommand(transition, input.id, input.command);
    case "resume":
      return onResume(transition, input.options);
    case "interrupted":
      return stop(transition, input.reason);
    case "recovered":
      return onRecovered(transition, input.head);
    case "rewound":
      return onRewound(transition, input.moment, input.session);
    case "reframed":
      return onReframed(transition, input.frame);
    case "files_restored":
      transition.run.worktree.stale = false;
      return;
    case "worktree_lost":
      transition.run.worktree.setupPaths = null;
      return;
    case "hosts_denied":
      if (isTurn(transition.run.operation)) onHostsDenied(transition, input.hosts);
      return;
    case "needs_found":
      if (transition.run.phase === "work") askAboutNeeds(transition, input.needs);
      return;
    case "request_sent":
      return onRequestSent(transition);
    case "charged":
      noteReply(transition.run, input.call);
      return onCharged(transition, input.call);
    case "todos_written":
      return onTodosWritten(transition, input.todos, input.lastToolCall);
    case "settled":
      return onSettled(transition, input.result);
    default:
      input satisfies never;
  }
}

function begin(transition: Transition): void {
  const { run } = transition;
  const kind = run.worktree.prepared ? run.phase : "prepare";
  if (kind === "work" && run.guards.turns >= run.options.settings.maxTurns) {
    if (endsAtSetback(transition, `It was still unfinished after ${counted(run.guards.turns, "turn")}.`))
      return;
    const message = `Still unfinished after ${counted(run.guards.turns, "turn")}. Read the log, then resume or edit the objective.`;
    return halt(transition, "paused", { code: "turn_limit", message });
  }
  if (kind === "work") {
    run.turn += 1;
    if (run.carriedAt) run.conversation.queue.unshift({ from: "assay", text: prompts.carried });
    run.carriedAt = null;
  }
  run.retry = null;
  run.operations += 1;
  const undelivered = kind === "work" ? run.conversation.queue.splice(0) : [];
  run.operation = {
    id: run.operations,
    revision: run.revision,
    kind,
    undelivered,
    superseded: false,
    deniedHosts: [],
  };
  transition.effects.push({
    type: "perform",
    fence: { runId: run.id, revision: run.revision, operationId: run.operations },
  });
}

function onRequestSent({ run }: Transition): void {
  run.spending.usage.requests += 1;
  countRound(run);
  if (run.operation) run.operation.undelivered = [];
}

function onRecovered(transition: Transition, head: string): void {
  const { run } = transition;
  const diedAtWork = run.status === "active" && run.operation?.kind === "work";
  run.head = head;
  finishOperation(transition);
  if (diedAtWork) endsAtSetback(transition, "Its process died in mid-turn, and its work was never checked.");
}

/** Takes the operation out of flight, and returns it if its result may still decide something. */
function finishOperation(transition: Transition): Operation | null {
  const { run } = transition;
  const { operation } = run;
  if (!operation) return null;
  const current = operation.revision === run.revision;
  run.operation = null;
  run.conversation.queue.unshift(...operation.undelivered.filter(({ from }) => current || from === "owner"));
  adoptOwnerTodos(transition);
  promoteFollowUp(transition);
  return current && !operation.superseded ? operation : null;
}

function onSettled(transition: Transition, result: Result): void {
  const { run } = transition;
  keepFacts(run, result);
  if (result.kind === "verdict") keepFound(transition, result.verdict);
  const kind = run.operation?.kind;
  const operation = finishOperation(transition);
  if (!operation) {
    if (result.kind === "evaluation" && kind !== "challenge")
      emit(transition, {
        type: "evaluated",
        result: "cancelled",
        failure: "superseded",
        ...(result.counts ?? noCounts()),
      });
    return;
  }
  switch (result.kind) {
    case "prepared":
      return;
    case "unapproved":
      return askAboutAccess(transition, result.access);
    case "turn":
      if (operation.deniedHosts.length > 0) return askAboutHosts(transition, operation.deniedHosts);
      return operation.kind === "answer"
        ? onAnswerEnd(transition, result.end)
        : onTurnEnd(transition, result.end, result.leftFailing);
    case "verdict":
      return (operation.kind === "challenge" ? onChallenged : onVerdict)(transition, result.verdict);
    case "evaluation":
      return onEvaluation(transition, result.answer, result.counts);
    case "aborted":
      return halt(transition, "paused", {
        code: "aborted",
        message: "The work was aborted. Resume to go on.",
      });
    case "trouble":
      return halt(transition, "paused", result.reason);
    default:
      result satisfies never;
  }
}

/** What happened to the worktree is true whether or not the result still counts. */
function keepFacts(run: Run, result: Result): void {
  if (result.kind === "prepared") {
    run.worktree.prepared = true;
    run.worktree.setupPaths = result.setupPaths;
    // Someone edited the worktree while the run stood still.
    if (result.head !== run.head) outdateVerdict(run);
    run.head = result.head;
  } else if (result.kind === "turn") {
    run.head = result.head;
    run.conflicts = result.conflicts ?? run.conflicts;
    run.progress.worked ||= result.worked;
    if (result.worked) run.evidence.vetoed = null;
    if (run.operation) run.operation.undelivered = [];
  }
}

function onRewound(transition: Transition, moment: Moment, session: number): void {
  const { run } = transition;
  if (run.operation) return;
  Object.assign(run, asOf(run, moment, `The run is back at turn ${moment.turn}.`));
  run.conversation.session = session;
  run.worktree.stale = true;
  show(transition, { kind: "owner", text: `Rewound to turn ${moment.turn}.` });
  emit(transition, { type: "rewound" });
}

function bury(transition: Transition, newRunId: string | null): void {
  emit(transition, newRunId ? { type: "replaced", newRunId } : { type: "cleared" });
  transition.effects.push({ type: "tombstone" });
}
