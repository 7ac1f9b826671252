import { dirname } from "node:path";
import type { Turn } from "../../executor/executor.ts";
import type { Account } from "../../model/account.ts";
import { findFullFolder } from "../../platform/disk.ts";
import { clipMiddle } from "../../platform/text.ts";
import { headroom, maySend } from "../machine/budget.ts";
import { contextOf } from "../machine/context.ts";
import type { Fence } from "../machine/inputs.ts";
import { isInFlight } from "../machine/machine.ts";
import { prompts } from "../machine/prompts.ts";
import { objectionToCompletion, todosProblem } from "../machine/todos.ts";
import type { Controller } from "./controller.ts";
import type { ToolLog } from "./tool-log.ts";
import { diskFull } from "./trouble.ts";

/** Pays for one operation's requests out of the run's budget. */
export function accountFor(controller: Controller, fence: Fence): Account {
  return {
    headroom: () => headroom(controller.run),
    admit() {
      controller.readInbox();
      if (!isInFlight(controller.run, fence) || !maySend(controller.run)) return false;
      controller.dispatch({ type: "request_sent", fence });
      return true;
    },
    charge: (call) => controller.dispatch({ type: "charged", fence, call }),
  };
}

/** The run as the Executor sees it for the operation in flight. */
export function turnFor(controller: Controller, fence: Fence, tools: ToolLog, signal: AbortSignal): Turn {
  const { operation } = controller.run;
  const answering = operation?.kind === "answer";
  const answerPrompt = controller.run.reopened.followUp === null ? prompts.answer : prompts.reply;
  const account = accountFor(controller, fence);
  const isCurrent = (): boolean => {
    controller.readInbox();
    return controller.run.revision === fence.revision;
  };
  // A tool starts when the reply that called it, or the tool before it, has ended.
  let toolStartedAt = Date.now();

  return {
    prompt: answering ? answerPrompt : operation?.undelivered.map(({ text }) => text).join("\n\n") || null,
    ownerMessages: operation?.undelivered.flatMap(({ from, text }) => (from === "owner" ? text : [])),
    mode: answering ? "answer" : "work",
    signal,
    account: {
      ...account,
      charge(call) {
        account.charge(call);
        toolStartedAt = Date.now();
      },
    },
    context: () => contextOf(controller.run),
    writeTodos(todos) {
      const problem = isCurrent()
        ? todosProblem(todos)
        : "The objective has just changed, so this list was not saved.";
      if (problem) return { ok: false, text: problem };
      controller.dispatch({ type: "todos_written", fence, todos, lastToolCall: tools.lastNumber });
      return { ok: true, text: "Saved." };
    },
    objectionToCompletion: () => objectionToCompletion(controller.run),
    async recordTool(record) {
      tools.add(record, toolStartedAt);
      const { name, summary, result, ok } = record;
      controller.show({
        kind: "tool",
        text: `${name} ${summary}`.trim(),
        detail: clipMiddle(result, 2000),
        ok,
      });
      const fullFolder = !ok && findFullFolder([dirname(controller.run.worktree.path)], result);
      if (fullFolder) controller.dispatch({ type: "interrupted", reason: diskFull(fullFolder) });
      toolStartedAt = Date.now();
    },
    show(note) {
      if (isCurrent()) controller.show(note);
    },
  };
}
