import * as vscode from "vscode";
import type { CommandName, RunState, RunView } from "../protocol/run.ts";
import { withoutIcons } from "./text.ts";
import type { Workspace } from "./workspace.ts";

const looks: Record<RunState, { icon: string; needsOwner?: true }> = {
  running: { icon: "loading~spin" },
  checking: { icon: "beaker" },
  waiting: { icon: "watch" },
  paused: { icon: "debug-pause" },
  blocked: { icon: "question", needsOwner: true },
  "budget limited": { icon: "dashboard", needsOwner: true },
  complete: { icon: "pass" },
};

const actions: { when: CommandName; label: string; command: string }[] = [
  { when: "pause", label: "Pause", command: "assay.pause" },
  { when: "stop", label: "Stop", command: "assay.stop" },
  { when: "resume", label: "Resume", command: "assay.resume" },
  { when: "diff", label: "Show Changes", command: "assay.showChanges" },
  { when: "apply", label: "Apply Changes", command: "assay.applyChanges" },
];

export function statusBarItem(workspace: Workspace): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Assay";
  item.command = "assay.showStatus";
  const subscription = workspace.onDidChange(() => {
    const { run } = workspace;
    if (!run) return item.hide();
    const { icon, needsOwner } = looks[run.state];
    const label = `${run.isPlan ? "Assay plan" : "Assay"}: ${run.state} · ${run.name}`;
    item.text = `$(${icon}) ${withoutIcons(label)}`;
    item.accessibilityInformation = { label };
    item.backgroundColor = needsOwner && new vscode.ThemeColor("statusBarItem.warningBackground");
    item.tooltip = tooltip(run);
    item.show();
  });
  return vscode.Disposable.from(subscription, item);
}

function tooltip(run: RunView): vscode.MarkdownString {
  const proven = run.criteria.filter(({ state }) => state === "proven").length;
  const { tokens, requests } = run.usage;
  const lines = [
    run.reason?.message ?? run.doing ?? run.name,
    `${proven} of ${run.criteria.length} proven · turn ${run.turn} · ${tokens.toLocaleString()} tokens · ${requests} requests`,
  ];
  const valid = actions.filter(({ when }) => run.commands.includes(when));
  const markdown = new vscode.MarkdownString();
  markdown.isTrusted = { enabledCommands: valid.map(({ command }) => command) };
  for (const line of lines) markdown.appendText(line).appendMarkdown("\n\n");
  return markdown.appendMarkdown(
    valid.map(({ label, command }) => `[${label}](command:${command})`).join(" · "),
  );
}
