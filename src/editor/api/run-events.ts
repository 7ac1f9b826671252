import * as vscode from "vscode";
import type { Project } from "../../protocol/engine.ts";
import type { LaneEvent } from "../../protocol/events.ts";
import type { Workspace } from "../workspace.ts";

/** Follows whichever repository the window works in, from when it can: after trust is granted, for one. */
export function followRunEvents(
  workspace: Workspace,
  listener: (event: LaneEvent) => void,
): vscode.Disposable {
  const subscribedAt = Date.now();
  // The emitter keeps a listener that throws from costing it the events that follow.
  const events = new vscode.EventEmitter<LaneEvent>();
  let followed: { root: string; stop(): void } | null = null;
  let isDisposed = false;

  const follow = ({ project }: { project: Project }) => {
    if (isDisposed || followed?.root === project.root) return;
    followed?.stop();
    const stop = project.watchEvents(followed ? Date.now() : subscribedAt, (event) => events.fire(event));
    followed = { root: project.root, stop };
  };
  // The sidebar says why a workspace does not open.
  const open = () => workspace.open().then(follow, () => {});
  void open();
  return vscode.Disposable.from(
    events,
    events.event(listener),
    workspace.onDidChange(() => workspace.root && workspace.root !== followed?.root && open()),
    new vscode.Disposable(() => {
      isDisposed = true;
      followed?.stop();
    }),
  );
}
