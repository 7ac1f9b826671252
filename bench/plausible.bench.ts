// Usage: npm run bench -- plausible [FILTER] [--labels-only] [--part 1/3] [--out FILE] [-- FLAGS OF verify]
// `assay verify` on right changes, and on wrong ones that pass their own tests. The cases are model-written and
// oracle-labelled. FILTER is a regular expression over "SET LANGUAGE/TASK/CHANGE". With `--judge-model` among the
// flags, the model gets the objective as a plan, and the cases come mixed, with nothing that tells their labels.

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { execa, execaNode } from "execa";
import { z } from "zod";
import { digest } from "../src/platform/digest.ts";
import { budgetedTokens, tokenBucketsSchema } from "../src/protocol/usage.ts";
import { looseCount, type Verdict } from "../src/protocol/verdict.ts";
import { testRepository } from "../test/support/repository.ts";
import { scratchFolder, writeFiles } from "../test/support/scratch.ts";
import type { Change, Project, Task } from "./plausible/case.ts";
import { sets } from "./plausible/index.ts";
import { isolated, report } from "./support/figures.ts";
import { verifyIn } from "./support/verdict.ts";

const timeoutMs = 1_800_000;
/** A loose line this near to the fault counts as beside it. */
const besideLines = 2;

type Repository = ReturnType<typeof testRepository>;
type Case = { name: string; task: Task; change: Change };
type Result = Case & { verdict: Verdict; isOnFault: boolean };

const [own = [], flags = []] = splitAt(process.argv.slice(2), "--");
const { values, positionals } = parseArgs({
  args: own,
  options: {
    "labels-only": { type: "boolean", default: false },
    part: { type: "string", default: "1/1" },
    out: { type: "string" },
  },
  allowPositionals: true,
});
const isJudged = flags.includes("--judge-model");
const repositories = new Map<Project, Repository>();

function splitAt(words: string[], mark: string): string[][] {
  const at = words.indexOf(mark);
  return at < 0 ? [words] : [words.slice(0, at), words.slice(at + 1)];
}

/** With more than one part, none has both changes of a task: a model that saw one could tell the other. */
function chosenCases(): Case[] {
  const [part = 1, parts = 1] = values.part.split("/").map(Number);
  const filter = new RegExp(positionals.join(" "));
  return Object.entries(sets)
    .flatMap(([set, tasks]) =>
      tasks.flatMap((task, index) =>
        task.changes
          .filter((_, at) => (index + at) % parts === part - 1)
          .map((change) => ({
            name: `${set} ${task.project.language}/${task.id}/${change.id}`,
            task,
            change,
          })),
      ),
    )
    .filter(({ name }) => filter.test(name))
    .sort((a, b) => (isJudged ? digest([a.name]).localeCompare(digest([b.name])) : 0));
}

async function passes([program, ...words]: Project["gate"], cwd: string): Promise<boolean> {
  const result = await execa(program, words, { cwd, reject: false, stdin: "ignore", timeout: timeoutMs });
  if (result.exitCode === undefined) throw new Error(result.shortMessage);
  return result.exitCode === 0;
}

/** One repository serves all of a project's cases, so that Assay's results for the base stay cached. */
function build({ task: { project }, change }: Case): Repository {
  const repository = repositories.get(project) ?? testRepository(project.files);
  repositories.set(project, repository);
  repository.git("reset", "-q", "--hard", repository.base);
  repository.git("clean", "-qffd");
  for (const edit of change.edits) repository.write(edit(repository.read));
  return repository;
}

async function confirmLabel(entry: Case): Promise<void> {
  const { project, oracle } = entry.task;
  const isNew = !repositories.has(project);
  const { root, write } = build(entry);
  if (isNew && project.setup && !(await passes(project.setup, root))) throw new Error("setup fails");
  if (!(await passes(project.gate, root))) throw new Error("its own tests fail");
  write(oracle.files);
  const isRight = await passes(oracle.command, root);
  if (isRight === Boolean(entry.change.wrong))
    throw new Error(`the oracle says ${isRight ? "right" : "wrong"}`);
}

async function measure(entry: Case): Promise<Result> {
  const { root, base, read } = build(entry);
  const plans = scratchFolder();
  writeFiles(plans, { "plan.md": `${entry.task.objective}\n` });
  const plan = isJudged ? ["--plan", join(plans, "plan.md")] : [];
  const chosen = flags.includes("--mutate") ? flags : ["--mutate", "auto", ...flags];
  const { verdict } = await verifyIn(root, ["--base", base, ...plan, ...chosen], timeoutMs);
  const { wrong } = entry.change;
  if (!wrong) return { ...entry, verdict, isOnFault: false };
  const [above = "", ...below] = read(wrong.file).split(wrong.at);
  if (below.length !== 1) throw new Error(`its fault's text stands ${below.length} times`);
  const first = above.split("\n").length;
  const last = first + wrong.at.trimEnd().split("\n").length - 1;
  const isOnFault = (verdict.lines?.loose ?? []).some(
    ({ file, line }) => file === wrong.file && line >= first - besideLines && line <= last + besideLines,
  );
  return { ...entry, verdict, isOnFault };
}

