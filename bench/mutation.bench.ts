// How long loose lines take on a change of 50 lines, beside Stryker and `cargo mutants --in-diff` on the same diff.
// Usage: npm run bench -- mutation [node|mocha|vitest|cargo]
// The peers are installed into ~/.cache/assay-bench, which takes minutes the first time. Assay's time is that of
// `assay verify` once the checks' results are cached. A peer's includes the one plain run of the suite that it needs.
// CPU time is that of all processes, and needs Linux and python3. It leaves out any that a sandbox's end killed.
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { availableParallelism, userInfo } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import { openRepository } from "../src/platform/repository.ts";
import { looseCount, verdictSchema } from "../src/protocol/verdict.ts";
import { factsSchema } from "../src/verifier/lines/schedule.ts";
import { testRepository } from "../test/support/repository.ts";
import { scratchFolder, writeFiles } from "../test/support/scratch.ts";
import cpuTime from "./support/cpu-time.py?raw";
import { isolated, report } from "./support/figures.ts";

type Files = Record<string, string>;

interface Peer {
  name: string;
  /** Installs it if need be, and gives what runs it on a repository's last commit and counts its mutants. */
  install(): Promise<(repository: ReturnType<typeof testRepository>) => Promise<Work>>;
}

interface Work {
  seconds: number;
  cpuSeconds: number;
  mutants: number;
}

interface Subject {
  files: Files;
  change: Files;
  peer: Peer;
}

const peers = join(userInfo().homedir, ".cache", "assay-bench");
const versions = { stryker: "9.0.1", cargoMutants: "27.1.0", mocha: "11.7.1", vitest: "3.2.4" };
const timeoutMs = 3_600_000;

/** Extra certificates can double the start of Node, and nothing here needs the network. */
async function timed(cwd: string, command: string[], exitCodes = [0]) {
  const file = join(scratchFolder(), "cpu");
  const [program = "", ...args] =
    process.platform === "linux" ? ["python3", "-c", cpuTime, file, ...command] : command;
  const options = { cwd, env: { NODE_EXTRA_CA_CERTS: undefined }, timeout: timeoutMs, reject: false };
  const { exitCode, stdout, stderr, durationMs } = await execa(program, args, {
    ...options,
    stdin: "ignore",
  });
  if (!exitCodes.includes(exitCode ?? -1))
    throw new Error(`${command[0]} ended with ${exitCode}: ${stderr}\n${stdout}`);
  const cpuSeconds = existsSync(file) ? Number(readFileSync(file, "utf8")) : Number.NaN;
  return { stdout, seconds: durationMs / 1000, cpuSeconds };
}

const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);
const each = (count: number, text: (number: number) => string) => upTo(count).map(text).join("\n");

/** The change is ten functions of five lines. Its tests try each on both sides of its boundaries. */
const functionCount = 10;
function casesOf(rate: number): [amount: number, isMember: boolean, fee: number][] {
  const fee = (amount: number, isMember: boolean) => {
    const discount = isMember ? 5 : 1;
    return amount < 2 ? 3 : amount * rate + 7 - discount * (amount > 50 ? 2 : 1);
  };
  return [1, 2, 50, 51].flatMap((amount) =>
    [true, false].map((isMember): [number, boolean, number] => [amount, isMember, fee(amount, isMember)]),
  );
}

/** The suite has 20 files of half a second. Its tests wait instead of working, so that its time is the same anywhere. */
function javascript(runner: string, command: string, imports: string, devDependencies: Files): Subject {
  const head = `import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
${imports}\n`;
  const old = upTo(19).flatMap((n) => [
    [`src/part${n}.js`, `export const part${n} = (value) => value + ${n};\n`],
    [
      `test/part${n}.test.js`,
      `${head}import { part${n} } from "../src/part${n}.js";
${each(5, (value) => `it("${n} adds to ${value}", async () => assert.equal(await setTimeout(100, part${n}(${value})), ${value + n}));`)}\n`,
    ],
  ]);
  const source = (n: number) => `export function fee${n}(amount, isMember) {
  if (amount < 2) return 3;
  const base = amount * ${n + 1} + 7;
  const discount = isMember ? 5 : 1;
  if (amount > 50) return base - discount * 2;
  return base - discount;
}\n`;
  const test = (n: number) => `it("fee ${n}", async () => {
  await setTimeout(50);
${casesOf(n + 1)
  .map(([amount, isMember, fee]) => `  assert.equal(fees.fee${n}(${amount}, ${isMember}), ${fee});`)
  .join("\n")}
});\n`;
  return {
    files: {
      "package.json": JSON.stringify({ type: "module", scripts: { test: command }, devDependencies }),
      ".gitignore": "node_modules\npackage-lock.json\n",
      ...Object.fromEntries(old),
    },
    change: {
      "src/fees.js": each(functionCount, source),
      "test/fees.test.js": `${head}import * as fees from "../src/fees.js";\n${each(functionCount, test)}`,
    },
    peer: stryker(runner),
  };
}

