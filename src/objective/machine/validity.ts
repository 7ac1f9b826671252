import { validCommands } from "../../protocol/commands.ts";
import type { CommandName } from "../../protocol/run.ts";
import type { Command } from "./inputs.ts";
import type { Rebuff, Run, RunOptions } from "./state.ts";
import { todosProblem } from "./todos.ts";

/** Room for a long specification, and small enough to go with every request. */
const textLimitBytes = 100_000;

export function commandsFor(run: Run, driven: boolean): CommandName[] {
  const settling = driven && run.operation !== null;
  return validCommands({ status: run.status, driven, settling, hasQuestion: run.question !== null });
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
      return textProblem(command.objective, "objective");
    case "say":
      return textProblem(command.text, "message");
    case "todos": {
      if (run.status === "complete") return wrongState(run, "The Todos cannot change");
      const problem = todosProblem(command.todos);
      return problem ? { code: "bad_todos", message: "The Todos were not saved.", nextStep: problem } : null;
    }
    case "approve":
      return questionProblem(run, command.questionId);
    case "reject":
      return questionProblem(run, command.questionId) ?? textProblem(command.why, "reason");
    case "clear":
    case "replace":
    case "applied":
      return null;
  }
}

export function resumeRebuff(run: Run, options: RunOptions): Rebuff | null {
  if (run.status === "complete") return wrongState(run, "There is nothing to resume");
  // The ceiling is a setting, which the next request is measured against anew.
  if (run.status !== "budget_limited" || run.reason?.code === "context_ceiling") return null;
  const limit = run.reason?.code === "requests" ? "requests" : "tokens";
  const before = run.options[limit];
  if (before === null || (options[limit] ?? Number.POSITIVE_INFINITY) > before) return null;
  return {
    code: "budget_spent",
    message: `The budget of ${before.toLocaleString("en")} ${limit} is spent.`,
    nextStep: `Resume with a higher --${limit}; it is the new total.`,
  };
}

export function wrongState(run: Run, what: string): Rebuff {
  return {
    code: "wrong_state",
    message: `${what}: the run is ${run.status.replace("_", " ")}.`,
    nextStep: `Valid now: ${commandsFor(run, run.operation !== null).join(", ")}.`,
  };
}

function questionProblem(run: Run, questionId: string | undefined): Rebuff | null {
  if (!run.question) return wrongState(run, "No question is pending");
  if (questionId === undefined || questionId === run.question.id) return null;
  return {
    code: "stale_question",
    message: `${questionId} is not the pending question, which is ${run.question.id}.`,
    nextStep: "Read that one with `assay status` first.",
  };
}

function textProblem(text: string, what: string): Rebuff | null {
  if (!text.trim())
    return { code: `empty_${what}`, message: `The ${what} is empty.`, nextStep: "Say it in a few words." };
  if (Buffer.byteLength(text) <= textLimitBytes) return null;
  return {
    code: "too_long",
    message: `The ${what} is longer than ${textLimitBytes / 1000} KB.`,
    nextStep: "Put the detail in a file and name it.",
  };
}
