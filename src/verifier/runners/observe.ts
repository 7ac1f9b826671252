import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Check } from "../../contract/contract.ts";
import { watchDeclaredReport } from "../reports/declared.ts";
import { readEvents } from "../reports/events.ts";
import { assembleReport, type Report, type Scope } from "../reports/report.ts";
import bunCommand from "./hooks/relay/bun.cjs?raw";
import bunShim from "./hooks/relay/bun-shim.sh?raw";
import cargoCommand from "./hooks/relay/cargo.cjs?raw";
import cargoExec from "./hooks/relay/cargo-runner.sh?raw";
import goCommand from "./hooks/relay/go.cjs?raw";
import goExec from "./hooks/relay/go-exec.sh?raw";
import rustdoc from "./hooks/relay/rustdoc.sh?raw";
import { gradleRunner, mavenRunner } from "./jvm.ts";
import { ctestRunner, mesonRunner } from "./native.ts";
import { nodeRunner } from "./node.ts";
import { pythonRunner } from "./python.ts";
import { relayRunner } from "./relay.ts";
import type { Sweep } from "./runner.ts";
import { type Environment, type Runner, type Site, saveVariables, writeHooks } from "./runner.ts";

const goRunner = relayRunner({
  program: "go",
  runner: "go test",
  files: { "command.cjs": goCommand, "exec.sh": goExec },
  read: async (recording) => (await import("./go-results.ts")).readGo(recording),
});

const cargoRunner = relayRunner({
  program: "cargo",
  runner: "cargo test",
  files: { "command.cjs": cargoCommand, "runner.sh": cargoExec, "rustdoc.sh": rustdoc },
  read: async (recording, output) => (await import("./cargo-results.ts")).readCargo(recording, output),
});

const bunRunner = relayRunner({
  program: "bun",
  runner: "bun test",
  files: { "command.cjs": bunCommand },
  shim: bunShim,
  read: async (recording) => (await import("./bun-results.ts")).readBun(recording),
});

/** All are armed for every check, since nobody knows what is behind `npm test` or `make test`. */
const runners: Runner[] = [
  nodeRunner,
  bunRunner,
  pythonRunner,
  goRunner,
  cargoRunner,
  mavenRunner,
  gradleRunner,
  ctestRunner,
  mesonRunner,
];

/** A result that a task runner replays from its cache was not run here, and neither was one from its daemon. */
const withoutReplays: Environment = {
  TURBO_FORCE: "true",
  NX_SKIP_NX_CACHE: "true",
  NX_DAEMON: "false",
  WIREIT_CACHE: "none",
  MOON_CACHE: "off",
  RUSH_BUILD_CACHE_ENABLED: "0",
};

/** How each known runner sums up. A task runner may put a label before the line. */
const summaries: Record<string, RegExp> = {
  "node:test": /[#ℹ] duration_ms \d/,
  vitest: /\bTest Files {2}\d+ (passed|failed|skipped)/,
  jest: /\bTest Suites: .*\d+ total/,
  mocha: / \d+ passing \(\d+m?s\)/,
  tape: /# pass {2}\d+$/m,
  "bun test": /\bRan [1-9]\d* tests? across \d+ files?\./,
  pytest: /\b\d+ (passed|failed|skipped|errors?)(, \d+ \w+)* in \d+\.\d+s/,
  unittest: /\bRan [1-9]\d* tests? in \d+\.\d+s/,
  "go test": /\b(ok {2}|FAIL)\t\S+\t(\d+\.\d+s|\(cached\))/,
  "cargo test": /\btest result: (ok|FAILED)\. \d+ passed/,
  maven: /\bTests run: [1-9]\d*, Failures: \d+, Errors: \d+, Skipped: /,
  gradle: /\b\d+ tests? completed, \d+ failed/,
};

interface Observation {
  /** The whole environment to run the check with. */
  env: Environment;
  /** Call it once the command has ended. A declared report replaces what the runners said, apart from the canary. */
  collect(output: string): Promise<Report>;
  /** How many tests have been reported so far. */
  count(): Promise<number>;
}

/** Prepares to read a check's results per test. `scratch` is a fresh folder that the command may write. */
export async function observe(input: {
  check: Check;
  checkout: string;
  scratch: string;
  env: Environment;
  scope?: Scope;
  mutantCache?: string;
  hasProbes?: boolean;
  sweep?: Sweep;
}): Promise<Observation> {
  const { check, checkout, scratch, mutantCache, hasProbes, sweep } = input;
  // A declared report need not name files as the runners do.
  const { files, untilFailure } = (!check.report && input.scope) || {};
  const site: Site = {
    checkout,
    cwd: join(checkout, check.cwd),
    hooks: join(scratch, "hooks"),
    files,
    untilFailure,
    mutantCache,
  };
  const events = join(scratch, "events");
  const reportFile = join(scratch, check.report?.format === "tap" ? "report.tap" : "report.xml");
  mkdirSync(events, { recursive: true });

  if (files || untilFailure || mutantCache) {
    const root = realpathSync.native(checkout);
    const paths = files?.map((file) => join(root, file));
    writeHooks(site.hooks, {
      "scope.json": JSON.stringify({
        files: paths,
        untilFailure,
        mutantCache,
        hasProbes,
        checkout: root,
        sweep,
      }),
    });
  }

  let env: Environment = { ...input.env, ...withoutReplays, ASSAY_EVENTS: events, ASSAY_HOOKS: site.hooks };
  for (const runner of runners) env = runner.arm(site, env);
  if (check.report) env.ASSAY_REPORT = reportFile;
  // Each shim mends its own search path.
  const added = Object.entries(env).filter(
    ([name, value]) => value !== input.env[name] && !/^(PATH|PYTHONPATH|NODE_OPTIONS)$/.test(name),
  );
  saveVariables(site, Object.fromEntries(added));
  const readDeclared = check.report && (await watchDeclaredReport(check.report, site, reportFile));
  const place = { roots: [realpathSync.native(checkout), checkout], cwd: check.cwd };

  async function readRunners(output: string) {
    const own = await Promise.all(runners.map((runner) => runner.read?.(site, output) ?? []));
    return [...(await readEvents(events)), ...own.flat()];
  }
  async function read(output: string) {
    if (!readDeclared) return readRunners(output);
    const disarmed = (await readEvents(events)).flatMap((reading) => reading.disarmed ?? []);
    return (await readDeclared(output)).map((reading) => ({ ...reading, disarmed }));
  }
  async function collect(output: string): Promise<Report> {
    const report = assembleReport(await read(output), place);
    if (files && existsSync(join(site.hooks, "scope.taken"))) report.scope = { files };
    if (untilFailure && report.state !== "none" && report.tests.some(({ status }) => status === "failed"))
      report.scope = { ...report.scope, untilFailure };
    if (report.state !== "none") return report;
    const plain = stripVTControlCharacters(output);
    const unheard = Object.entries(summaries).find(([, summary]) => summary.test(plain))?.[0];
    return unheard ? { ...report, unheard } : report;
  }
  // A file that is still loading reads as one that failed to.
  const count = async () =>
    (await readRunners("")).flatMap(({ tests }) => tests).filter((test) => !test.loadFailure).length;
  return { env, collect, count };
}
