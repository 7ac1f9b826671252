import * as vscode from "vscode";
import { milestoneCommands, milestoneState, progressOf } from "../../protocol/milestone.ts";
import { costText } from "../../protocol/numbers.ts";
import type { CommandName, RunState, RunView } from "../../protocol/run.ts";
import type { UsageView } from "../../protocol/usage.ts";
import type { MilestoneSnapshot } from "../../protocol/webview.ts";
import { log } from "../notifications.ts";
import { commandButtons, messageOf, type Remedy } from "../remedies.ts";
import { withoutIcons, withoutMarkdown } from "../text.ts";
import type { Workspace } from "../workspace.ts";

const looks: Record<RunState, { icon: string; needsOwner?: true }> = {
  running: { icon: "loading~spin" },
  checking: { icon: "beaker" },
  waiting: { icon: "watch" },
  paused: { icon: "debug-pause" },
  blocked: { icon: "question", needsOwner: true },
  "budget limited": { icon: "dashboard", needsOwner: true },
  complete: { icon: "pass" },
};

const actions: (Remedy & { when: CommandName })[] = [
  { when: "pause", ...commandButtons.pause },
  { when: "stop", ...commandButtons.stop },
  { when: "resume", ...commandButtons.resume },
  { when: "diff", ...commandButtons.showChanges },
  { when: "apply", ...commandButtons.applyChanges },
];

interface Summary {
  title: string;
  state: RunState;
  name: string;
  /** The tooltip's. */
  lines: string[];
  commands: CommandName[];
}

export function statusBarItem(workspace: Workspace): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Assay";
  item.command = "assay.showStatus";
  const subscription = workspace.onDidChange(() => {
    const { run, snapshot } = workspace;
    const summary = snapshot.kind === "milestone" ? ofMilestone(snapshot) : run && ofRun(run);
    if (!summary) return item.hide();
    const { icon, needsOwner } = looks[summary.state];
    const label = `${summary.title}: ${summary.state} · ${summary.name}`;
    item.text = `$(${icon}) ${withoutIcons(label)}`;
    item.accessibilityInformation = { label };
    item.backgroundColor = needsOwner && new vscode.ThemeColor("statusBarItem.warningBackground");
    item.tooltip = tooltip(summary);
    item.show();
  });
  return vscode.Disposable.from(subscription, item);
}

function ofRun(run: RunView): Summary {
  const proven = run.criteria.filter(({ state }) => state === "proven").length;
  const lines = [
    run.reason ? messageOf(run.reason) : (run.doing ?? run.name),
    `${proven} of ${run.criteria.length} proven · turn ${run.turn} · ${spent(run.usage)}`,
  ];
  return {
    title: run.isPlan ? "Assay plan" : "Assay",
    state: run.state,
    name: run.name,
    lines,
    commands: run.commands,
  };
}

function ofMilestone({ milestone, atWork }: MilestoneSnapshot): Summary {
  const { name, reason, usage } = milestone;
  return {
    title: "Assay milestone",
    state: milestoneState(milestone, atWork?.run),
    name,
    lines: [
      reason ? messageOf(reason) : atWork ? `Task ${atWork.task}` : name,
      `${progressOf(milestone)} · ${spent(usage)}`,
    ],
    commands: milestoneCommands(milestone),
  };
}

function spent(usage: Pick<UsageView, "tokens" | "requests" | "costUsd"> & Partial<UsageView>): string {
  const counts = `${usage.tokens.toLocaleString()} tokens · ${usage.requests} requests`;
  return [counts, costText(usage), usage.selfReported && "self-reported"].filter(Boolean).join(" · ");
}

function tooltip({ lines, commands }: Summary): vscode.MarkdownString {
  const valid = actions.filter(({ when }) => commands.includes(when));
  const links = valid.map(({ label, command }) => `[${label}](command:${command})`).join(" · ");
  const paragraphs = lines.map((line) => withoutMarkdown(line));
  const markdown = new vscode.MarkdownString([...paragraphs, links].join("\n\n"));
  markdown.isTrusted = { enabledCommands: valid.map(({ command }) => command) };
  return markdown;
}

/** Writes a line to the log channel whenever the shown run moves on. */
export function logProgress(workspace: Workspace): vscode.Disposable {
  let last = "";
  return workspace.onDidChange(() => {
    const run = workspace.shownRun;
    if (!run) return;
    const line = `"${run.name}" in ${run.lane} is ${run.state}. ${run.reason?.message ?? run.doing ?? ""}`;
    if (line !== last) log.info(line.trim());
    last = line;
  });
}
