import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { type MilestoneView, milestoneCommands } from "../../protocol/milestone.ts";
import type { CommandName, RunView } from "../../protocol/run.ts";
import type { Workspace } from "../workspace.ts";

type Offer =
  | CommandName
  | "work"
  | "switchLane"
  | "openWorktree"
  | "remember"
  | "runMilestone"
  | "showBundle"
  | "publishMilestone";

/** Sets `assay.can.<command>` from the valid commands. The manifest's `when` clauses read them. */
export function publishValidCommands(workspace: Workspace): vscode.Disposable {
  let published: Offer[] = [];
  const publish = () => {
    const valid = [
      ...forWindow(workspace),
      ...forShown(workspace),
      ...forMilestone(workspace.milestone, workspace.root),
    ];
    for (const name of new Set([...published, ...valid])) {
      if (published.includes(name) === valid.includes(name)) continue;
      void vscode.commands.executeCommand("setContext", `assay.can.${name}`, valid.includes(name));
    }
    published = valid;
  };
  const packets = vscode.workspace.createFileSystemWatcher("**/{.assay,.assay/tasks,.assay/tasks/*}");
  return vscode.Disposable.from(
    packets,
    packets.onDidCreate(publish),
    packets.onDidDelete(publish),
    workspace.onDidChange(publish),
  );
}

/** With several folders, a command that starts work asks which, and one of them may be a repository. */
function forWindow({ root }: Workspace): Offer[] {
  if (root !== null) return ["work", "switchLane"];
  return vscode.workspace.isTrusted && (vscode.workspace.workspaceFolders?.length ?? 0) > 1 ? ["work"] : [];
}

function forShown({ snapshot }: Workspace): Offer[] {
  if (snapshot.kind === "milestone") {
    const { driven, base, tip } = snapshot.milestone;
    return [...milestoneCommands(snapshot.milestone), ...(!driven && tip !== base ? ["apply" as const] : [])];
  }
  return snapshot.kind === "run" ? forRun(snapshot.run) : [];
}

/** The change of a run that stopped short can be applied too, after a warning. */
function forRun({ commands, status, base, head, lessons, worktree }: RunView): Offer[] {
  const offers: Offer[] = [...commands];
  if (status !== "active" && head !== base) offers.push("apply");
  if (status === "complete" && lessons.length > 0) offers.push("remember");
  if (existsSync(worktree)) offers.push("openWorktree");
  return offers;
}

function forMilestone(milestone: MilestoneView | null, root: string | null): Offer[] {
  const hasPackets = root !== null && existsSync(join(root, ".assay", "tasks"));
  const isUnfinished = milestone !== null && milestone.status !== "complete";
  const offers: Offer[] = milestone ? ["showBundle"] : [];
  if (milestone?.driven) return offers;
  if (hasPackets || isUnfinished) offers.push("runMilestone");
  if (milestone?.tasks.some(({ state }) => state === "verified")) offers.push("publishMilestone");
  return offers;
}
