import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import { expect, test } from "vitest";
import { isObjectiveTool, recordOf, todosOf, withUpdate } from "../../../src/executor/acp/reports.ts";

type Update = Omit<ToolCallUpdate, "toolCallId">;

const reported = (first: Update, ...later: Update[]) =>
  later.reduce(
    (call: ReturnType<typeof withUpdate>, update) => withUpdate(call, { toolCallId: "1", ...update }),
    withUpdate(undefined, { toolCallId: "1", ...first }),
  );

const npmTest: Update = { kind: "execute", title: "bash", rawInput: { command: "npm test" } };

test.each<[string, Update[]]>([
  [
    "in its output's metadata",
    [{ status: "completed", rawOutput: { output: "Red", metadata: { exit: 1 } } }],
  ],
  [
    "after a stream of output",
    [
      { _meta: { terminal_output_delta: { data: "R" } } },
      { _meta: { terminal_output_delta: { data: "ed" } } },
      { status: "completed", kind: null, _meta: { terminal_exit: { exit_code: 1 } } },
    ],
  ],
])("a completed command has failed when an exit code comes %s", (_, updates) => {
  expect(recordOf(reported(npmTest, ...updates))).toEqual({
    name: "shell",
    summary: "npm test",
    result: "Exit code 1\nRed",
    ok: false,
    ranByAssay: false,
  });
});

test.each([
  ["assay_update_objective", true],
  ["mcp__assay__update_objective", true],
  ["mcp.assay.todo_write", true],
  ["update_objective(status: complete)", true],
  ["grep assay_update_objective src", false],
])("whether the title %s names one of Assay's tools, whatever it becomes later", (title, expected) => {
  expect(isObjectiveTool(reported({ title }, { title: "Done" }))).toBe(expected);
});

test("an agent's Todos keep their ids when reordered, twins differ, and cancelled ones go", () => {
  const [read, fix] = [
    { content: "Read", status: "completed" },
    { content: "Fix", status: "someday" },
  ];
  const todos = todosOf([read, fix, fix, { content: "Rewrite", status: "cancelled" }]);

  expect(todos.map(({ status }) => status)).toEqual(["completed", "pending", "pending"]);
  expect(new Set(todos.map(({ id }) => id)).size).toBe(3);
  expect(todosOf([fix, read])).toEqual([todos[1], todos[0]]);
});