const strykerReport = z.object({ files: z.record(z.string(), z.object({ mutants: z.array(z.unknown()) })) });

/** With its plugin for the runner, and its defaults: only the tests that cover a mutant, on every core. */
function stryker(runner: string): Peer {
  return {
    name: `Stryker ${versions.stryker}`,
    async install() {
      const home = join(peers, `stryker-${versions.stryker}`);
      const program = join(home, "node_modules/.bin/stryker");
      if (!existsSync(program)) {
        writeFiles(home, { "package.json": "{}" });
        const parts = ["core", "tap-runner", "mocha-runner", "vitest-runner"];
        const packages = parts.map((part) => `@stryker-mutator/${part}@${versions.stryker}`);
        const runners = [`mocha@${versions.mocha}`, `vitest@${versions.vitest}`];
        await execa("npm", ["install", "--no-audit", ...packages, ...runners], { cwd: home });
      }
      return async ({ root }) => {
        symlinkSync(join(home, "node_modules"), join(root, "node_modules"));
        const range = `src/fees.js:1-${readFileSync(join(root, "src/fees.js"), "utf8").split("\n").length}`;
        const flags = ["--testRunner", runner, "--mutate", range, "--reporters", "json"];
        const times = await timed(root, [program, "run", ...flags]);
        const found = readFileSync(join(root, "reports/mutation/mutation.json"), "utf8");
        const files = Object.values(strykerReport.parse(JSON.parse(found)).files);
        return { ...times, mutants: files.flatMap(({ mutants }) => mutants).length };
      };
    },
  };
}

function rust(): Subject {
  const source = (n: number) => `pub fn fee${n}(amount: i64, is_member: bool) -> i64 {
    if amount < 2 { return 3; }
    let base = amount * ${n + 1} + 7;
    let discount = if is_member { 5 } else { 1 };
    if amount > 50 { return base - discount * 2; }
    base - discount
}\n`;
  const test = (n: number) => `#[test]\nfn fee${n}() {
${casesOf(n + 1)
  .map(([amount, isMember, fee]) => `    assert_eq!(shop::fee${n}(${amount}, ${isMember}), ${fee});`)
  .join("\n")}
}\n`;
  const old = "pub fn double(value: i64) -> i64 {\n    value * 2\n}\n";
  return {
    files: {
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
      ".gitignore": "target\nCargo.lock\n",
      "src/lib.rs": old,
      "tests/double.rs": "#[test]\nfn doubles() {\n    assert_eq!(shop::double(4), 8);\n}\n",
    },
    change: {
      "src/lib.rs": `${old}\n${each(functionCount, source)}`,
      "tests/fees.rs": each(functionCount, test),
    },
    peer: cargoMutants,
  };
}

/** With as many jobs as its manual advises. */
const cargoMutants: Peer = {
  name: `cargo-mutants ${versions.cargoMutants}`,
  async install() {
    const home = join(peers, `cargo-mutants-${versions.cargoMutants}`);
    const program = join(home, "bin/cargo-mutants");
    const install = ["install", "cargo-mutants", "--locked", "--version", versions.cargoMutants];
    if (!existsSync(program)) await execa("cargo", [...install, "--root", home]);
    return async ({ root, base, git }) => {
      const diff = join(scratchFolder(), "change.diff");
      writeFileSync(diff, `${git("diff", base, "HEAD")}\n`);
      const jobs = String(Math.min(availableParallelism(), 3));
      // 2 and 3 tell of mutants that were missed or hung.
      const times = await timed(root, [program, "mutants", "--in-diff", diff, "--jobs", jobs], [0, 2, 3]);
      const listed = readFileSync(join(root, "mutants.out/mutants.json"), "utf8");
      return { ...times, mutants: z.array(z.unknown()).parse(JSON.parse(listed)).length };
    };
  },
};

