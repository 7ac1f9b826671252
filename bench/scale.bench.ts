// The built CLI at a usual size and at ten times that, with a scripted model. Nothing may grow faster than its work.
// Usage: npm run bench -- scale [files|tests|turns|tasks]
import { stringify } from "yaml";
import { call, modelServer, say, todos, write } from "../test/support/model-server.ts";
import { brokenSum, fixedSum, testRepository } from "../test/support/repository.ts";
import { assay, measure, scripted } from "./support/command.ts";
import { isolated, median, repeat, report } from "./support/figures.ts";
import { importedRepository, sourceFiles } from "./support/large-repository.ts";
import { firstReplyMs, timedModel } from "./support/timed-model.ts";

/** Each figure's name ends in its unit. */
type Figures = Record<`${string}, ${"ms" | "MB"}`, number>;

const factor = 10;
const fix = write("sum.js", fixedSum["sum.js"]);
const range = (count: number) => Array.from({ length: count }, (_, n) => n);
const notes = (count: number) => range(count).map((n) => write("notes.txt", `Note ${n}\n`));

async function statusMs(root: string, ...words: string[]): Promise<number> {
  return median(await repeat(5, async () => (await measure(root, assay(...words, "status"))).ms));
}

/** One run that writes notes and mends `sum`. */
async function runFigures(root: string): Promise<Figures> {
  const written = notes(30);
  const model = await timedModel([...written, fix, say("Done.")]);
  const run = await measure(root, assay("run", "Make sum add", ...scripted(model.baseUrl)));
  model.close();
  return {
    "To the first request, ms": model.first().at - run.startedAt,
    "A request and its file tool, ms": median(model.gapsMs(written)),
    "The whole run, ms": run.ms - firstReplyMs,
    "Peak memory, MB": run.processMb,
    "assay status, ms": await statusMs(root),
  };
}

function withFiles(count: number): Promise<Figures> {
  const { root, git, commit } = importedRepository();
  commit([...Object.entries(brokenSum), ...sourceFiles(count, count / 20)]);
  git(["reset", "-q", "--hard"]);
  return runFigures(root);
}

function withTests(count: number): Promise<Figures> {
  const more = range(count).map(
    (n) => `test("adds ${n}", () => assert.equal(sum(${n}, ${n % 2}), ${n + (n % 2)}));\n`,
  );
  const suite = brokenSum["test/sum.test.js"] + more.join("");
  return runFigures(testRepository({ ...brokenSum, "test/sum.test.js": suite }).root);
}

/** In each turn the agent writes, reads and moves its Todo on. */
async function withTurns(count: number): Promise<Figures> {
  const written = notes(count);
  const turns = written.flatMap((note, n) => [
    note,
    call("read", { path: "notes.txt" }),
    todos("in_progress", `Part ${n}`),
    say("That part is written."),
  ]);
  const model = await timedModel([...turns, fix, todos("completed"), say("Done.")]);
  const { root } = testRepository(brokenSum);
  const run = await measure(root, assay("run", "Make sum add", ...scripted(model.baseUrl)));
  model.close();
  return {
    "A request and its file tool in the last turns, ms": median(model.gapsMs(written.slice(-5))),
    "The whole run, ms": run.ms - firstReplyMs,
    "Peak memory, MB": run.processMb,
    "assay status, ms": await statusMs(root),
  };
}

/** A chain of tasks, each of which makes one file. */
async function withTasks(count: number): Promise<Figures> {
  const packets = range(count).map((n) => [
    `.assay/tasks/t${n}.yaml`,
    stringify({
      task_id: `t${n}`,
      objective: `Write part${n}.txt.`,
      acceptance_criteria: [`The file is there (check: t${n})`],
      checks: { [`t${n}`]: `git ls-files --error-unmatch part${n}.txt` },
      depends_on: n > 0 ? [`t${n - 1}`] : [],
      inputs: ["README.md"],
      creates: [`part${n}.txt`],
    }),
  ]);
  const { root } = testRepository({ "README.md": "A project\n", ...Object.fromEntries(packets) });
  const agent = range(count).flatMap((n) => [write(`part${n}.txt`, "Written\n"), say("Done.")]);
  const model = await modelServer({ agent });
  const run = await measure(root, assay("milestone", "run", ...scripted(model.baseUrl)));
  model.close();
  return {
    "The whole milestone, ms": run.ms,
    "Peak memory, MB": run.processMb,
    "assay milestone status, ms": await statusMs(root, "milestone"),
  };
}

const dimensions = [
  { name: "files", usual: 2000, measureAt: withFiles },
  { name: "tests", usual: 500, measureAt: withTests },
  { name: "turns", usual: 4, measureAt: withTurns },
  // A task must pass the checks of all before it too.
  { name: "tasks", usual: 5, measureAt: withTasks, workAt: (count: number) => count * (count + 1) },
];

await isolated(async () => {
  console.log("The model is scripted. Each ratio is of one run at each size.");
  // So that no size pays for filling the code cache.
  await withTests(1);
  for (const { name, usual, measureAt, workAt = (count: number) => count } of dimensions) {
    if (name !== (process.argv[2] ?? name)) continue;
    const small: Record<string, number> = await measureAt(usual);
    const growth = workAt(usual * factor) / workAt(usual);
    console.log(`${usual * factor} ${name}, beside ${usual}:`);
    for (const [label, value] of Object.entries(await measureAt(usual * factor))) {
      const unit = label.slice(-2);
      report({
        name: `  ${label.slice(0, -4)}, ${(value / small[label]).toFixed(1)} times`,
        value,
        unit,
        beside: [{ name: `at ${usual}`, value: small[label] }],
        goals: [{ name: `${growth} times, as the work`, value: growth * small[label] }],
      });
    }
  }
});
