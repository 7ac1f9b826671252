import type { MilestoneDriving, Milestones, MilestoneView } from "../../protocol/milestone.ts";
import type { Line } from "../../protocol/receipt.ts";
import { type Flags, runChoices } from "../flags.ts";
import { findingLines, milestoneLines, taskLine } from "../milestone-text.ts";
import { chosenProject, typedPath } from "../open.ts";
import { follow, type Progress, withProgress } from "../progress.ts";
import { exitCodes, interruptible, type Result, runExitCodes } from "../result.ts";
import { paragraphs, quoted } from "../run-text.ts";
import { withAccess } from "../terminal.ts";

type Choices = Parameters<Milestones["run"]>[0];

export function start(flags: Flags, plan: string): Promise<Result> {
  return dispatch(flags, (milestones, ...rest) => milestones.start(typedPath(flags, plan), ...rest));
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
  return {
    exitCode: exitCodes.ok,
    document: { version: 1, id: null, status: null, branch: null, tasks: [] },
    lines: [{ text: "No milestone. Start one with `assay milestone start <plan>`." }],
  };
}

export async function bundle(flags: Flags): Promise<Result> {
  const markdown = await (await chosenProject(flags)).milestones.bundle();
  return { exitCode: exitCodes.ok, document: { version: 1, markdown }, verbatim: markdown };
}

export async function publish(flags: Flags): Promise<Result> {
  const { milestones } = await chosenProject(flags);
  const { url, created } = await milestones.publish({ remote: flags.remote, base: flags.base });
  return {
    exitCode: exitCodes.ok,
    document: { version: 1, url, created },
    lines: [{ text: `${created ? "Opened" : "Updated"} ${url}` }],
  };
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
  return {
    exitCode: exitCodes.ok,
    document: { version: 1, files },
    lines: [
      { text: `The Planner drafted these in place of ${task}:` },
      ...files.map((text) => ({ text, depth: 1 })),
      { text: "Next: read them, then assay milestone run" },
    ],
  };
}

export function shown(milestone: MilestoneView, before: Line[] = []): Result {
  return {
    exitCode: exitCodes.ok,
    document: milestone,
    lines: paragraphs([before, milestoneLines(milestone)]),
  };
}

type Work<T> = (milestones: Milestones, choices: Choices, driving: MilestoneDriving) => Promise<T>;

function dispatch(flags: Flags, pursue: Work<MilestoneView>): Promise<Result> {
  return work(flags, async (milestones, choices, driving) => {
    const stopped = await pursue(milestones, choices, driving);
    const interrupted = driving.signal?.aborted && stopped.status !== "complete";
    const exitCode = interrupted ? exitCodes.interrupted : runExitCodes[stopped.status];
    return { ...shown(stopped), exitCode, remarks: [{ text: "" }] };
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
  let shownTasks = new Set<string>();
  return {
    ...follow(progress),
    onMilestone({ tasks }) {
      // A task is also ready between the steps of an attempt, which would read as a step back.
      const lines = tasks.filter(({ state, attempts }) => state !== "ready" || attempts === 0).map(taskLine);
      progress.print(lines.filter(({ text }) => !shownTasks.has(text)));
      shownTasks = new Set(lines.map(({ text }) => text));
    },
  };
}
