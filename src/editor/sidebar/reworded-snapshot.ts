import type { TaskView } from "../../protocol/milestone.ts";
import type { RunView, StopReason } from "../../protocol/run.ts";
import type { Snapshot } from "../../protocol/webview.ts";
import { inEditorWords } from "../remedies.ts";

/** Rewords only Assay's own advice. A run's choices stay, because they go back to the Executor as they are. */
export function reworded(snapshot: Snapshot): Snapshot {
  if (snapshot.kind === "run") return { ...snapshot, run: ofRun(snapshot.run) };
  if (snapshot.kind !== "milestone") return snapshot;
  const { milestone, atWork, askingRuns } = snapshot;
  const tasks = milestone.tasks.map((task) => (askingRuns.includes(task.id) ? task : ofEscalated(task)));
  return {
    ...snapshot,
    milestone: { ...milestone, reason: ofReason(milestone.reason), tasks },
    atWork: atWork && { ...atWork, run: ofRun(atWork.run) },
  };
}

function ofReason(reason: StopReason | null): StopReason | null {
  return reason && { ...reason, message: inEditorWords(reason.message) };
}

function ofRun({ reason, verdict, ...run }: RunView): RunView {
  return {
    ...run,
    reason: ofReason(reason),
    verdict: verdict && { ...verdict, gaps: verdict.gaps.map(inEditorWords) },
  };
}

function ofEscalated({ question, ...task }: TaskView): TaskView {
  return { ...task, question: question && { ...question, choices: question.choices.map(inEditorWords) } };
}
