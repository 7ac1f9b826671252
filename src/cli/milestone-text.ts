import type { MilestoneView, TaskState, TaskView } from "../protocol/milestone.ts";
import { finalCheckText, standingText, tasksVerifiedText } from "../protocol/milestone.ts";
import { grouped } from "../protocol/numbers.ts";
import { type CheckpointFinding, describeFinding } from "../protocol/planning.ts";
import { type Line, resultLines, summaryOf, type Tone } from "../protocol/receipt.ts";
import { spentLimit } from "../protocol/run.ts";
import { costSuffix, paragraphs, questionLines, statusTones } from "./run-text.ts";

const stateTones: Record<TaskState, Tone | undefined> = {
  pending: "muted",
  ready: undefined,
  running: "strong",
  paused: "attention",
  blocked: "attention",
  verified: "good",
  stale: "attention",
  split: "muted",
};

/** Everything that the Owner needs in order to decide what to do next. */
export function milestoneLines(milestone: MilestoneView): Line[] {
  const { reason, tasks, plan, branch, usage } = milestone;
  const facts = [
    ...(plan ? [`Plan: ${plan}`] : []),
    `Branch: ${branch}`,
    `Used: ${grouped(usage.tokens)} tokens · requests ${usage.requests}${costSuffix(usage)}`,
  ];
  return paragraphs([
    [headline(milestone), ...(reason ? [{ text: reason.message, depth: 1 }] : [])],
    tasks.flatMap((task) => [taskLine(task), ...verdictLines(task)]),
    finalLines(milestone),
    ...tasks.map(escalationLines),
    [...facts.map((text): Line => ({ text, tone: "muted" })), { text: `Next: ${nextStep(milestone)}` }],
  ]);
}

export function headline(milestone: MilestoneView): Line {
  const { status, name } = milestone;
  return {
    text: `Milestone ${status.replace("_", " ")}: ${name} (${tasksVerifiedText(milestone)})`,
    tone: statusTones[status],
  };
}

export function taskLine(task: TaskView): Line {
  return { text: `${task.id}: ${standingText(task)}`, tone: stateTones[task.state], depth: 1 };
}

function verdictLines({ verdict }: TaskView): Line[] {
  return verdict ? [{ text: summaryOf(verdict), tone: "muted", depth: 2 }] : [];
}

function finalLines({ finalCheck }: MilestoneView): Line[] {
  if (!finalCheck) return [];
  const open = finalCheck.checks.filter(({ outcome }) => outcome !== "pass");
  return [{ text: finalCheckText(finalCheck) }, ...resultLines(open, [])];
}

function escalationLines({ id, lane, attempts, question }: TaskView): Line[] {
  if (!question) return [];
  const answers = [
    ...(question.choices.includes("approve") ? [`approve --id ${question.id}`] : []),
    ...(question.choices.includes("reject") ? [`reject --id ${question.id} <why>`] : []),
  ];
  return [
    { text: `Task ${id} needs you`, tone: "strong" },
    ...questionLines(question),
    ...(answers.length > 0 ? [{ text: `Answer: assay ${answers.join(" | ")}`, depth: 1 }] : []),
    ...(attempts > 0 ? [{ text: `Its run: assay --lane ${lane} status | log | diff`, depth: 1 }] : []),
  ];
}

function nextStep(milestone: MilestoneView): string {
  switch (milestone.status) {
    case "complete":
      return "assay milestone bundle | publish | reject <task> <why>";
    case "active":
      return "assay pause | stop | say <text>";
    case "paused":
      return "assay milestone run";
    case "budget_limited":
      return `assay milestone run --${spentLimit(milestone)} <higher total>`;
    case "blocked":
      if (milestone.finalCheck) return "mend the final commit as above, then assay milestone run";
      return "make one of the choices above (words go in `assay say --id ID <text>`), then assay milestone run";
  }
}

export function findingLines(heading: Line, findings: CheckpointFinding[]): Line[] {
  const lines = findings.map((finding) => ({
    text: `${describeFinding(finding)} (${finding.kind})`,
    depth: 1,
  }));
  return lines.length > 0 ? [heading, ...lines] : [];
}
