import * as vscode from "vscode";
import { describeError } from "../../protocol/errors.ts";
import { editorWords } from "../remedies.ts";
import { reportUri, setReadOnly } from "../views/read-only.ts";
import type { Workspace } from "../workspace.ts";

/** Writes the review bundle anew whenever it is open and its milestone has moved on. */
export function followBundle(workspace: Workspace): vscode.Disposable {
  const uri = reportUri("Bundle");
  let written = "";
  let writing = Promise.resolve();
  const write = async () => {
    const { project, milestone } = workspace;
    if (!project || !vscode.workspace.textDocuments.some((document) => `${document.uri}` === `${uri}`))
      return;
    const key = JSON.stringify(milestone);
    if (key === written) return;
    written = key;
    const failed = (error: unknown) => `The bundle cannot be made now. ${describeError(error)}`;
    setReadOnly(uri, await project.milestones.bundle(editorWords).catch(failed));
  };
  const follow = () => {
    writing = writing.then(write);
  };
  return vscode.Disposable.from(
    workspace.onDidChange(follow),
    vscode.workspace.onDidOpenTextDocument((document) => {
      if (`${document.uri}` !== `${uri}`) return;
      // The milestone may have moved while its first text was made, or the window has been reloaded.
      written = "";
      follow();
    }),
  );
}
