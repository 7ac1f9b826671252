import * as vscode from "vscode";
import { type MilestoneView, milestoneCommands, progressOf } from "../../protocol/milestone.ts";
import { costText } from "../../protocol/numbers.ts";
import { type StatusLine, statusLineOf } from "../../protocol/overview.ts";
import type { CommandName, RunView } from "../../protocol/run.ts";
import type { UsageView } from "../../protocol/usage.ts";
import { log } from "../notifications.ts";
import { commandButtons, messageOf, type Remedy } from "../remedies.ts";
import { withoutIcons, withoutMarkdown } from "../text.ts";
import type { Workspace } from "../workspace.ts";

const actions: (Remedy & { when: CommandName })[] = [
  { when: "pause", ...commandButtons.pause },
  { when: "stop", ...commandButtons.stop },
  { when: "resume", ...commandButtons.resume },
  { when: "diff", ...commandButtons.showChanges },
  { when: "apply", ...commandButtons.applyChanges },
];

export function statusBarItem(workspace: Workspace): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Assay";
  const subscription = workspace.onDidChange(() => {
    const line = statusLineOf(workspace.overview);
    if (!line) return item.hide();
    const runId = "tasks" in line.subject ? null : line.subject.id;
    item.text = `$(${line.icon}) ${withoutIcons(line.text)}`;
    item.accessibilityInformation = { label: line.text };
    item.backgroundColor = line.needsYou
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
    item.command = { title: "Show Status", command: "assay.showStatus", arguments: [{ runId }] };
    item.tooltip = tooltip(line, runId);
    item.show();
  });
  return vscode.Disposable.from(subscription, item);
}

function ofRun({ reason, doing, name, criteria, turn, usage }: RunView): string[] {
  const proven = criteria.filter(({ state }) => state === "proven").length;
  return [
    reason ? messageOf(reason) : (doing ?? name),
    `${proven} of ${criteria.length} proven · turn ${turn} · ${spent(usage)}`,
  ];
}

function ofMilestone(milestone: MilestoneView): string[] {
  const { name, reason, usage, tasks } = milestone;
  const atWork = tasks.filter(({ state }) => state === "running").map(({ id }) => `Task ${id}`);
  return [
    reason ? messageOf(reason) : atWork.join(", ") || name,
    `${progressOf(milestone)} · ${spent(usage)}`,
  ];
}

function spent(usage: Pick<UsageView, "tokens" | "requests" | "costUsd"> & Partial<UsageView>): string {
  const counts = `${usage.tokens.toLocaleString()} tokens · ${usage.requests} requests`;
  return [counts, costText(usage), usage.selfReported && "self-reported"].filter(Boolean).join(" · ");
}

function link({ label, command }: Remedy, runId: string | null): string {
  return `[${label}](command:${command}?${encodeURIComponent(JSON.stringify([{ runId }]))})`;
}

function tooltip({ subject, elsewhere }: StatusLine, runId: string | null): vscode.MarkdownString {
  const isMilestone = "tasks" in subject;
  const commands = isMilestone ? milestoneCommands(subject) : subject.commands;
  const valid = actions.filter(({ when }) => commands.includes(when));
  const { showStatus } = commandButtons;
  const paragraphs = [
    ...(isMilestone ? ofMilestone(subject) : ofRun(subject)).map((line) => withoutMarkdown(line)),
    valid.map((action) => link(action, runId)).join(" · "),
    ...elsewhere.map(
      (asker) => `${withoutMarkdown(`"${asker.name}" needs you.`)} ${link(showStatus, asker.runId)}`,
    ),
  ];
  const markdown = new vscode.MarkdownString(paragraphs.join("\n\n"));
  markdown.isTrusted = { enabledCommands: [...valid, showStatus].map(({ command }) => command) };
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
