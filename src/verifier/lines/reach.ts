// Which test files run each changed line: one trial, with a probe laid before each changed statement.
import { posix } from "node:path";
import type { Check } from "../../contract/contract.ts";
import { listFiles } from "../../platform/commits.ts";
import { blobReader } from "../change/blobs.ts";
import { testsOf } from "../compare/comparison.ts";
import type { CheckRun } from "../running/check-run.ts";
import type { TrialRunner } from "../running/trial.ts";
import { loadGrammars } from "../syntax.ts";
import type { Workbench } from "../workbench.ts";
import { type Probe, placeProbes, withLoadProbe } from "./probes.ts";

/**
 * The test files that may run a line, for `Trial.files`. Empty: none ran it. Undefined: unknown. It errs towards too
 * many files, since a line counts as run when the statement around it is. Where test files share a process, a value
 * that is computed once and remembered counts only for the file that first asked for it.
 */
export type Reach = (path: string, line: number) => string[] | undefined;

export interface ReachInput {
  check: Check;
  commit: string;
  sources: { path: string; text: string; lines: number[]; mode?: number }[];
  timeoutMs: number;
  /** Only these test files run. A line that none of them reaches is then unknown, and others may reach any line. */
  files?: string[];
}

export interface Measured {
  /**
   * False where the tests may load a copy of this file that no trial renews, whether setup built it or it is committed.
   * A mutant of it that goes unnoticed then says nothing.
   */
  isSeen(path: string): boolean;
  /** Undefined if nothing could be probed. It also shows what a mutant's trial does when no behaviour has changed. */
  run?: CheckRun;
}

export async function measureReach(
  bench: Workbench,
  trials: TrialRunner,
  { check, commit, sources, timeoutMs, files }: ReachInput,
): Promise<Reach & Measured> {
  await loadGrammars(sources.map(({ path }) => path));
  let count = 0;
  const probed = sources.flatMap((source) => {
    const placed = placeProbes(source, count);
    count += placed?.probes.length ?? 0;
    return placed ? [{ ...source, ...placed }] : [];
  });
  const trial = { check, commit, label: "the change", files };
  if (probed.length === 0) {
    const isSeen = !(await trials.keepsOldBuild(trial));
    return Object.assign(() => undefined, { isSeen: () => isSeen });
  }

  // A build that renews one of these takes its probe away.
  const builds = await committedBuilds(bench, commit, probed, count);
  const overlay = [...probed, ...builds].map(({ path, text, mode = 0o644 }) => ({
    path,
    bytes: Buffer.from(text),
    mode,
  }));
  bench.onProgress(`Finding the tests of ${check.id} that run the changed lines`);
  const run = await trials.run({ ...trial, overlay, timeoutMs, isMutant: true, hasProbes: true });
  const isSound = run.exitCode === 0 ? ranThrough(run) : await failsAsBefore(run, () => trials.run(trial));
  const testFiles = testFilesBy(run);
  const byPath = new Map(probed.map((source) => [source.path, source]));
  const keepsOldBuild = await trials.keepsOldBuild(trial);
  const isSeen = (path: string) =>
    !builds.some((build) => run.hits?.[build.id] && mayBeBuildOf(path, build.path)) &&
    (!keepsOldBuild || (byPath.get(path)?.probes.some(({ id }) => run.hits?.[id]) ?? false));

  const reach: Reach = (path, line) => {
    const probes = byPath.get(path)?.byLine.get(line);
    if (!probes || !isSound || !isSeen(path)) return undefined;
    const reached = probes.map(testFiles);
    if (reached.includes(undefined)) return undefined;
    const found = [...new Set(reached.flatMap((some) => some ?? []))].sort();
    return found.length === 0 && run.report.scope?.files ? undefined : found;
  };
  return Object.assign(reach, { isSeen, run });
}

const probedBuilds = 500;

/** The tracked files that may be made of `sources`, each with a probe. They are executable, as a command's must be. */
async function committedBuilds(
  { repository }: Workbench,
  commit: string,
  sources: { path: string }[],
  firstId: number,
) {
  const paths = sources.map(({ path }) => path).filter((path) => script.test(path));
  const files = paths.length > 0 ? await listFiles(repository, commit) : [];
  const built = files.filter(
    (file) =>
      /\.[cm]?js$/.test(file) && !paths.includes(file) && paths.some((path) => mayBeBuildOf(path, file)),
  );
  const read = blobReader(repository);
  const found = built.slice(0, probedBuilds).map(async (path, index) => {
    const [id, blob] = [firstId + index, await read(commit, path)];
    return blob?.text ? { path, id, text: withLoadProbe(blob.text, id), mode: 0o755 } : [];
  });
  return (await Promise.all(found)).flat();
}

const script = /\.[cm]?[jt]sx?$/;

/** Anything in the `dist` of its package, or what a compiler would name after it. */
function mayBeBuildOf(source: string, file: string): boolean {
  const [, home, folder] = /^(|.*?\/)(dist|build|out|lib)\//.exec(file) ?? [];
  const isOutput = home !== undefined && source.startsWith(home) && !source.startsWith(`${home}${folder}/`);
  if (isOutput && folder === "dist") return script.test(source);
  const [from, to] = [posix.parse(source), posix.parse(file)];
  const isCompiled = from.ext !== to.ext || folder !== "lib";
  return (
    script.test(source) &&
    from.name === to.name &&
    (isOutput ? isCompiled : from.dir === to.dir && /ts/.test(from.ext))
  );
}

function ranThrough({ stage, trouble, report, hits }: CheckRun): boolean {
  return stage === "check" && trouble === null && report.state !== "broken" && hits !== undefined;
}

/** A test that a probe broke may have stopped short of a line. */
async function failsAsBefore(run: CheckRun, plain: () => Promise<CheckRun>): Promise<boolean> {
  if (!ranThrough(run) || testsOf(run).length === 0) return false;
  const failures = (of: CheckRun) => testsOf(of).flatMap(({ id, status }) => (status === "failed" ? id : []));
  const failed = failures(run);
  const known = new Set(failed.length > 0 ? failures(await plain()) : []);
  return failed.every((id) => known.has(id));
}

/** A hit that names no test file could be any file's. Undefined where those cannot all be named. */
function testFilesBy(run: CheckRun): (probe: Probe) => string[] | undefined {
  const tests = testsOf(run);
  const files = [...new Set(tests.flatMap(({ file }) => file ?? []))];
  const every = tests.length > 0 && tests.every(({ file }) => file) ? files : undefined;
  const sharesModules = run.report.state === "none" || !run.report.isolated;
  const known = new Map<string, string[]>();
  const named = (caller: string) => {
    const places = caller.split("\t").filter(Boolean);
    const found = known.get(caller) ?? files.filter((file) => places.some((place) => isAt(file, place)));
    known.set(caller, found);
    return found;
  };
  return ({ id, runsOnLoad }) => {
    const callers = (run.hits?.[id] ?? []).map(named);
    const isAnyones = (some: string[]) => some.length === 0 || (runsOnLoad && sharesModules);
    return callers.some(isAnyones) ? every : callers.flat();
  };
}

/** A place is a file or a Go package's folder, from the checkout's root, or the end of a file's path. */
function isAt(file: string, place: string): boolean {
  if (!place.startsWith("./")) return `/${file}`.endsWith(`/${place}`);
  return [file, posix.dirname(file)].includes(posix.join(place, "."));
}
