// Usage: npm run bench -- releases [FILTER...] [--gate-only | --no-gate]
// Assay's verdict beside the exit code of the project's test command, on published bug-fix releases.
// A FILTER is a registry, a runner or part of a name. Whole verdicts are kept in .cache/releases/verdicts.

import { parseArgs } from "node:util";
import { outcomeSchema, type Verdict } from "../src/protocol/verdict.ts";
import {
  assayHome,
  isolateEnvironment,
  removeScratch,
  scratchFolder,
  writeFiles,
} from "../test/support/scratch.ts";
import { gateRefusal } from "./releases/gate.ts";
import { releaseHistory } from "./releases/history.ts";
import { type Release, releases } from "./releases/list.ts";
import { verifyIn } from "./support/verdict.ts";

const timeoutMs = 900_000;

/** A side that was left out is undefined. */
type Result = Release & { refusal: string | null | undefined; verdict: Verdict | undefined };

const { values: flags, positionals: filters } = parseArgs({
  options: { "gate-only": { type: "boolean" }, "no-gate": { type: "boolean" } },
  allowPositionals: true,
});

async function verify({ name, declared }: Release, history: Awaited<ReturnType<typeof releaseHistory>>) {
  const range = ["--base", history.base, "--commit", history.commit];
  const check = declared ? ["--check", declared.check] : [];
  const { verdict, printed } = await verifyIn(history.root, [...range, ...check], timeoutMs);
  writeFiles(".cache/releases/verdicts", { [`${name.replaceAll("/", "+")}.json`]: printed });
  return verdict;
}

async function measure(release: Release): Promise<Result> {
  const history = await releaseHistory(release);
  const refusal = flags["no-gate"] ? undefined : await gateRefusal(release, history.root);
  const verdict = flags["gate-only"] ? undefined : await verify(release, history);
  return { ...release, refusal, verdict };
}

function testsRead({ checks }: Verdict): number {
  return checks.reduce(
    (sum, { tests }) => sum + (tests ? tests.passed + tests.failed + tests.skipped : 0),
    0,
  );
}

function verdictColumns(verdict: Verdict): string[] {
  const kinds = verdict.findings.map(({ kind, severity }) => (severity === "info" ? `(${kind})` : kind));
  return [
    `assay ${verdict.outcome}${verdict.proven ? ", proven" : ""}`.padEnd(20),
    `${testsRead(verdict)} tests`.padStart(10),
    `${verdict.witnessCount ?? verdict.witnesses.length} witnesses`,
    [...new Set(kinds)].join(" "),
  ];
}

function describe({ registry, name, broken, fixed, runner, declared, refusal, verdict }: Result): string {
  const columns = [
    `${registry} ${name} ${broken}..${fixed}`.padEnd(52),
    runner.padEnd(9),
    ...(refusal === undefined ? [] : [`gate ${refusal === null ? "accepts" : "refuses"}`]),
    ...(verdict ? verdictColumns(verdict) : []),
  ];
  const notes = [
    ...(declared ? [`declared \`${declared.check}\`: ${declared.because}`] : []),
    ...(refusal?.split("\n") ?? []),
    ...(verdict?.checks ?? [])
      .filter(({ outcome }) => outcome !== "pass")
      .map(({ command, outcome, summary }) => `${command}: ${outcome}. ${summary}`),
  ];
  return [columns.join("  ").trimEnd(), ...notes].join("\n    ");
}

function tally(results: Result[]) {
  const count = (matches: (verdict: Verdict) => boolean) =>
    results.filter(({ verdict }) => verdict && matches(verdict)).length;
  const outcomes = outcomeSchema.options.map((name) => [name, count(({ outcome }) => outcome === name)]);
  const gate = { "gate accepts": results.filter(({ refusal }) => refusal === null).length };
  const assay = {
    ...Object.fromEntries(outcomes),
    proven: count(({ proven }) => proven),
    "with a witness": count(({ witnesses }) => witnesses.length > 0),
    "read per test": count((verdict) => testsRead(verdict) > 0),
  };
  return {
    releases: results.length,
    ...(flags["no-gate"] ? {} : gate),
    ...(flags["gate-only"] ? {} : assay),
  };
}

isolateEnvironment();
// Some suites break under a path with a space, and the gate's has none.
process.env.ASSAY_HOME = assayHome({}, scratchFolder("home"));
const chosen = releases.filter(
  ({ registry, name, runner }) =>
    filters.length === 0 ||
    filters.some((word) => word === registry || word === runner || name.includes(word)),
);
const results: Result[] = [];
for (const release of chosen) {
  try {
    const result = await measure(release);
    results.push(result);
    console.log(describe(result));
  } catch (error) {
    console.log(`ERROR ${release.name}: ${error instanceof Error ? error.message : error}`);
  }
}
removeScratch();

const registries = [...new Set(results.map(({ registry }) => registry))];
const rows = registries.map((name) => [name, tally(results.filter(({ registry }) => registry === name))]);
console.table({ ...Object.fromEntries(rows), all: tally(results) });
const errors = chosen.length - results.length;
if (errors > 0)
  console.error(`${errors} of ${chosen.length} releases ended in an error and are not counted.`);
if (chosen.length === 0) console.error(`No release matches "${filters.join(" ")}".`);
process.exitCode = errors > 0 || chosen.length === 0 ? 1 : 0;
