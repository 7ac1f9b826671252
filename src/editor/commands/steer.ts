import { AssayError } from "../../protocol/errors.ts";
import { isTaskLane, type MilestoneAnswer } from "../../protocol/milestone.ts";
import type { RunView, Todo } from "../../protocol/run.ts";
import type { Answer } from "../../protocol/webview.ts";
import { assertStillCurrent, currentRun } from "../current-run.ts";
import { askText, confirm } from "../notifications.ts";
import type { Workspace } from "../workspace.ts";
import { askForBudget, launch } from "./launch.ts";
import { runMilestone } from "./milestone.ts";
import { modelsToResumeWith } from "./models.ts";
import { once } from "./once.ts";

export async function halt(workspace: Workspace, given: unknown, how: "pause" | "stop"): Promise<void> {
  if (await workspace.meansMilestone(given)) {
    const { milestones } = (await workspace.open()).project;
    // The first press of a double click may have ended it.
    if ((await milestones.status())?.driven) await milestones.halt(how);
  } else {
    await (await workspace.runFor(given)).lane.steer({ type: how });
    workspace.refresh();
  }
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
    prompt:
      run.status === "complete" ? "What else should be true?" : `Goes to the agent of "${run.name}" next`,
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
  if (run.status === "active" && run.driven) return;
  // The work lasts until the run stops, and a Resume for a later pause must not wait for that.
  await once(`resume/${run.id}/${run.updatedAt}`, async () => {
    const budget = run.status === "budget_limited" ? await askForBudget(run) : {};
    const model = budget && (await modelsToResumeWith(run));
    if (!model) return;
    assertStillCurrent(lane, run);
    await launch(workspace, (sandbox, driving) => lane.resume({ ...budget, ...model, ...sandbox }, driving));
  });
}

/** The questions that this window has answered, for which a late second press is no news. */
const answered = new Set<string>();

/** Answers once, and sets the work going. A null `runId` is for a milestone's own question. */
export async function answerQuestion(
  workspace: Workspace,
  runId: string | null,
  questionId: string,
  answer: Answer,
): Promise<void> {
  const goOn = await once(`answer/${questionId}`, async () => {
    const asker = await askerOf(workspace, runId);
    if (!(await asker.asks(questionId))) {
      if (answered.has(questionId)) return null;
      throw staleQuestion();
    }
    const steering = await steeringFor(questionId, answer);
    if (!steering) return null;
    if (!(await asker.asks(questionId))) throw staleQuestion();
    const mayGoOn = await asker.tell({ ...steering, questionId });
    answered.add(questionId);
    workspace.refresh();
    return mayGoOn ? asker.goOn : null;
  });
  await goOn?.();
}

interface Asker {
  asks(questionId: string): Promise<boolean>;
  /** True when nothing else will carry the work on. */
  tell(answer: MilestoneAnswer): Promise<boolean>;
  goOn(): Promise<void>;
}

/** A task's run is answered through its milestone. */
async function askerOf(workspace: Workspace, runId: string | null): Promise<Asker> {
  const target = runId === null ? null : await workspace.runFor({ runId });
  if (target && !isTaskLane(target.run.lane)) {
    const { lane } = target;
    return {
      asks: async (id) => lane.status()?.question?.id === id,
      tell: async (answer) => (await lane.steer(answer))?.commands.includes("resume") ?? false,
      goOn: () => launch(workspace, (sandbox, driving) => lane.resume(sandbox, driving)),
    };
  }
  const { milestones } = (await workspace.open()).project;
  return {
    asks: async (id) =>
      (await milestones.status())?.tasks.some(({ question }) => question?.id === id) ?? false,
    tell: async (answer) => !(await milestones.answer(answer)).driven,
    goOn: () => runMilestone(workspace),
  };
}

function staleQuestion(): AssayError {
  return new AssayError("stale_question", "That question is no longer open.", "See where things stand now.");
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
        prompt: "Tell the agent why",
        whenEmpty: "Give a reason.",
      });
      return why ? { type: "reject", questionId, why } : null;
    }
    case "other": {
      const text = await askText({
        title: "Answer",
        prompt: "Goes to the agent",
        whenEmpty: "Type an answer.",
      });
      return text ? { type: "say", text } : null;
    }
  }
}
