import * as vscode from "vscode";
import type { Project } from "../../protocol/engine.ts";
import type { LaneEvent } from "../../protocol/events.ts";
import type { AssayApi, Subscription } from "../../protocol/extension-api.ts";
import type { Reviews } from "../plans/reviews.ts";
import type { Workspace } from "../workspace.ts";
import { verifyForAgent } from "./verify-tool.ts";

type Arguments = typeof import("./arguments.ts");

/** Nothing is loaded or watched until another extension asks. Callers get copies, so they cannot change ours. */
export function extensionApi(workspace: Workspace, reviews: Reviews): AssayApi {
  // One promise, so that calls go on in the order in which they were made.
  let loading: Promise<Arguments> | undefined;
  const parser = () => (loading ??= import("./arguments.ts"));
  const subscribe = <T>(event: (listener: (value: T) => void) => vscode.Disposable) => {
    return (listener: (value: T) => unknown): Subscription => {
      if (typeof listener !== "function") throw new TypeError("The listener must be a function.");
      const subscription = event((value) => listener(structuredClone(value)));
      workspace.context.subscriptions.push(subscription);
      return subscription;
    };
  };
  return Object.freeze<AssayApi>({
    version: 1,
    async status(named) {
      const name = (await parser()).laneName(named);
      const { project, lane } = await workspace.open();
      const milestone = await project.milestones.status();
      const run = await (name === undefined ? lane : project.lane(name)).statusInTree();
      return structuredClone({ lanes: project.laneNames(), run, milestone });
    },
    onRunEvent: subscribe((listener) => followRunEvents(workspace, listener)),
    verify: async (input, signal) => verifyForAgent(workspace, input, (await parser()).abortSignal(signal)),
    onPlanReview: subscribe(reviews.onDidOffer),
    pendingReviews: async () => structuredClone(await reviews.pending()),
    async decide(reviewId, decision) {
      const parse = await parser();
      return structuredClone(await reviews.decide(parse.reviewId(reviewId), parse.decision(decision)));
    },
  });
}

/** Follows whichever repository the window works in, from when it can: after trust is granted, for one. */
function followRunEvents(workspace: Workspace, listener: (event: LaneEvent) => void): vscode.Disposable {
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
