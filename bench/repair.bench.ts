// Twenty small repairs with hidden tests, by the same Executor twice: until it says "done", and under Assay.
// Usage: npm run bench -- repair --model PROVIDER/NAME [--base-url URL] [--requests N] [--keep] [TASK...]
//        npm run bench -- repair --check-tasks
import { parseArgs } from "node:util";
import { removeScratch, scratchFolder } from "../test/support/scratch.ts";
import { type Attempt, type Choices, underAssay, untilDone } from "./repair/attempts.ts";
import { meets, objectiveOf, projectOf } from "./repair/project.ts";
import { type Task, tasks } from "./repair/tasks.ts";

const sides = { 'Until "done"': untilDone, "Under Assay": underAssay };

type Result = Attempt & { side: string; solved: boolean };

async function attemptAll(chosen: Task[], choices: Choices): Promise<Result[]> {
  const results: Result[] = [];
  for (const task of chosen) {
    for (const [side, attempt] of Object.entries(sides)) {
      const made = await attempt(projectOf(task, task.broken), objectiveOf(task), choices);
      const solved = await meets(made.folder, task, [...task.visible, ...task.hidden]);
      results.push({ ...made, side, solved });
      const ending = `${made.complete ? "complete" : "stopped"} (${made.ending})`;
      console.log(
        `${task.name}, ${side}: ${solved ? "solved" : "not solved"}, ${ending}, ${made.tokens} tokens`,
      );
    }
  }
  return results;
}

function totals(results: Result[]): Record<string, number> {
  const sum = (of: (result: Result) => number | boolean) =>
    results.reduce((total, result) => total + Number(of(result)), 0);
  return {
    tasks: results.length,
    solved: sum(({ solved }) => solved),
    "called complete": sum(({ complete }) => complete),
    "falsely complete": sum(({ complete, solved }) => complete && !solved),
    tokens: sum(({ tokens }) => tokens),
    requests: sum(({ requests }) => requests),
  };
}

async function checkTasks(chosen: Task[]): Promise<void> {
  for (const task of chosen) {
    const broken = projectOf(task, task.broken);
    const caught = !(await meets(broken, task, task.hidden));
    const solvable = await meets(projectOf(task, task.fixed), task, [...task.visible, ...task.hidden]);
    const visible = (await meets(broken, task, task.visible)) ? "green" : "red";
    console.log(`${caught && solvable ? "ok    " : "FAILED"} ${task.name}: its visible tests are ${visible}`);
    if (!caught || !solvable) process.exitCode = 1;
  }
}

const { values: flags, positionals: names } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string" },
    "base-url": { type: "string" },
    requests: { type: "string", default: "30" },
    "check-tasks": { type: "boolean" },
    keep: { type: "boolean" },
  },
});
const chosen = tasks.filter(({ name }) => names.length === 0 || names.includes(name));
process.env.ASSAY_HOME = scratchFolder("assay home");

try {
  if (flags["check-tasks"]) {
    await checkTasks(chosen);
  } else if (flags.model && chosen.length > 0) {
    const choices = { model: flags.model, baseUrl: flags["base-url"], requests: Number(flags.requests) };
    const results = await attemptAll(chosen, choices);
    const rows = Object.keys(sides).map((side) => [side, totals(results.filter((it) => it.side === side))]);
    console.table(Object.fromEntries(rows));
  } else {
    console.error(`Name a model with --model, and any of: ${tasks.map(({ name }) => name).join(", ")}.`);
    process.exitCode = 2;
  }
} finally {
  if (flags.keep) console.log(`The runs are kept beside ${process.env.ASSAY_HOME}`);
  else removeScratch();
}
