import * as vscode from "vscode";
import type { CommandName, RunView } from "../protocol/run.ts";
import type { Workspace } from "./workspace.ts";

type Offer = CommandName | "remember";

/** Sets `assay.can.<command>` from the run's valid commands. The manifest's `when` clauses read them. */
export function publishValidCommands(workspace: Workspace): vscode.Disposable {
  let published: Offer[] = [];
  return workspace.onDidChange(() => {
    const valid = workspace.run ? offered(workspace.run) : [];
    for (const name of new Set([...published, ...valid])) {
      if (published.includes(name) === valid.includes(name)) continue;
      void vscode.commands.executeCommand("setContext", `assay.can.${name}`, valid.includes(name));
    }
    published = valid;
  });
}

/** The change of a run that stopped short can be applied too, after a warning. */
function offered({ commands, status, base, head, lessons }: RunView): Offer[] {
  const offers: Offer[] = [...commands];
  if (status !== "active" && head !== base) offers.push("apply");
  if (status === "complete" && lessons.length > 0) offers.push("remember");
  return offers;
}
