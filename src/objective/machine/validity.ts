import { nextStep } from "../../protocol/next-steps.ts";
import { dollars, grouped } from "../../protocol/numbers.ts";
import type { CommandName } from "../../protocol/run.ts";
import { spentLimit, validCommands } from "../../protocol/run.ts";
import type { Rebuff, Run, RunOptions } from "./state.ts";
import { editedTodos, todosProblem } from "./todos.ts";
import type { Command } from "./transition.ts";

/** Room for a long specification, and small enough to go with every request. */
const textLimitBytes = 100_000;
/** The rest would go round the dispatcher. */
const taskCommands: CommandName[] = ["pause", "stop", "say", "approve", "reject", "diff", "ask"];

export function commandsFor(run: Run, driven: boolean): CommandName[] {
  const settling = driven && run.operation !== null;
  const commands = validCommands({
    status: run.status,
    driven,
    settling,
    hasQuestion: run.owner.question !== null,
  });
  return commands.filter((command) => isOffered(run, command));
}

/** Why the run cannot take the command now, or null. */
export function rebuffOf(run: Run, command: Command): Rebuff | null {
  switch (command.type) {
    case "pause":
    case "stop":
      // Pausing twice is as good as once.
      return run.status === "active" || run.status === "paused" || run.operation
        ? null
        : wrongState(run, `There is nothing to ${command.type}`);
    case "edit":
      return dispatcherOnly(run, "edited") ?? textProblem(command.objective, "objective");
    case "say":
      return (
        (run.status === "complete" ? dispatcherOnly(run, "reopened") : null) ??
        textProblem(command.text, "message")
      );
    case "todos": {
      if (run.status === "complete") return wrongState(run, "The Todos cannot change");
      const problem =
        todosProblem(command.todos) ?? todosProblem(editedTodos(run, command.todos, command.seen).todos);
      return problem ? { code: "bad_todos", message: "The Todos were not saved.", nextStep: problem } : null;
    }
    case "approve":
      return questionProblem(run, command.questionId);
    case "reject":
      return questionProblem(run, command.questionId) ?? textProblem(command.why, "reason");
    case "clear":
    case "replace":
    case "applied":
    case "asked":
      return null;
  }
}

export function resumeRebuff(run: Run, options: RunOptions): Rebuff | null {
  if (run.status === "complete") return wrongState(run, "There is nothing to resume");
  if (run.failure) return dispatcherOnly(run, "resumed");
  // The ceiling is a setting, which the next request is measured against anew.
  if (run.status !== "budget_limited" || run.reason?.code === "context_ceiling") return null;
  const limit = spentLimit(run);
  // Another model may do more with the same money.
  if (
    limit === "cost" &&
    (options.model !== run.options.model || options.judgeModel !== run.options.judgeModel)
  )
    return null;
  const field = limit === "cost" ? "costUsd" : limit;
  const before = run.options[field];
  if (before === null || (options[field] ?? Number.POSITIVE_INFINITY) > before) return null;
  return {
    code: "budget_spent",
    message: `The budget of ${limit === "cost" ? dollars(before) : `${grouped(before)} ${limit}`} is spent.`,
    nextStep: nextStep("raise_budget", limit),
  };
}

function wrongState(run: Run, what: string): Rebuff {
  return {
    code: "wrong_state",
    message: `${what}: the run is ${run.status.replace("_", " ")}.`,
    nextStep: `Valid now: ${commandsFor(run, run.operation !== null).join(", ")}.`,
  };
}

function questionProblem(run: Run, questionId: string | undefined): Rebuff | null {
  if (!run.owner.question) return wrongState(run, "No question is pending");
  if (questionId === undefined || questionId === run.owner.question.id) return null;
  return {
    code: "stale_question",
    message: `${questionId} is not the pending question, which is ${run.owner.question.id}.`,
    nextStep: nextStep("read_question"),
  };
}

export function textProblem(text: string, what: "objective" | "message" | "reason"): Rebuff | null {
  if (!text.trim())
    return { code: `empty_${what}`, message: `The ${what} is empty.`, nextStep: "Say it in a few words." };
  if (Buffer.byteLength(text) <= textLimitBytes) return null;
  return {
    code: "too_long",
    message: `The ${what} is longer than ${textLimitBytes / 1000} KB.`,
    nextStep: "Put the detail in a file and name it.",
  };
}

function isOffered({ policy: { task } }: Run, command: CommandName): boolean {
  return !task || taskCommands.includes(command);
}

/** Why an attempt at a task cannot be treated so. Null for any other run. */
export function dispatcherOnly({ policy: { task } }: Run, verb: string): Rebuff | null {
  if (!task) return null;
  return {
    code: "task_run",
    message: `This run is an attempt at the task ${task.id}, and cannot be ${verb} on its own.`,
    nextStep: ["Edit its packet if need be, then go on with ", nextStep("run_milestone"), "."],
  };
}
