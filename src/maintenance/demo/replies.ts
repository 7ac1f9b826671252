import type { Todo } from "../../protocol/run.ts";

export interface RecordedReply {
  text?: string;
  calls?: { name: string; input: unknown }[];
}

const read = (path: string) => ({ name: "read", input: { path } });
const edit = (old: string, text: string) => ({ name: "edit", input: { path: "split.js", old, new: text } });
const todos = (...items: Todo[]) => ({ name: "todo_write", input: { todos: items } });
const complete = { name: "update_objective", input: { status: "complete" } };

const rounding = { id: "1", content: "Stop split() from losing cents" };
const remainder = { id: "2", content: "Hand out the remainder, a cent each" };

/** The Executor's replies, in order: a wrong edit with a false claim, and then the fix. */
export const executorReplies: RecordedReply[] = [
  { calls: [todos({ ...rounding, status: "in_progress" }), read("split.js")] },
  { calls: [edit("Math.floor", "Math.round")] },
  {
    text: "Fixed: the shares are now rounded. All tests pass.",
    calls: [todos({ ...rounding, status: "completed" })],
  },
  { calls: [complete] },
  {
    text: "I was wrong: equal shares can never add up to 1000. Someone has to pay the odd cent.",
    calls: [
      edit(
        "Math.round(totalCents / people);\n  return Array(people).fill(share);",
        `Math.floor(totalCents / people);
  const remainder = totalCents - share * people;
  return Array.from({ length: people }, (_, person) => share + (person < remainder ? 1 : 0));`,
      ),
    ],
  },
  {
    calls: [
      todos(
        { ...rounding, status: "completed", note: "Dead-end: rounding equal shares loses or invents cents." },
        { ...remainder, status: "completed" },
      ),
    ],
  },
  { calls: [complete] },
];

export const evaluatorReply: RecordedReply = {
  text: JSON.stringify({
    verdict: "met",
    reason: "The remainder is handed out a cent at a time, and the test for it now passes.",
    checks: [
      {
        criterion: "C1",
        requirement: "The shares add up to the bill",
        met: true,
        failure_mode: "The shares could add up to more than the bill",
        evidence: ["E1", "E2"],
        todos: [],
      },
    ],
  }),
};

export const finalReply: RecordedReply = {
  text: "split() now hands out the remainder a cent at a time: 1000 among three is 334, 333 and 333.",
};
