// Usage: npm run bench -- simulation [SEEDS] [--from SEED]   many seeds, and the situations that they reached
//        npm run bench -- simulation --seed SEED             one seed, step by step
//        npm run bench -- simulation --mutants               shows that it notices a guard that is missing
// Each takes --of run (the default) or --of milestone.
import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { build, type Plugin } from "esbuild";
import { simulateMilestone } from "../test/objective/simulation/milestone.ts";
import { failureReport, simulate as simulateRun } from "../test/objective/simulation/simulate.ts";

const runMutants = [
  {
    name: "the revision fence",
    file: "objective/machine/machine.ts",
    guard: "current && !operation.superseded ? operation : null",
    without: "operation",
  },
  {
    name: "the budget check",
    file: "objective/machine/budget.ts",
    guard: "tokens === null || exempt ? null : tokens - tokensSpent(run)",
    without: "null",
  },
  {
    name: "the operation fence",
    file: "objective/machine/machine.ts",
    guard: "!isInFlight(before, input.fence)",
    without: "false",
  },
  {
    name: "the pause check",
    file: "objective/machine/budget.ts",
    guard: 'status === "active" && ',
    without: "",
  },
  {
    name: "the return of undelivered messages",
    file: "objective/machine/machine.ts",
    guard: 'current || from === "owner"',
    without: "false",
  },
];
const milestoneMutants = [
  {
    name: "the limit on launches",
    file: "milestone/state/standing.ts",
    guard: "maxLaunches = 2",
    without: "maxLaunches = 3",
  },
  {
    name: "the attempts' own count",
    file: "milestone/state/situation.ts",
    guard: ", ...numbers)",
    without: ")",
  },
  {
    name: "the wait for dependencies",
    file: "milestone/state/standing.ts",
    guard: "!now.unblocked",
    without: "false",
  },
  {
    name: "the check of the tip",
    file: "milestone/dispatch/schedule.ts",
    guard: "run?.base === situation.tip",
    without: "run",
  },
  {
    name: "the share of the budget",
    file: "milestone/dispatch/schedule.ts",
    guard: " - situation.spent[what]",
    without: "",
  },
  {
    name: "the reservations of other tasks",
    file: "milestone/dispatch/schedule.ts",
    guard: "left - amount",
    without: "left",
  },
  ...["requests", "costUsd"].map((what) => ({
    name: `the shares of ${what}`,
    file: "milestone/dispatch/schedule.ts",
    guard: `changed("${what}")`,
    without: `limits.${what}`,
  })),
  {
    name: "one move at a time for each task",
    file: "milestone/dispatch/schedule.ts",
    guard: " || taskOf(one) === taskOf(other)",
    without: "",
  },
  {
    name: "the landings' turns",
    file: "milestone/dispatch/schedule.ts",
    guard: "[one, other].every(isLanding)",
    without: "false",
  },
  {
    name: "the end of a lost attempt",
    file: "milestone/state/standing.ts",
    guard: 'due("turn_down")',
    without: 'idle("pending")',
  },
  {
    name: "the final check of each tip",
    file: "milestone/state/situation.ts",
    guard: " && finalTip === tip",
    without: "",
  },
];
const seedsPerMutant = 2000;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    of: { type: "string", default: "run" },
    seed: { type: "string" },
    from: { type: "string", default: "1" },
    mutants: { type: "boolean" },
  },
});
const { of } = values;
if (of !== "run" && of !== "milestone") throw new Error(`--of takes run or milestone, not ${of}.`);
const { simulate, entry, mutants } = {
  run: { simulate: simulateRun, entry: "simulate.ts", mutants: runMutants },
  milestone: { simulate: simulateMilestone, entry: "milestone.ts", mutants: milestoneMutants },
}[of];

function runMany(first: number, count: number): boolean {
  const tally = new Map<string, number>();
  const startedAt = performance.now();
  let steps = 0;
  let failures = 0;
  for (let seed = first; seed < first + count; seed++) {
    const { failure, trace, seen } = simulate(seed);
    steps += trace.length;
    for (const situation of seen) tally.set(situation, (tally.get(situation) ?? 0) + 1);
    if (failure && ++failures <= 10) console.log(failureReport(seed, failure, of));
  }
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  const reached = [...tally].sort(([, a], [, b]) => b - a).map((entry) => entry.join(" "));
  console.log(`Seeds that reached each situation: ${reached.join(", ")}.`);
  console.log(`${count} seeds from ${first}: ${steps} steps, ${failures} failed, ${seconds} s.`);
  return failures === 0;
}

function replay(seed: number): boolean {
  const { failure, trace } = simulate(seed);
  for (const { type, ...details } of trace)
    console.log(type.padEnd(15), JSON.stringify(details).slice(0, 200));
  console.log(failure ?? "Every invariant held.");
  return failure === null;
}

/** The simulation, built against the source with one guard taken out. No source file changes. */
async function mutated({ name, file, guard, without }: (typeof mutants)[number]): Promise<typeof simulate> {
  const target = resolve("src", file);
  const pieces = (await readFile(target, "utf8")).split(guard);
  if (pieces.length !== 2) throw new Error(`Cannot remove ${name}: ${file} must contain \`${guard}\` once.`);
  const removeGuard: Plugin = {
    name: "remove-guard",
    setup: (bundler) =>
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        path === target ? { contents: pieces.join(without), loader: "ts" } : undefined,
      ),
  };
  const outdir = join(fileURLToPath(new URL(".", import.meta.url)), `without ${name}`);
  const { nodeBundle } = await import(pathToFileURL(resolve("esbuild.mjs")).href);
  await build({
    ...nodeBundle,
    entryPoints: { mutant: `test/objective/simulation/${entry}` },
    packages: "external",
    plugins: [removeGuard, ...nodeBundle.plugins],
    outdir,
  });
  const built = await import(pathToFileURL(join(outdir, "mutant.js")).href);
  return built.simulateMilestone ?? built.simulate;
}

async function huntMutants(): Promise<boolean> {
  // Each mutant is a whole copy of the program, with its own listener for the exit.
  process.setMaxListeners(0);
  let allCaught = true;
  for (const mutant of mutants) {
    const simulateMutant = await mutated(mutant);
    let failure: string | null = null;
    for (let seed = 1; seed <= seedsPerMutant && !failure; seed++) {
      const found = simulateMutant(seed).failure;
      // A seed that also fails on the real source says nothing of the mutant.
      if (found && !simulate(seed).failure) failure = `seed ${seed}. ${found}`;
    }
    console.log(`Without ${mutant.name}: ${failure ?? `NOT CAUGHT in ${seedsPerMutant} seeds.`}`);
    allCaught &&= failure !== null;
  }
  return allCaught;
}

function wholeNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${text} is not a positive whole number.`);
  return Number(text);
}

let passed: boolean;
if (values.mutants) passed = await huntMutants();
else if (values.seed) passed = replay(wholeNumber(values.seed));
else passed = runMany(wholeNumber(values.from), wholeNumber(positionals[0] ?? "10000"));
process.exitCode = passed ? 0 : 1;
