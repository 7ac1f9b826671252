import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join, sep } from "node:path";
import type { Check } from "../../contract/contract.ts";
import { findBrowser } from "../../platform/browser.ts";
import { digest } from "../../platform/digest.ts";
import { withLease } from "../../platform/lease.ts";
import { maskAll } from "../../platform/masking.ts";
import { makeFolder, type Repository } from "../../platform/repository.ts";
import { withoutPaperwork } from "../change/trees.ts";
import { compiledBase, keepCompiled, layCompiled } from "../checkout/compiled.ts";
import { openCheckout, type WarmCheckout } from "../checkout/prepare.ts";
import { countOwnPackages, mayFallBack } from "../checkout/python-builds.ts";
import { planCheckout, type Recipe } from "../checkout/recipe.ts";
import { holdsOldBuild, withSetupCache } from "../checkout/setup-cache.ts";
import { readCached, remove, type Slot, writeCached } from "../checkout/slot.ts";
import { runSteps, type StepFailure } from "../checkout/steps.ts";
import { judgesStyle } from "../compare/guards.ts";
import type { Workbench } from "../workbench.ts";
import {
  type Attempt,
  type CheckRun,
  checkRunSchema,
  type Laid,
  layAgain,
  layOverlay,
  type Overlay,
  overlayIn,
  readOverlay,
  refusalsOf,
  type Trial,
  troubleOf,
} from "./check-run.ts";
import { blamesReporter, checksBeside, runCheck } from "./run-check.ts";

/**
 * Runs trials, from the cache where it can. Only the different checks of one build share any files. Each mutant that
 * is in progress has a checkout of its own, and other trials of one tree take turns.
 */
export interface TrialRunner {
  run(trial: Trial): Promise<CheckRun>;
  runEach(trials: Trial[]): Promise<Map<Check, CheckRun>>;
  /** Whether setup or `copy` may bring a build of the tree's sources that a mutant's trial cannot make again. */
  keepsOldBuild(trial: Trial): Promise<boolean>;
}

const copiedBuild = /(^|\/)(dist|build|out|target)\//;

/** Those that compile much in each checkout, and use every core for it. */
const heavyRunners = /cargo|maven|gradle|ctest|meson/;

/** Only Linux's sandbox keeps ports and temporary files apart, and a server in `reach` would be shared. */
function keepsApart({ shell }: Workbench): boolean {
  return shell.sandboxed && process.platform === "linux" && shell.reach.length === 0;
}

/** A milestone's checks take turns unless they are kept apart. `run` must wait for no checkout or other turn. */
function inTurn<T>(bench: Workbench, check: Check, run: () => Promise<T>): Promise<T> {
  const { repository, signal, inMilestone } = bench;
  if (!inMilestone || keepsApart(bench) || judgesStyle({ check, base: null })) return run();
  const turn = join(repository.cacheDir, "results", "milestone.lease");
  return withLease(turn, run, signal).finally(() => signal.throwIfAborted());
}

/** How many mutants may be in progress, given the check's run on their tree. Each may take that many times as long. */
export function mutantsAtOnce(bench: Workbench, { report }: CheckRun): number {
  if (!keepsApart(bench) || report.state === "none" || heavyRunners.test(report.runners.join())) return 1;
  // One more than the cores, since tests also wait.
  return Math.min(availableParallelism() + 1, 4);
}

