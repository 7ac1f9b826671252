import type { Lane } from "../../protocol/engine.ts";
import { AssayError } from "../../protocol/errors.ts";
import { isTaskLane, type MilestoneAnswer } from "../../protocol/milestone.ts";
import type { RunView, Todo } from "../../protocol/run.ts";
import type { Answer } from "../../protocol/webview.ts";
import { askText, confirm } from "../notifications.ts";
import type { Workspace } from "../workspace.ts";
import { askForBudget, launch } from "./launch.ts";
import { answerTask, runMilestone } from "./milestone.ts";
import { modelsToResumeWith } from "./models.ts";

export function currentRun(lane: Lane): RunView {
  const run = lane.status();
  if (!run) throw new AssayError("no_run", "There is no run.", "Start an objective first.");
  return run;
}

/** The lane can change hands while a prompt is open. */
export function assertStillCurrent(lane: Lane, { id }: RunView): void {
  if (currentRun(lane).id === id) return;
  throw new AssayError("stale_run", "The run was replaced meanwhile.", "See where it stands now.");
}

export async function halt(workspace: Workspace, given: unknown, how: "pause" | "stop"): Promise<void> {
  if (await workspace.meansMilestone(given)) await (await workspace.open()).project.milestones.halt(how);
  else await (await workspace.runFor(given)).lane.steer({ type: how });
}

export async function edit(workspace: Workspace, given: unknown): Promise<void> {
  const { lane, run } = await workspace.runFor(given);
  // An input box has one line, and would run a list's items together.
  const value = run.isPlan || run.objective.includes("\n") ? "" : run.objective;
  const objective = await askText({
    title: "Edit Objective",
    prompt: "The new objective. It replaces every criterion; the checks stay.",
    value,
    whenEmpty: "Describe the objective.",
  });
  if (!objective || objective === value) return;
  assertStillCurrent(lane, run);
  await lane.steer({ type: "edit", objective });
}

export async function say(workspace: Workspace, given: unknown): Promise<void> {
  const { run } = await workspace.runFor(given);
  const text = await askText({
    title: "Send Message",
    prompt: run.status === "complete" ? "What else should be true?" : "Goes to the Executor next",
    whenEmpty: "Type a message.",
  });
  if (text) await sayTo(workspace, run, text);
}

/**
 * An answer or a follow-up also sets the run going. A paused run stays paused, and a task's run is the
 * dispatcher's to resume. `onTaken` is called once the message is in the journal.
 */
export async function sayTo(
  workspace: Workspace,
  run: RunView,
  text: string,
  onTaken?: () => void,
): Promise<void> {
  const lane = (await workspace.open()).project.lane(run.lane);
  assertStillCurrent(lane, run);
  const { status, question } = currentRun(lane);
  await lane.steer({ type: "say", text });
  onTaken?.();
  if (isTaskLane(run.lane) || (status !== "complete" && !question)) return;
  await launch(workspace, (sandbox, driving) => lane.resume(sandbox, driving));
}

export async function editTodos(
  workspace: Workspace,
  run: RunView,
  { seen, todos }: { seen: Todo[]; todos: Todo[] },
): Promise<void> {
  const lane = (await workspace.open()).project.lane(run.lane);
  assertStillCurrent(lane, run);
  await lane.steer({ type: "todos", seen, todos });
}

export async function clear(workspace: Workspace, given: unknown): Promise<void> {
  const { lane, run } = await workspace.runFor(given);
  const detail = `"${run.name}" is ${run.state}. Its work stays on the branch ${run.branch}.`;
  const isDone = run.status === "complete" && (await lane.statusInTree())?.applied;
  if (!isDone && !(await confirm("Clear the run?", detail, "Clear"))) return;
  assertStillCurrent(lane, run);
  await lane.steer({ type: "clear" });
}

export async function resume(workspace: Workspace, given: unknown): Promise<void> {
  if (await workspace.meansMilestone(given)) return runMilestone(workspace);
  const { lane, run } = await workspace.runFor(given);
  const budget = run.status === "budget_limited" ? await askForBudget(run) : {};
  const model = budget && (await modelsToResumeWith(run));
  if (!model) return;
  await launch(workspace, (sandbox, driving) => lane.resume({ ...budget, ...model, ...sandbox }, driving));
}

/** Questions whose answer is being typed, or is on its way to the journal. */
const beingAnswered = new Set<string>();

/** A null `runId` is for a milestone's own question. A second call for one question does nothing. */
export async function answerQuestion(
  workspace: Workspace,
  runId: string | null,
  questionId: string,
  answer: Answer,
): Promise<void> {
  const key = `${runId}/${questionId}`;
  if (beingAnswered.has(key)) return;
  beingAnswered.add(key);
  let isTaken = false;
  try {
    const steering = await steeringFor(questionId, answer);
    if (!steering) return;
    const target = runId === null ? null : await workspace.runFor({ runId });
    if (!target || isTaskLane(target.run.lane))
      return await answerTask(workspace, { ...steering, questionId });
    const { lane, run } = target;
    if (run.question?.id !== questionId) {
      throw new AssayError("stale_question", "That question is no longer open.", "See the run's status.");
    }
    const answered = await lane.steer(steering);
    isTaken = true;
    if (!answered?.commands.includes("resume")) return;
    await launch(workspace, (sandbox, driving) => lane.resume(sandbox, driving));
  } finally {
    if (!isTaken) beingAnswered.delete(key);
  }
}

async function steeringFor(questionId: string, answer: Answer): Promise<MilestoneAnswer | null> {
  switch (answer.type) {
    case "approve":
      return { type: "approve", questionId };
    case "choice":
      return { type: "say", text: answer.text };
    case "reject": {
      const why = await askText({
        title: "Reject",
        prompt: "Tell the Executor why",
        whenEmpty: "Give a reason.",
      });
      return why ? { type: "reject", questionId, why } : null;
    }
    case "other": {
      const text = await askText({
        title: "Answer",
        prompt: "Goes to the Executor",
        whenEmpty: "Type an answer.",
      });
      return text ? { type: "say", text } : null;
    }
  }
}
