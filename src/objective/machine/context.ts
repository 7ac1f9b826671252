import type { Criterion } from "../../contract/contract.ts";
import type { RunContext } from "../../executor/executor.ts";
import { costText } from "../../protocol/numbers.ts";
import { tokensSpent } from "./budget.ts";
import type { Run } from "./state.ts";
import { lessonsBeyondTodos } from "./todos.ts";

/** The run as it stands, for the Executor. */
export function contextOf(run: Run): RunContext {
  const { contract, options } = run;
  const sections: [string, string[]][] = [
    ["Status", [`active, revision ${run.revision}`]],
    ["Objective", [contract.objective]],
    ["Criteria", contract.criteria.map((criterion) => criterionLine(criterion, contract.objective))],
    [
      "Checks that Assay will run",
      contract.checks
        .filter(({ hidden }) => !hidden)
        .map(({ id, run, cwd }) => `${id}: ${run}${cwd === "." ? "" : ` (in ${cwd})`}`),
    ],
    ["Change no file", contract.changes === "none" ? ["The objective is a question to answer."] : []],
    ["A change here needs the Owner", contract.protect],
    [
      "Budget",
      [
        ...(options.tokens === null ? [] : [`${tokensSpent(run)} of ${options.tokens} tokens used`]),
        ...(options.requests === null
          ? []
          : [`${run.spending.usage.requests} of ${options.requests} requests used`]),
        ...(options.costUsd === null ? [] : [`${costText(run.spending.usage, options.costUsd)} used`]),
      ],
    ],
    ["Todos", run.todos.items.length > 0 ? todoLines(run) : ["None yet."]],
    ["Lessons", lessonsBeyondTodos(run)],
  ];
  return Object.fromEntries(
    sections.flatMap(([title, lines]) => (lines.length > 0 ? [[title, lines.join("\n")]] : [])),
  );
}

function criterionLine({ id, text, human }: Criterion, objective: string): string {
  return `${id}${human ? " (the Owner checks this)" : ""}: ${text === objective ? "the objective" : text}`;
}

function todoLines({ todos }: Run): string[] {
  return todos.items.map(
    ({ id, status, content, note }) => `${id} (${status}) ${content}${note ? ` | ${note}` : ""}`,
  );
}
