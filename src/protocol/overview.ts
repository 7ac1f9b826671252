// What the list of runs, the badge and the status bar say. All derive from one state, so they cannot disagree.
import { isTaskLane, type MilestoneView, milestoneState, progressOf } from "./milestone.ts";
import { costText } from "./numbers.ts";
import type { RunState, RunSummary, RunView } from "./run.ts";
import type { ListedRun, Snapshot } from "./webview.ts";

export interface Overview {
  shown: Snapshot;
  /** The run of every lane. */
  runs: RunView[];
  /** Those that have left their lanes, newest first. */
  past: RunSummary[];
  /** Lanes whose journal cannot be read. */
  unreadable: string[];
  milestone: MilestoneView | null;
}

/** A question that waits. A null `runId` is the milestone. */
export interface Waiting {
  runId: string | null;
  name: string;
}

/** A task's run is part of the milestone, and is never listed or counted apart. */
function ownRuns<Run extends Pick<RunView, "lane" | "startedAt">>(runs: Run[]): Run[] {
  return runs.filter(({ lane }) => !isTaskLane(lane)).sort((a, b) => b.startedAt - a.startedAt);
}

export function questionsIn({ runs, milestone }: Overview): Waiting[] {
  const ofRuns = ownRuns(runs).flatMap(({ id, name, question }) => (question ? { runId: id, name } : []));
  const ofTasks = (milestone?.tasks ?? []).flatMap(({ id, question }) =>
    question ? { runId: null, name: `Task ${id}` } : [],
  );
  return [...ofRuns, ...ofTasks];
}

export function isProven({ status, verdict }: Pick<RunView, "status" | "verdict">): boolean {
  return status === "complete" && verdict?.proven === true;
}

/** The checks or the evaluator turned down the latest work on this objective, and nothing has passed since. */
export function lastTryFailed({ status, history, revision }: RunView): boolean {
  const last = history.at(-1);
  const isRefusal = last !== undefined && ["fail", "continue", "impossible"].includes(last.result);
  return status !== "complete" && isRefusal && last.revision === revision;
}

const proof = (proven: boolean) => (proven ? "proven" : "not proven");

/** How the work has fared, where the state alone does not say. */
export function outcomeOf(run: RunView): string | null {
  if (run.status === "complete") return proof(isProven(run));
  return lastTryFailed(run) ? "last try failed" : null;
}

/** What only the user can do for a run to go on. */
function needOf({ question, status, driven }: RunView): string | null {
  if (question) return question.category === "approval" ? "needs your approval" : "needs your answer";
  if (status === "budget_limited") return "needs a higher budget";
  if (status === "blocked") return "needs you";
  return status === "active" && !driven ? "needs resuming" : null;
}

function deliveryOf({ status, applied, base, head }: RunView): string | null {
  if (applied) return "applied";
  return status === "complete" && head !== base ? "ready to apply" : null;
}

const said = (...parts: (string | null | false)[]) => parts.filter((part) => typeof part === "string");

/** The milestone, then present runs, then past ones, each newest first. An order by need would move rows under the pointer. */
export function listOf({ shown, runs, past, unreadable, milestone }: Overview): ListedRun[] {
  const shownId = shown.kind === "run" ? shown.run.id : null;
  const row = { runId: null, lane: null, proven: false, need: null, past: false, isShown: false };
  const ofRun = (run: RunView | RunSummary) => ({
    ...row,
    runId: run.id,
    lane: run.lane,
    name: run.name,
    state: run.state,
    isShown: run.id === shownId,
  });
  const ofMilestone = (view: MilestoneView): ListedRun => ({
    ...row,
    name: view.name,
    state: milestoneState(view),
    need: milestoneNeed(view),
    facts: said("milestone", progressOf(view), costText(view.usage)),
    isShown: shown.kind === "milestone",
  });
  return [
    ...(milestone ? [ofMilestone(milestone)] : []),
    ...ownRuns(runs).map((run) => ({
      ...ofRun(run),
      proven: isProven(run),
      need: needOf(run),
      facts: said(outcomeOf(run), deliveryOf(run), costText(run.usage)),
    })),
    ...unreadable
      .filter((lane) => !isTaskLane(lane))
      .map((lane): ListedRun => ({ ...row, lane, name: `Lane ${lane}`, state: "unreadable", facts: [] })),
    ...ownRuns(past).map((run) => ({
      ...ofRun(run),
      past: true,
      proven: run.proven,
      facts: said(
        run.status === "complete" && proof(run.proven),
        run.applied ? "applied" : "not applied",
        costText(run.usage),
      ),
    })),
  ];
}

function milestoneNeed({ tasks, status }: MilestoneView): string | null {
  if (tasks.some(({ question }) => question)) return "needs your answer";
  if (status === "budget_limited") return "needs a higher budget";
  return status === "blocked" ? "needs you" : null;
}

export type StatusSubject = RunView | MilestoneView;

export interface StatusLine {
  subject: StatusSubject;
  icon: string;
  text: string;
  needsYou: boolean;
  /** The questions of all but the subject. */
  elsewhere: Waiting[];
}

const icons: Record<RunState, string> = {
  running: "loading~spin",
  checking: "beaker",
  waiting: "watch",
  paused: "debug-pause",
  blocked: "question",
  "budget limited": "dashboard",
  complete: "pass",
};

/** Of what is shown. While nothing is, of whatever asks a question, or else of the newest run. */
export function statusLineOf(overview: Overview): StatusLine | null {
  const subject = subjectOf(overview);
  if (!subject) return null;
  const { shown } = overview;
  const isMilestone = "tasks" in subject;
  const run = isMilestone ? (shown.kind === "milestone" ? shown.atWork?.run : undefined) : subject;
  const state = isMilestone ? milestoneState(subject, run) : subject.state;
  const title = isMilestone ? "Assay milestone" : subject.isPlan ? "Assay plan" : "Assay";
  const outcome = isMilestone ? run && lastTryFailed(run) && outcomeOf(run) : outcomeOf(subject);
  const questions = questionsIn(overview);
  const elsewhere = questions.filter(({ runId }) => runId !== (isMilestone ? null : subject.id));
  // A milestone goes on with its other tasks while one asks, so its state may not tell of the question.
  const untold = state === "blocked" ? elsewhere.length : questions.length;
  const where = untold === elsewhere.length ? " elsewhere" : "";
  const asked = untold > 0 && `${untold} ${untold === 1 ? "question" : "questions"}${where}`;
  return {
    subject,
    icon:
      !isMilestone && state === "complete"
        ? isProven(subject)
          ? "verified-filled"
          : "unverified"
        : icons[state],
    text: said(`${title}: ${state}`, subject.name, outcome ?? null, asked).join(" · "),
    needsYou: questions.length > 0 || state === "blocked" || state === "budget limited",
    elsewhere,
  };
}

function subjectOf({ shown, runs, milestone }: Overview): StatusSubject | undefined {
  if (shown.kind === "run") return shown.run;
  if (shown.kind === "milestone") return shown.milestone;
  const own = ownRuns(runs);
  const asking = milestone?.tasks.some(({ question }) => question) ? milestone : undefined;
  return own.find(({ question }) => question) ?? asking ?? own[0];
}