const subjects: Record<string, Subject> = {
  node: javascript("tap", "node --test --test-concurrency=1", 'import { it } from "node:test";', {}),
  mocha: javascript("mocha", "mocha", "", { mocha: versions.mocha }),
  vitest: javascript("vitest", "vitest run", 'import { it } from "vitest";', { vitest: versions.vitest }),
  cargo: rust(),
};

function repositoryOf({ files, change }: Subject) {
  const repository = testRepository(files, scratchFolder("project"));
  repository.commit(change);
  return repository;
}

/** In a new repository each time, since a search carries on from an earlier one. */
async function measureAssay(subject: Subject, flags: string[]) {
  const { root, base } = repositoryOf(subject);
  const verify = [process.execPath, process.env.ASSAY_TEST_CLI ?? "", "verify", "--json", "--base", base];
  // Both are started alike. Results are cached by PATH, which a version manager's python3 extends.
  const checks = await timed(root, [...verify, "--mutate", "off"]);
  const { stdout, ...times } = await timed(root, [...verify, ...flags]);
  const { lines, outcome } = verdictSchema.parse(JSON.parse(stdout));
  if (!lines) throw new Error(`The verdict was ${outcome}, with no lines.`);
  return { ...times, mutants: await mutantsTried(root), checksSeconds: checks.seconds, lines };
}

/** A verdict counts only lines, so this reads what the search stored. */
async function mutantsTried(root: string): Promise<number> {
  const folder = join((await openRepository(root)).cacheDir, "results");
  const file = readdirSync(folder).find((name) => name.startsWith("lines-")) ?? "";
  const { facts } = z
    .object({ facts: factsSchema })
    .parse(JSON.parse(readFileSync(join(folder, file), "utf8")));
  const breakages = Object.keys(facts.results).filter((key) => !key.startsWith("control "));
  return new Set(breakages.map((key) => key.split(" ", 3).join())).size;
}

async function measurePeer(subject: Subject) {
  const run = await subject.peer.install();
  return run(repositoryOf(subject));
}

await isolated(async () => {
  // The tests' own settings turn the stage off, and its default is what is measured.
  process.env.ASSAY_HOME = scratchFolder("assay home");
  const [chosen] = process.argv.slice(2);
  for (const [name, subject] of Object.entries(subjects)) {
    if (chosen && chosen !== name) continue;
    if (subject.peer !== cargoMutants) {
      const { lines } = await measureAssay(subject, []);
      const title = `${name}: of ${lines.changed} lines, untried within the default limit`;
      report({ name: title, unit: "lines", value: lines.untried, goals: [0] });
    }
    const { seconds, cpuSeconds, mutants, checksSeconds, lines } = await measureAssay(subject, [
      "--mutate",
      "1h",
    ]);
    const peer = await measurePeer(subject).catch((error) => {
      console.log(
        `${name}: ${subject.peer.name} is MISSING or failed, so its goal is not met. ${error.message}`,
      );
      process.exitCode = 1;
    });
    const beside = (unit: "seconds" | "cpuSeconds") =>
      peer ? [{ name: `${subject.peer.name}, ${peer.mutants} mutants,`, value: peer[unit] }] : [];
    report({
      name: `${name}: all ${mutants} mutants (${lines.held} lines held, ${looseCount(lines)} loose, ${lines.untried} untried)`,
      unit: "s",
      value: seconds,
      beside: [{ name: "the checks before it, with setup", value: checksSeconds }, ...beside("seconds")],
      goals: peer ? [{ name: "half the peer's", value: peer.seconds / 2 }] : [],
    });
    report({ name: `${name}: CPU time`, unit: "s", value: cpuSeconds, beside: beside("cpuSeconds") });
    report({ name: `${name}: untried with no limit`, unit: "lines", value: lines.untried, goals: [0] });
  }
});
