import { heldSentence } from "../../protocol/beyond-tests.ts";
import {
  finalCheckText,
  type MilestoneDriving,
  type Milestones,
  type MilestoneView,
  standingText,
  type TaskState,
  type TaskView,
  tasksVerifiedText,
} from "../../protocol/milestone.ts";
import { grouped } from "../../protocol/numbers.ts";
import { type CheckpointFinding, describeFinding } from "../../protocol/planning.ts";
import { type Line, resultLines, summaryOf, type Tone } from "../../protocol/receipt.ts";
import { spentLimit } from "../../protocol/run.ts";
import { type Flags, runChoices } from "../flags.ts";
import { chosenProject, typedPath } from "../open.ts";
import { answersTo } from "../plan-answers.ts";
import { changePrinter, follow, labelled, type Progress, withProgress } from "../progress.ts";
import { done, exitCodes, interruptible, type Result, stoppedAt } from "../result.ts";
import { costSuffix, paragraphs, questionLines, quoted, statusTones } from "../run-text.ts";
import { withAccess } from "../terminal.ts";
import { applyWork, published, showDiff } from "./ship.ts";

type Choices = Parameters<Milestones["run"]>[0];

export async function start(flags: Flags, plan: string): Promise<Result> {
  const path = typedPath(flags, plan);
  const answers = await interruptible((signal) => answersTo(path, flags, signal));
  return dispatch(flags, (milestones, choices, driving) =>
    milestones.start(path, { ...choices, answers }, driving),
  );
}

export function run(flags: Flags): Promise<Result> {
  return dispatch(flags, (milestones, ...rest) => milestones.run(...rest));
}

export async function check(flags: Flags): Promise<Result> {
  const all = await work(flags, (milestones, choices, { signal }) =>
    milestones.check({ ...choices, signal }),
  );
  const findings = all.filter(({ layer }) => layer === "code");
  const notes = all.filter(({ layer }) => layer !== "code");
  return {
    exitCode: findings.length > 0 ? exitCodes.broken : exitCodes.ok,
    document: { version: 1, findings, notes },
    lines: paragraphs([
      findings.length > 0
        ? findingLines({ text: "The packets are refused:", tone: "bad" }, findings)
        : [{ text: "No defect was found in the packets.", tone: "good" }],
      findingLines({ text: "For you to decide:", tone: "attention" }, notes),
    ]),
  };
}

export async function status(flags: Flags): Promise<Result> {
  const milestone = await (await chosenProject(flags)).milestones.status();
  if (milestone) return shown(milestone);
  return done({ version: 1, id: null, status: null, branch: null, tasks: [] }, [
    { text: "No milestone. Start one with `assay milestone start <plan>`." },
  ]);
}

export async function diff(flags: Flags, _: string, paths: string[]): Promise<Result> {
  return showDiff((await chosenProject(flags)).milestones, "milestone", flags, paths);
}

export async function apply(flags: Flags): Promise<Result> {
  return applyWork((await chosenProject(flags)).milestones, flags);
}

export async function bundle(flags: Flags): Promise<Result> {
  const markdown = await (await chosenProject(flags)).milestones.bundle();
  return { exitCode: exitCodes.ok, document: { version: 1, markdown }, verbatim: markdown };
}

export async function publish(flags: Flags): Promise<Result> {
  const { milestones } = await chosenProject(flags);
  const { remote, base, verify } = flags;
  return published(await milestones.publish({ remote, base, skipHooks: !verify }));
}

export async function reject(flags: Flags, text: string): Promise<Result> {
  const [task = "", ...why] = text.split(" ");
  const { milestones } = await chosenProject(flags);
  const { milestone, proposal } = await milestones.reject(task, why.join(" "), runChoices(flags));
  const proposed = proposal
    ? [{ text: "The Planner proposes this check for its packet:" }, { text: quoted(proposal), depth: 1 }]
    : [];
  const result = shown(milestone, [{ text: `Rejected ${task}.` }, ...proposed]);
  return { ...result, document: { ...milestone, proposal } };
}

export async function split(flags: Flags, task: string): Promise<Result> {
  const files = await work(flags, (milestones, ...rest) => milestones.split(task, ...rest));
  return done({ version: 1, files }, [
    { text: `The Planner drafted these in place of ${task}:` },
    ...files.map((text) => ({ text, depth: 1 })),
    { text: "Next: read them, then assay milestone run" },
  ]);
}

export function shown(milestone: MilestoneView, before: Line[] = []): Result {
  return done(milestone, paragraphs([before, milestoneLines(milestone)]));
}

type Work<T> = (milestones: Milestones, choices: Choices, driving: MilestoneDriving) => Promise<T>;

function dispatch(flags: Flags, pursue: Work<MilestoneView>): Promise<Result> {
  return work(flags, async (milestones, choices, driving) => {
    const stopped = await pursue(milestones, choices, driving);
    return { ...shown(stopped), ...stoppedAt(stopped.status, driving.signal) };
  });
}

/** Long work: it shows its progress, winds down on Ctrl-C, and asks about the config's requests. */
function work<T>(flags: Flags, perform: Work<T>): Promise<T> {
  return interruptible(async (signal) => {
    const { milestones } = await chosenProject(flags);
    return withAccess(flags, signal, (allowRequests) => {
      const choices = { ...runChoices(flags), allowRequests, replace: flags.replace };
      return withProgress((progress) => perform(milestones, choices, { signal, ...followTasks(progress) }));
    });
  });
}

function followTasks(progress: Progress): MilestoneDriving {
  const printChanged = changePrinter(progress);
  return {
    ...follow(progress),
    forTask: (id) => follow(labelled(progress, id)),
    onMilestone({ tasks }) {
      // A task is also ready between the steps of an attempt, which would read as a step back.
      printChanged(tasks.filter(({ state, attempts }) => state !== "ready" || attempts === 0).map(taskLine));
    },
  };
}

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
function milestoneLines(milestone: MilestoneView): Line[] {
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

function taskLine(task: TaskView): Line {
  return { text: `${task.id}: ${standingText(task)}`, tone: stateTones[task.state], depth: 1 };
}

function verdictLines({ verdict }: TaskView): Line[] {
  const sentences = verdict ? [summaryOf(verdict), heldSentence(verdict.lines) ?? []].flat() : [];
  return sentences.map((text) => ({ text, tone: "muted", depth: 2 }));
}

function finalLines({ finalCheck }: MilestoneView): Line[] {
  if (!finalCheck) return [];
  const open = finalCheck.checks.filter(({ outcome }) => outcome !== "pass");
  return [{ text: finalCheckText(finalCheck) }, ...resultLines(open)];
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
      return "assay milestone bundle | diff | apply | publish | reject <task> <why>";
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

function findingLines(heading: Line, findings: CheckpointFinding[]): Line[] {
  const lines = findings.map((finding) => ({
    text: `${describeFinding(finding)} (${finding.kind})`,
    depth: 1,
  }));
  return lines.length > 0 ? [heading, ...lines] : [];
}
