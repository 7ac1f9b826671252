import { rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findBrowser } from "../../platform/browser.ts";
import { digest } from "../../platform/digest.ts";
import { maskAll } from "../../platform/masking.ts";
import { makeFolder, type Repository } from "../../platform/repository.ts";
import { readCached, writeCached } from "../checkout/files.ts";
import type { Recipe } from "../checkout/recipe.ts";
import type { Workbench } from "../workbench.ts";
import { type Attempt, type CheckRun, checkRunSchema, type Trial } from "./check-run.ts";
import type { Overlay } from "./overlay.ts";

/** Raise it when a stored run would now be read differently. */
const formatVersion = 6;
const outputTailLength = 4000;

/** Covers what can change a run, and leaves out what only changes how it is judged. */
export function runKey(
  { contract, shell }: Workbench,
  { tree, setupKey }: Recipe,
  { check, overlay = [], repeat = 0, timeoutMs = check.timeoutMs, files, untilFailure }: Trial,
  hidden: Overlay,
): string {
  const { id, run, cwd, report, render } = check;
  const laid = [hidden, overlay].map((some) =>
    some.map(({ path, bytes, mode }) => [path, bytes.toString("base64"), mode]),
  );
  const surroundings = [setupKey, contract.build, shell.reach, shell.sandboxed, process.env.PATH];
  const rendering = render ? [render, browserVersion()] : [];
  return digest([
    formatVersion,
    tree,
    surroundings,
    id,
    run,
    cwd,
    timeoutMs,
    report,
    laid,
    repeat,
    [files?.toSorted() ?? null, untilFailure ?? false],
    ...rendering,
    ...(contract.read ?? []),
  ]);
}

/** Base and candidate must be drawn by the same browser. */
function browserVersion(): string | null {
  const browser = findBrowser();
  return typeof browser === "string" ? `${browser} ${statSync(browser).mtimeMs}` : null;
}

export function findRun(repository: Repository, key: string): CheckRun | null {
  return readCached(runFile(repository, key), checkRunSchema);
}

/** Stores the log, and caches the run unless it may say more of the machine than of the tree. */
export function recordRun(repository: Repository, key: string, found: Attempt): CheckRun {
  const { pictures, details, ...attempt } = maskAll(found);
  const { stage, trouble, output } = attempt;
  const log = join(repository.stateDir, "logs", `${key}.log`);
  const run: CheckRun = {
    ...attempt,
    key,
    endedAt: Date.now(),
    log,
    output: output.trimEnd().slice(-outputTailLength),
  };
  if (trouble === "disk_full") return run;
  makeFolder(dirname(log));
  writeFileSync(log, details ? `${output}\n${details}` : output, { mode: 0o600 });
  run.screenshots = pictures?.map(({ page, viewport, png }, index) => {
    const file = join(repository.stateDir, "screenshots", `${key}-${index + 1}-${viewport}.png`);
    makeFolder(dirname(file));
    writeFileSync(file, png, { mode: 0o600 });
    return { page, viewport, file };
  });
  if ((stage === "build" || stage === "check") && (trouble === null || trouble === "timed_out")) {
    writeCached(runFile(repository, key), run);
  }
  return run;
}

/** From now on `run` answers for the tree and check of `old`. */
export function replaceRun(repository: Repository, { key }: CheckRun, run: CheckRun): void {
  writeCached(runFile(repository, key), { ...run, key });
}

export function forgetRun(repository: Repository, { key }: CheckRun): void {
  rmSync(runFile(repository, key), { force: true });
}

function runFile({ cacheDir }: Repository, key: string): string {
  return join(cacheDir, "results", `${key}.json`);
}
