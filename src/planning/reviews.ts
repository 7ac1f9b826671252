import { randomUUID } from "node:crypto";
import { join, resolve } from "node:path";
import * as z from "zod";
import { readPlanText, readText } from "../contract/owner-file.ts";
import { parsePlan } from "../contract/plan.ts";
import { withAnswers } from "../contract/plan-questions.ts";
import { openLog } from "../objective/store/run-store.ts";
import { digest } from "../platform/digest.ts";
import { isLeased, withLease } from "../platform/lease.ts";
import { gitPath, realPath } from "../platform/paths.ts";
import type { Repository } from "../platform/repository.ts";
import { counted } from "../platform/text.ts";
import { AssayError } from "../protocol/errors.ts";
import { approvalQuestion, type PlanAnswer, type PlanDecision } from "../protocol/planning.ts";

type Decided = PlanDecision["type"];
type Execution = "run" | "milestone";

/** One text of one plan file. */
export interface PlanText {
  path: string;
  text: string;
}

const entrySchema = z.object({
  decision: z.enum(["run", "milestone", "rework", "discard"]),
  /** Tells a writer whether the first entry is its own. */
  ticket: z.string(),
  notes: z.string().optional(),
});

const outcomes: Record<Decided, string> = {
  run: "executed as a run",
  milestone: "executed as a milestone",
  rework: "sent back for rework",
  discard: "discarded",
};

export function savedPlan(path: string): PlanText {
  return { path, text: readPlanText(path) };
}

/** From the repository's root, with forward slashes. */
export function planFile({ root }: Repository, path: string): string {
  return gitPath(root, realPath(path));
}

/** The id holds the path, so that reading a plan on every edit stores nothing. */
export function reviewId(repository: Repository, { path, text }: PlanText): string {
  return `${digest(text, 20)}.${Buffer.from(planFile(repository, path)).toString("base64url")}`;
}

/** The saved plan, if it still holds the text of that review. */
export function reviewedPlan(repository: Repository, id: string): PlanText {
  const file = Buffer.from(id.split(".")[1] ?? "", "base64url").toString();
  const path = resolve(repository.root, file);
  const text = file && !file.includes("\0") ? readText(path) : null;
  if (text === null || reviewId(repository, { path, text }) !== id) throw staleReview();
  return { path, text };
}

export function decisionOn(repository: Repository, plan: PlanText): Decided | null {
  return decisionOnReview(repository, reviewId(repository, plan));
}

export function decisionOnReview(repository: Repository, id: string): Decided | null {
  return firstEntry(repository, id)?.decision ?? (isLeased(reservation(repository, id)) ? "milestone" : null);
}

/** Refuses unless this is the first decision on the text. */
export function decideFirst(repository: Repository, plan: PlanText, decision: Decided, notes?: string): void {
  const first = offerDecision(repository, plan, decision, notes);
  if (!first.isOwn) throw alreadyDecided(first.decision);
}

export function assertOpenTo(repository: Repository, plan: PlanText, allowed: Decided[]): void {
  const decision = decisionOn(repository, plan);
  if (decision && !allowed.includes(decision)) throw alreadyDecided(decision);
}

export function questionsOf({ path, text }: PlanText): string[] {
  return parsePlan(text, path).questions.map((question) => question.text);
}

interface Executing {
  text: string;
  review: string;
  decide(): void;
  /** For a milestone: the text counts as decided during `work`, and stays so only if that succeeds. */
  decideAfter<T>(work: () => Promise<T>): Promise<T>;
}

/** The text to freeze, with the Owner's answers, and `decide`, to be called once nothing else can refuse the start. */
export function planToExecute(
  repository: Repository,
  path: string,
  as: Execution,
  id?: string,
  answers: PlanAnswer[] = [],
): Executing {
  const plan = savedPlan(path);
  if (id !== undefined && reviewId(repository, plan) !== id) throw staleReview();
  // A review is executed in one way. Without its id, the Owner is starting a plan afresh.
  const allowed: Decided[] = id === undefined ? ["run", "milestone"] : [as];
  assertOpenTo(repository, plan, allowed);
  const questions = questionsOf(plan);
  if (questions.some((text) => !answers.some(({ question }) => question === text))) throw unasked(questions);
  const notes = firstEntry(repository, reviewId(repository, plan))?.notes ?? "";
  const decide = () => {
    offerDecision(repository, plan, as);
    assertOpenTo(repository, plan, allowed);
  };
  return {
    text: withAnswers(plan.text, [...answers, { question: approvalQuestion, answer: notes }]),
    review: reviewId(repository, plan),
    decide,
    decideAfter: (work) =>
      withLease(reservation(repository, reviewId(repository, plan)), async () => {
        assertOpenTo(repository, plan, allowed);
        const result = await work();
        decide();
        return result;
      }),
  };
}

/** Records a decision unless there is one. Appends are atomic, so exactly one process finds its own first. */
export function offerDecision(repository: Repository, plan: PlanText, decision: Decided, notes?: string) {
  return offerOnReview(repository, reviewId(repository, plan), decision, notes);
}

export function offerOnReview(repository: Repository, id: string, decision: Decided, notes?: string) {
  const own = { decision, ticket: randomUUID(), notes };
  const standing = decisionOnReview(repository, id);
  if (standing && standing !== decision) return { decision: standing, isOwn: false };
  if (!firstEntry(repository, id)) entriesOf(repository, id).append(own);
  const first = firstEntry(repository, id) ?? own;
  return { decision: first.decision, isOwn: first.ticket === own.ticket };
}

function firstEntry(repository: Repository, id: string) {
  return [...entriesOf(repository, id).newestFirst()].at(-1);
}

/** Held while a milestone's packets are written. It ends with its process, so a crash leaves the plan open. */
function reservation({ stateDir }: Repository, id: string): string {
  return join(stateDir, "reviews", `${digest(id)}.lease`);
}

function entriesOf(repository: Repository, id: string) {
  return openLog(join(repository.stateDir, "reviews", `${digest(id)}.jsonl`), entrySchema, { durable: true });
}

function unasked(questions: string[]): AssayError {
  const list = questions.map((question, index) => `${index + 1}. ${question}`);
  return new AssayError(
    "open_questions",
    [`The plan has ${counted(questions.length, "open question")}:`, ...list].join("\n"),
    "Settle them in the plan, give one --answer for each in this order, or pass --leave-open.",
  );
}

function staleReview(): AssayError {
  return new AssayError(
    "stale_review",
    "The saved plan is not the text that was reviewed.",
    "Save the plan, and review it again.",
  );
}

export function alreadyDecided(
  decision: Decided,
  next = "To decide anew, change its text or copy it to another file.",
): AssayError {
  return new AssayError("already_decided", `This plan has already been ${outcomes[decision]}.`, next);
}
