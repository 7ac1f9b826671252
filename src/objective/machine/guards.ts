import { type Failure, type FailureCode, isTransient } from "../../model/model.ts";
import { digest } from "../../platform/digest.ts";
import type { Checkpoint, Run } from "./state.ts";
import { emit, halt, show, type Transition, tell } from "./transition.ts";

const errorBackoffMs = 500;
const rateLimitBackoffMs = { least: 1000, first: 5000, most: 120_000 };

/**
 * Sends the Executor back to work, unless it has stopped making progress.
 * `obstacles` name what stands in the way; null when nothing was checked.
 */
export function sendBack(transition: Transition, prompt: string, obstacles: string[] | null): void {
  const { run } = transition;
  const before = run.checkpoint;
  const after = checkpointOf(run, obstacles);
  const sameObstacles = obstacles !== null && digest(after.obstacles) === digest(before.obstacles);
  const stalled = !progressed(run, before, after) && (!run.worked || sameObstacles);
  run.checkpoint = after;
  run.worked = false;
  tell(transition, prompt);
  if (stalled) countStall(transition);
  else run.guards.stalls = 0;
}

export function countStall(transition: Transition): void {
  const { run } = transition;
  run.guards.stalls += 1;
  emit(transition, { type: "stalled", stalls: run.guards.stalls });
  if (run.guards.stalls >= run.options.settings.maxUnchangedContinuations) run.phase = "diagnose";
}

function checkpointOf(run: Run, obstacles: string[] | null): Checkpoint {
  return {
    todos: run.todos.map(({ id, status, content, note }) => ({
      id,
      digest: digest([status, content, note], 8),
    })),
    lessons: run.lessons.map(({ text }) => digest(text, 8)),
    obstacles: obstacles?.map((obstacle) => digest(obstacle, 8)).sort() ?? run.checkpoint.obstacles,
  };
}

/** Adding pending Todos and reordering them are not progress. */
function progressed({ todos }: Run, before: Checkpoint, after: Checkpoint): boolean {
  const earlier = new Map(before.todos.map((todo) => [todo.id, todo.digest]));
  const todoMoved = after.todos.some((todo, index) =>
    earlier.has(todo.id) ? earlier.get(todo.id) !== todo.digest : todos[index]?.status !== "pending",
  );
  const learned = after.lessons.some((lesson) => !before.lessons.includes(lesson));
  return todoMoved || learned || after.obstacles.length < before.obstacles.length;
}

/** A failed request ended the operation. Waits, tries again or pauses, as the failure deserves. */
export function onFailure(transition: Transition, failure: Failure, { retry = true } = {}): void {
  const { run, now } = transition;
  const { code, message, httpStatus } = failure;
  if (code === "rate_limited") return waitOutRateLimit(transition, failure);
  if (code === "cancelled") return halt(transition, "paused", { code: "aborted", message });

  run.guards.errors += 1;
  emit(transition, { type: "agent_error", code, httpStatus, errors: run.guards.errors });
  if (!retry || !mayPassByItself(code) || run.guards.errors >= run.options.settings.maxConsecutiveErrors) {
    return halt(transition, "paused", { code, message });
  }
  run.retry = { at: now + errorBackoffMs * run.guards.errors, cause: "error" };
  show(transition, { kind: "warning", text: "The request failed. Trying again.", detail: message });
}

function mayPassByItself(code: FailureCode): boolean {
  return isTransient(code) || code === "bad_request" || code === "output_cut";
}

function waitOutRateLimit(transition: Transition, { retryAfterMs }: Failure): void {
  const { run, now } = transition;
  const { least, first, most } = rateLimitBackoffMs;
  const waitMs = Math.max(least, retryAfterMs ?? Math.min(most, first * 2 ** run.guards.rateLimits));
  run.guards.rateLimits += 1;
  run.retry = { at: now + waitMs, cause: "rate_limit" };
  show(transition, { kind: "warning", text: `Rate limited. Waiting ${Math.ceil(waitMs / 1000)} s.` });
}
