import { gapsOf, gapText } from "../../protocol/gaps.ts";
import type { TaskView } from "../../protocol/milestone.ts";
import type { RunView, StopReason } from "../../protocol/run.ts";
import type { Snapshot } from "../../protocol/webview.ts";
import { editorWords, inEditorWords, messageOf } from "../remedies.ts";

/** The snapshot with its next steps in the editor's words. */
export function reworded(snapshot: Snapshot): Snapshot {
  if (snapshot.kind === "run") return { ...snapshot, run: ofRun(snapshot.run) };
  if (snapshot.kind !== "milestone") return snapshot;
  const { milestone, atWork } = snapshot;
  return {
    ...snapshot,
    milestone: { ...milestone, reason: ofReason(milestone.reason), tasks: milestone.tasks.map(ofTask) },
    atWork: atWork && { ...atWork, run: ofRun(atWork.run) },
  };
}

function ofReason(reason: StopReason | null): StopReason | null {
  return reason && { ...reason, message: messageOf(reason) };
}

function ofRun({ reason, verdict, ...run }: RunView): RunView {
  return {
    ...run,
    reason: ofReason(reason),
    verdict: verdict && { ...verdict, gaps: gapsOf(verdict).map((gap) => gapText(gap, editorWords)) },
  };
}

function ofTask({ question, ...task }: TaskView): TaskView {
  return {
    ...task,
    question: question && { ...question, choices: (question.steps ?? question.choices).map(inEditorWords) },
  };
}
