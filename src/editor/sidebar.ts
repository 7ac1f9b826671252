import * as vscode from "vscode";
import { splitTask } from "./commands/milestone.ts";
import { answerQuestion } from "./commands/steer.ts";
import { log } from "./log.ts";
import { reportingErrors } from "./notifications.ts";
import { showPage } from "./page.ts";
import type { Workspace } from "./workspace.ts";

export const sidebarId = "assay.sidebar";

export function registerSidebar(workspace: Workspace): vscode.Disposable {
  return vscode.window.registerWebviewViewProvider(sidebarId, {
    resolveWebviewView: (view) => connect(view, workspace),
  });
}

function connect(view: vscode.WebviewView, workspace: Workspace): void {
  const update = () => {
    const askers = [workspace.run, ...(workspace.milestone?.tasks ?? [])];
    const questions = askers.filter((asker) => asker?.question).length;
    view.title = titleOf(workspace);
    view.badge = questions > 0 ? { value: questions, tooltip: "Assay needs an answer" } : undefined;
    // A hidden page is destroyed, and says that it is ready when it is back.
    if (view.visible) void view.webview.postMessage(workspace.snapshot);
  };
  const receive = async (data: unknown) => {
    const { pageMessageSchema } = await import("../protocol/webview.ts");
    const { data: message, error } = pageMessageSchema.safeParse(data);
    switch (message?.type) {
      case "ready":
        return update();
      case "command":
        return vscode.commands.executeCommand(`assay.${message.command}`);
      case "answer":
        return answerQuestion(workspace, message.questionId, message.answer);
      case "splitTask":
        return splitTask(workspace, message.task);
      case "remedy":
        return workspace.remedy();
      case undefined:
        return log.warn(`Ignored a message from the sidebar: ${error?.message}`);
    }
  };
  const subscriptions = vscode.Disposable.from(
    workspace.onDidChange(update),
    view.webview.onDidReceiveMessage((data) => reportingErrors(() => receive(data))),
  );
  view.onDidDispose(() => subscriptions.dispose());
  showPage(view.webview, workspace.context.extensionUri, "sidebar");
}

function titleOf({ showsMilestone, laneName }: Workspace): string {
  if (showsMilestone) return "Milestone";
  return laneName === "main" ? "Assay" : `Lane ${laneName}`;
}
