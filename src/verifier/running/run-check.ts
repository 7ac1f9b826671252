import { existsSync, lstatSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Check, Contract } from "../../contract/contract.ts";
import { stepsStillThere, testsAlone } from "../../contract/ecosystems/node.ts";
import { parseJson } from "../../platform/jsonl.ts";
import { decodeUtf8, lastLine } from "../../platform/text.ts";
import { ensureFolder, mutantCache, removeTree, type Slot } from "../checkout/slot.ts";
import type { Report } from "../reports/report.ts";
import { observe } from "../runners/observe.ts";
import { isPythonProject, projectEnvironment, searchPath, type Workbench } from "../workbench.ts";
import {
  type Attempt,
  mutantScratch,
  readHits,
  refusalsOf,
  switchFile,
  type Trial,
  troubleOf,
} from "./check-run.ts";
import probe from "./import-probe.py?raw";
import { paceOf, recordPace, watchProgress } from "./pace.ts";

const reporterWords =
  /--test-reporter|NODE_OPTIONS|PYTEST_ADDOPTS|PYTEST_PLUGINS|--junitxml|first match `cfg\(all\(\)\)`/;

/** What Python said for a slot's last mutant, which holds for the next of the same tree. */
const mutantImports = new WeakMap<Slot, { subject: string; imports: z.infer<typeof answerSchema> }>();

/** Runs a check in a prepared slot. With `observed` false it runs without Assay's reporter. */
export async function runCheck(
  bench: Workbench,
  slot: Slot,
  trial: Trial,
  { observed, stage }: { observed: boolean; stage: string },
): Promise<Attempt> {
  const { check: declared, files, untilFailure, variables, isMutant, hasProbes, sweep } = trial;
  const check = { ...declared, timeoutMs: trial.timeoutMs ?? declared.timeoutMs };
  const scope = { files, untilFailure };
  if (check.render)
    return (await import("../render/run-render.ts")).runRender(bench, slot, check, check.render);
  const { contract, shell, signal } = bench;
  const checkout = slot.root;
  const facts = { stage: "check", command: check.run, unobserved: !observed } as const;
  const env = { ...variables, ...projectEnvironment(contract, checkout, check.cwd) };
  const subject = `${trial.commit} ${check.cwd}`;
  const asked = mutantImports.get(slot);
  const imports =
    isMutant && asked?.subject === subject ? asked.imports : await probeImports(bench, checkout, check, env);
  if (isMutant) mutantImports.set(slot, { subject, imports });
  const { roots, outside } = imports;
  if (outside.length > 0) {
    const output = `Python would load ${outside.join(", ")}`;
    return { ...facts, exitCode: null, trouble: "outside_code", report: { state: "none" }, output };
  }
  if (roots.length > 0) env.PYTHONPATH = searchPath([...roots, env.PYTHONPATH]);

  const line = withoutOtherWork(check, isMutant ? null : checksBeside(contract, check), checkout, env);

  const cache = isMutant ? mutantCache(slot) : undefined;
  await removeTree(cache ? mutantScratch(slot) : slot.scratchDir);
  mkdirSync(slot.scratchDir, { recursive: true });
  const scratch = cache ? mutantScratch(slot) : mkdtempSync(join(slot.scratchDir, "run-"));
  const writable = [checkout, scratch, ...(cache ? [cache] : [])];
  for (const folder of writable) ensureFolder(folder);
  if (trial.switchedOn !== undefined) writeFileSync(switchFile(slot), String(trial.switchedOn));
  const observation = observed
    ? await observe({ check, checkout, scratch, env, scope, mutantCache: cache, hasProbes, sweep })
    : null;
  const isPart = scope.files !== undefined || scope.untilFailure || isMutant;
  const total = isPart ? 0 : (paceOf(bench.repository, check)?.tests ?? 0);
  const count = async () => observation?.count() ?? 0;
  const stopWatching = isMutant ? undefined : watchProgress(bench, { stage, total, count });
  const result = await shell
    .run({
      line,
      cwd: join(checkout, check.cwd),
      env: observation?.env ?? env,
      timeoutMs: check.timeoutMs,
      writable,
      signal,
    })
    .finally(stopWatching);
  signal.throwIfAborted();
  const report: Report = (await observation?.collect(result.output)) ?? { state: "none" };
  const reported = report.state !== "none" && report.tests.length > 0;
  const allPassed = reported && report.tests.every(({ status }) => status !== "failed");
  const trouble = troubleOf(result, { reported, allPassed, installs: false, folder: slot.privateDir });
  // A command that broke off says nothing of how long it takes.
  if (!isPart && trouble === null && (result.exitCode === 0 || report.state === "whole"))
    recordPace(bench.repository, check, { ms: result.durationMs, tests: reported ? report.tests.length : 0 });
  // A coverage threshold fails any part of a suite, so a part counts by its tests alone.
  const partPassed = report.scope?.files && report.state === "whole" && allPassed && trouble === null;
  return {
    ...facts,
    ...refusalsOf(result),
    exitCode: partPassed ? 0 : result.exitCode,
    trouble,
    report,
    output: result.output,
    ...(hasProbes && { hits: readHits(slot) }),
    ...(line !== check.run && { details: `Of \`${check.run}\`, only this ran: ${line}` }),
  };
}

