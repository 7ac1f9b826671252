import * as vscode from "vscode";
import type { Workspace } from "./workspace.ts";

/** Sets `assay.can.<command>` from the run's valid commands. The manifest's `when` clauses read them. */
export function publishValidCommands(workspace: Workspace): vscode.Disposable {
  let published = "";
  return workspace.onDidChange(() => {
    const commands = workspace.run?.commands ?? [];
    if (commands.join() === published) return;
    published = commands.join();
    for (const name of ["pause", "resume", "diff", "apply"] as const) {
      void vscode.commands.executeCommand("setContext", `assay.can.${name}`, commands.includes(name));
    }
  });
}
