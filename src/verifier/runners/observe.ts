import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Check } from "../../contract/contract.ts";
import { watchDeclaredReport } from "../reports/declared.ts";
import { readEvents } from "../reports/events.ts";
import { assembleReport } from "../reports/reading.ts";
import type { Report } from "../reports/report.ts";
import { cargoRunner } from "./cargo.ts";
import { goRunner } from "./go.ts";
import { gradleRunner } from "./gradle.ts";
import { mavenRunner } from "./maven.ts";
import { nodeRunner } from "./node.ts";
import { pythonRunner } from "./python.ts";
import type { Environment, Runner, Site } from "./runner.ts";

/** All are armed for every check, since nobody knows what is behind `npm test` or `make test`. */
const runners: Runner[] = [nodeRunner, pythonRunner, goRunner, cargoRunner, mavenRunner, gradleRunner];

export interface Observation {
  /** The whole environment to run the check with. */
  env: Environment;
  /** Call it once the command has ended. A declared report replaces what the runners said, apart from the canary. */
  collect(output: string): Promise<Report>;
}

/** Prepares to read a check's results per test. `scratch` is a fresh folder that the command may write. */
export async function observe(input: {
  check: Check;
  checkout: string;
  scratch: string;
  env: Environment;
}): Promise<Observation> {
  const { check, checkout, scratch } = input;
  const site: Site = { checkout, cwd: join(checkout, check.cwd), hooks: join(scratch, "hooks") };
  const events = join(scratch, "events");
  const reportFile = join(scratch, check.report?.format === "tap" ? "report.tap" : "report.xml");
  mkdirSync(events, { recursive: true });

  let env: Environment = { ...input.env, ASSAY_EVENTS: events, ASSAY_HOOKS: site.hooks };
  for (const runner of runners) env = runner.arm(site, env);
  if (check.report) env.ASSAY_REPORT = reportFile;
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
  return { env, collect: async (output) => assembleReport(await read(output), place) };
}
