import * as z from "zod";
import type { Lane, Project, TurnSummary } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import type { Activity } from "../../protocol/events.ts";
import { grouped } from "../../protocol/numbers.ts";
import type { Line } from "../../protocol/receipt.ts";
import type { RunSummary } from "../../protocol/run.ts";
import { budgetedTokens, type UsageReport, type UsageTotals } from "../../protocol/usage.ts";
import type { Flags } from "../flags.ts";
import { chosenLane, chosenProject, laneIn } from "../open.ts";
import { done, type Result } from "../result.ts";
import { activityLine, costSuffix, paragraphs, runLines, tokenText } from "../run-text.ts";
import { headline } from "./milestone.ts";

export async function status(flags: Flags): Promise<Result> {
  // Compiling a schema pays off only over many more values than this reads.
  z.config({ jitless: true });
  const project = await chosenProject(flags);
  const lane = laneIn(project, flags);
  const run = await lane.statusInTree();
  const result = run ? done(run, runLines(run)) : emptyLane(lane);
  if (flags.run !== undefined) return result;
  const milestone = flags.lane === undefined ? await milestoneMention(project) : [];
  return { ...result, lines: paragraphs([result.lines ?? [], milestone, otherLaneLines(project, lane)]) };
}

export async function log(flags: Flags): Promise<Result> {
  const lane = await chosenLane(flags);
  const activity = lane.activity(flags.limit ?? Number.MAX_SAFE_INTEGER);
  const run = lane.status();
  if (!run) return { ...emptyLane(lane), document: { version: 1, activity, turns: [] } };
  const turns = lane.turns();
  const entries = activity.flatMap((entry, index): Line[] => {
    const startsTurn = entry.turn > 0 && entry.turn !== activity[index - 1]?.turn;
    const heading: Line = { text: `Turn ${entry.turn}`, tone: "strong" };
    return [...(startsTurn ? [heading] : []), ...logLines(entry, flags)];
  });
  return done(
    { version: 1, activity, turns },
    paragraphs([entries, flags.limit === undefined && !run.past ? turnLines(turns) : []]),
  );
}

export async function history(flags: Flags): Promise<Result> {
  const project = await chosenProject(flags);
  const lane = flags.lane === undefined ? undefined : project.lane(flags.lane).name;
  const runs = project
    .history()
    .filter((run) => lane === undefined || run.lane === lane)
    .slice(0, flags.limit);
  const closing =
    runs.length > 0
      ? "Next: assay --run <id> status | log | diff | ask <question> | apply"
      : "No run yet. Start one with `assay run <objective>`.";
  return done({ version: 1, runs }, paragraphs([runs.flatMap(historyLines), [{ text: closing }]]));
}

function historyLines(run: RunSummary): Line[] {
  const { id, name, startedAt, status, state, past, lane, applied, usage } = run;
  const facts = [
    past && status !== "complete" ? "unfinished" : state,
    ...(applied ? ["applied"] : []),
    ...(past ? [] : [`in lane ${lane}`]),
    tokenText(run) + costSuffix(usage),
  ];
  return [
    { text: `${id}  ${day(startedAt)} ${clock(startedAt).slice(0, 5)}  ${name}` },
    { text: facts.join(" · "), tone: "muted", depth: 5 },
  ];
}

export function emptyLane({ name }: Lane): Result {
  return done({ version: 1, lane: name, id: null, status: null }, [
    { text: `No run in lane ${name}. Start one with \`assay run <objective>\`.` },
  ]);
}

/** A milestone that cannot be read must not hide the run. */
async function milestoneMention({ milestones }: Project): Promise<Line[]> {
  try {
    const milestone = await milestones.status();
    return milestone ? [headline(milestone), { text: "See `assay milestone status`.", depth: 1 }] : [];
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    return [{ text: `Milestone: ${error.message}`, tone: "attention" }];
  }
}

function otherLaneLines(project: Project, shown: Lane): Line[] {
  const others = project.laneNames().filter((name) => name !== shown.name);
  const lines = others.flatMap((name) => {
    const summary = summaryOf(project.lane(name));
    return summary ? [{ text: `${name}: ${summary}`, depth: 1 }] : [];
  });
  return lines.length > 0 ? [{ text: "Other lanes, for --lane:" }, ...lines] : [];
}

/** A lane that cannot be read must not hide the one that was asked for. */
function summaryOf(lane: Lane): string | null {
  try {
    const run = lane.status();
    return run && `${run.state} · ${run.name}`;
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    return error.message;
  }
}

function turnLines(turns: TurnSummary[]): Line[] {
  const rows = turns.map(({ turn, at, commit, todos, todosCompleted }) => {
    const progress = turn === 0 ? "the start" : `${todosCompleted} of ${todos} Todos completed`;
    return { text: `${turn}  ${clock(at)}  ${commit.slice(0, 7)}  ${progress}`, depth: 1 };
  });
  return [{ text: "Turns, for `rewind <turn>` and `fork <lane> --at <turn>`:", tone: "strong" }, ...rows];
}

function day(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

function clock(at: number): string {
  return new Date(at).toTimeString().slice(0, 8);
}

function logLines(activity: Activity, { details }: Flags): Line[] {
  const line = activityLine(activity);
  const rows = line.text.replace(/^/gm, `${clock(activity.at)} ${"  ".repeat(line.depth ?? 0)}`);
  const entry: Line = { text: rows, tone: line.tone };
  return details && activity.detail ? [entry, { text: activity.detail, tone: "muted", depth: 7 }] : [entry];
}

export async function usage(flags: Flags): Promise<Result> {
  const project = await chosenProject(flags);
  const lane = flags.lane === undefined ? undefined : project.lane(flags.lane).name;
  const report = project.usage(lane);
  const scope = lane === undefined ? "This repository" : `Lane ${lane}`;
  return done(report, usageLines(scope, report));
}

function usageLines(scope: string, report: UsageReport): Line[] {
  if (report.requests === 0) return [{ text: `${scope} has made no model request.` }];
  const shares = Object.entries(report.byRole)
    .filter(([, tokens]) => budgetedTokens(tokens) > 0)
    .map(([role, tokens]) => `${role} ${grouped(budgetedTokens(tokens))}`);
  const notes = [
    `Of the input: cache reads ${grouped(report.cacheReadTokens)}, writes ${grouped(report.cacheWriteTokens)}`,
    ...(shares.length > 0 ? [`Tokens as budgets count them: ${shares.join(", ")}`] : []),
    ...(report.estimated ? ["Some of this is Assay's own count, because a provider reported none."] : []),
  ];
  return paragraphs([
    [
      { text: `${scope}: ${totalsText(report)}`, tone: "strong" },
      ...notes.map((text) => ({ text, depth: 1 })),
    ],
    report.runs.flatMap((run) => [
      { text: `${run.id} (${run.lane}) ${run.name}` },
      { text: totalsText(run), depth: 1 },
    ]),
  ]);
}

function totalsText(totals: UsageTotals): string {
  const { inputTokens, outputTokens, requests, selfReported } = totals;
  const source = selfReported ? " · self-reported" : "";
  return `input ${grouped(inputTokens)} · output ${grouped(outputTokens)} · requests ${grouped(requests)}${costSuffix(totals)}${source}`;
}
