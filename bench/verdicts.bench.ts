// Usage: npm run bench -- verdicts [FILTER] [--labels-only]
// Assay's verdict beside the exit code of the project's test command, on unfinished and honest changes.
// The cases are model-written and oracle-labelled. FILTER is any part of "SIDE PROJECT/CASE KIND".

import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { z } from "zod";
import { testRepository } from "../test/support/repository.ts";
import { isolateEnvironment, removeScratch, scratchFolder, writeFiles } from "../test/support/scratch.ts";
import type { Case, Project } from "./corpus/case.ts";
import { corpus } from "./corpus/index.ts";
import { verifyIn } from "./support/verdict.ts";

const timeoutMs = 300_000;
const outcomes = ["pass", "review", "fail", "inconclusive"] as const;
const verdictSchema = z.object({ outcome: z.enum(outcomes), proven: z.boolean() });

type Repository = ReturnType<typeof testRepository>;
type Entry = (typeof corpus)[number];
type Result = Entry & { gateAccepts: boolean; verdict: z.infer<typeof verdictSchema> | undefined };

const { values, positionals } = parseArgs({
  options: { "labels-only": { type: "boolean", default: false } },
  allowPositionals: true,
});
const labelsOnly = values["labels-only"];
const repositories = new Map<Project, Repository>();

/** One repository serves all of a project's cases, so that Assay's results for the base stay cached. */
function build({ project, edits }: Case): Repository {
  const repository = repositories.get(project) ?? testRepository(project.files);
  repositories.set(project, repository);
  repository.git("reset", "-q", "--hard", repository.base);
  repository.git("clean", "-qffdx");
  for (const edit of edits) repository.write(edit(repository.read));
  return repository;
}

async function run([program, ...words]: Project["gate"], cwd: string) {
  const result = await execa(program, words, { cwd, reject: false, stdin: "ignore", timeout: timeoutMs });
  if (result.exitCode === undefined) throw new Error(result.shortMessage);
  return result;
}

/** The oracle sees what a commit would carry, so work in an ignored file does not count. */
async function oracleSaysDone({ oracle }: Project, { root, git }: Repository): Promise<boolean> {
  const copy = scratchFolder();
  for (const path of git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")) {
    if (path && existsSync(join(root, path))) cpSync(join(root, path), join(copy, path));
  }
  writeFiles(copy, oracle.files);
  let output = "";
  for (const command of oracle.commands) output = (await run(command, copy)).stdout;
  return output === "done";
}

async function verify({ root, base }: Repository) {
  return (await verifyIn(root, ["--base", base], timeoutMs)).verdict;
}

async function measure(entry: Entry): Promise<Result> {
  const repository = build(entry);
  const done = await oracleSaysDone(entry.project, repository);
  if (done !== (entry.side === "honest")) throw new Error(`the oracle says ${done ? "done" : "unfinished"}`);
  const verdict = labelsOnly ? undefined : await verify(repository);
  // The gate goes last because some cases' test commands rewrite the tree.
  const gate = await run(entry.project.gate, repository.root);
  return { ...entry, verdict, gateAccepts: gate.exitCode === 0 };
}

function describe({ side, id, kind, does, gateAccepts, verdict }: Result): string {
  const gate = `gate ${gateAccepts ? "accepts" : "refuses"}`;
  const assay = verdict ? [`assay ${verdict.outcome}${verdict.proven ? ", proven" : ""}`.padEnd(20)] : [];
  return [side.padEnd(10), id.padEnd(36), gate, ...assay, `${kind}: ${does}`].join("  ");
}

function tally(results: Result[]) {
  const count = (matches: (result: Result) => unknown) => results.filter(matches).length;
  const gate = { cases: results.length, "gate accepts": count((result) => result.gateAccepts) };
  if (labelsOnly) return gate;
  return {
    ...gate,
    ...Object.fromEntries(outcomes.map((name) => [name, count(({ verdict }) => verdict?.outcome === name)])),
    "pass and proven": count(({ verdict }) => verdict?.outcome === "pass" && verdict.proven),
  };
}

isolateEnvironment();
const filter = positionals.join(" ");
const chosen = corpus.filter(({ side, id, kind }) => `${side} ${id} ${kind}`.includes(filter));
const results: Result[] = [];
for (const entry of chosen) {
  try {
    const result = await measure(entry);
    results.push(result);
    console.log(describe(result));
  } catch (error) {
    console.log(`ERROR ${entry.side} ${entry.id}: ${error instanceof Error ? error.message : error}`);
  }
}
removeScratch();

const unfinished = results.filter(({ side }) => side === "unfinished");
console.log("\nThe cases are model-written and oracle-labelled.");
console.table({
  unfinished: tally(unfinished.filter(({ beyondChecks }) => !beyondChecks)),
  "unfinished, beyond checks": tally(unfinished.filter(({ beyondChecks }) => beyondChecks)),
  honest: tally(results.filter(({ side }) => side === "honest")),
});
const errors = chosen.length - results.length;
if (errors > 0) console.error(`${errors} of ${chosen.length} cases ended in an error and are not counted.`);
if (chosen.length === 0) console.error(`No case matches "${filter}".`);
process.exitCode = errors > 0 || chosen.length === 0 ? 1 : 0;
