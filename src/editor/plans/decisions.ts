import { setTimeout as delay } from "node:timers/promises";
import { AssayError } from "../../protocol/errors.ts";
import type { PlanReview } from "../../protocol/planning.ts";
import { reportingErrors } from "../notifications.ts";
import type { Workspace } from "../workspace.ts";
import { execute } from "./actions.ts";

const recordPollMs = 50;
const underWay = new Set<string>();

/** The engine records a decision only when nothing can refuse it. Until then, this keeps its place as the first. */
export async function asFirstDecision<T>(reviewId: string, carryOut: () => Promise<T>): Promise<T> {
  if (underWay.has(reviewId)) {
    throw new AssayError(
      "already_decided",
      "Another decision on this text came first, and Assay is acting on it.",
      "If that one is refused or cancelled, decide again.",
    );
  }
  underWay.add(reviewId);
  try {
    return await carryOut();
  } finally {
    underWay.delete(reviewId);
  }
}

/** Resolves at the launch, with false when the Owner backs out. What fails after that is told to the Owner. */
export async function beginExecution(
  workspace: Workspace,
  review: PlanReview,
  as: "run" | "milestone",
): Promise<boolean> {
  const { plans } = (await workspace.open()).project;
  const execution = execute(workspace, review, as);
  const settled = Promise.allSettled([execution]).then(() => true);
  for (;;) {
    const hasEnded = await Promise.race([settled, delay(recordPollMs, false)]);
    const isRecorded = (await plans.decisionOn(review.id)) === as;
    if (hasEnded) return execution.then(() => isRecorded);
    if (isRecorded) break;
  }
  void reportingErrors(() => execution);
  return true;
}