/** Lends a runner whose checkout stays warm until `work` ends. It takes none while the cache answers. */
export async function withTrials<T>(bench: Workbench, work: (trials: TrialRunner) => Promise<T>): Promise<T> {
  const { repository, signal } = bench;
  const places: { checkout: WarmCheckout; attempt: Attempter; work?: Promise<unknown> }[] = [];
  let baseTree: string | undefined;
  const recipes = new Map<string, Promise<Recipe>>();

  /** In the first checkout that is idle, else in a new one. */
  async function inCheckout<R>(use: (attempt: Attempter) => Promise<R>): Promise<R> {
    let place = places.find((each) => !each.work);
    if (!place) {
      const checkout = openCheckout(repository);
      place = { checkout, attempt: attempter(bench, checkout, () => baseTree) };
      places.push(place);
    }
    const using = use(place.attempt);
    place.work = using;
    try {
      return await using;
    } finally {
      place.work = undefined;
    }
  }

  /** A check that the contract lacks gets a setup of its own, whose failure then stops no other. */
  function plan({ check, commit }: Trial): Promise<Recipe> {
    const isApart = check.extra && !bench.contract.checks.includes(check);
    const name = isApart ? `${commit} ${check.id}` : commit;
    const contract = isApart
      ? { ...bench.contract, checks: [check], detectsLate: undefined }
      : bench.contract;
    const planned = async () =>
      planCheckout(
        { ...bench, contract },
        bench.inMilestone ? await withoutPaperwork(repository, commit) : commit,
      );
    const recipe = recipes.get(name) ?? planned();
    recipes.set(name, recipe);
    return recipe;
  }

  async function answer(trial: Trial, recipe: Recipe): Promise<CheckRun> {
    const hidden = readOverlay(repository, trial.check);
    const key = runKey(bench, recipe, trial, hidden);
    // The whole suite's result answers for any part of it.
    const wholeKey = runKey(bench, recipe, { ...trial, files: undefined, untilFailure: undefined }, hidden);
    for (const known of new Set([wholeKey, key])) {
      const stored = findRun(repository, known);
      if (stored && (stored.endedAt ?? 0) >= (bench.freshSince ?? 0)) return stored;
    }
    bench.onProgress(stageOf(trial));
    return recordRun(repository, key, await inCheckout((attempt) => attempt(trial, recipe, hidden)));
  }

  /** Callers for the same tree take turns, so that none runs what another is about to store. Lint waits for no tests. */
  async function run(trial: Trial): Promise<CheckRun> {
    const recipe = await plan(trial);
    if (trial.isMutant) {
      const hidden = readOverlay(repository, trial.check);
      return unstored(maskAll(await inCheckout((attempt) => attempt(trial, recipe, hidden))));
    }
    if (trial.isBase) baseTree = recipe.tree;
    const queue = judgesStyle({ check: trial.check, base: null }) ? `${recipe.tree}-style` : recipe.tree;
    const turn = join(repository.cacheDir, "results", `${queue}.lease`);
    return withLease(turn, () => answer(trial, recipe), signal).finally(() => signal.throwIfAborted());
  }

  async function runEach(trials: Trial[]): Promise<Map<Check, CheckRun>> {
    const runs = new Map<Check, CheckRun>();
    for (const trial of trials) runs.set(trial.check, await run(trial));
    return runs;
  }

  async function keepsOldBuild(trial: Trial): Promise<boolean> {
    const recipe = await plan(trial);
    if (recipe.copied.some((path) => copiedBuild.test(path))) return true;
    if (recipe.setup.length === 0) return false;
    const layers = await withSetupCache(bench, recipe, async (cache) => cache.find());
    return !layers || holdsOldBuild(layers, recipe);
  }

  try {
    return await work({ run, runEach, keepsOldBuild });
  } finally {
    // A checkout is given up only once nothing runs in it.
    await Promise.allSettled(places.map((place) => place.work));
    for (const { checkout } of places) checkout.close();
  }
}

/** Each check's whole run on one tree. */
export function runChecks(
  bench: Workbench,
  tree: Pick<Trial, "commit" | "label" | "repeat" | "isBase">,
  checks: Check[],
): Promise<Map<Check, CheckRun>> {
  return withTrials(bench, ({ runEach }) => runEach(checks.map((check) => ({ ...tree, check }))));
}

function stageOf({ check, label }: Trial): string {
  return `Running ${check.id} on ${label}`;
}

type Attempter = (trial: Trial, recipe: Recipe, hidden: Overlay) => Promise<Attempt>;

