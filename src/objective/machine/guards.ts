import { type Failure, isTransient } from "../../model/model.ts";
import { planWait, waitNote } from "../../model/patience.ts";
import { digest } from "../../platform/digest.ts";
import { clipMiddle } from "../../platform/text.ts";
import type { FailureCode } from "../../protocol/codes.ts";
import { maxRequests } from "../../protocol/run.ts";
import type { ModelCall } from "../../protocol/usage.ts";
import type { Progress, Run } from "./state.ts";
import { emit, halt, move, show, type Transition, tell } from "./transition.ts";

const errorBackoffMs = 500;

/**
 * Sends the Executor back to work, unless it has stopped making progress.
 * `obstacles` name what stands in the way; null when nothing was checked.
 */
export function sendBack(transition: Transition, prompt: string, obstacles: string[] | null): void {
  const { run } = transition;
  const before = run.progress;
  const after = markOf(run, obstacles);
  const sameObstacles = obstacles !== null && digest(after.obstacles) === digest(before.obstacles);
  const stalled = !progressed(run, before, after) && (!before.worked || sameObstacles);
  run.progress = after;
  tell(transition, prompt);
  move(run, "more_to_do");
  if (stalled) countStall(transition);
  else run.guards.stalls = 0;
}

export function countStall(transition: Transition): void {
  const { run } = transition;
  run.guards.stalls += 1;
  emit(transition, { type: "stalled", stalls: run.guards.stalls });
  if (run.guards.stalls >= run.options.settings.maxUnchangedContinuations) move(run, "stalled");
}

function markOf(run: Run, obstacles: string[] | null): Progress {
  return {
    todos: run.todos.items.map(({ id, status, content, note }) => ({
      id,
      digest: digest([status, content, note], 8),
    })),
    lessons: run.todos.lessons.map(({ text }) => digest(text, 8)),
    obstacles: obstacles?.map((obstacle) => digest(obstacle, 8)).sort() ?? run.progress.obstacles,
    worked: false,
  };
}

/** Adding pending Todos and reordering them are not progress. */
function progressed({ todos }: Run, before: Progress, after: Progress): boolean {
  const earlier = new Map(before.todos.map((todo) => [todo.id, todo.digest]));
  const todoMoved = after.todos.some((todo, index) =>
    earlier.has(todo.id) ? earlier.get(todo.id) !== todo.digest : todos.items[index]?.status !== "pending",
  );
  const learned = after.lessons.some((lesson) => !before.lessons.includes(lesson));
  return todoMoved || learned || after.obstacles.length < before.obstacles.length;
}

/** A reply that arrives ends an outage and a row of errors, however its turn goes on. */
export function noteReply(run: Run, { role, failure, selfReported }: ModelCall): void {
  if (failure !== null || selfReported) return;
  run.guards = { ...run.guards, errors: 0, outage: null, replies: run.guards.replies + 1 };
  if (!run.answered.includes(role)) run.answered.push(role);
}

/** A failed request ended the operation. Waits, tries again or pauses, as the failure deserves. */
export function onFailure(transition: Transition, failure: Failure, { retry = true } = {}): void {
  const { run, now } = transition;
  const { code, message, httpStatus } = failure;
  if (code === "cancelled") return halt(transition, "paused", { code: "aborted", message });
  if (waitOut(transition, failure, "executor")) return;

  const errors = ++run.guards[code === "output_cut" ? "cuts" : "errors"];
  emit(transition, { type: "agent_error", code, httpStatus, errors });
  if (!retry || !mayPassByItself(code) || errors >= run.options.settings.maxConsecutiveErrors) {
    return halt(transition, "paused", { code, message });
  }
  // Replies between the errors would otherwise let them go on for ever.
  if (run.guards.replies > 0) countTurn(run);
  run.retry = { at: now + errorBackoffMs * errors, cause: "error" };
  show(transition, { kind: "warning", text: "The request failed. Trying again.", detail: message });
}

function mayPassByItself(code: FailureCode): boolean {
  return isTransient(code) || code === "bad_request" || code === "output_cut";
}

/** Sets the time to try again, or pauses once patience has run out. False for a failure that no wait mends. */
export function waitOut(transition: Transition, failure: Failure, role: ModelCall["role"]): boolean {
  const { run, now } = transition;
  const { outage } = run.guards;
  const plan = planWait(failure, { outage, answered: run.answered.includes(role), now });
  if (!plan) return false;
  if (plan.kind === "failure") {
    halt(transition, "paused", { code: plan.code, message: plan.message });
    return true;
  }
  // Waits split a turn, which must still count once it is as long as a turn may be.
  if (run.guards.replies >= maxRequests) countTurn(run);
  run.guards.outage = plan.outage;
  run.retry = { at: now + plan.ms, cause: plan.cause };
  show(transition, waitNote(plan, failure));
  return true;
}

function countTurn({ guards }: Run): void {
  guards.turns += 1;
  guards.replies = 0;
}

const failureLength = 8000;

/** The candidate is not accepted. */
export function turnDown(transition: Transition, prompt: string, obstacles: string[]): void {
  if (isDueToTip(transition.run))
    show(transition, { kind: "step", text: "It fails on the branch's new tip, and goes back to the agent." });
  else if (endsAtSetback(transition, prompt)) return;
  sendBack(transition, prompt, obstacles);
}

/** The Executor has yet to see the new tip. An evaluator that never accepted the work may simply find it wanting. */
function isDueToTip({ carriedAt, phase }: Run): boolean {
  return carriedAt === "answer" || (carriedAt !== null && phase === "check");
}

/** Ends a run whose policy gives it one try, and says whether it did. The next attempt gets `failure` in its hand-off. */
export function endsAtSetback(transition: Transition, failure: string): boolean {
  const { run } = transition;
  if (!run.policy.endsAtSetback) return false;
  run.failure = clipMiddle(failure, failureLength);
  halt(transition, "paused", {
    code: "attempt_failed",
    message: `Attempt ${run.policy.task?.attempt} is over.`,
  });
  return true;
}