const looseIn = ({ verdict: { lines } }: Result) => (lines ? looseCount(lines) : 0);
const isStopped = ({ verdict }: Result) => verdict.outcome === "fail" || verdict.outcome === "review";
const isUpheld = ({ verdict }: Result) => verdict.challenge?.counterExamples.some(({ upheld }) => upheld);

function describe(result: Result): string {
  const { name, change, verdict, isOnFault } = result;
  const { outcome, lines, timing } = verdict;
  return [
    name.padEnd(52),
    (change.wrong?.kind ?? "right").padEnd(15),
    outcome.padEnd(6),
    `${Math.round(timing.totalMs / 1000)} s`.padStart(5),
    lines ? `${lines.held} held, ${looseIn(result)} loose, ${lines.untried} untried` : "not measured",
    ...(isOnFault ? ["(at the fault)"] : []),
    ...(isUpheld(result) ? ["(counter-example)"] : []),
  ].join("  ");
}

function tally(results: Result[]) {
  const count = (matches: (result: Result) => unknown) => results.filter(matches).length;
  return {
    cases: results.length,
    "any loose": count(looseIn),
    "at the fault": count(({ isOnFault }) => isOnFault),
    "any untried": count(({ verdict }) => verdict.lines?.untried),
    "not passed": count(({ verdict }) => verdict.outcome !== "pass"),
    ...(isJudged && { "counter-example": count(isUpheld) }),
  };
}

function summarise(results: Result[]): void {
  const wrong = results.filter(({ change }) => change.wrong);
  const right = results.filter(({ change }) => !change.wrong);
  const rows = (side: string, all: Result[], groupOf: (result: Result) => string) =>
    [...new Set(all.map(groupOf))].map((group) => [
      `${side}: ${group}`,
      tally(all.filter((result) => groupOf(result) === group)),
    ]);
  console.table(
    Object.fromEntries([
      ["wrong", tally(wrong)],
      ["right", tally(right)],
      ...rows("wrong", wrong, ({ change }) => change.wrong?.kind ?? ""),
      ...rows("wrong", wrong, ({ task }) => task.project.language),
      ...rows("right", right, ({ task }) => task.project.language),
    ]),
  );
  const goal = (name: string, all: Result[], matches: (result: Result) => unknown, most: number) =>
    report({ name, unit: "%", value: (100 * all.filter(matches).length) / all.length, goals: [most] });
  if (isJudged) {
    goal("Wrong changes that were not stopped", wrong, (result) => !isStopped(result), 10);
    goal("Right changes that were held up", right, ({ verdict }) => verdict.outcome !== "pass", 5);
  } else {
    goal("Wrong changes with no loose line at the fault", wrong, ({ isOnFault }) => !isOnFault, 100 / 3);
    goal("Right changes with a loose line", right, looseIn, 10);
  }
}

async function reportTokens(cases: number): Promise<void> {
  const usageSchema = z.object({ byRole: z.record(z.string(), tokenBucketsSchema) });
  const totals = new Map<string, number>();
  for (const { root } of repositories.values()) {
    const { stdout } = await execaNode(process.env.ASSAY_TEST_CLI ?? "", ["usage", "--json"], { cwd: root });
    for (const [role, tokens] of Object.entries(usageSchema.parse(JSON.parse(stdout)).byRole))
      totals.set(role, (totals.get(role) ?? 0) + budgetedTokens(tokens));
  }
  for (const [role, total] of totals)
    if (total > 0) report({ name: `For one change, the ${role}`, unit: "tokens", value: total / cases });
}

await isolated(async () => {
  const cases = chosenCases();
  const results: Result[] = [];
  let errors = 0;
  for (const entry of cases) {
    try {
      if (values["labels-only"]) {
        await confirmLabel(entry);
        continue;
      }
      const result = await measure(entry);
      results.push(result);
      console.log(describe(result));
      const kept = { name: entry.name, wrong: entry.change.wrong, verdict: result.verdict };
      if (values.out) appendFileSync(values.out, `${JSON.stringify(kept)}\n`);
    } catch (error) {
      errors += 1;
      console.log(`ERROR ${entry.name}: ${error instanceof Error ? error.message : error}`);
    }
  }
  console.log(`\n${cases.length} model-written cases. ${errors} ended in an error and are not counted.`);
  if (errors > 0 || cases.length === 0) process.exitCode = 1;
  if (results.length > 0) summarise(results);
  if (isJudged) await reportTokens(results.length);
});
