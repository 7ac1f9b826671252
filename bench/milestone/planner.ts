import { stringify } from "yaml";
import { type ChatRequest, call, type ScriptedReply, say } from "../../test/support/model-server.ts";
import { type Task, tasks } from "./app.ts";

const checkOf = ({ id }: Task) => ({ [id]: `node --test test/${id}.test.js` });
const criterionOf = ({ id, criterion }: Task) => `${criterion} (check: ${id})`;
const humanCheck = "The output is easy to read in a terminal";

const plan = `---
${stringify({ checks: Object.assign({}, ...tasks.map(checkOf)) })}---
# Settle shared expenses

## Goal

A command that tells a group who gets and who owes how much.

## Acceptance criteria

${tasks.map((task) => `- ${criterionOf(task)}`).join("\n")}

## Human checks

- ${humanCheck}
`;

function packetOf(task: Task, index: number) {
  const isLast = index === tasks.length - 1;
  return {
    task_id: task.id,
    objective: task.objective,
    acceptance_criteria: [criterionOf(task)],
    covers: [`C${index + 1}`, ...(isLast ? [`C${index + 2}`] : [])],
    depends_on: task.dependsOn,
    record_refs: task.id === "money" ? [{ id: "D1", version: 1 }] : [],
    checks: checkOf(task),
    human_checks: isLast ? [humanCheck] : [],
    route: "cloud",
    inputs: ["package.json", ...task.needs],
    creates: Object.keys(task.files),
    output_cap: 8000,
  };
}

const proposal = { entries: [{ type: "constraint", text: "A name holds no space" }] };
const blocks = (documents: object[]) =>
  say(documents.map((each) => `\`\`\`yaml\n${stringify(each, { lineWidth: 0 })}\`\`\``).join("\n\n"));

/** It forgets the last task until the second checkpoint objects. */
export function planner({ text, messages }: ChatRequest): ScriptedReply {
  if (!messages.some(({ role }) => role === "tool")) return call("read", { path: "README.md" });
  if (text.includes("Draft a plan")) return say(plan);
  const packets = tasks.map(packetOf);
  return blocks(text.includes("Assay found this") ? [...packets, proposal] : packets.slice(0, -1));
}