/** The commands of the checks with which this one may share the steps of a test script. */
export function checksBeside({ checks }: Contract, { origin, kind, cwd }: Check): string[] {
  if (origin !== "detected" || kind === "build") return [];
  return checks
    .filter((other) => other.cwd === cwd && (other.kind === "test") !== (kind === "test"))
    .map(({ run }) => run);
}

/**
 * The line to run. A step of a detected test script that is a check of its own, or an audit, which says nothing of
 * the change, may not stop or fail the tests. With `beside` null, for a mutant, only the tests of any script run.
 * Adds to `env` what the package manager would have.
 */
function withoutOtherWork(
  check: Check,
  beside: string[] | null,
  checkout: string,
  env: Record<string, string>,
): string {
  const folder = join(checkout, check.cwd);
  const manifest = join(folder, "package.json");
  if (beside && check.origin !== "detected") return check.run;
  // The commit may have a link there, to a file that no check may read.
  if (!existsSync(manifest) || !lstatSync(manifest).isFile()) return check.run;
  const text = decodeUtf8(readFileSync(manifest));
  if (beside && check.kind !== "test") return stepsStillThere(check.run, text, beside);
  // A script in another folder, or under settings of its own, is the package manager's to run.
  if (!beside && (/\bcd /.test(check.run) || setsUpScripts([folder, checkout]))) return check.run;
  // Under Plug'n'Play, only Yarn finds the programs.
  const alone = !existsSync(join(checkout, ".pnp.cjs")) && testsAlone(check.run, text, beside);
  if (!alone) return check.run;
  const programs = [folder, checkout].map((home) => join(home, "node_modules", ".bin"));
  Object.assign(env, alone.variables, { PATH: searchPath([...programs, env.PATH]) });
  return alone.line;
}

function setsUpScripts(folders: string[]): boolean {
  const files = folders.flatMap((folder) =>
    [".npmrc", "pnpm-workspace.yaml"].map((name) => join(folder, name)),
  );
  return files
    .filter((file) => lstatSync(file, { throwIfNoEntry: false })?.isFile())
    .some((file) => /script|node-?options|node-?version/i.test(readFileSync(file, "utf8")));
}

/** Whether a failure points at Assay's reporter. Any other is not run twice: that would be a second roll of the dice. */
export function blamesReporter({ exitCode, trouble, report, output }: Attempt, slot: Slot): boolean {
  if (exitCode === 0 || trouble !== null || report.scope?.files) return false;
  if (report.state !== "none" && report.tests.length > 0) return false;
  return output.includes(slot.scratchDir) || reporterWords.test(output);
}

const answerSchema = z.object({
  /** Folders of the checkout that must go first on the import path. */
  roots: z.array(z.string()),
  /** The project's modules that load from the Owner's tree even then. */
  outside: z.array(z.string()),
});
const python = process.platform === "win32" ? "python" : "python3";

/** Asks the check's Python about editable installs. Without a Python there are none. */
async function probeImports(
  { repository, shell, signal }: Workbench,
  checkout: string,
  check: Check,
  env: Record<string, string>,
): Promise<z.infer<typeof answerSchema>> {
  const none = { roots: [], outside: [] };
  if (![checkout, join(checkout, check.cwd)].some(isPythonProject)) return none;
  // It may read the Owner's tree, so nothing of the checkout's may load: no `sitecustomize`, and no virtualenv.
  const { PYTHONPATH = "", ...rest } = env;
  const { output } = await shell.run({
    line: `${python} -B -c "import os; exec(os.environ['ASSAY_PROBE'])"`,
    cwd: checkout,
    env: {
      ...rest,
      ASSAY_PROBE: probe,
      ASSAY_OWNER_ROOT: repository.root,
      ASSAY_CHECKOUT: checkout,
      ASSAY_IMPORT_PATH: PYTHONPATH,
    },
    timeoutMs: 30_000,
    writable: [],
    readable: env.VIRTUAL_ENV?.startsWith(checkout) ? [] : [repository.root],
    signal,
  });
  return answerSchema.safeParse(parseJson(lastLine(output.trim()))).data ?? none;
}
