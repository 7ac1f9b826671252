import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import type { Project } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import {
  approvalQuestion,
  type PlanAnswer,
  type PlanRequest,
  type PlanReview,
} from "../../protocol/planning.ts";
import { preferringSandbox } from "../commands/launch.ts";
import { startMilestone } from "../commands/milestone.ts";
import { ensureModel } from "../commands/models.ts";
import { startRun } from "../commands/start.ts";
import { save } from "../documents.ts";
import { askText, cancellable, confirm, notify, reportingErrors } from "../notifications.ts";
import { selectedModel } from "../settings.ts";
import type { Workspace } from "../workspace.ts";

type Token = vscode.CancellationToken;

/** Saves the document, and refuses unless the file then holds the text that the user was shown. */
export async function savedReview(
  workspace: Workspace,
  document: vscode.TextDocument,
  reviewId: string,
): Promise<PlanReview> {
  const { project } = await workspace.open();
  if (!(await save(document))) {
    throw new AssayError("unsaved", "The plan could not be saved.", "Save it, then try again.");
  }
  const review = await project.plans.read(document.uri.fsPath);
  if (review.id === reviewId) return review;
  throw new AssayError(
    "stale_review",
    "The plan has changed since this review.",
    "Read it, then choose again.",
  );
}

export function assertUndecided({ decision }: Pick<PlanReview, "decision">): void {
  if (!decision) return;
  throw new AssayError(
    "already_decided",
    "This text has been decided on already, and the first decision stands.",
    "To decide anew, change the plan.",
  );
}

/** The engine records the decision at the launch, so a start that is refused leaves the review open. */
export async function execute(workspace: Workspace, review: PlanReview, as: "run" | "milestone", notes = "") {
  if (!(await ensureModel(workspace))) return;
  const { project } = await workspace.open();
  const given = await askAll(await project.plans.questions(review.path));
  if (!given) return;
  const answers = [...given, { question: approvalQuestion, answer: notes }];
  if (as === "milestone") return startMilestone(workspace, review, answers).catch(unlessStopped);
  await startRun(workspace, { plan: review.path, reviewId: review.id, answers, ...selectedModel() });
}

/** A stop that the user asked for while the Planner worked is no failure. */
function unlessStopped(error: unknown): void {
  if (!(error instanceof AssayError && error.code === "cancelled")) throw error;
  notify("Information", "The milestone was stopped before its tasks began. The plan can be executed again.");
}

/** By question, so that a start that is refused costs no typing. */
const lastAnswers = new Map<string, string>();

/** Null when the user backs out. */
async function askAll(questions: string[]): Promise<PlanAnswer[] | null> {
  const answers: PlanAnswer[] = [];
  for (const [index, question] of questions.entries()) {
    const answer = await askText({
      title: `Open Question ${index + 1} of ${questions.length}`,
      prompt: question,
      value: lastAnswers.get(question),
      placeHolder: "Your answer, or nothing to leave it open",
      whenEmpty: "",
    });
    if (answer === undefined) return null;
    lastAnswers.set(question, answer);
    answers.push({ question, answer });
  }
  return answers;
}

export function annotate(workspace: Workspace, { id }: PlanReview, token: Token) {
  return cancellable(
    "Plannotator",
    async ({ signal, onProgress }) => {
      const { plans } = (await workspace.open()).project;
      return plans.annotate(id, { signal, onActivity: ({ text }) => onProgress(text) });
    },
    token,
  );
}

/** What the user wrote in Plannotator is gone from there, so it opens as a document if no decision took it. */
export async function keepUnused(workspace: Workspace, { id }: PlanReview, content: string | undefined) {
  const { plans } = (await workspace.open()).project;
  if (!content || (await plans.decisionOn(id))) return;
  await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument({ content, language: "markdown" }),
  );
}

export async function checkOnBase(workspace: Workspace, { path, findings }: PlanReview, token: Token) {
  const requests = findings.find(({ kind }) => kind === "requests");
  const allowRequests =
    requests && (await confirm("Approve the plan's requests?", requests.message, "Approve"));
  return planning(
    workspace,
    "Checking the plan",
    ({ plans }, request) => plans.review(path, { ...request, allowRequests }),
    token,
  );
}

export async function rework(workspace: Workspace, { path }: PlanReview, feedback: string, token?: Token) {
  if (!(await ensureModel(workspace))) return;
  return planning(
    workspace,
    "Reworking the plan",
    ({ plans }, request) => plans.rework(path, feedback, request),
    token,
  );
}

export async function draft(workspace: Workspace, idea: string) {
  if (!(await ensureModel(workspace))) return;
  return planning(workspace, "Planning", ({ plans }, request) => plans.draft(idea, request));
}

/** Undefined when the user cancels. */
async function planning(
  workspace: Workspace,
  title: string,
  work: (project: Project, request: PlanRequest) => Promise<PlanReview>,
  token?: Token,
): Promise<PlanReview | undefined> {
  const { project, lane } = await workspace.open();
  return preferringSandbox(workspace, (sandbox) =>
    cancellable(
      title,
      ({ signal, onProgress }) =>
        work(project, {
          ...selectedModel(),
          ...sandbox,
          lane: lane.name,
          signal,
          onActivity: ({ kind, text }) => (kind === "step" || kind === "tool") && onProgress(text),
        }),
      token,
    ),
  );
}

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

/** Resolves at the launch, with false when the user backs out. What fails after that is told to the user. */
export async function beginExecution(
  workspace: Workspace,
  review: PlanReview,
  as: "run" | "milestone",
  onEnd: () => Promise<void>,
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
  void reportingErrors(() => execution.finally(onEnd));
  return true;
}