/** Each check starts from a clean checkout, except that the checks of one recipe share its one build. */
function attempter(bench: Workbench, checkout: WarmCheckout, baseTree: () => string | undefined): Attempter {
  const { build } = bench.contract;
  let shared: {
    recipe: Recipe;
    failure: StepFailure | null;
    repeat: Trial["repeat"];
    usedBy: Set<string>;
    installed: number;
  } | null = null;
  let laid: Laid = [];

  async function attempt(trial: Trial, recipe: Recipe, hidden: Overlay, observed: boolean): Promise<Attempt> {
    const { check, repeat, isMutant } = trial;
    const slot = await checkout.slot();
    const overlay = overlayIn(slot, trial);
    const before = trial.switchedOn === undefined ? [] : laid;
    laid = [];
    const isShareable = overlay.length === 0 && !isMutant;
    try {
      if (
        shared?.recipe !== recipe ||
        shared.repeat !== repeat ||
        shared.usedBy.has(check.id) ||
        !isShareable
      ) {
        const prepared = await (isMutant
          ? checkout.prepareMutant(bench, recipe, { paths: overlay.map(({ path }) => path), cwd: check.cwd })
          : checkout.prepare(bench, recipe));
        const base = baseTree() ?? (isMutant ? compiledBase(slot) : undefined);
        if (prepared.ok && base) await layCompiled(slot, base, check.cwd);
        if (prepared.ok) laid = layAgain(slot.root, withCopies(overlay, prepared.copies), before);
        const steps = isMutant ? { ...bench, onProgress() {} } : bench;
        shared = {
          recipe,
          repeat,
          usedBy: new Set(),
          installed: prepared.ok ? countOwnPackages(slot.root, prepared.paths) : 0,
          failure: prepared.ok
            ? await runSteps(
                steps,
                slot,
                "build",
                [...(prepared.rebuild ?? []), ...build],
                isMutant ? check.timeoutMs : undefined,
              )
            : prepared.failure,
        };
      }
      shared.usedBy.add(check.id);
      if (shared.failure) return stoppedBy(shared.failure, slot);
      const packaging = { installed: shared.installed, mayFallBack: mayFallBack(recipe.setup) };
      if (build.length === 0 || hidden.length > 0) shared = null;
      layOverlay(slot.root, hidden);
      const lacksFolder = !existsSync(join(slot.root, check.cwd, sep));
      const ran = await inTurn(bench, check, () =>
        runCheck(bench, slot, trial, { observed, stage: stageOf(trial) }),
      );
      if (trial.isBase && ran.trouble === null) await keepCompiled(slot, recipe.tree, check.cwd);
      return { ...ran, packaging, ...(lacksFolder && { lacksFolder }) };
    } finally {
      if (!isShareable) shared = null;
      // Hidden tests, and whatever was compiled from them, must not outlast their check.
      if (hidden.length > 0) {
        await checkout.clear();
        remove(slot.scratchDir);
      }
    }
  }

  return async (trial, recipe, hidden) => {
    const { report, render } = trial.check;
    const slot = await checkout.slot();
    const observed = await attempt(trial, recipe, hidden, true);
    if (report || render || observed.stage !== "check" || !blamesReporter(observed, slot)) return observed;
    const plain = await attempt(trial, recipe, hidden, false);
    return blamesReporter(plain, slot) ? observed : plain;
  };
}

function withCopies(overlay: Overlay, copies = new Map<string, string[]>()): Overlay {
  return overlay.flatMap((file) => [
    file,
    ...(copies.get(file.path) ?? []).map((path) => ({ ...file, path })),
  ]);
}

function stoppedBy(failure: StepFailure, slot: Slot): Attempt {
  const { stage, command, exitCode, output } = failure;
  const trouble =
    failure.trouble ??
    troubleOf(failure, {
      reported: false,
      installs: stage === "setup",
      folder: slot.privateDir,
    });
  return {
    stage,
    command,
    exitCode,
    trouble,
    report: { state: "none" },
    unobserved: false,
    output,
    ...refusalsOf(failure),
  };
}

/** Raise it when a stored run would now be read differently. */
const formatVersion = 8;
const outputTailLength = 4000;

/** Covers what can change a run, and leaves out what only changes how it is judged. */
function runKey(
  { contract, shell }: Workbench,
  { tree, setupKey }: Recipe,
  { check, overlay = [], repeat = 0, timeoutMs = check.timeoutMs, files, untilFailure, variables }: Trial,
  hidden: Overlay,
): string {
  // The name is left out, since a task's check comes back under another in its milestone.
  const { origin, kind, run, cwd, report, render } = check;
  const laid = [hidden, overlay].map((some) =>
    some.map(({ path, bytes, mode }) => [path, bytes.toString("base64"), mode]),
  );
  const surroundings = [setupKey, contract.build, shell.reach, shell.sandboxed, process.env.PATH];
  const rendering = render ? [render, browserVersion()] : [];
  return digest([
    formatVersion,
    tree,
    surroundings,
    origin,
    kind,
    run,
    cwd,
    timeoutMs,
    report,
    laid,
    repeat,
    [files?.toSorted() ?? null, untilFailure ?? false],
    checksBeside(contract, check),
    ...rendering,
    ...Object.entries(variables ?? {}),
    ...(contract.read ?? []),
  ]);
}

/** Base and candidate must be drawn by the same browser. */
function browserVersion(): string | null {
  const browser = findBrowser();
  return typeof browser === "string" ? `${browser} ${statSync(browser).mtimeMs}` : null;
}

function findRun(repository: Repository, key: string): CheckRun | null {
  return readCached(runFile(repository, key), checkRunSchema);
}

function unstored({ pictures: _pictures, details: _details, output, ...attempt }: Attempt): CheckRun {
  return {
    ...attempt,
    key: "",
    log: "",
    endedAt: Date.now(),
    output: output.trimEnd().slice(-outputTailLength),
  };
}

/** Stores the log, and caches the run unless it may say more of the machine than of the tree. */
function recordRun(repository: Repository, key: string, found: Attempt): CheckRun {
  const attempt = maskAll(found);
  const { pictures, details } = attempt;
  const { stage, trouble, output } = attempt;
  const log = join(repository.stateDir, "logs", `${key}.log`);
  const run: CheckRun = { ...unstored(attempt), key, log };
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
